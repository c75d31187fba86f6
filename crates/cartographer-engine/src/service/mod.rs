//! The one owner of the catalog and the parts. The daemon runs it, or else the CLI does in its own process.
//!
//! It hands each part what that part needs, and passes on what happened. It touches no file itself,
//! apart from its lock.

mod requests;
mod stale;

use std::time::{Duration, Instant};

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::briefing::Briefing;
use cartographer_core::fleet::FleetMap;
use cartographer_core::project::Project;
use cartographer_core::shelf::{Digests, Shelf};
use cartographer_core::{Outlook, Result};

use stale::{Change, Stale};

use crate::announcer::Announcer;
use crate::configuration::Configuration;
use crate::faults::Faults;
use crate::files;
use crate::history::{History, Sources, Step};
use crate::home::Home;
use crate::hook::{Letter, Spool};
use crate::library::BridgeLibrary;
use crate::map::{MapWriter, Parts, identities};
use crate::memory_folder::{MemoryFolder, Surroundings};
use crate::places::Station;
use crate::progress::Progress;
use crate::protocol;
use crate::remote::Contact;
use crate::repo::{Repo, Tips};
use crate::search::Search;
use crate::store::{Catalog, CatalogLock, Damage, NamedTable};
use crate::transcripts::Transcripts;
use crate::verdicts::{Followed, Verdicts};

/// A reason to look again. It is only a hint: what has changed is found by comparing.
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    /// A branch may have moved.
    Refs,
    /// The memory folder or the ledger's files may have changed.
    WorkTree,
    /// This transcript, or folder of transcripts, may have grown.
    Transcript(std::path::PathBuf),
    /// Nothing is to be taken on trust.
    Everything,
}

/// Reads the sources, keeps the catalog, draws the renders and answers requests.
pub struct Service {
    is_daemon: bool,
    configuration: Configuration,
    history: History,
    transcripts: Transcripts,
    verdicts: Verdicts,
    memory: MemoryFolder,
    search: Search,
    map: MapWriter,
    faults: Faults,
    announcer: Announcer,
    catalog: Catalog,
    digests: Digests,
    stale: Stale,
    /// Last, so that it outlives sled's own lock.
    lock: CatalogLock,
}

impl Service {
    /// `None` while another process has the catalog.
    pub fn try_open(home: &Home, is_daemon: bool) -> Result<Option<Self>> {
        home.prepare_state()?;
        let Some(lock) = CatalogLock::take(&home.state)? else {
            return Ok(None);
        };
        let mut service = Self::empty(home, is_daemon, lock);
        if let Err(Damage(cause)) = service.load(home) {
            service = Self::empty(home, is_daemon, service.lock);
            let message =
                format!("The catalog was set aside and rebuilt from the bridge and the session log: {cause}");
            let remedy = "nothing was lost; unless you removed it yourself, check the disk";
            service.incident(Alert::new(AlertKind::Catalog, "rebuilt", message, remedy));
        }
        service.catalog.catch_up_with_log()?;
        files::private_folder(&home.spool())?;
        Ok(Some(service))
    }

