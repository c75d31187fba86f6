//! The one owner of the catalog. The daemon runs it, or else the CLI does in its own process.

mod briefings;
mod drawing;
mod faults;
mod history;
mod hook;
mod intake;
mod integrity;
mod marks;
mod memory;
mod proposal;
mod queries;
mod read_ahead;
mod repair;
mod searching;
mod survey;
mod touches;
mod transcripts;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::atlas::{Atlas, Stored};
use cartographer_core::relapse::Watchlist;
use cartographer_core::{Derived, Id, Outlook, Result, Rules};
use serde::{Deserialize, Serialize};

pub use hook::HookCall;
pub use integrity::Breach;
use marks::Marks;
pub use memory::Compaction;
pub use queries::{NewCard, Selection};

use crate::notifier::Notifier;
use crate::repo::Uncommitted;
use crate::search::Search;
use crate::store::{Catalog, Damage, Outbox, SessionLog};
use crate::verdicts::Verdicts;
use crate::{Home, clock, files};

/// A reason to look again. It is only a hint: what has changed is found by comparing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Hint {
    Refs,
    WorkTree,
    Transcript(PathBuf),
    Everything,
}

/// How much is left to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    pub commits: usize,
    pub transcripts: usize,
    /// Entries that an index has yet to take.
    pub to_index: usize,
}

impl Progress {
    pub fn is_read(self) -> bool {
        self.commits + self.transcripts == 0
    }
}

/// What has to be done again.
#[derive(Default)]
struct Stale {
    transcript_list: bool,
    memory: bool,
    map: bool,
    search: bool,
}

pub struct Service {
    home: Home,
    is_daemon: bool,
    rules: OnceCell<Arc<Rules>>,
    atlas: Atlas,
    marks: Marks,
    verdicts: Verdicts,
    watchlist: OnceCell<Rc<Watchlist>>,
    derived: RefCell<Option<Rc<Derived>>>,
    uncommitted: Uncommitted,
    walk: Option<history::Walk>,
    transcripts: VecDeque<PathBuf>,
    stale: Stale,
    /// What is wrong now, and will clear by itself when it is mended.
    faults: BTreeMap<Id, Alert>,
    breaches: Vec<Breach>,
    survey: survey::Memo,
    search: Search,
    notifier: Notifier,
    /// Operations whose command has yet to say how its commit went.
    being_committed: BTreeSet<String>,
    catalog: Catalog,
    /// Last, so that it outlives sled's own lock.
    _lock: File,
}

impl Service {
    /// `None` while another process has the catalog.
    pub fn try_open(home: &Home, is_daemon: bool) -> Result<Option<Self>> {
        home.prepare_state()?;
        let Some(lock) = files::lock(&home.state.join("catalog.lock"), Duration::ZERO)? else {
            return Ok(None);
        };
        files::sweep(&home.state.join("outbox"));
        let mut service = Self {
            home: home.clone(),
            is_daemon,
            rules: OnceCell::new(),
            atlas: Atlas::default(),
            marks: Marks::default(),
            verdicts: Verdicts::default(),
            watchlist: OnceCell::new(),
            derived: RefCell::default(),
            uncommitted: Uncommitted::default(),
            walk: None,
            transcripts: VecDeque::new(),
            stale: Stale { transcript_list: true, memory: true, map: is_daemon, search: true },
            faults: BTreeMap::new(),
            breaches: Vec::new(),
            survey: survey::Memo::new(home),
            search: Search::new(home),
            notifier: Notifier::default(),
            being_committed: BTreeSet::new(),
            catalog: Catalog::at(&home.state),
            _lock: lock,
        };
        service.load().map(|()| Some(service))
    }

