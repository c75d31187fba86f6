//! The tables in sled. sled does not always report damage, so every opening checks a digest of
//! all rows, and a seal outside sled says how far the catalog had got.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cartographer_core::{Error, Explain, Result};
use serde::{Deserialize, Serialize};

use super::rows::{Rows, Tables};
use crate::files::{self, DISK_REMEDY};
use crate::panics::contained;

/// A catalog of another format is rebuilt, not migrated.
const FORMAT: u32 = 2;
const SEAL_FILE: &str = "catalog.seal";
const CHURN: usize = 2000;
const COLLECTIONS: usize = 256;
const SEAL_KEY: &str = "seal";
/// Openings in a row that may die before the catalog is blamed for it.
const MOST_FAILED_OPENINGS: u64 = 3;
/// sled's file may take this much for each row and `SPARE_BYTES` besides before it is written anew.
const BYTES_PER_ROW: u64 = 1 << 10;
const SPARE_BYTES: u64 = 2 << 20;
/// Each save since the last rewrite pays for rewriting this many rows.
const ROWS_PER_SAVE: u64 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seal {
    format: u32,
    generation: u64,
    digest: u64,
}

/// Why a catalog cannot be trusted.
pub(crate) struct Damage(pub(crate) String);

pub(crate) struct Catalog {
    state: PathBuf,
    db: Option<sled::Db>,
    /// `rows` says what sled holds. It does not after a failed write.
    is_sound: bool,
    seal: Seal,
    rows: Rows,
    /// Rows since the tables were loaded.
    written: usize,
}

fn open_sled(folder: &Path) -> sled::Result<sled::Db> {
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        // The tables are in memory, so sled needs next to no cache; each save flushes.
        match sled::Config::new().path(folder).cache_capacity(1 << 20).flush_every_ms(None).open() {
            // A handle that was just dropped lets go of its lock a moment later.
            Err(error)
                if error.to_string().contains("could not acquire lock") && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(5))
            }
            opened => return opened,
        }
    }
}

/// All rows, read on another thread while the caller parses them. That also keeps sled's pages from
/// leaving holes between the tables' rows on the heap. If sled panics, the rows end early.
fn rows_of(db: sled::Db) -> impl Iterator<Item = sled::Result<(sled::IVec, sled::IVec)>> {
    let (sender, runs) = std::sync::mpsc::sync_channel(4);
    std::thread::spawn(move || {
        contained(|| {
            let mut rows = db.iter();
            let runs = std::iter::repeat_with(|| rows.by_ref().take(256).collect::<Vec<_>>());
            runs.take_while(|run| !run.is_empty()).try_for_each(|run| sender.send(run).ok())
        })
    });
    runs.into_iter().flatten()
}

impl Catalog {
    pub(crate) fn at(state: &Path) -> Self {
        Self {
            state: state.to_owned(),
            db: None,
            is_sound: false,
            seal: Seal::default(),
            rows: Rows::default(),
            written: 0,
        }
    }

    fn folder(&self) -> PathBuf {
        self.state.join("catalog")
    }

    fn seal_path(&self) -> PathBuf {
        self.state.join(SEAL_FILE)
    }

    /// Fills the tables. After damage they hold a part, and the caller starts again from nothing.
    pub(crate) fn load(&mut self, tables: &mut Tables<'_>) -> Result<(), Damage> {
        let Some(expected) = files::load::<Seal>(&self.seal_path()).filter(|seal| seal.format == FORMAT)
        else {
            return Ok(());
        };
        // Damage can also abort the process, which only a mark on disk outlives.
        let mark = self.state.join("catalog.opening");
        let failures = std::fs::metadata(&mark).map_or(0, |file| file.len());
        let _ = std::fs::write(&mark, vec![b'.'; failures as usize + 1]);
        let loaded = match () {
            () if failures >= MOST_FAILED_OPENINGS => Err("opening it has failed repeatedly".into()),
            () if !self.folder().join("db").exists() => Err("it is missing".into()),
            () => contained(|| self.read(tables, expected))
                .unwrap_or_else(|| Err("its files are corrupt".into())),
        };
        let _ = files::remove(&mark);
        (self.db, self.seal) = loaded.map(|(db, seal)| (Some(db), seal)).map_err(Damage)?;
        self.is_sound = true;
        Ok(())
    }

