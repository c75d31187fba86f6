//! Actions that happen only once, whichever station is asked.
//!
//! Writes refs under `refs/automap/once/`, here and at the remote, and a lock and a copy for each key in
//! the state folder. It needs neither sled nor the daemon, and touches no branch or work tree.

mod chain;
mod copies;
mod digest;

use std::collections::BTreeSet;
use std::fs::File;
use std::time::{Duration, Instant};

use cartographer_core::base::{Error, Id, Result};
use cartographer_core::model::alert::some_of;
use cartographer_core::model::once::{Record, State, id_of};
use chain::{Chain, Link, clone_id, mirror};
use copies::Copies;
use jiff::Timestamp;

use crate::os::clock;
use crate::os::git::Repo;
use crate::os::home::Home;
use crate::parts::remote::{Contact, ONCE, advance_refs, fetch_with};

pub(crate) use digest::OnceDigest;

const MOST_CLAIMS: usize = 5;
const KEYS_PER_PUSH: usize = 200;
const LOCK_POLL: Duration = Duration::from_millis(100);

/// The keys of one bridge.
pub struct Once<'a> {
    home: &'a Home,
    repo: Repo,
    remote: Option<String>,
    /// The main branch's remote, where the current branch follows another. It is asked too.
    usual_remote: Option<String>,
    other_mirrors: Vec<String>,
}

/// How the operator names a key.
#[derive(Clone, Copy)]
pub enum KeyName<'a> {
    /// As it was given, or as it is listed.
    Key(&'a str),
    /// By its id, or the start of that.
    Id(&'a str),
}

/// What comes of asking to run a key's command.
pub enum Claim<'a> {
    /// This process may run it, and no other.
    Granted(Box<Run<'a>>),
    /// It is done, running or in doubt.
    Refused(Record),
}

/// A claim that was granted. If it is dropped unfinished, the key is in doubt.
pub struct Run<'a> {
    chain: Chain<'a>,
    claim: Link,
    is_shared: bool,
    _lock: File,
}

/// What is known of a key.
pub struct Standing {
    /// None for a key that was never claimed.
    pub record: Option<Record>,
    /// Why the remote may know otherwise.
    pub offline: Option<String>,
}

impl Run<'_> {
    /// Records how the command ended.
    pub fn finish(self, state: State) -> Result<Standing> {
        let outcome =
            self.chain.append(Some(self.claim.commit), self.claim.record.then(state, clock::now()))?;
        self.chain.keep(&outcome)?;
        let offline =
            if self.is_shared && self.chain.push(&outcome).is_ok() { None } else { self.chain.exchange()? };
        Ok(Standing { record: Some(outcome.record), offline })
    }
}

/// The lock, unless it is held by a process that is running the command.
fn lock_unless_running(chain: &Chain<'_>) -> Result<Result<File, Record>> {
    let deadline = Instant::now() + 6 * Duration::from_secs(chain.home.settings.sync.timeout_seconds.into());
    while Instant::now() < deadline {
        if let Some(lock) = chain.lock(LOCK_POLL)? {
            return Ok(Ok(lock));
        }
        if let Some(tip) = chain.tip()?.filter(|tip| chain.is_running_here(&tip.record)) {
            return Ok(Err(tip.record));
        }
    }
    Err(Error::new("another automap command is busy with that key", "try again when it has finished"))
}

/// Whoever has the lock has remembered the key already.
fn remember_unless_busy(chain: &Chain<'_>) -> Result<()> {
    if chain.tip()?.is_none() {
        return Ok(());
    }
    chain.lock(Duration::ZERO)?.map_or(Ok(()), |_lock| chain.remember())
}

/// The latest record, with a dead run of this clone's shown as in doubt.
fn standing(chain: &Chain<'_>) -> Result<Option<Record>> {
    let record = chain.tip()?.map(|tip| tip.record);
    if !record.as_ref().is_some_and(|record| chain.is_running_here(record)) {
        return Ok(record);
    }
    let Some(_lock) = chain.lock(Duration::ZERO)? else { return Ok(record) };
    chain.notice_death()?;
    Ok(chain.tip()?.map(|tip| tip.record))
}

