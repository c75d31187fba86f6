//! All that has been read, in memory and on disk.
//!
//! Owns the catalog. Writes the session log and sled, where the other parts' tables are stored too.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use cartographer_core::base::Result;
use cartographer_core::catalog::Catalog;
use cartographer_core::features::snapshot::{Derived, Snapshot};
use cartographer_core::model::ledger::Ledger;

use super::database::{Damage, Database};
use super::one_row::OneRow;
use super::rows::NamedTable;
use super::session_log::{LogPosition, SessionLog};
use crate::os::clock;
use crate::os::home::Home;

pub(crate) struct CatalogStore {
    pub(crate) catalog: Catalog,
    /// The cards and the roster, which snapshots share.
    derived: RefCell<Option<Rc<Derived>>>,
    log: SessionLog,
    /// How much of the log the catalog holds.
    log_position: OneRow<LogPosition>,
    database: Database,
}

impl CatalogStore {
    pub(crate) fn empty(state: &Path) -> Self {
        Self {
            catalog: Catalog::default(),
            derived: RefCell::default(),
            log: SessionLog::at(state),
            log_position: OneRow::default(),
            database: Database::at(state),
        }
    }

    /// Fills the catalog and `others`. After damage they hold a part, and the caller starts again from nothing.
    pub(crate) fn load<'a>(&'a mut self, mut others: Vec<NamedTable<'a>>) -> Result<(), Damage> {
        others.extend(self.catalog.tables());
        others.push(("log", &mut self.log_position));
        self.database.load(&mut others)
    }

    /// Adds what the session log has beyond the tables.
    pub(crate) fn catch_up_with_log(&mut self) -> Result<()> {
        self.log.read(&mut self.log_position, |entry, _| {
            self.catalog.replay(&entry.event);
            self.catalog.facts.date(&entry.event, entry.at);
        })
    }

    /// The log first, since the tables can be rebuilt from it and not the other way round.
    pub(crate) fn save<'a>(&'a mut self, mut others: Vec<NamedTable<'a>>) -> Result<()> {
        if !self.catalog.unlogged().is_empty() {
            let now = clock::now();
            self.log.append(self.catalog.unlogged(), now, &mut self.log_position)?;
            std::mem::take(self.catalog.unlogged())
                .iter()
                .for_each(|event| self.catalog.facts.date(event, now));
        }
        others.extend(self.catalog.tables());
        others.push(("log", &mut self.log_position));
        self.database.save(&mut others)
    }

    pub(crate) fn shed_pages(&mut self) {
        self.database.shed_pages();
    }

    pub(crate) fn close(&mut self) {
        self.database.close();
    }

    pub(crate) fn snapshot<'a>(&'a self, ledger: &'a Ledger, home: &'a Home) -> Snapshot<'a> {
        Snapshot::new(&self.catalog, ledger, &home.settings, &home.station, clock::now())
            .sharing(&mut self.derived.borrow_mut())
    }

    /// Snapshots notice changes to the catalog by themselves, but not to the ledger or the settings.
    pub(crate) fn forget_derived(&mut self) {
        self.derived.take();
    }
}

impl Drop for CatalogStore {
    /// Freeing the rows one by one would keep a command that has its answer from ending.
    fn drop(&mut self) {
        let catalog = std::mem::take(&mut self.catalog);
        let _ = std::thread::Builder::new().spawn(move || drop(catalog));
    }
}
