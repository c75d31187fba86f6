//! What has been changed or staged and not committed.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use cartographer_core::text::clean_line;
use cartographer_core::{Error, Result};
use git2::Oid;

use super::command::Git;
use super::{Changed, Repo};
use crate::Home;

/// The uncommitted paths, asked for in the background: in a large work tree git takes longer than a map.
#[derive(Default)]
pub(crate) struct Uncommitted {
    pub(crate) is_due: bool,
    asked: Option<Receiver<Option<Vec<String>>>>,
    known: Option<Vec<String>>,
}

impl Uncommitted {
    pub(crate) fn ask(&mut self, home: &Home) {
        if self.asked.is_none() && std::mem::take(&mut self.is_due) && !home.is_bare {
            let (home, (sender, asked)) = (home.clone(), mpsc::channel());
            std::thread::spawn(move || sender.send(Repo::uncommitted(&home)));
            self.asked = Some(asked);
        }
    }

    /// The answer if it comes within `patience`, and else the one before.
    pub(crate) fn paths(&mut self, patience: Duration) -> Option<Vec<String>> {
        match self.asked.as_ref().map(|asked| asked.recv_timeout(patience)) {
            None | Some(Err(RecvTimeoutError::Timeout)) => {}
            Some(answer) => (self.asked, self.known) = (None, answer.ok().flatten()),
        }
        self.known.clone()
    }

    /// Forgets a question that is under way, since its answer may be out of date.
    pub(crate) fn ask_afresh(&mut self) {
        (self.asked, self.is_due) = (None, true);
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.asked.is_some() || self.is_due
    }
}

impl Repo {
    /// Paths that differ from HEAD, untracked ones included. git reads split and sparse indexes,
    /// which git2 cannot, and uses both cores.
    fn uncommitted(home: &Home) -> Option<Vec<String>> {
        let status = Git::new(&home.bridge, Duration::from_secs(10))
            .args([
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=all",
                "--ignore-submodules",
            ])
            .run()
            .ok()?;
        Some(
            status
                .split(|byte| *byte == 0)
                .filter_map(|entry| entry.get(3..))
                .map(|path| clean_line(&String::from_utf8_lossy(path)))
                .collect(),
        )
    }

    /// What is staged as added, changed or moved. `index` is a hook's own.
    pub(crate) fn staged(home: &Home, index: Option<&std::path::Path>) -> Result<Vec<Changed>> {
        let mut git = Git::new(&home.bridge, Duration::from_secs(60));
        if let Some(index) = index {
            git = git.env("GIT_INDEX_FILE", index);
        }
        let raw = git
            .args(["diff", "--cached", "--raw", "-z", "--no-abbrev", "--find-renames", "--diff-filter=AMR"])
            .run();
        let raw = raw.map_err(|cause| {
            Error::new(
                format!("cannot read what is staged: {cause}"),
                "run it in a work tree, or name the files",
            )
        })?;
        let mut fields = raw.split(|byte| *byte == 0).map(String::from_utf8_lossy);
        let mut changed = Vec::new();
        while let Some(header) = fields.next() {
            let [_, _, old, new, status] = header.split(' ').collect::<Vec<_>>()[..] else { continue };
            let path = fields.nth(usize::from(status.starts_with('R'))).unwrap_or_default();
            let blob = |id: &str| id.parse::<Oid>().ok().filter(|id| !id.is_zero());
            changed.push(Changed { path: clean_line(&path), old: blob(old), new: blob(new) });
        }
        Ok(changed)
    }
}
