//! Operations that are safe here and not yet upstream.

use std::path::{Path, PathBuf};

use cartographer_core::ledger::LedgerFile;
use cartographer_core::{Explain, Id, Result};

use crate::files::{self, DISK_REMEDY};

pub(crate) struct Outbox {
    folder: PathBuf,
}

fn names_in(folder: &Path) -> Vec<String> {
    files::list(folder).iter().map(|path| files::name(path)).filter(|name| name.ends_with(".json")).collect()
}

impl Outbox {
    pub(crate) fn of(home: &crate::Home) -> Self {
        Self { folder: home.outbox.clone() }
    }

    /// Returns once the operation is on disk for good.
    pub(crate) fn put(&self, file: &LedgerFile) -> Result<()> {
        files::private_folder(&self.folder)?;
        files::replace(&self.folder.join(&file.name), file.content.as_bytes())
    }

    pub(crate) fn names(&self) -> Vec<String> {
        names_in(&self.folder)
    }

    pub(crate) fn get(&self, name: &str) -> Option<LedgerFile> {
        Some(LedgerFile::new(name, &std::fs::read(self.folder.join(name)).ok()?))
    }

    /// Moves out what `upstream` has, and takes back what a forced push has removed from it.
    pub(crate) fn settle(&self, upstream: &str, has: impl Fn(&str) -> bool) -> Result<()> {
        let sent = self.folder.join("sent").join(Id::of("upstream", &[upstream]).short());
        let moves = self
            .names()
            .into_iter()
            .filter(|name| has(name))
            .map(|name| (self.folder.join(&name), sent.join(name)));
        let returns = names_in(&sent)
            .into_iter()
            .filter(|name| !has(name))
            .map(|name| (sent.join(&name), self.folder.join(name)));
        for (from, to) in moves.chain(returns) {
            files::private_folder(&sent)?;
            std::fs::rename(&from, to).explain(format!("cannot move {}", from.display()), DISK_REMEDY)?;
        }
        Ok(())
    }

    /// Removes the operations that the operator has given up, also from among those sent.
    pub(crate) fn discard(&self, is_dropped: impl Fn(&str) -> bool) -> Result<()> {
        let folders = files::list(&self.folder.join("sent")).into_iter().chain([self.folder.clone()]);
        folders
            .flat_map(|folder| files::list(&folder))
            .filter(|path| is_dropped(&files::name(path)))
            .try_for_each(|path| files::remove(&path))
    }
}
