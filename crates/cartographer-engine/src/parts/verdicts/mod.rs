//! The ledger: every operation that HEAD or the upstream has, or that this station has given or seen.
//!
//! Owns the outbox and the hooks' snapshot, which are all that it writes, and what is known of the last commit and push.
//! Reads the repository. It needs neither sled nor the daemon.

mod gathering;
mod outbox;
mod promise;
mod readable;
mod snapshot;

use std::cell::OnceCell;
use std::path::PathBuf;

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Id, Result};
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::guards::Rulebook;
use cartographer_core::guards::watchlist::Watchlist;
use cartographer_core::model::alert::{Alert, AlertKind, some_of};
use cartographer_core::model::ledger::{LEDGER_FOLDER, Ledger, LedgerFile};
use gathering::{Copies, Gathering, Names, Places};
use git2::Oid;
use outbox::{Documents, Outbox, Stamp};
use serde::{Deserialize, Serialize};
use snapshot::Basis;

use crate::os::clock;
use crate::os::git::{Repo, Tips};
use crate::os::home::Home;
use crate::store::{NamedTable, OneRow};

pub(crate) use promise::CommitPromise;
pub(crate) use snapshot::SavedRulebook;

/// All that the ledger depends on, cheap to compare.
#[derive(PartialEq)]
struct Fingerprint {
    trees: [Option<Oid>; 3],
    outbox: Vec<Stamp>,
    originals: Vec<(String, Oid)>,
}

/// Why the last commit and the last push failed, if they did.
#[derive(Default, Serialize, Deserialize)]
struct Refusals {
    commit: Option<String>,
    push: Option<String>,
}

/// What came of reading the ledger again.
pub(crate) struct Followed {
    /// It has other operations, and not just the same ones in other places.
    pub(crate) has_changed: bool,
    pub(crate) tidied: Result<()>,
}

pub(crate) struct Verdicts {
    outbox: Outbox,
    ledger: Ledger,
    /// That of the files which `ledger` was made from.
    digest: Id,
    copies: Copies,
    places: Places,
    /// `None` until the ledger has been read.
    fingerprint: Option<Fingerprint>,
    /// `None` while damage hides a part of the ledger.
    basis: Option<Basis>,
    watchlist: OnceCell<Watchlist>,
    /// Operations whose command has yet to say how its commit went.
    being_committed: Names,
    promise: PathBuf,
    refusals: OneRow<Refusals>,
}

/// The facts in force, without the catalog, and mostly without the ledger.
pub fn rulebook(home: &Home) -> Result<Rulebook> {
    let last = SavedRulebook::load(home).unwrap_or_default();
    Ok(last.successor(home)?.unwrap_or(last).rulebook)
}

impl Verdicts {
    fn unread(home: &Home) -> Self {
        Self {
            outbox: Outbox::at(&home.outbox),
            ledger: Ledger::default(),
            digest: Id::default(),
            copies: Copies::new(),
            places: Places::default(),
            fingerprint: None,
            basis: None,
            watchlist: OnceCell::new(),
            being_committed: Names::new(),
            promise: CommitPromise::path(home),
            refusals: OneRow::default(),
        }
    }

    /// For the service, which then calls [`Self::follow`].
    pub(crate) fn open(home: &Home) -> Self {
        let verdicts = Self::unread(home);
        // A linked work tree's service does not hold the lock of the one whose outbox it shares.
        if home.outbox.starts_with(&home.state) {
            verdicts.outbox.sweep();
        }
        verdicts
    }

    /// For a process that has no service. It writes nothing.
    pub(crate) fn read(repo: &Repo, home: &Home) -> Self {
        let unread = Self::unread(home);
        let gathering = Gathering::new(repo, &home.tips(repo), &unread.outbox, &[], Copies::new());
        let (ledger, digest) = (gathering.ledger(Ledger::default()), gathering.digest());
        Self { ledger, digest, copies: gathering.copies, places: gathering.places, ..unread }
    }

    /// Saves the first [`Self::follow`] the work that `read` has done.
    pub(crate) fn start_from(&mut self, read: Self) {
        (self.ledger, self.digest, self.copies) = (read.ledger, read.digest, read.copies);
    }

