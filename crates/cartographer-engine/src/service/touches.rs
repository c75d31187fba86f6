//! Notes the commits that change ledger and memory files without an operation.

use cartographer_core::atlas::CommitFacts;
use cartographer_core::ledger::{LEDGER_FOLDER, LedgerFile};
use cartographer_core::memory::is_sealed;
use cartographer_core::text::file_name;
use git2::{Commit, Oid};

use super::Service;
use super::integrity::{Tampering, is_ledger_file, is_memory_file};
use super::marks::Touch;
use crate::repo::{Changed, Repo, object_id};

impl Service {
    /// Remembers a commit that leaves these files other than the product would, and forgets it
    /// when a later one puts them right.
    pub(super) fn note_touches(
        &mut self,
        repo: &Repo,
        commit: &Commit<'_>,
        facts: &CommitFacts,
        changed: &[Changed],
    ) {
        let bytes = |blob: Option<Oid>| repo.bytes(blob?);
        for change in
            changed.iter().filter(|change| is_ledger_file(&change.path) || is_memory_file(&change.path))
        {
            let (path, name) = (&change.path, file_name(&change.path));
            let earlier = self.marks.touches.remove(path);
            let is_intact = |blob| bytes(blob).is_some_and(|bytes| LedgerFile::new(name, &bytes).is_intact());
            let original = earlier
                .as_ref()
                .and_then(|touch| touch.original)
                .or(change.old.filter(|_| is_ledger_file(path) && is_intact(change.old)).map(object_id));
            let was_added = earlier.as_ref().map_or(change.old.is_none(), |touch| touch.was_added);
            let is_sound = match bytes(change.new) {
                Some(new) if is_ledger_file(path) => {
                    is_intact(change.new)
                        || (original.is_none() && LedgerFile::new(name, &new).newer_version().is_some())
                }
                None if is_ledger_file(path) => original.is_none(),
                Some(new) if is_sealed(path, &new) => true,
                Some(_) => {
                    let has_ledger = commit
                        .parent_ids()
                        .chain([commit.id()])
                        .any(|id| repo.entry_at(id, LEDGER_FOLDER).is_some());
                    if !has_ledger && self.verdicts.ledger.began().is_none_or(|began| facts.at <= began)
                        || facts.is_root && was_added && !self.is_rendered_name(path)
                    {
                        self.survey.folder.foreign.insert(path.clone());
                    }
                    self.survey.folder.foreign.contains(path)
                }
                None => facts.is_own || was_added || self.survey.folder.foreign.contains(path),
            };
            if !is_sound {
                let (commit, author, blob) = (facts.id, facts.author.clone(), change.new.map(object_id));
                self.marks.touches.insert(path.clone(), Touch { commit, author, was_added, blob, original });
            }
        }
    }

    fn is_rendered_name(&self, path: &str) -> bool {
        self.survey.folder.written.contains(path)
            || self.verdicts.ledger.facts().any(|kept| kept.fact.path() == path)
    }
}

impl Touch {
    pub(super) fn tampering(&self) -> Tampering {
        match (&self.blob, self.was_added) {
            (None, _) => Tampering::Removed,
            (Some(_), true) => Tampering::Added,
            (Some(_), false) => Tampering::Edited,
        }
    }
}