    fn read(&mut self, tables: &mut Tables<'_>, expected: Seal) -> Result<(sled::Db, Seal), String> {
        let db = open_sled(&self.folder()).map_err(|error| error.to_string())?;
        let mut seal = Seal::default();
        for row in rows_of(db.clone()) {
            let (key, value) = row.map_err(|error| error.to_string())?;
            if key == SEAL_KEY {
                seal = serde_json::from_slice(&value).unwrap_or_default();
                continue;
            }
            self.rows.load(tables, &key, &value).ok_or("a row cannot be read")?;
        }
        if seal.generation < expected.generation || seal.digest != self.rows.digest {
            return Err("rows are missing or altered".into());
        }
        Ok((db, seal))
    }

    /// sled holds on to far more than its cache limit until it is closed. The next change opens it.
    pub(crate) fn close(&mut self) {
        self.db = None;
        // sled leaves its pages to a collector, which frees a few whenever it is nudged.
        (0..COLLECTIONS).for_each(|_| crossbeam_epoch::pin().flush());
    }

    /// So many rows have been written that they lie scattered on the heap.
    pub(crate) fn has_churned(&self) -> bool {
        self.written >= CHURN
    }

    /// Keeps the last damaged catalog for a post-mortem.
    pub(crate) fn set_aside(&self) {
        let aside = self.state.join("catalog.damaged");
        let _ = std::fs::remove_dir_all(&aside);
        let _ = std::fs::rename(self.folder(), aside);
    }

    /// Stores the changed rows, all or none. After a failure the next call stores every row anew.
    pub(crate) fn save(&mut self, tables: &mut Tables<'_>) -> Result<()> {
        let file = self.folder().join("db").metadata().ok();
        if !std::mem::take(&mut self.is_sound) || file.is_none_or(|file| self.is_bloated(file.len())) {
            self.start_afresh(tables)?;
        }
        let (mut batch, changes) = self.rows.take_changes(tables);
        if changes > 0 {
            let seal =
                Seal { format: FORMAT, generation: self.seal.generation + 1, digest: self.rows.digest };
            let sealed = serde_json::to_vec(&seal).unwrap_or_default();
            batch.insert(SEAL_KEY, sealed.clone());
            let write = || {
                let db = self.db.take().map_or_else(|| open_sled(&self.folder()), Ok)?;
                db.apply_batch(batch).and_then(|()| db.flush()).map(|_| db)
            };
            let written = contained(write)
                .ok_or_else(|| Error::new("the catalog is corrupt", "it is rebuilt on the next write"))?;
            self.db = Some(written.explain("cannot write the catalog", DISK_REMEDY)?);
            files::redraw(&self.state, SEAL_FILE, &sealed)?;
            (self.seal, self.written) = (seal, self.written + changes);
        }
        self.is_sound = true;
        Ok(())
    }

    /// A sled that is opened for each save reuses little of the space of the pages that it has replaced.
    fn is_bloated(&self, file_bytes: u64) -> bool {
        let rows = self.rows.count();
        self.seal.generation * ROWS_PER_SAVE > rows && file_bytes > SPARE_BYTES + rows * BYTES_PER_ROW
    }

    fn start_afresh(&mut self, tables: &mut Tables<'_>) -> Result<()> {
        (self.db, self.seal, self.rows) = Default::default();
        files::remove(&self.seal_path())?;
        let _ = std::fs::remove_dir_all(self.folder());
        tables.iter_mut().for_each(|(_, rows)| rows.mark_all_changed());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use cartographer_core::atlas::Table;

    use super::*;

    #[test]
    fn a_catalog_that_is_opened_for_each_row_stays_small_and_keeps_them_all() {
        const ROWS: u64 = 1000;
        let state = tempfile::tempdir().unwrap();
        let (mut catalog, mut notes) = (Catalog::at(state.path()), Table::default());
        let mut cursors = Table::default();
        let note = |number: u64| format!("Berth {number} is kept clear. ").repeat(15);
        for number in 0..ROWS {
            notes.insert(number, note(number));
            cursors.insert(0, note(number).repeat(20));
            catalog.save(&mut [("notes", &mut notes), ("cursors", &mut cursors)]).unwrap();
            catalog.close();
        }
        let bytes = catalog.folder().join("db").metadata().unwrap().len();
        assert!(bytes < 4 << 20, "{bytes} bytes");

        let mut loaded = Table::<u64, String>::default();
        assert!(
            Catalog::at(state.path()).load(&mut [("notes", &mut loaded), ("cursors", &mut cursors)]).is_ok()
        );
        assert!(loaded.values().cloned().eq((0..ROWS).map(note)));
    }
}
