//! Actions that happen only once, whichever station is asked.
//!
//! Writes refs under `refs/automap/once/`, here and at the remote, and a lock for each key in the state
//! folder. It needs neither sled nor the daemon, and touches no branch or work tree.

mod chain;
mod digest;

use std::collections::BTreeSet;
use std::fs::File;
use std::time::{Duration, Instant};

use cartographer_core::once::{Record, State};
use cartographer_core::{Error, Id, Result};
use jiff::Timestamp;

use chain::{Chain, Link, clone_id, mirror};
pub(crate) use digest::OnceDigest;

use crate::clock;
use crate::home::Home;
use crate::remote::{Contact, ONCE, fetch};
use crate::repo::Repo;

const MOST_CLAIMS: usize = 5;
const LOCK_POLL: Duration = Duration::from_millis(100);

/// The keys of one bridge.
pub struct Once<'a> {
    home: &'a Home,
    repo: Repo,
    remote: Option<String>,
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
#[non_exhaustive]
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
        Ok(Self { home, remote: repo.remote(), repo })
    }

    fn chain_named(&self, name: String) -> Chain<'_> {
        Chain { home: self.home, repo: &self.repo, remote: self.remote.as_deref(), name }
    }

    fn chain(&self, key: &str) -> Result<Chain<'_>> {
        if key.trim().is_empty() {
            return Err(Error::usage(
                "the key is empty",
                "name the action, as in `automap once invoice-2026-03 -- COMMAND`",
            ));
        }
        Ok(self.chain_named(name_of(key)))
    }

    /// Asks the remote, and changes nothing there.
    pub fn look(&self, key: &str) -> Result<Standing> {
        let chain = self.chain(key)?;
        let offline = chain.fetch().err();
        Ok(Standing { record: standing(&chain)?, offline })
    }

    /// Claims a key. Where the remote is out of reach, that is refused unless `may_be_local`.
    pub fn claim(&self, key: &str, until: Option<Timestamp>, may_be_local: bool) -> Result<Claim<'_>> {
        let chain = self.chain(key)?;
        let lock = match lock_unless_running(&chain)? {
            Ok(lock) => lock,
            Err(running) => return Ok(Claim::Refused(running)),
        };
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
            "try again when it is in reach; --local claims it here alone, where another station may do the same",
        ))
    }

    /// The operator's word on a key: it is done, or it may be run again.
    pub fn settle(&self, key: &str, is_done: bool) -> Result<Standing> {
        // A key that had a secret in it is listed masked, and is known by that too.
        let listed = || self.all().into_iter().find(|(_, record)| record.key == key && !record.is_open());
        let mut chain = self.chain(key)?;
        if chain.tip()?.is_none()
            && let Some((name, _)) = listed()
        {
            chain.name = name;
        }
        let _lock = lock_unless_running(&chain)?
            .map_err(|running| Error::new(running.summary(clock::now()), "wait for it, or stop it"))?;
        let out_of_reach = |cause| {
            Error::new(
                format!("the key cannot be settled at the remote: {cause}"),
                "try again when it is in reach",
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

    fn all(&self) -> Vec<(String, Record)> {
        let folders = self.remote.as_deref().map(mirror).into_iter().chain([ONCE.to_owned()]);
        let names: BTreeSet<String> = folders.flat_map(|folder| self.repo.names_in(&folder)).collect();
        names
            .into_iter()
            .filter_map(|name| Some((name.clone(), standing(&self.chain_named(name)).ok()??)))
            .collect()
    }

    /// Every key that is not free, as of the last fetch: the unsettled ones, then the newest first.
    pub fn list(&self) -> Vec<Record> {
        let mut records: Vec<Record> = self
            .all()
            .into_iter()
            .map(|(_, record)| record)
            .filter(|record| record.state != State::Free)
            .collect();
        records.sort_by_key(|record| (is_settled(record), std::cmp::Reverse(record.at)));
        records
    }

    /// After a fetch: gives the remote what this station wrote while offline, and the runs that died here.
    fn deliver(&self) {
        for name in self.remote.iter().flat_map(|_| self.repo.names_in(ONCE)) {
            let chain = self.chain_named(name);
            let deliver = || -> Result<()> {
                let Some(_lock) = chain.lock(Duration::ZERO)? else { return Ok(()) };
                chain.notice_death()?;
                let pushed = chain.outgoing()?.map_or(Ok(()), |link| chain.push(&link));
                pushed.map_err(|cause| Error::new(cause, ""))
            };
            if let Err(error) = deliver() {
                tracing::warn!("a key of `once` is not delivered yet: {error}");
            }
        }
    }
}

/// Fetches, and then gives the remote the keys that it lacks.
pub fn fetch_and_deliver(home: &Home) -> Contact {
    let contact = fetch(home);
    Once::open(home).into_iter().filter(|_| contact == Contact::Reached).for_each(|once| once.deliver());
    contact
}

fn name_of(key: &str) -> String {
    blake3::hash(key.as_bytes()).to_hex()[..32].to_owned()
}

fn is_settled(record: &Record) -> bool {
    !matches!(record.state, State::Running | State::Doubt) && record.also_on.is_none()
}