    /// Fills the tables from the catalog, and from whatever the session log has beyond it.
    fn load(&mut self) -> Result<()> {
        (self.atlas, self.marks) = Default::default();
        self.derived.take();
        self.catalog = Catalog::at(&self.home.state);
        let damage = self.catalog.load(&mut tables(&mut self.atlas, &mut self.marks)).err();
        if damage.is_some() {
            self.catalog.set_aside();
            (self.atlas, self.marks) = Default::default();
        }
        self.marks.after_load();
        if let Some(Damage(cause)) = damage {
            let message =
                format!("The catalog was set aside and rebuilt from the bridge and the session log: {cause}");
            let remedy = "nothing was lost; unless you removed it yourself, check the disk";
            self.incident(Alert::new(AlertKind::Catalog, "rebuilt", message, remedy));
        }
        SessionLog::at(&self.home.state)
            .read(&mut self.marks.now.log, |entry, _| _ = self.atlas.replay(&entry.event))
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Takes new settings, or keeps the old ones and says why on the map.
    pub fn reload(&mut self, home: Result<Home>) {
        let checked = home.and_then(|home| Ok((Rules::new(&home.settings)?, home)));
        let checked = checked.and_then(|(rules, home)| match home.state == self.home.state {
            true => Ok((rules, home)),
            false => Err(cartographer_core::Error::new(
                "the bridge and the state folder cannot change while it runs",
                "restart the daemon",
            )),
        });
        if let Some((rules, home)) =
            self.watch_over(AlertKind::Settings, "The old settings stay in force", checked)
        {
            (self.home, self.rules, self.walk) = (home, Arc::new(rules).into(), None);
            self.derived.take();
            self.hint(Hint::Everything);
        }
    }

    pub fn hint(&mut self, hint: Hint) {
        self.uncommitted.is_due |= !matches!(hint, Hint::Transcript(_));
        match hint {
            Hint::Refs => self.stale.map = true,
            Hint::WorkTree => (self.stale.memory, self.stale.map) = (true, true),
            Hint::Transcript(path) => self.queue_transcript(path),
            Hint::Everything => {
                self.stale = Stale { transcript_list: true, memory: true, map: true, search: true };
                self.watchlist.take();
                self.marks.retry_missing = true;
                self.search.doubt();
            }
        }
    }

    /// Reads what is new for about `budget`. What goes wrong becomes an alert, and is tried again
    /// on the next call.
    pub fn advance(&mut self, budget: Duration) -> Progress {
        let deadline = Instant::now() + budget;
        let history = self.read_history(deadline);
        if self.watch_over(AlertKind::Bridge, "The bridge cannot be read", history).is_none() {
            self.walk = None;
        }
        let transcripts = self.read_transcripts(deadline);
        self.watch_over(AlertKind::Transcript, "Transcripts cannot be read", transcripts);
        self.keep();
        self.progress()
    }

    pub fn progress(&self) -> Progress {
        Progress {
            commits: self.walk.as_ref().map_or(0, history::Walk::left),
            transcripts: self.transcripts.len(),
            to_index: self.search.backlog(),
        }
    }

    /// Frees the memory that a load or a long scan has needed. Loading the tables anew packs them.
    pub fn rest(&mut self) -> Result<()> {
        if self.progress() == Progress::default() && !self.search.is_working() && self.save().is_ok() {
            if self.catalog.has_churned() {
                (self.search, self.stale.search) = (Search::new(&self.home), true);
                self.load()?;
                self.advance(Duration::ZERO);
                self.tend_index();
                tracing::debug!("loaded the tables anew");
            }
            self.catalog.close();
        }
        Ok(())
    }

    pub fn is_map_stale(&self) -> bool {
        self.stale.map
    }

    /// The log first, since the catalog can be rebuilt from it and not the other way round.
    fn save(&mut self) -> Result<()> {
        if !self.atlas.unlogged().is_empty() {
            SessionLog::at(&self.home.state).append(
                self.atlas.unlogged(),
                clock::now(),
                &mut self.marks.now.log,
            )?;
            *self.atlas.unlogged() = Vec::new();
        }
        self.survey.folder.save(&self.home)?;
        self.marks.before_save();
        self.catalog.save(&mut tables(&mut self.atlas, &mut self.marks))
    }

    /// Saves; on failure the work stays in memory, and the next call tries again.
    fn keep(&mut self) {
        let saved = self.save();
        self.watch_over(AlertKind::Storage, "New cards are held in memory only", saved);
    }

    fn rules(&self) -> Result<Arc<Rules>> {
        if let Some(rules) = self.rules.get() {
            return Ok(rules.clone());
        }
        let rules = Rules::new(&self.home.settings)?;
        Ok(self.rules.get_or_init(|| Arc::new(rules)).clone())
    }

    fn watchlist(&self) -> Rc<Watchlist> {
        self.watchlist.get_or_init(|| Rc::new(Watchlist::new(&self.verdicts.ledger, clock::now()))).clone()
    }

    fn outlook(&self) -> Outlook<'_> {
        outlook(&self.atlas, &self.verdicts, &self.home, &self.derived)
    }

    fn outbox(&self) -> Outbox {
        Outbox::of(&self.home)
    }
}

/// Apart from the service, so that its other fields can be changed meanwhile.
fn outlook<'a>(
    atlas: &'a Atlas,
    verdicts: &'a Verdicts,
    home: &'a Home,
    derived: &RefCell<Option<Rc<Derived>>>,
) -> Outlook<'a> {
    Outlook::new(atlas, &verdicts.ledger, &home.settings, &home.station, clock::now())
        .sharing(&mut derived.borrow_mut())
}

fn tables<'a>(atlas: &'a mut Atlas, marks: &'a mut Marks) -> Vec<(&'static str, &'a mut dyn Stored)> {
    let mut tables = atlas.tables();
    tables.extend(marks.tables());
    tables
}
