//! The tables in sled. sled does not always report damage, so every opening checks a digest of
//! all rows, and a seal outside sled says how far the catalog had got.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cartographer_core::base::{Error, Explain, Result};
use serde::{Deserialize, Serialize};

use super::crash_mark::CrashMark;
use super::rows::{Changes, Rows, Tables};
use crate::os::files::{self, DISK_REMEDY};
use crate::os::panics::contained;

/// A catalog of another format is rebuilt, not migrated.
const FORMAT: u32 = 6;
const SEAL_FILE: &str = "catalog.seal";

const ROWS_WORTH_CLOSING: usize = 500;
const SEAL_KEY: &str = "seal";
/// Says why the last catalog was given up.
const DAMAGE_FILE: &str = "catalog.damaged";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seal {
    format: u32,
    generation: u64,
    digest: u64,
}

/// Why a catalog cannot be trusted.
pub(crate) struct Damage(pub(crate) String);

pub(super) struct Database {
    state: PathBuf,
    db: Option<sled::Db>,
    /// `rows` says what sled holds. It does not after a failed write.
    is_sound: bool,
    seal: Seal,
    rows: Rows,
    /// How many rows have passed through the open handle.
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

/// All rows, read on another thread while the caller parses them. If sled panics, the rows end early.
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

impl Database {
    pub(crate) fn at(state: &Path) -> Self {
        Self {
            state: state.to_owned(),
            db: None,
            is_sound: false,
            seal: Seal::default(),
            rows: Rows::default(),
            traffic: 0,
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
        let mark = CrashMark::set(&self.state);
        let loaded = match () {
            () if mark.has_crashed() => Err("opening it crashed the program".into()),
            () if !self.folder().join("db").exists() => Err("it is missing".into()),
            () => contained(|| self.read(tables, expected))
                .unwrap_or_else(|| Err("its files are corrupt".into())),
        };
        let (db, seal) = loaded.inspect_err(|cause| self.discard(cause)).map_err(Damage)?;
        self.db = Some(db);
        self.seal = seal;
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

    /// Only the cause is kept: the rows hold prompts, which must not outlast their transcripts.
    fn discard(&self, cause: &str) {
        let _ = std::fs::remove_dir_all(self.folder());
        let note = format!("{}: {cause}\n", crate::os::clock::now());
        let _ = files::redraw(&self.state, DAMAGE_FILE, note.as_bytes());
    }

    /// Stores the changed rows, all or none. After a failure the next call stores every row anew.
    pub(crate) fn save(&mut self, tables: &mut Tables<'_>) -> Result<()> {
        let was_sound = std::mem::take(&mut self.is_sound) && self.folder().join("db").exists();
        // sled leaves a removed row readable in its files, so private text goes only with the files.
        match was_sound.then(|| self.rows.take_changes(tables)).filter(|changes| !changes.removes_private) {
            None => self.rewrite(tables)?,
            Some(changes) if changes.count > 0 => {
                self.write(&self.folder(), changes)?;
                self.save_seal()?;
            }
            Some(_) => {}
        }
        self.is_sound = true;
        Ok(())
    }

    fn write(&mut self, folder: &Path, Changes { mut batch, count, .. }: Changes) -> Result<()> {
        let seal = Seal { format: FORMAT, generation: self.seal.generation + 1, digest: self.rows.digest };
        batch.insert(SEAL_KEY, serde_json::to_vec(&seal).unwrap_or_default());
        let write = || {
            let db = self.db.take().map_or_else(|| open_sled(folder), Ok)?;
            db.apply_batch(batch).and_then(|()| db.flush()).map(|_| db)
        };
        let written = contained(write)
            .ok_or_else(|| Error::new("the catalog is corrupt", "it is rebuilt on the next write"))?;
        self.db = Some(written.explain("cannot write the catalog", DISK_REMEDY)?);
        self.seal = seal;
        self.traffic += count;
        Ok(())
    }

    fn save_seal(&self) -> Result<()> {
        files::cache(&self.state, SEAL_FILE, &self.seal)
    }

    /// Writes every row to new files. The old ones serve until those are whole.
    fn rewrite(&mut self, tables: &mut Tables<'_>) -> Result<()> {
        *self = Self::at(&self.state);
        tables.iter_mut().for_each(|(_, rows)| rows.mark_all_changed());
        let draft = self.state.join("catalog.new");
        // An earlier version kept a damaged catalog whole, with its prompts.
        for leftover in [&draft, &self.state.join(DAMAGE_FILE)] {
            let _ = std::fs::remove_dir_all(leftover);
        }
        let changes = self.rows.take_changes(tables);
        self.write(&draft, changes).inspect_err(|_| drop(std::fs::remove_dir_all(&draft)))?;
        self.close();
        files::remove(&self.seal_path())?;
        let _ = std::fs::remove_dir_all(self.folder());
        std::fs::rename(&draft, self.folder()).explain("cannot write the catalog", DISK_REMEDY)?;
        self.save_seal()
    }

    /// sled holds on to pages beyond its cache limit, some 100 MB after a first scan, until it is closed.
    /// The next save opens it again.
    pub(crate) fn shed_pages(&mut self) {
        if self.traffic > ROWS_WORTH_CLOSING {
            self.close();
        }
    }

    /// Lets another process open sled. The next save opens it again.
    pub(crate) fn close(&mut self) {
        self.db = None;
        self.traffic = 0;
    }
}
