//! What there is to read of one commit. A large one is read in several steps, with the catalog saved in between.

use std::collections::BTreeMap;

use cartographer_core::base::text::file_name;
use cartographer_core::catalog::CommitFacts;
use git2::Oid;

use crate::os::git::Changed;

pub(super) struct CommitWork {
    pub(super) id: Oid,
    pub(super) facts: CommitFacts,
    pub(super) message: String,
    /// It has not been rebased or amended.
    pub(super) is_original: bool,
    /// It is looked at for relapses.
    pub(super) is_watched: bool,
    pub(super) documents: Vec<Changed>,
    /// For each of those, where it was moved from.
    pub(super) origins: Vec<Option<usize>>,
    /// How many of them have been read.
    pub(super) read: usize,
}

/// For each new document, the removed one with its content or its name, or the only one.
pub(super) fn origins(documents: &[Changed]) -> Vec<Option<usize>> {
    let removed = || documents.iter().zip(0..).filter(|(change, _)| change.new.is_none());
    let by_blob: BTreeMap<Option<Oid>, usize> = removed().map(|(gone, at)| (gone.old, at)).collect();
    let by_name: BTreeMap<&str, usize> = removed().map(|(gone, at)| (file_name(&gone.path), at)).collect();
    let only_pair = removed().next().filter(|_| documents.len() == 2).map(|(_, at)| at);
    let origin = |change: &Changed| {
        let alike = by_blob.get(&change.new).or(by_name.get(file_name(&change.path)));
        alike.copied().or(only_pair).filter(|_| change.old.is_none())
    };
    documents.iter().map(origin).collect()
}

impl CommitWork {
    pub(super) fn removed(&self) -> impl Iterator<Item = &Changed> {
        self.documents.iter().filter(|change| change.new.is_none())
    }
}
