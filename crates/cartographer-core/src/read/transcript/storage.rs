//! Where and how an agent keeps its transcripts. The engine does the reading that these describe.

use std::path::{Path, PathBuf};

/// How a file holds its records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// One on each line, as it grows.
    Lines,
    /// The same, compressed with zstd.
    Compressed,
    /// In one JSON object that is written again whole.
    OneObject,
    /// In SQLite, with many sessions to a file.
    Database,
}

/// A path below an agent's own folder.
#[derive(Clone, Copy, Debug)]
pub struct UsualPlace {
    /// Moves that folder.
    pub(super) variable: &'static str,
    /// That folder, from the user's home.
    pub(super) folder: &'static str,
    pub(super) inside: &'static str,
}

impl UsualPlace {
    /// Where that is for the user with this home, whose environment `variable` reads.
    pub fn path(&self, home: &Path, variable: impl Fn(&str) -> Option<PathBuf>) -> PathBuf {
        let moved = Some(self.variable).filter(|name| !name.is_empty()).and_then(variable);
        moved.unwrap_or_else(|| home.join(self.folder)).join(self.inside).components().collect()
    }
}

/// One layout of an agent's database.
#[derive(Clone, Copy, Debug)]
pub struct Tables {
    /// Gives each session's id, and a text that changes whenever the session does.
    pub sessions: &'static str,
    /// Each gives records that describe the session `?1`, where the database has those tables.
    pub preambles: &'static [&'static str],
    /// Gives the records of the session `?1`: a line of JSON as text, or compressed with zstd as a blob.
    pub records: &'static str,
}

/// What a format may ask of the machine, when it meets a new file.
pub trait Surroundings {
    /// The text of a small file.
    fn read(&self, path: &Path) -> Option<String>;
    /// The names of the folders in a folder.
    fn folders_in(&self, path: &Path) -> Vec<String>;
    /// Where `place` is for this user, if their agents' folders may be looked at.
    fn locate(&self, place: &UsualPlace) -> Option<PathBuf>;
}
