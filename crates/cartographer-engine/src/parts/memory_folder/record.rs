//! What this station knows of its memory folder. It is evidence, so it is kept outside the catalog.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cartographer_core::base::Result;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::views::memory_index::{self, Layout};
use serde::{Deserialize, Serialize};

use crate::os::files;
use crate::os::home::Home;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// The files that were drawn here.
    pub(super) written: BTreeSet<String>,
    /// Files that were there before the ledger.
    pub(super) foreign: BTreeSet<String>,
    /// Tracked files that the operator has put right, until that is committed.
    pub(super) mended: BTreeSet<String>,
    pub(super) layout: Layout,
}

impl Record {
    fn path(home: &Home) -> PathBuf {
        home.state.join("memory-folder.json")
    }

    pub(super) fn load(home: &Home) -> Self {
        files::load(&Self::path(home)).unwrap_or_default()
    }

    pub(super) fn save(&self, home: &Home) -> Result<()> {
        if *self == Self::load(home) { Ok(()) } else { files::save(&Self::path(home), self) }
    }

    /// The paths and texts that belong in the folder, beside any file that is somebody's own.
    pub(super) fn wanted_files(&self, snapshot: &Snapshot<'_>) -> Vec<(String, String)> {
        let mut wanted = memory_index::files(snapshot.memory(), &self.layout);
        for (path, _) in wanted.iter_mut().filter(|(path, _)| self.foreign.contains(path)) {
            *path = path.replace(".md", ".local.md");
        }
        wanted
    }
}