impl<'a> Once<'a> {
    /// Opens the bridge.
    pub fn open(home: &'a Home) -> Result<Self> {
        home.prepare_state()?;
        let repo = home.repo()?;
        let remote = repo.remote();
        let usual_remote = repo.usual_remote().filter(|usual| Some(usual) != remote.as_ref());
        let mut other_mirrors: BTreeSet<String> =
            repo.namespaces().into_iter().map(|namespace| namespace + "/once").collect();
        other_mirrors.extend(usual_remote.as_deref().map(mirror));
        other_mirrors.retain(|folder| Some(folder) != remote.as_deref().map(mirror).as_ref());
        Ok(Self { home, repo, remote, usual_remote, other_mirrors: Vec::from_iter(other_mirrors) })
    }

    fn chain_named(&self, name: String) -> Chain<'_> {
        Chain {
            home: self.home,
            repo: &self.repo,
            remote: self.remote.as_deref(),
            other_mirrors: &self.other_mirrors,
            name,
        }
    }

    fn chain(&self, key: &str) -> Result<Chain<'_>> {
        if key.trim().is_empty() {
            return Err(Error::usage(
                "the key is empty",
                "name the action, as in `automap once invoice-2026-03 -- COMMAND`",
            ));
        }
        Ok(self.chain_named(id_of(key)))
    }

    /// Only the remote decides who runs a command, so this one may be out of reach.
    fn ask_usual_remote(&self, chain: &Chain<'_>) {
        if let Some(Err(cause)) = self.usual_remote.as_ref().map(|usual| chain.fetch_from(usual)) {
            tracing::debug!("the main branch's remote did not answer: {cause}");
        }
    }

    /// Asks the remote, and changes nothing there.
    pub fn look(&self, key: &str) -> Result<Standing> {
        let chain = self.chain(key)?;
        remember_unless_busy(&chain)?;
        self.ask_usual_remote(&chain);
        let offline = chain.fetch().err();
        remember_unless_busy(&chain)?;
        Ok(Standing { record: standing(&chain)?, offline })
    }

    /// Claims a key. Where the remote is out of reach, that is refused unless `may_be_local`.
    pub fn claim(&self, key: &str, until: Option<Timestamp>, may_be_local: bool) -> Result<Claim<'_>> {
        let chain = self.chain(key)?;
        let lock = match lock_unless_running(&chain)? {
            Ok(lock) => lock,
            Err(running) => return Ok(Claim::Refused(running)),
        };
        chain.remember()?;
        self.ask_usual_remote(&chain);
        let mut refusal = String::new();
        for _ in 0..MOST_CLAIMS {
            let offline = chain.exchange()?;
            let tip = chain.tip()?;
            if let Some(taken) = tip.as_ref().filter(|tip| !tip.record.is_open()) {
                return Ok(Claim::Refused(taken.record.clone()));
            }
            if let Some(cause) = offline.clone().filter(|_| !may_be_local) {
                refusal = cause;
                break;
            }
            let clone = clone_id(self.home);
            let run = Id::of(
                "run",
                &[&clone.to_string(), &std::process::id().to_string(), &Timestamp::now().to_string()],
            );
            let record = Record::claim(key, &self.home.station, clone, run, clock::now(), until);
            let claim = chain.append(tip.map(|tip| tip.commit), record)?;
            // Until the command may start, a kill must leave the key free, even if the push gets through.
            chain.keep(&chain.append(Some(claim.commit), claim.record.then(State::Free, clock::now()))?)?;
            if offline.is_none()
                && let Err(cause) = chain.push(&claim)
            {
                refusal = cause;
                continue;
            }
            chain.keep(&claim)?;
            return Ok(Claim::Granted(Box::new(Run {
                chain,
                claim,
                is_shared: offline.is_none(),
                _lock: lock,
            })));
        }
        Err(Error::new(
            format!("the key cannot be claimed at the remote, so nothing was run: {refusal}"),
            "try again when that is over; --local claims it here alone, where another station may do the same",
        ))
    }

    /// The one key that `name` means.
    fn only_chain(&self, name: KeyName<'_>) -> Result<Chain<'_>> {
        let ids: Vec<String> = match name {
            KeyName::Key(key) => {
                let exact = self.chain(key)?;
                if exact.tip()?.is_some() {
                    return Ok(exact);
                }
                let listed = self.list().into_iter().filter(|record| record.key == key);
                listed.map(|record| record.id).collect()
            }
            KeyName::Id(start) => {
                self.ids().into_iter().filter(|id| !start.is_empty() && id.starts_with(start)).collect()
            }
        };
        match (&ids[..], name) {
            ([id], _) => Ok(self.chain_named(id.clone())),
            // The remote may know it.
            ([], KeyName::Key(key)) => self.chain(key),
            ([], KeyName::Id(_)) => {
                Err(Error::new("no key has that id", "`automap once --list` has the keys"))
            }
            _ => Err(Error::new(
                format!("{} keys go by that name, so none is settled", ids.len()),
                format!("name one with --id: {}", some_of(&ids, 6)),
            )),
        }
    }

    /// The operator's word on a key: it is done, or it may be run again.
    pub fn settle(&self, name: KeyName<'_>, is_done: bool) -> Result<Standing> {
        // The name may be that of a key which only another station has run.
        fetch_and_deliver(self.home);
        let chain = self.only_chain(name)?;
        let _lock = lock_unless_running(&chain)?
            .map_err(|running| Error::new(running.summary(clock::now()), "wait for it, or stop it"))?;
        let out_of_reach = |cause| {
            Error::new(
                format!("the key cannot be settled at the remote: {cause}"),
                "try again when that is over",
            )
        };
        let offline = chain.exchange()?;
        let tip = chain
            .tip()?
            .ok_or_else(|| Error::new("no run of that key is known", "`automap once --list` has the keys"))?;
        offline.map_or(Ok(()), |cause| Err(out_of_reach(cause)))?;
        let mut record = tip.record.then(if is_done { State::Done } else { State::Free }, clock::now());
        record.also_on = None;
        let settled = chain.append(Some(tip.commit), record)?;
        chain.push(&settled).map_err(out_of_reach)?;
        chain.keep(&settled).map(|()| Standing { record: Some(settled.record), offline: None })
    }

    fn ids(&self) -> BTreeSet<String> {
        let folders = self.remote.as_deref().map(mirror).into_iter().chain([ONCE.to_owned()]);
        let in_refs =
            folders.chain(self.other_mirrors.clone()).flat_map(|folder| self.repo.names_in(&folder));
        in_refs.chain(Copies::of(self.home).ids()).collect()
    }

    fn chains(&self) -> impl Iterator<Item = Chain<'_>> {
        self.ids().into_iter().map(|id| self.chain_named(id))
    }

    /// Every key that is not free, as of the last fetch: the unsettled ones, then the newest first.
    pub fn list(&self) -> Vec<Record> {
        let mut records: Vec<Record> = self
            .chains()
            .filter_map(|chain| standing(&chain).ok()?)
            .filter(|record| record.state != State::Free)
            .collect();
        records.sort_by_key(|record| (is_settled(record), std::cmp::Reverse(record.at)));
        records
    }

    /// After a fetch: gives the remote what it has lost, what this station wrote while offline, and the
    /// runs that died here.
    fn deliver(&self, remote: &str) {
        let outgoing = |chain: &Chain<'_>| -> Result<Option<Link>> {
            let Some(_lock) = chain.lock(Duration::ZERO)? else { return Ok(None) };
            chain.notice_death()?;
            chain.outgoing()
        };
        let warn =
            |cause: &dyn std::fmt::Display| tracing::warn!("a key of `once` is not delivered yet: {cause}");
        let moves: Vec<_> = self
            .chains()
            .filter_map(|chain| {
                Some((outgoing(&chain).inspect_err(|error| warn(error)).ok()??.commit, chain.own_ref()))
            })
            .collect();
        for some in moves.chunks(KEYS_PER_PUSH) {
            advance_refs(self.home, remote, some).unwrap_or_else(|cause| warn(&cause));
        }
    }
}

/// Fetches, and then gives the remote the keys that it lacks.
pub fn fetch_and_deliver(home: &Home) -> Contact {
    // The fetch prunes what the remote has lost, so the keys are left out of it unless all are remembered.
    let once = Once::open(home).ok();
    let is_remembered = |chain: Chain<'_>| chain.tip().is_err() || remember_unless_busy(&chain).is_ok();
    let once = once.filter(|once| once.chains().all(is_remembered));
    let remote = once.as_ref().and_then(|once| once.remote.as_deref());
    let contact = fetch_with(home, remote.map(|remote| format!("+{ONCE}/*:{}/*", mirror(remote))));
    if let Some((once, remote)) = once.as_ref().zip(remote).filter(|_| contact == Contact::Reached) {
        once.deliver(remote);
    }
    contact
}

fn is_settled(record: &Record) -> bool {
    !matches!(record.state, State::Running | State::Doubt) && record.also_on.is_none()
}