    pub(crate) fn table(&mut self) -> NamedTable<'_> {
        ("refusals", &mut self.refusals)
    }

    /// Reads the ledger again if it may have changed.
    pub(crate) fn follow(
        &mut self,
        repo: &Repo,
        tips: &Tips,
        originals: Vec<(String, Oid)>,
    ) -> Option<Followed> {
        let trees = [tips.head, tips.upstream, tips.published].map(|tip| repo.entry_at(tip?, LEDGER_FOLDER));
        // Taken first, so that what another work tree writes meanwhile is noticed next time.
        let fingerprint = Fingerprint { trees, outbox: self.outbox.stamps(), originals };
        if self.fingerprint.as_ref() == Some(&fingerprint) {
            return None;
        }
        let is_whole = readable::check_readable(repo, tips).is_ok();
        self.basis = is_whole.then(|| Basis::of(repo, tips, &self.outbox, &fingerprint.originals));
        let copies = std::mem::take(&mut self.copies);
        let mut gathering = Gathering::new(repo, tips, &self.outbox, &fingerprint.originals, copies);
        let has_changed = std::mem::replace(&mut self.digest, gathering.digest()) != self.digest;
        if has_changed {
            self.ledger = gathering.ledger(std::mem::take(&mut self.ledger));
            self.forget_watchlist();
        }
        let tidied = gathering.tidy(&self.outbox, &self.ledger);
        (self.places, self.copies) = (gathering.places, gathering.copies);
        self.fingerprint = Some(fingerprint);
        if self.unpushed().next().is_none() {
            self.refusals.push = None;
        }
        Some(Followed { has_changed, tidied })
    }

    /// Leaves the facts that agents may be given where hooks find them. A part of the ledger never replaces the whole.
    pub(crate) fn save_snapshot(&self, snapshot: &Snapshot<'_>, home: &Home) -> Result<()> {
        let Some(basis) = self.basis.clone() else { return Ok(()) };
        let in_force: rustc_hash::FxHashSet<Id> =
            snapshot.memory().in_force().map(|kept| kept.fact.id).collect();
        let withheld = self
            .ledger
            .facts()
            .filter(|kept| kept.is_in_force(snapshot.now))
            .map(|kept| kept.fact.id)
            .filter(|id| !in_force.contains(id));
        SavedRulebook::of(&self.ledger, basis, withheld.collect()).save(home)
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.fingerprint.is_some()
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(crate) fn watchlist(&self) -> &Watchlist {
        self.watchlist.get_or_init(|| Watchlist::new(&self.ledger, clock::now()))
    }

    pub(crate) fn forget_watchlist(&mut self) {
        self.watchlist.take();
    }

    /// Whether HEAD has a sound file of this name.
    pub(crate) fn is_in_head(&self, name: &str) -> bool {
        self.places.head.contains(name)
    }

    /// Takes a new operation. Once this returns, it cannot be lost.
    pub(crate) fn accept(&mut self, file: &LedgerFile) -> Result<()> {
        self.outbox.put(Documents::Waiting, file)?;
        self.being_committed.insert(file.name.clone());
        Ok(())
    }

    /// Takes an operation that a commit has removed or changed, to be committed again.
    pub(crate) fn take_back(&self, file: &LedgerFile) -> Result<()> {
        self.outbox.put(Documents::Waiting, file)
    }

    /// This station's operations that the upstream lacks.
    pub(crate) fn unpushed(&self) -> impl Iterator<Item = &LedgerFile> {
        self.places
            .waiting
            .values()
            .filter(|file| !self.places.upstream.contains(&file.name) && !self.ledger.is_dropped(&file.name))
    }

    pub(crate) fn uncommitted(&self) -> impl Iterator<Item = &LedgerFile> {
        self.unpushed().filter(|file| !self.is_in_head(&file.name))
    }

    pub(crate) fn awaits_commit(&self) -> bool {
        !self.being_committed.is_empty()
    }

    /// Stops waiting for a commit whose command has ended without it; `true` if one has.
    pub(crate) fn notice_abandoned_commit(&mut self) -> bool {
        let is_abandoned = self.awaits_commit() && !CommitPromise::is_held(&self.promise);
        if is_abandoned {
            self.note_commit(Some("their command ended before it could commit".into()));
        }
        is_abandoned
    }

    pub(crate) fn note_commit(&mut self, refusal: Option<String>) {
        self.refusals.commit = refusal;
        self.being_committed.clear();
    }

    pub(crate) fn note_push(&mut self, refusal: Option<String>) {
        self.refusals.push = refusal;
    }

    /// What is wrong with files in the outbox, whose verdicts therefore do not count.
    pub(crate) fn damage(&self) -> Option<Error> {
        let damage = &self.places.damage;
        (!damage.is_empty()).then(|| {
            Error::new(
                format!(
                    "{} in the outbox cannot be read, and is not in force: {}",
                    count(damage.len(), "operation"),
                    some_of(damage, 2)
                ),
                "restore the file, or remove it and give the verdict again; `automap log` says what it was",
            )
        })
    }

    pub(crate) fn alerts(&self, is_bare: bool) -> Vec<Alert> {
        let mut alerts = Vec::from_iter(
            self.damage()
                .map(|error| Alert::new(AlertKind::Outbox, &error.message, &error.message, &error.remedy)),
        );
        let waiting = self.uncommitted().filter(|file| !self.being_committed.contains(&file.name)).count();
        if waiting > 0 && !is_bare {
            let cause = self.refusals.commit.as_deref().unwrap_or("HEAD does not have them");
            let message = format!("{} kept here and not committed: {cause}", count(waiting, "verdict"));
            let mut alert = Alert::new(AlertKind::Outbox, "uncommitted", message, "run `automap sync`");
            alert.quiet = true;
            alerts.push(alert);
        }
        let unpushed = self.unpushed().count();
        if let Some(cause) = self.refusals.push.as_ref().filter(|_| unpushed > 0) {
            let message =
                format!("{} not upstream, so other stations lack them: {cause}", count(unpushed, "verdict"));
            alerts.push(Alert::new(
                AlertKind::Outbox,
                "unpushed",
                message,
                "mend that, then run `automap sync`",
            ));
        }
        alerts
    }
}
