//! Notes the commits that change ledger and memory files without an operation.

use cartographer_core::base::ObjectId;
use cartographer_core::base::text::file_name;
use cartographer_core::catalog::{CommitFacts, Table};
use cartographer_core::model::fact::is_sealed;
use cartographer_core::model::ledger::{LEDGER_FOLDER, Ledger, LedgerFile};
use git2::{Commit, Oid};
use serde::{Deserialize, Serialize};

use super::breach::{Tampering, is_ledger_file, is_memory_file};
use super::record::Record;
use crate::os::git::{Changed, Repo, object_id};

/// The last commit that left a ledger file or a memory file other than the product would.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Alteration {
    pub(super) commit: ObjectId,
    pub(super) author: String,
    pub(super) was_added: bool,
    pub(super) blob: Option<ObjectId>,
    /// The blob of a ledger file as its operation wrote it.
    pub(super) original: Option<ObjectId>,
}

/// By path.
pub(super) type Alterations = Table<String, Alteration>;

/// The part of the memory folder that a walk through the history may change.
pub(crate) struct Audit<'a> {
    pub(super) alterations: &'a mut Alterations,
    pub(super) record: &'a mut Record,
    pub(super) ledger: &'a Ledger,
}

impl Audit<'_> {
    /// Whether a file in the memory folder was there before the ledger.
    pub(crate) fn is_users_own(&self, path: &str) -> bool {
        self.record.foreign.contains(path)
    }

    pub(crate) fn forget_commits(&mut self, is_forgotten: impl Fn(ObjectId) -> bool) {
        self.alterations.retain(|_, alteration| !is_forgotten(alteration.commit));
    }

    /// Remembers a commit that leaves these files other than the product would, and forgets it
    /// when a later one puts them right.
    pub(crate) fn see_commit(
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
            let path = &change.path;
            let name = file_name(&change.path);
            let earlier = self.alterations.remove(path);
            let is_intact = |blob| bytes(blob).is_some_and(|bytes| LedgerFile::new(name, &bytes).is_intact());
            let original = earlier
                .as_ref()
                .and_then(|alteration| alteration.original)
                .or(change.old.filter(|_| is_ledger_file(path) && is_intact(change.old)).map(object_id));
            let was_added = earlier.as_ref().map_or(change.old.is_none(), |alteration| alteration.was_added);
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
                    if !has_ledger && self.ledger.began().is_none_or(|began| facts.at <= began)
                        || facts.is_root && was_added && !self.is_rendered_name(path)
                    {
                        self.record.foreign.insert(path.clone());
                    }
                    self.record.foreign.contains(path)
                }
                None => facts.is_own || was_added || self.record.foreign.contains(path),
            };
            if !is_sound {
                let alteration = Alteration {
                    commit: facts.id,
                    author: facts.author.clone(),
                    was_added,
                    blob: change.new.map(object_id),
                    original,
                };
                self.alterations.insert(path.clone(), alteration);
            }
        }
    }

    fn is_rendered_name(&self, path: &str) -> bool {
        self.record.written.contains(path) || self.ledger.facts().any(|kept| kept.fact.path() == path)
    }
}

impl Alteration {
    pub(super) fn tampering(&self) -> Tampering {
        match (&self.blob, self.was_added) {
            (None, _) => Tampering::Removed,
            (Some(_), true) => Tampering::Added,
            (Some(_), false) => Tampering::Edited,
        }
    }
}
