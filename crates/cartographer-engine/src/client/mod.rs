//! What a command does: it sends requests to the service, and commits and pushes by itself.
//!
//! Only its own process has the user's signing agent and `PATH`. It holds neither sled nor the
//! service while git runs, since a hook may run `automap` itself.

mod connection;
mod crew;
mod hooks;
mod keeping;
mod push;
pub(crate) mod reader;

use std::time::Duration;

use cartographer_core::base::{Error, Result};
use cartographer_core::catalog::Use;
use cartographer_core::features::authors::DocumentView;
use cartographer_core::features::cards::{CardDetail, CardView, Filter, RepeatView};
use cartographer_core::features::facts::{FactView, Skip};
use cartographer_core::features::intake::WrittenRule;
use cartographer_core::features::portrait::Identity;
use cartographer_core::features::reader::{Answer, Backlog, Batch, Finding, Receipt, Wanted};
use cartographer_core::features::rotations::Rotations;
use cartographer_core::model::alert::Alert;
use cartographer_core::model::cycle::{CycleView, Move};
use cartographer_core::model::ledger::{Intent, Plan, Via};
use cartographer_core::model::project::Project;
use cartographer_core::views::briefing::{Check, Story};
use cartographer_core::views::imported::Imported;
use cartographer_core::views::map::FleetMap;
use cartographer_core::views::overview::Overview;
use connection::Connection;
use jiff::Timestamp;
use serde::Serialize;

use crate::os::home::Home;
use crate::os::progress::Progress;
use crate::parts::commit::{CommitLock, Proposed};
use crate::parts::memory_folder::{Breach, Compaction};
use crate::parts::once::fetch_and_deliver;
use crate::parts::queries::{NewCard, Selection};
use crate::parts::remote::{self, Contact, fetch, publish};
use crate::parts::search::{Hit, Query};
use crate::parts::verdicts::{CommitPromise, Verdicts};
use crate::service::protocol::{Request, with_requests};

pub use connection::Waiting;
pub use crew::Routine;
pub use hooks::{Patience, answer_hook, report_hook_failure};
pub use keeping::keep;

/// How long to wait for another of this station's commands to finish its commit.
const COMMIT_PATIENCE: Duration = Duration::from_secs(30);

const MOST_RACES: usize = 4;

/// How committing the outbox went.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Committed {
    /// The commit that was made, if one was.
    pub commit: Option<String>,
    /// Verdicts that count here and are still to be committed, and why.
    pub waiting: usize,
    /// Why git did not commit them.
    pub refusal: Option<Error>,
}

/// How a `sync` went.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Synced {
    /// The commit that was made, if one was.
    pub commit: Option<String>,
    /// The branch that this one follows.
    pub upstream: Option<String>,
    /// How many commits were pushed to it.
    pub pushed: usize,
    /// The verdicts went on top of the upstream, and the branch here is as it was.
    pub is_behind: bool,
}

/// One command's way to the service.
pub struct Client {
    connection: Connection,
    /// Held from a verdict until its commit has been tried.
    promise: Option<CommitPromise>,
}

