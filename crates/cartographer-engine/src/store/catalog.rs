//! All that has been read, in memory and on disk.
//!
//! Owns the atlas. Writes the session log and sled, where the other parts' tables are stored too.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use cartographer_core::atlas::Atlas;
use cartographer_core::ledger::Ledger;
use cartographer_core::{Derived, Outlook, Result};

use super::database::{Damage, Database};
use super::one_row::OneRow;
use super::rows::NamedTable;
use super::session_log::{LogPosition, SessionLog};
use crate::clock;
use crate::home::Home;

pub(crate) struct Catalog {
    pub(crate) atlas: Atlas,
    /// The cards and the roster, which outlooks share.
    derived: RefCell<Option<Rc<Derived>>>,
    log: SessionLog,
    /// How much of the log the atlas holds.
    log_position: OneRow<LogPosition>,
    database: Database,
}

impl Catalog {
    pub(crate) fn empty(state: &Path) -> Self {
        Self {
            atlas: Atlas::default(),
            derived: RefCell::default(),
            log: SessionLog::at(state),
            log_position: OneRow::default(),
            database: Database::at(state),
        }
    }

    /// Fills the atlas and `others`. After damage they hold a part, and the caller starts again from nothing.
    pub(crate) fn load<'a>(&'a mut self, mut others: Vec<NamedTable<'a>>) -> Result<(), Damage> {
        others.extend(self.atlas.tables());
        others.push(("log", &mut self.log_position));
        self.database.load(&mut others)
    }

    /// Adds what the session log has beyond the tables.
    pub(crate) fn catch_up_with_log(&mut self) -> Result<()> {
        self.log.read(&mut self.log_position, |entry, _| {
            self.atlas.replay(&entry.event);
            self.atlas.date(&entry.event, entry.at);
        })
    }

    /// The log first, since the tables can be rebuilt from it and not the other way round.
    pub(crate) fn save<'a>(&'a mut self, mut others: Vec<NamedTable<'a>>) -> Result<()> {
        if !self.atlas.unlogged().is_empty() {
            let now = clock::now();
            self.log.append(self.atlas.unlogged(), now, &mut self.log_position)?;
            std::mem::take(self.atlas.unlogged()).iter().for_each(|event| self.atlas.date(event, now));
        }
        others.extend(self.atlas.tables());
        others.push(("log", &mut self.log_position));
        self.database.save(&mut others)
    }

    pub(crate) fn shed_pages(&mut self) {
        self.database.shed_pages();
    }

    pub(crate) fn close(&mut self) {
        self.database.close();
    }

    pub(crate) fn outlook<'a>(&'a self, ledger: &'a Ledger, home: &'a Home) -> Outlook<'a> {
        Outlook::new(&self.atlas, ledger, &home.settings, &home.station, clock::now())
            .sharing(&mut self.derived.borrow_mut())
    }

    /// Outlooks notice changes to the atlas by themselves, but not to the ledger or the settings.
    pub(crate) fn forget_derived(&mut self) {
        self.derived.take();
    }
}

impl Drop for Catalog {
    /// Freeing the rows one by one would keep a command that has its answer from ending.
    fn drop(&mut self) {
        let atlas = std::mem::take(&mut self.atlas);
        let _ = std::thread::Builder::new().spawn(move || drop(atlas));
    }
}