    fn empty(home: &Home, is_daemon: bool, lock: CatalogLock) -> Self {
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
            catalog: Catalog::empty(&home.state),
            digests: Digests::default(),
            stale: Stale { map: is_daemon, ..Stale::after(Change::LedgerLoaded) },
            lock,
        }
    }

    /// The ledger is read meanwhile, since that takes half as long as the catalog.
    fn load(&mut self, home: &Home) -> Result<(), Damage> {
        std::thread::scope(|scope| {
            let reading = scope.spawn(|| Some(Verdicts::read(&home.repo().ok()?, home)));
            let (catalog, tables) = self.stored();
            let loaded = catalog.load(tables);
            reading.join().ok().flatten().into_iter().for_each(|read| self.verdicts.start_from(read));
            loaded
        })
    }

    /// Lets other processes have the catalog, and keeps what is loaded. Nothing but [`Self::resume`] may follow.
    pub(crate) fn suspend(mut self) -> Option<Self> {
        self.catalog.close();
        (!self.search.is_working() && self.search.backlog() == 0 && self.lock.let_go()).then_some(self)
    }

    /// `None` if another process has had the catalog meanwhile.
    pub(crate) fn resume(mut self) -> Option<Self> {
        self.note(Change::WorkTree);
        self.lock.take_back().then_some(self)
    }

    /// The catalog, and the parts' own tables that it stores.
    fn stored(&mut self) -> (&mut Catalog, Vec<NamedTable<'_>>) {
        let mut tables =
            vec![self.history.table(), self.verdicts.table(), self.memory.table(), self.announcer.table()];
        tables.extend(self.transcripts.tables());
        tables.extend(self.faults.tables());
        tables.extend(self.map.tables());
        (&mut self.catalog, tables)
    }

    fn save(&mut self) -> Result<()> {
        let record_saved = self.memory.save_record(&self.configuration.home);
        let (catalog, tables) = self.stored();
        record_saved.and_then(|()| catalog.save(tables))
    }

    /// On failure the work stays in memory, and the next call tries again.
    fn save_or_alert(&mut self) -> bool {
        let saved = self.save();
        self.watch_over(AlertKind::Storage, "New cards are held in memory only", saved).is_some()
    }

    /// Marks what `change` makes stale. What a part can simply forget, it forgets at once.
    fn note(&mut self, change: Change) {
        let stale = Stale::after(change);
        self.stale.map |= stale.map;
        self.stale.memory |= stale.memory;
        self.stale.search |= stale.search;
        self.stale.audit |= stale.audit;
        if stale.derived {
            self.catalog.forget_derived();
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
    pub fn home(&self) -> &Home {
        &self.configuration.home
    }

    fn outlook(&self) -> Outlook<'_> {
        self.catalog.outlook(self.verdicts.ledger(), self.home())
    }

    /// Answers one request line.
    pub fn answer(&mut self, line: &[u8]) -> Vec<u8> {
        protocol::answer(self, line)
    }

    /// Takes new settings, or keeps the old ones and says why on the map.
    pub fn reload(&mut self, home: Result<Home>) {
        let reloaded = home.and_then(|home| self.configuration.replace(home));
        self.note_reload(reloaded);
    }

    fn note_reload(&mut self, reloaded: Result<()>) {
        if self.watch_over(AlertKind::Settings, "The old settings stay in force", reloaded).is_some() {
            self.history.abandon_walk();
            self.note(Change::Settings);
        }
    }

    /// Notes that something may have changed, for the next [`Self::advance`] to look at.
    pub fn hint(&mut self, hint: Hint) {
        match hint {
            Hint::Refs => self.note(Change::Refs),
            Hint::WorkTree => self.note(Change::WorkTree),
            Hint::Transcript(path) => self.transcripts.queue(&self.configuration.home, path),
            Hint::Everything => self.note(Change::Unknown),
        }
    }

    /// Something that happened and is over. It stays on the map for a while.
    pub fn incident(&mut self, alert: Alert) {
        self.faults.note_incident(alert);
        self.note(Change::Status);
    }

    /// Raises an alert while `result` is an error, and clears it when it is not.
    pub fn watch_over<T>(&mut self, kind: AlertKind, what: &str, result: Result<T>) -> Option<T> {
        if self.faults.track(kind, what, result.as_ref().err()) {
            self.note(Change::Status);
        }
        result.ok()
    }

    /// Notes how a fetch or a heartbeat went.
    pub fn contacted(&mut self, contact: Contact) -> Result<()> {
        self.faults.note_contact(&contact);
        self.note(Change::Status);
        Ok(())
    }

    /// Something is wrong, or under way, that may end without any event to say so.
    pub fn is_troubled(&self) -> bool {
        self.faults.needs_retry() || self.verdicts.awaits_commit()
    }

    /// Whether the map on disk is behind.
    pub fn is_map_stale(&self) -> bool {
        self.stale.map
    }

    /// How much is left to read.
    pub fn progress(&self) -> Progress {
        Progress {
            commits: self.history.commits_left(),
            transcripts: self.transcripts.left(),
            to_index: self.search.backlog(),
        }
    }

    /// Saves what requests have changed. The daemon does so once they have their answers.
    pub fn rest(&mut self) -> Result<()> {
        self.save_or_alert();
        if self.progress().is_read() {
            self.catalog.shed_pages();
        }
        Ok(())
    }

    /// Reads what is new for about `budget`. What goes wrong becomes an alert, and is tried again on the next call.
    pub fn advance(&mut self, budget: Duration) -> Progress {
        let deadline = Instant::now() + budget;
        let history = self.read_history(deadline);
        if self.watch_over(AlertKind::Bridge, "The bridge cannot be read", history).is_none() {
            self.history.abandon_walk();
        }
        let letters = self.read_spool();
        let transcripts = self.read_transcripts(deadline);
        self.watch_over(AlertKind::Transcript, "Transcripts cannot be read", transcripts);
        if self.save_or_alert() {
            letters.iter().for_each(|path| drop(files::remove(path)));
        }
        self.progress()
    }

    /// Takes what hooks have left, and gives its files.
    fn read_spool(&mut self) -> Vec<std::path::PathBuf> {
        let (paths, letters): (Vec<_>, Vec<_>) = Spool::of(self.home()).letters().into_iter().unzip();
        for letter in letters.into_iter().flatten() {
            match letter {
                Letter::Events(events) => {
                    events.into_iter().for_each(|event| _ = self.catalog.atlas.record(event))
                }
                Letter::Trouble(cause) => self.incident(Alert::new(
                    AlertKind::Hook,
                    "failed",
                    format!("A hook let an agent go on unchecked: {cause}"),
                    "if it recurs, run `automap doctor`",
                )),
            }
            self.note(Change::Status);
        }
        paths
    }

    fn read_history(&mut self, deadline: Instant) -> Result<()> {
        let repo = self.home().repo()?;
        if let Some(reloaded) = self.configuration.follow_bridge_file(repo.bridge_settings(), self.is_daemon)
        {
            self.note_reload(reloaded);
        }
        // A walk that ends may have changed the ledger, and commits may have landed meanwhile.
        for may_walk in [true, false] {
            let tips = self.home().tips(&repo);
            self.follow_ledger(&repo, &tips);
            let sources = Sources {
                configuration: &self.configuration,
                repo: &repo,
                watchlist: self.verdicts.watchlist(),
            };
            let audit = self.memory.audit(self.verdicts.ledger());
            let step = self.history.step(
                sources,
                tips,
                may_walk.then_some(deadline),
                &mut self.catalog.atlas,
                audit,
            );
            if let Some(alert) = self.history.take_rewrite() {
                self.incident(alert);
            }
            match step? {
                Step::Finished(tips) => {
                    self.note(Change::Documents);
                    if self.memory.is_affected_by(&repo, &tips) {
                        self.note(Change::Memory);
                    }
                    continue;
                }
                Step::Paused => self.search.note_backlog(self.catalog.atlas.documents.values().len()),
                Step::SearchedAgain => self.note(Change::Status),
                Step::Nothing => {}
            }
            break;
        }
        Ok(())
    }

    fn follow_ledger(&mut self, repo: &Repo, tips: &Tips) {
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

    fn read_transcripts(&mut self, deadline: Instant) -> Result<()> {
        let read = self.transcripts.read(
            &self.configuration,
            self.verdicts.watchlist(),
            &mut self.catalog.atlas,
            deadline,
        )?;
        if read.files > 0 {
            self.note(if read.signals > 0 { Change::Signals } else { Change::Status });
        }
        Ok(())
    }

    fn with_memory<T>(
        &mut self,
        repo: &Repo,
        work: impl FnOnce(&mut MemoryFolder, &Surroundings<'_>) -> T,
    ) -> T {
        let home = &self.configuration.home;
        let outlook = self.catalog.outlook(self.verdicts.ledger(), home);
        work(&mut self.memory, &Surroundings { home, repo, verdicts: &self.verdicts, outlook })
    }

    /// Checks the memory folder, then redraws all in it that is not evidence.
    fn refresh_memory(&mut self, repo: &Repo) {
        if self.with_memory(repo, MemoryFolder::recount_facts) {
            self.note(Change::Memory);
        }
        if self.stale.memory
            && self.history.commits_left() == 0
            && self.with_memory(repo, MemoryFolder::inspect_if_steady)
        {
            self.stale.memory = false;
            let drawn = self.with_memory(repo, MemoryFolder::draw);
            self.watch_over(AlertKind::Render, "The memory folder is not up to date", drawn);
            let saved = self.verdicts.save_snapshot(&self.outlook(), self.home());
            self.watch_over(AlertKind::Storage, "Hooks have to read the whole ledger", saved);
        }
    }

    /// The map as of now, but for the uncommitted files.
    fn with_shelf<T>(&self, work: impl FnOnce(&Outlook<'_>, Shelf<'_>) -> T) -> T {
        work(&self.outlook(), Shelf::new(&BridgeLibrary::new(&self.configuration), &self.digests))
    }

    fn audit_memory(&mut self) -> Vec<cartographer_core::audit::Finding> {
        let findings = self.outlook().audit(&Station::new(self.home()));
        self.map.show_audit(findings.clone());
        self.stale.audit = false;
        findings
    }

    fn survey(&self, outlook: &Outlook<'_>, shelf: Shelf<'_>) -> FleetMap {
        let parts = Parts {
            home: self.home(),
            is_daemon: self.is_daemon,
            history: &self.history,
            transcripts: &self.transcripts,
            verdicts: &self.verdicts,
            memory: &self.memory,
            faults: &self.faults,
            search: self.search.report(outlook, !self.stale.search),
        };
        let mut map = self.map.survey(outlook, &parts, shelf);
        // Nobody writes handoffs into a private bridge.
        if self.home().is_private() {
            map.alerts.retain(|alert| alert.kind != AlertKind::Context);
        }
        map
    }

    fn brief<T>(
        &mut self,
        crew: &str,
        project: Option<Project>,
        tell: impl FnOnce(&Briefing<'_, '_>) -> T,
    ) -> T {
        if self.stale.memory
            && let Ok(repo) = self.home().repo()
        {
            self.with_memory(&repo, MemoryFolder::inspect_if_steady);
        }
        self.map.refresh_once(&self.configuration.home);
        self.with_shelf(|outlook, shelf| {
            tell(&Briefing::in_project(outlook, &self.survey(outlook, shelf), crew, project, shelf))
        })
    }

    /// Redraws the memory folder and the map.
    pub fn draw(&mut self) -> FleetMap {
        self.draw_waiting(!self.is_daemon)
    }

    /// With `must_wait`, it also waits to hear which files are uncommitted.
    fn draw_waiting(&mut self, must_wait: bool) -> FleetMap {
        let home = self.home().clone();
        self.map.ask_for_uncommitted(&home, must_wait);
        let repo = home.repo().ok();
        repo.iter().for_each(|repo| self.refresh_memory(repo));
        self.map.refresh_once(&home);
        if self.stale.audit && self.progress().is_read() {
            self.audit_memory();
        }
        self.stale.map = false;
        let mut map = self.draw_once(repo.as_ref(), must_wait);
        // A failure to draw, or a recovery from one, belongs on the map that is returned.
        if self.stale.map {
            map = self.draw_once(repo.as_ref(), must_wait);
        }
        let is_all_read = self.progress().is_read();
        if let Some(sent) =
            self.announcer.announce(&map, is_all_read, &home.settings.alerts.command, &mut self.catalog.atlas)
        {
            self.watch_over(AlertKind::Notifier, "The alert command failed", sent);
        }
        self.save_or_alert();
        let is_memory_due = self.stale.memory && self.history.commits_left() == 0 && repo.is_some();
        self.stale.map = is_memory_due || self.map.awaits_uncommitted();
        map
    }

    fn draw_once(&mut self, repo: Option<&Repo>, must_wait: bool) -> FleetMap {
        let mut map = self.with_shelf(|outlook, shelf| {
            let mut map = self.survey(outlook, shelf);
            map.rotations = outlook.trends(shelf);
            map
        });
        map.set_uncommitted(self.map.uncommitted(must_wait));
        // With the bridge gone, writing would only make a new folder in its place.
        if let Some(repo) = repo {
            let has_moved = self.map.write(&self.configuration.home, repo, &map);
            if self.watch_over(AlertKind::Render, "The map cannot be written", has_moved) == Some(true) {
                self.note(Change::Status);
            }
            if self.progress().is_read() {
                self.refresh_identities(&map, repo);
            }
        }
        map
    }

    fn refresh_identities(&mut self, map: &FleetMap, repo: &Repo) {
        let taken =
            self.with_shelf(|outlook, shelf| identities::refresh(map, outlook, shelf, self.home(), repo));
        if self.watch_over(AlertKind::Render, "The identities cannot be written", taken) == Some(true) {
            self.note(Change::Status);
        }
    }

    /// Brings the search index up to date in the background; `true` while that is under way.
    pub fn tend_index(&mut self) -> bool {
        let was_working = self.search.is_working() || self.search.backlog() > 0;
        let has_changed = !self.search.is_working() && std::mem::take(&mut self.stale.search);
        let home = &self.configuration.home;
        let updated =
            self.search.update(&self.catalog.outlook(self.verdicts.ledger(), home), home, has_changed);
        self.watch_over(AlertKind::Index, "Search is incomplete", updated);
        let is_working = self.search.is_working() || self.stale.search || self.search.backlog() > 0;
        if was_working && !is_working {
            self.note(Change::Status);
        }
        is_working
    }

    fn is_index_far_behind(&mut self) -> bool {
        self.search.is_far_behind(self.catalog.atlas.documents.values().len())
    }

    /// Waits a moment for the index; `false` if there is no need. The daemon waits only for a small update, and else answers from what it has.
    pub(crate) fn await_index(&mut self) -> bool {
        let must_wait = self.tend_index()
            && (self.search.is_working() || self.stale.search)
            && (!self.is_daemon || self.search.is_job_small());
        if must_wait {
            self.search.wait(Duration::from_millis(400));
        }
        must_wait
    }

    fn wait_for_index(&mut self) {
        while self.await_index() {}
    }
}