macro_rules! send_requests {
    ($($(#[$doc:meta])* $visibility:vis fn $name:ident($($argument:ident: $type:ty),*) -> $reply:ty;)*) => {$(
        $(#[$doc])*
        $visibility fn $name(&mut self, $($argument: $type),*) -> Result<$reply> {
            self.send(&Request::$name { $($argument),* })
        }
    )*};
}

impl Client {
    /// A client that reads all that is new before it answers, and tells `on_wait` how that goes.
    pub fn new(home: Home, on_wait: impl FnMut(Waiting) + 'static) -> Self {
        Self { connection: Connection::new(home, None, Box::new(on_wait)), promise: None }
    }

    /// A client that answers from what has been read within `patience`, and draws nothing.
    pub fn hurried(home: Home, patience: Duration) -> Self {
        Self { connection: Connection::new(home, Some(patience), Box::new(|_| {})), promise: None }
    }

    /// The bridge, the state folder and this command's settings.
    pub fn home(&self) -> &Home {
        &self.connection.home
    }

    /// Why the last answer may be less than the whole truth.
    pub fn caveats(&self) -> Vec<String> {
        self.connection.caveats()
    }

    /// What had yet to be read or indexed at the last answer.
    pub fn unread(&self) -> Progress {
        self.connection.unread()
    }

    /// Lets go of the catalog, if this process has it, after drawing what has changed.
    pub fn release(&mut self) {
        self.connection.release();
    }

    /// Fetches as the daemon would, with its environment; without one, as this process would.
    pub fn test_fetch(&mut self) -> Result<Contact> {
        self.connection.test_fetch()
    }

    fn send<T: serde::de::DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        if request.may_give_verdict() && self.promise.is_none() {
            self.promise = CommitPromise::make(self.home());
        }
        self.connection.exchange(request)
    }

    with_requests!(send_requests);

    /// Clears what a killed commit left in the repository, unless that commit is still running.
    pub fn tidy_up(&self) -> Result<()> {
        if !CommitLock::journal(self.home()).exists() {
            return Ok(());
        }
        CommitLock::take(self.home(), Duration::from_millis(300))?.map_or(Ok(()), |lock| lock.recover())
    }

    /// Commits whatever waits. A refusal loses nothing, so it is a result and not an error.
    pub fn commit(&mut self) -> Result<Committed> {
        let home = self.home().clone();
        self.connection.suspend();
        let busy = || {
            Error::new(
                "another automap command is still committing",
                "run `automap sync` when it has finished",
            )
        };
        let lock = CommitLock::take(&home, COMMIT_PATIENCE)
            .and_then(|lock| lock.ok_or_else(busy))
            .and_then(|lock| lock.recover().map(|()| lock));
        let proposed = self.propose_commit()?;
        self.connection.suspend();
        let committed = match lock
            .and_then(|lock| (!proposed.files.is_empty()).then(|| lock.commit(&proposed)).transpose())
        {
            Ok(commit) => Committed { commit, ..Committed::default() },
            Err(refusal) => Committed { commit: None, waiting: proposed.verdicts, refusal: Some(refusal) },
        };
        self.committed(committed.refusal.as_ref().map(|refusal| refusal.message.clone()))?;
        self.promise = None;
        Ok(committed)
    }

    /// Reads what is new, and draws nothing.
    pub fn read_all(&mut self) -> Result<()> {
        let mut progress = self.scan(true)?;
        while !progress.is_read() {
            (self.connection.on_wait)(Waiting::ForReading(progress));
            progress = self.scan(false)?;
        }
        (self.connection.on_wait)(Waiting::ForReading(Progress::default()));
        self.connection.release_without_drawing();
        Ok(())
    }

    /// One pass over all sources, then the map.
    pub fn scan_all(&mut self, may_fetch: bool) -> Result<FleetMap> {
        let sync = self.home().settings.sync.clone();
        self.home().prepare_state()?;
        let contact =
            if may_fetch && sync.fetch { fetch_and_deliver(self.home()) } else { Contact::NotTried };
        let mut progress = self.scan(true)?;
        while !progress.is_read() || progress.to_index > 0 {
            (self.connection.on_wait)(Waiting::ForReading(progress));
            progress = self.scan(false)?;
        }
        (self.connection.on_wait)(Waiting::ForReading(progress));
        if contact != Contact::NotTried {
            self.contacted(contact.clone())?;
        }
        let map = self.map()?;
        if may_fetch && sync.publish && contact.problem().is_none() {
            self.connection.release_without_drawing();
            let contact = publish(self.home(), &map.heartbeat());
            self.contacted(contact)?;
        }
        Ok(map)
    }

    /// Commits and pushes. `carry_others` allows commits that are not the product's own to go along.
    pub fn sync(&mut self, carry_others: bool) -> Result<Synced> {
        let synced = self.commit_and_push(carry_others)?;
        Verdicts::read(&self.home().repo()?, self.home()).damage().map_or(Ok(synced), Err)
    }

    /// Puts this station's verdicts on top of the upstream, whatever the branch here has. `false` if it has them all.
    fn deliver(&mut self) -> Result<bool> {
        let home = self.home().clone();
        let repo = home.repo()?;
        let mut tries = 0;
        loop {
            let verdicts = self.unpushed()?;
            self.connection.release_without_drawing();
            let Some((upstream, tip)) =
                repo.upstream().zip(home.tips(&repo).upstream).filter(|_| verdicts.verdicts > 0)
            else {
                return Ok(false);
            };
            let pushed = remote::push(&home, &upstream, verdicts.commit_onto(&home, &repo, tip)?);
            let contact = fetch(&home);
            tries += 1;
            // Another station may have pushed meanwhile.
            if pushed.is_ok() || tries == MOST_RACES || home.tips(&repo).upstream == Some(tip) {
                let noted = self.pushed(pushed.as_ref().err().map(|refusal| refusal.message.clone()));
                return pushed.and(noted).and_then(|()| self.contacted(contact)).map(|()| true);
            }
        }
    }

    /// Gets this station's verdicts upstream if the settings say so, by a plain push where that carries nothing else.
    pub fn push_verdicts(&mut self) -> Result<()> {
        if !self.home().settings.sync.push_verdicts {
            return Ok(());
        }
        self.commit_and_push(false).map(drop).or_else(|_| self.deliver().map(drop))
    }

    fn commit_and_push(&mut self, carry_others: bool) -> Result<Synced> {
        let home = self.home().clone();
        home.prepare_state()?;
        let contact = fetch_and_deliver(&home);
        self.contacted(contact.clone())?;
        let Committed { commit, refusal, .. } = self.commit()?;
        self.connection.release_without_drawing();
        refusal.map_or(Ok(()), |refusal| {
            Err(Error::new(
                format!("the verdicts are kept, but not committed: {refusal}"),
                refusal.remedy.clone(),
            ))
        })?;
        let repo = home.repo()?;
        let tips = home.tips(&repo);
        let Some((upstream, head)) = repo.upstream().zip(tips.head) else {
            return Ok(Synced { commit, ..Synced::default() });
        };
        if let Some(cause) = contact.problem() {
            return Err(Error::new(
                format!("the verdicts are committed, but {upstream} is out of reach: {cause}"),
                "run `automap sync` again when it is back",
            ));
        }
        if repo.state(&tips).behind > 0 {
            return Ok(Synced {
                commit,
                upstream: Some(upstream.to_string()),
                pushed: self.deliver()?.into(),
                is_behind: true,
            });
        }
        let ahead = push::commits_to_push(&repo, &tips, head, carry_others)?;
        if ahead > 0 {
            let pushed = remote::push(&home, &upstream, head);
            let noted = self.pushed(pushed.as_ref().err().map(|refusal| refusal.message.clone()));
            pushed.and(noted)?;
            self.connection.release_without_drawing();
            self.contacted(fetch(&home))?;
        }
        Ok(Synced { commit, upstream: Some(upstream.to_string()), pushed: ahead, is_behind: false })
    }
}
