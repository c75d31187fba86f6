//! The parts and the catalog, with what is stale among them.

use cartographer_core::base::{Id, Result};
use cartographer_core::catalog::{Event, Use};
use cartographer_core::features::documents::{Digests, Documents};
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::model::alert::{Alert, AlertKind};

use super::drawing::Drawing;
use super::indexing::Indexing;
use super::intake::Intake;
use super::stale::{Change, Stale};
use crate::os::git::{Repo, Tips};
use crate::os::home::Home;
use crate::os::progress::Progress;
use crate::parts::announcer::Announcer;
use crate::parts::configuration::Configuration;
use crate::parts::faults::Faults;
use crate::parts::history::History;
use crate::parts::library::BridgeLibrary;
use crate::parts::map::MapWriter;
use crate::parts::memory_folder::{MemoryFolder, Surroundings};
use crate::parts::search::Search;
use crate::parts::transcripts::Transcripts;
use crate::parts::verdicts::{Followed, Verdicts};
use crate::store::{CatalogStore, Damage, NamedTable};

pub(super) struct Parts {
    pub(super) is_daemon: bool,
    pub(super) configuration: Configuration,
    pub(super) history: History,
    pub(super) transcripts: Transcripts,
    pub(super) verdicts: Verdicts,
    pub(super) memory: MemoryFolder,
    pub(super) search: Search,
    pub(super) map: MapWriter,
    pub(super) faults: Faults,
    pub(super) announcer: Announcer,
    pub(super) store: CatalogStore,
    pub(super) digests: Digests,
    pub(super) stale: Stale,
}

impl Parts {
    pub(super) fn intake(&mut self) -> Intake<'_> {
        Intake { parts: self }
    }

    pub(super) fn drawing(&mut self) -> Drawing<'_> {
        Drawing { parts: self }
    }

    pub(super) fn indexing(&mut self) -> Indexing<'_> {
        Indexing { parts: self }
    }

    pub(super) fn reading(&mut self) -> super::reading::Reading<'_> {
        super::reading::Reading { parts: self }
    }

    pub(super) fn empty(home: &Home, is_daemon: bool) -> Self {
        Self {
            is_daemon,
            configuration: Configuration::new(home),
            history: History::new(),
            transcripts: Transcripts::new(),
            verdicts: Verdicts::open(home),
            memory: MemoryFolder::open(home),
            search: Search::new(home),
            map: MapWriter::default(),
            faults: Faults::default(),
            announcer: Announcer::default(),
            store: CatalogStore::empty(&home.state),
            digests: Digests::default(),
            stale: Stale { map: is_daemon, ..Stale::after(Change::LedgerLoaded) },
        }
    }

    /// The ledger is read meanwhile, since that takes half as long as the catalog.
    pub(super) fn load(&mut self, home: &Home) -> Result<(), Damage> {
        std::thread::scope(|scope| {
            let reading = scope.spawn(|| Some(Verdicts::read(&home.repo().ok()?, home)));
            let (catalog, tables) = self.stored();
            let loaded = catalog.load(tables);
            reading.join().ok().flatten().into_iter().for_each(|read| self.verdicts.start_from(read));
            loaded
        })
    }

    /// The catalog, and the parts' own tables that it stores.
    pub(super) fn stored(&mut self) -> (&mut CatalogStore, Vec<NamedTable<'_>>) {
        let mut tables =
            vec![self.history.table(), self.verdicts.table(), self.memory.table(), self.announcer.table()];
        tables.extend(self.transcripts.tables());
        tables.extend(self.faults.tables());
        tables.extend(self.map.tables());
        (&mut self.store, tables)
    }

    pub(super) fn save(&mut self) -> Result<()> {
        let record_saved = self.memory.save_record(&self.configuration.home);
        let (catalog, tables) = self.stored();
        record_saved.and_then(|()| catalog.save(tables))
    }

    /// On failure the work stays in memory, and the next call tries again.
    pub(super) fn save_or_alert(&mut self) -> bool {
        let saved = self.save();
        self.watch_over(AlertKind::Storage, "New cards are held in memory only", saved).is_some()
    }

    /// Marks what `change` makes stale. What a part can simply forget, it forgets at once.
    pub(super) fn note(&mut self, change: Change) {
        let stale = Stale::after(change);
        self.stale.map |= stale.map;
        self.stale.memory |= stale.memory;
        self.stale.search |= stale.search;
        self.stale.audit |= stale.audit;
        if stale.derived {
            self.store.forget_derived();
        }
        if stale.work_tree {
            self.map.forget_uncommitted();
        }
        if stale.assumptions {
            self.history.look_for_missing_objects();
            self.transcripts.list_again();
            self.verdicts.forget_watchlist();
            self.search.verify_soon();
        }
    }

    /// The bridge, the state folder and the settings in force.
    pub(super) fn home(&self) -> &Home {
        &self.configuration.home
    }

    pub(super) fn snapshot(&self) -> Snapshot<'_> {
        self.store.snapshot(self.verdicts.ledger(), self.home())
    }

    pub(super) fn note_reload(&mut self, reloaded: Result<()>) {
        if self.watch_over(AlertKind::Settings, "The old settings stay in force", reloaded).is_some() {
            self.history.abandon_walk();
            self.note(Change::Settings);
        }
    }

    /// Something that happened and is over. It stays on the map for a while.
    pub(super) fn incident(&mut self, alert: Alert) {
        self.faults.note_incident(alert);
        self.note(Change::Status);
    }

    /// Raises an alert while `result` is an error, and clears it when it is not.
    pub(super) fn watch_over<T>(&mut self, kind: AlertKind, what: &str, result: Result<T>) -> Option<T> {
        if self.faults.track(kind, what, result.as_ref().err()) {
            self.note(Change::Status);
        }
        result.ok()
    }

    /// How much is left to read.
    pub(super) fn progress(&self) -> Progress {
        Progress {
            commits: self.history.commits_left(),
            transcripts: self.transcripts.left(),
            to_index: self.search.backlog(),
        }
    }

    pub(super) fn follow_ledger(&mut self, repo: &Repo, tips: &Tips) {
        let was_loaded = self.verdicts.is_loaded();
        if let Some(Followed { has_changed, tidied }) =
            self.verdicts.follow(repo, tips, self.memory.altered_originals())
        {
            self.note(match () {
                () if !was_loaded => Change::LedgerLoaded,
                () if has_changed => Change::Ledger,
                () => Change::Memory,
            });
            self.watch_over(AlertKind::Storage, "The outbox cannot be tidied", tidied);
        }
        if self.verdicts.notice_abandoned_commit() {
            self.note(Change::Status);
        }
    }

    pub(super) fn with_memory<T>(
        &mut self,
        repo: &Repo,
        work: impl FnOnce(&mut MemoryFolder, &Surroundings<'_>) -> T,
    ) -> T {
        let home = &self.configuration.home;
        let snapshot = self.store.snapshot(self.verdicts.ledger(), home);
        work(&mut self.memory, &Surroundings { home, repo, verdicts: &self.verdicts, snapshot })
    }

    /// The map as of now, but for the uncommitted files.
    pub(super) fn with_documents<T>(&self, work: impl FnOnce(&Snapshot<'_>, Documents<'_>) -> T) -> T {
        work(&self.snapshot(), Documents::new(&BridgeLibrary::new(&self.configuration), &self.digests))
    }

    /// The daemon saves once the agent has its answer.
    pub(super) fn count_use(&mut self, how: Use, facts: Vec<Id>) {
        if self.store.catalog.record(Event::Use { how, facts, by: None }) && !self.is_daemon {
            self.save_or_alert();
        }
    }
}
