//! This station's own copies of operations, which no checkout, reset or deleted branch can take away.
//!
//! The folder itself holds its own operations until the remote's main branch has them, and `sent/`
//! from then on. `seen/` holds those of other stations that it has seen upstream.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cartographer_core::base::Result;
use cartographer_core::model::ledger::LedgerFile;

use crate::os::files;

#[derive(Clone, Copy)]
pub(super) enum Documents {
    Waiting,
    Sent,
    Seen,
}

/// A file's or folder's path, length and time, which tell whether it has changed.
pub(super) type Stamp = (PathBuf, Option<(u64, SystemTime)>);

pub(super) struct Outbox {
    folder: PathBuf,
}

impl Outbox {
    pub(super) fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    fn folder_of(&self, documents: Documents) -> PathBuf {
        match documents {
            Documents::Waiting => self.folder.clone(),
            Documents::Sent => self.folder.join("sent"),
            Documents::Seen => self.folder.join("seen"),
        }
    }

    /// Returns once the operation is on disk for good.
    pub(super) fn put(&self, documents: Documents, file: &LedgerFile) -> Result<()> {
        let folder = self.folder_of(documents);
        files::private_folder(&folder)?;
        match documents {
            // A clone's first look may bring thousands, and the upstream has them too.
            Documents::Seen => files::redraw(&folder, &file.name, file.content.as_bytes()),
            _ => files::replace(&folder.join(&file.name), file.content.as_bytes()),
        }
    }

    pub(super) fn remove_waiting(&self, name: &str) -> Result<()> {
        files::remove(&self.folder.join(name))
    }

    pub(super) fn paths(&self, documents: Documents) -> Vec<PathBuf> {
        // The first release had a folder in `sent/` for each upstream.
        let depth = if matches!(documents, Documents::Sent) { 2 } else { 1 };
        let entries = walkdir::WalkDir::new(self.folder_of(documents)).max_depth(depth).sort_by_file_name();
        let paths = entries.into_iter().flatten().map(walkdir::DirEntry::into_path);
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
    }

    /// Why the folder cannot be listed, if it is there and cannot.
    pub(super) fn unlistable(&self) -> Option<String> {
        let error = std::fs::read_dir(&self.folder)
            .err()
            .filter(|error| error.kind() != std::io::ErrorKind::NotFound)?;
        Some(format!("{} cannot be read: {error}", self.folder.display()))
    }

    pub(super) fn stamps(&self) -> Vec<Stamp> {
        self.paths(Documents::Waiting).into_iter().map(stamp).chain(self.folder_stamps()).collect()
    }

    /// Files only come and go, which changes their folder's time.
    pub(super) fn folder_stamps(&self) -> [Stamp; 3] {
        [Documents::Waiting, Documents::Sent, Documents::Seen]
            .map(|documents| stamp(self.folder_of(documents)))
    }

    /// Clears what a killed write left half done.
    pub(super) fn sweep(&self) {
        files::sweep(&self.folder);
    }
}

fn stamp(path: PathBuf) -> Stamp {
    let metadata = path.metadata().ok();
    (path, metadata.and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?))))
}

/// The operation at `path`, or what is wrong with it. `None` if another work tree has just moved it on.
pub(super) fn read(path: &Path) -> Option<Result<LedgerFile, String>> {
    match std::fs::read(path).map(|bytes| LedgerFile::new(&files::name(path), &bytes)) {
        Ok(file) if file.is_intact() => Some(Ok(file)),
        Ok(_) => Some(Err(format!("{} is damaged", path.display()))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        Err(error) => Some(Err(format!("{} cannot be read: {error}", path.display()))),
    }
}
