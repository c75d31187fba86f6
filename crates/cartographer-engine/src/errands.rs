//! What the CLI's own process does with git: it has the user's signing agent and `PATH`, and it
//! holds neither sled nor the service meanwhile, since a hook may run `automap` itself.

use std::time::Duration;

use cartographer_core::alert::some_of;
use cartographer_core::briefing::Story;
use cartographer_core::fleet::FleetMap;
use cartographer_core::text::count;
use cartographer_core::{Error, Outlook, Result};
use serde::Serialize;

use crate::client::Waiting;
use crate::repo::{CommitLock, Contact, Repo, fetch, publish};
use crate::verdicts::Verdicts;
use crate::{Client, Home, clock};

/// How long to wait for another of this station's commands to finish its commit.
const COMMIT_PATIENCE: Duration = Duration::from_secs(30);

/// How committing the outbox went.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Committed {
    pub commit: Option<String>,
    /// Verdicts that count here and are still to be committed, and why.
    pub waiting: usize,
    pub refusal: Option<Error>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    pub commit: Option<String>,
    pub upstream: Option<String>,
    pub pushed: usize,
}

impl Client {
    /// Clears what a killed commit left in the repository, unless that commit is still running.
    pub fn tidy_up(&self) -> Result<()> {
        if !CommitLock::journal(&self.home).exists() {
            return Ok(());
        }
        CommitLock::take(&self.home, Duration::from_millis(300))?.map_or(Ok(()), |lock| lock.recover())
    }

    /// Commits whatever waits. A refusal loses nothing, so it is a result and not an error.
    pub fn commit(&mut self) -> Result<Committed> {
        let home = self.home.clone();
        self.step_aside();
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
        self.step_aside();
        let committed = match lock
            .and_then(|lock| (!proposed.files.is_empty()).then(|| lock.commit(&proposed)).transpose())
        {
            Ok(commit) => Committed { commit, ..Committed::default() },
            Err(refusal) => Committed { commit: None, waiting: proposed.verdicts, refusal: Some(refusal) },
        };
        self.committed(committed.refusal.as_ref().map(|refusal| refusal.message.clone()))?;
        Ok(committed)
    }

    /// One pass over all sources, then the map.
    pub fn scan_all(&mut self, may_fetch: bool) -> Result<FleetMap> {
        let sync = self.home.settings.sync.clone();
        self.home.prepare_state()?;
        let contact = if may_fetch && sync.fetch { fetch(&self.home) } else { Contact::NotTried };
        let mut progress = self.scan(true)?;
        while !progress.is_read() || progress.to_index > 0 {
            (self.on_wait)(Waiting::ForReading(progress));
            progress = self.scan(false)?;
        }
        (self.on_wait)(Waiting::ForReading(progress));
        if contact != Contact::NotTried {
            self.contacted(contact.clone())?;
        }
        let map = self.map()?;
        if may_fetch && sync.publish && contact.problem().is_none() {
            self.step_aside();
            let contact = publish(&self.home, &map.heartbeat());
            self.contacted(contact)?;
        }
        Ok(map)
    }

    /// Commits and pushes. `carry_others` allows commits that are not the product's own to go along.
    pub fn sync(&mut self, carry_others: bool) -> Result<Synced> {
        let home = self.home.clone();
        home.prepare_state()?;
        let contact = fetch(&home);
        self.contacted(contact.clone())?;
        let Committed { commit, refusal, .. } = self.commit()?;
        self.step_aside();
        refusal.map_or(Ok(()), |refusal| {
            Err(Error::new(
                format!("the verdicts are kept, but not committed: {refusal}"),
                refusal.remedy.clone(),
            ))
        })?;
        let repo = Repo::open(&home)?;
        let tips = repo.tips(&home);
        let Some((upstream, head)) = repo.upstream().zip(tips.head) else {
            return Ok(Synced { commit, ..Synced::default() });
        };
        if let Some(cause) = contact.problem() {
            return Err(Error::new(
                format!("the verdicts are committed, but {upstream} is out of reach: {cause}"),
                "run `automap sync` again when it is back",
            ));
        }
        let behind = repo.state(&tips).behind;
        if behind > 0 {
            return Err(Error::new(
                format!("the branch is {} behind {upstream}", count(behind, "commit")),
                "run `git pull --rebase`, then `automap sync` again",
            ));
        }
        let ahead = repo.commits([head], tips.upstream)?;
        let describe = |id: &git2::Oid| {
            repo.commit(*id)
                .ok()
                .map(|commit| Repo::describe(&commit, &repo.changes(&commit).unwrap_or_default()).0)
        };
        let others: Vec<String> = ahead
            .iter()
            .filter_map(describe)
            .filter(|commit| !commit.is_own)
            .map(|commit| format!("\n  {} {} ({})", commit.id.short(), commit.subject, commit.author))
            .collect();
        if !others.is_empty() && !carry_others {
            let message = format!(
                "the push would carry {} that automap did not make:{}",
                count(others.len(), "commit"),
                some_of(&others, 20).replace("), \n", ")\n")
            );
            return Err(Error::new(
                message,
                "run `automap sync --with-others` to push them too, or push them yourself",
            ));
        }
        if !ahead.is_empty() {
            Repo::push(&home, &upstream, head)?;
            self.contacted(fetch(&home))?;
        }
        Ok(Synced { commit, upstream: Some(upstream.to_string()), pushed: ahead.len() })
    }
}

/// The part of a story that needs neither sled nor the daemon.
pub fn story_from_ledger(home: &Home, crew: &str, project: Option<&str>, budget: usize) -> Result<Story> {
    let verdicts = Verdicts::read(&Repo::open(home)?, home);
    Outlook::new(&Default::default(), &verdicts.ledger, &home.settings, &home.station, clock::now())
        .bare_story(crew, project, budget)
}
