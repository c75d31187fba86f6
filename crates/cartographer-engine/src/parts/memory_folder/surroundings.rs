//! What the memory folder may look at.

use std::collections::BTreeSet;

use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::model::fact::MEMORY_FOLDER;

use crate::os::git::Repo;
use crate::os::home::Home;
use crate::parts::verdicts::Verdicts;

pub(crate) struct Surroundings<'a> {
    pub(crate) home: &'a Home,
    pub(crate) repo: &'a Repo,
    pub(crate) verdicts: &'a Verdicts,
    pub(crate) snapshot: Snapshot<'a>,
}

impl Surroundings<'_> {
    /// The paths of the memory files in HEAD.
    pub(super) fn committed_files(&self) -> BTreeSet<String> {
        let files = self.repo.folder_at(self.repo.head(), MEMORY_FOLDER);
        files.into_iter().map(|(name, _)| format!("{MEMORY_FOLDER}/{name}")).collect()
    }

    /// The curator commits the files on one branch only, since two versions of an index do not merge.
    /// That is the main branch, unless the bridge lives on another.
    pub(super) fn may_commit_files(&self) -> bool {
        let is_bridge = |branch: &String| {
            self.repo.tip_of(branch).and_then(|tip| self.repo.entry_at(tip, BRIDGE_SETTINGS_FILE)).is_some()
        };
        self.home.is_curator()
            && self.repo.main_branch().filter(is_bridge).is_none_or(|main| self.repo.branch() == Some(main))
    }
}
