//! The one owner of the catalog and the parts. The daemon runs it, or else the CLI does in its own process.
//!
//! It hands each part what that part needs, and passes on what happened. It touches no file itself,
//! apart from its lock.

mod drawing;
mod indexing;
mod intake;
mod parts;
pub mod protocol;
mod reading;
mod requests;
mod stale;

use std::time::Duration;

use cartographer_core::base::Result;
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_core::views::map::FleetMap;
use stale::Change;

use self::parts::Parts;
use crate::os::files;
use crate::os::home::Home;
use crate::os::progress::Progress;
use crate::parts::remote::Contact;
use crate::store::{CatalogLock, Damage};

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

/// One step of reading, after which other requests get their turn.
const STEP: Duration = Duration::from_millis(200);

/// Reads the sources, keeps the catalog, draws the renders and answers requests.
pub struct Service {
    parts: Parts,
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
        let mut parts = Parts::empty(home, is_daemon);
        if let Err(Damage(cause)) = parts.load(home) {
            parts = Parts::empty(home, is_daemon);
            let message =
                format!("The catalog was set aside and rebuilt from the bridge and the session log: {cause}");
            let remedy = "nothing was lost; unless you removed it yourself, check the disk";
            parts.incident(Alert::new(AlertKind::Catalog, "rebuilt", message, remedy));
        }
        parts.store.catch_up_with_log()?;
        files::private_folder(&home.spool())?;
        Ok(Some(Self { parts, lock }))
    }

    /// Lets other processes have the catalog, and keeps what is loaded. Nothing but [`Self::resume`] may follow.
    pub(crate) fn suspend(mut self) -> Option<Self> {
        self.parts.store.close();
        (!self.parts.search.is_working() && self.parts.search.backlog() == 0 && self.lock.let_go())
            .then_some(self)
    }

    /// `None` if another process has had the catalog meanwhile.
    pub(crate) fn resume(mut self) -> Option<Self> {
        self.parts.note(Change::WorkTree);
        self.lock.take_back().then_some(self)
    }

    /// Answers one request line.
    pub fn answer(&mut self, line: &[u8]) -> Vec<u8> {
        protocol::answer(self, line)
    }

    /// Takes new settings, or keeps the old ones and says why on the map.
    pub fn reload(&mut self, home: Result<Home>) {
        let reloaded = home.and_then(|home| self.parts.configuration.replace(home));
        self.parts.note_reload(reloaded);
    }

    /// Notes that something may have changed, for the next [`Self::advance`] to look at.
    pub fn hint(&mut self, hint: Hint) {
        match hint {
            Hint::Refs => self.parts.note(Change::Refs),
            Hint::WorkTree => self.parts.note(Change::WorkTree),
            Hint::Transcript(path) => self.parts.transcripts.queue(&self.parts.configuration.home, path),
            Hint::Everything => self.parts.note(Change::Unknown),
        }
    }

    /// Notes how a fetch or a heartbeat went.
    pub fn contacted(&mut self, contact: Contact) -> Result<()> {
        self.parts.faults.note_contact(&contact);
        self.parts.note(Change::Status);
        Ok(())
    }

    /// Something is wrong, or under way, that may end without any event to say so.
    pub fn is_troubled(&self) -> bool {
        self.parts.faults.needs_retry() || self.parts.verdicts.awaits_commit()
    }

    /// Whether the map on disk is behind.
    pub fn is_map_stale(&self) -> bool {
        self.parts.stale.map
    }

    /// Saves what requests have changed. The daemon does so once they have their answers.
    pub fn rest(&mut self) -> Result<()> {
        self.parts.save_or_alert();
        if self.parts.progress().is_read() {
            self.parts.store.shed_pages();
        }
        Ok(())
    }

    /// The bridge, the state folder and the settings in force.
    pub fn home(&self) -> &Home {
        self.parts.home()
    }

    /// Something that happened and is over. It stays on the map for a while.
    pub fn incident(&mut self, alert: Alert) {
        self.parts.incident(alert);
    }

    /// Raises an alert while `result` is an error, and clears it when it is not.
    pub fn watch_over<T>(&mut self, kind: AlertKind, what: &str, result: Result<T>) -> Option<T> {
        self.parts.watch_over(kind, what, result)
    }

    /// How much is left to read.
    pub fn progress(&self) -> Progress {
        self.parts.progress()
    }

    /// Reads what is new for about `budget`.
    pub fn advance(&mut self, budget: Duration) -> Progress {
        self.parts.intake().advance(budget)
    }

    /// Redraws the memory folder and the map.
    pub fn draw(&mut self) -> FleetMap {
        self.parts.drawing().draw()
    }

    /// Brings the search index up to date in the background; `true` while that is under way.
    pub fn tend_index(&mut self) -> bool {
        self.parts.indexing().tend_index()
    }

    pub(crate) fn await_index(&mut self) -> bool {
        self.parts.indexing().await_index()
    }
}
