//! The tables in sled. sled does not always report damage, so every opening checks a digest of
//! all rows, and a seal outside sled says how far the catalog had got.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cartographer_core::{Error, Explain, Result};
use serde::{Deserialize, Serialize};

use super::rows::{Rows, Tables, hash};
use crate::files::{self, DISK_REMEDY};
use crate::panics::contained;

/// A catalog of another format is rebuilt, not migrated.
const FORMAT: u32 = 1;
const SEAL_FILE: &str = "catalog.seal";
const SWOLLEN_AFTER: usize = 2000;
const SEAL_KEY: &str = "seal";
/// Openings in a row that may die before the catalog is blamed for it.
const MOST_FAILED_OPENINGS: u64 = 3;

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
    /// `None` after a failed write: sled then fails until it is reopened.
    db: Option<sled::Db>,
    seal: Seal,
    rows: Rows,
    /// Rows read or written since sled was opened.
    traffic: usize,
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

impl Catalog {
    pub(crate) fn at(state: &Path) -> Self {
        Self { state: state.to_owned(), db: None, seal: Seal::default(), rows: Rows::default(), traffic: 0 }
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
        self.traffic = SWOLLEN_AFTER;
        Ok(())
    }

    fn read(&mut self, tables: &mut Tables<'_>, expected: Seal) -> Result<(sled::Db, Seal), String> {
        let db = open_sled(&self.folder()).map_err(|error| error.to_string())?;
        let mut seal = Seal::default();
        for row in db.iter() {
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

    /// sled holds on to far more than its cache limit until it is closed, and its pages lie
    /// between the tables' rows on the heap. After much traffic, this closes it and gives all rows
    /// in one block, from which [`Self::unpack`] builds the tables densely.
    pub(crate) fn pack_if_swollen(&mut self) -> Option<Vec<u8>> {
        let db = self.db.take_if(|_| self.traffic >= SWOLLEN_AFTER)?;
        self.traffic = 0;
        let (mut block, mut digest) = (Vec::new(), 0);
        contained(|| {
            for (key, value) in db.iter().flatten().filter(|(key, _)| *key != SEAL_KEY) {
                digest ^= hash(&[&key, &value]);
                for part in [key, value] {
                    block.extend(part.len().to_le_bytes());
                    block.extend_from_slice(&part);
                }
            }
        });
        // With a wrong digest, the next save writes it afresh from the tables as they are.
        Some(block).filter(|_| digest == self.seal.digest)
    }

    pub(crate) fn unpack(&mut self, mut block: &[u8], tables: &mut Tables<'_>) {
        let mut next_part = || {
            let (length, rest) = block.split_first_chunk()?;
            let part;
            (part, block) = rest.split_at_checked(usize::from_le_bytes(*length))?;
            Some(part)
        };
        self.rows = Rows::default();
        while let Some((key, value)) = next_part().zip(next_part()) {
            self.rows.load(tables, key, value);
        }
        self.db = contained(|| open_sled(&self.folder()).ok()).flatten();
    }

    /// Keeps the last damaged catalog for a post-mortem.
    pub(crate) fn set_aside(&self) {
        let aside = self.state.join("catalog.damaged");
        let _ = std::fs::remove_dir_all(&aside);
        let _ = std::fs::rename(self.folder(), aside);
    }

    /// Stores the changed rows, all or none.
    pub(crate) fn save(&mut self, tables: &mut Tables<'_>) -> Result<()> {
        let db = match self.db.take().filter(|_| self.folder().join("db").exists()) {
            Some(db) => db,
            None => self.start_afresh(tables)?,
        };
        let (mut batch, changes) = self.rows.take_changes(tables);
        if changes > 0 {
            self.traffic += changes;
            let seal =
                Seal { format: FORMAT, generation: self.seal.generation + 1, digest: self.rows.digest };
            let sealed = serde_json::to_vec(&seal).unwrap_or_default();
            batch.insert(SEAL_KEY, sealed.clone());
            contained(|| db.apply_batch(batch).and_then(|()| db.flush()))
                .ok_or_else(|| Error::new("the catalog is corrupt", "it is rebuilt on the next write"))?
                .explain("cannot write the catalog", DISK_REMEDY)?;
            files::redraw(&self.state, SEAL_FILE, &sealed)?;
            self.seal = seal;
        }
        self.db = Some(db);
        Ok(())
    }

    fn start_afresh(&mut self, tables: &mut Tables<'_>) -> Result<sled::Db> {
        files::remove(&self.seal_path())?;
        let _ = std::fs::remove_dir_all(self.folder());
        (self.seal, self.rows) = Default::default();
        tables.iter_mut().for_each(|(_, rows)| rows.mark_all_changed());
        open_sled(&self.folder()).explain("cannot create the catalog", DISK_REMEDY)
    }
}
