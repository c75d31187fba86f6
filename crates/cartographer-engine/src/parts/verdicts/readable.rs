//! What git alone tells of the ledger's files, for a process that has not read the history into a catalog.

use cartographer_core::base::{Explain, Result};
use cartographer_core::model::ledger::LEDGER_FOLDER;
use git2::{Delta, ErrorCode, Oid};

use crate::os::git::{DAMAGE_REMEDY, Repo, Tips};

/// A hook cannot wait for a whole history. The service reads all of it, and passes on what it finds.
const MOST_COMMITS: usize = 500;

/// Fails if damage hides some of HEAD's ledger, which would otherwise pass for a smaller ledger.
pub(super) fn check_readable(repo: &Repo, tips: &Tips) -> Result<()> {
    let check = || {
        let Some(head) = tips.head else {
            return repo
                .git
                .head()
                .err()
                .filter(|error| error.code() != ErrorCode::UnbornBranch)
                .map_or(Ok(()), Err);
        };
        let mut tree = repo.git.find_commit(head)?.tree()?;
        for folder in LEDGER_FOLDER.split('/') {
            let entry = tree.get_name(folder).filter(|entry| entry.kind() == Some(git2::ObjectType::Tree));
            let Some(id) = entry.map(|entry| entry.id()) else { return Ok(()) };
            tree = repo.git.find_tree(id)?;
        }
        let objects = repo.git.odb()?;
        let mut blobs = tree.iter().filter(|entry| entry.kind() == Some(git2::ObjectType::Blob));
        blobs.try_for_each(|entry| objects.read_header(entry.id()).map(drop))
    };
    check().explain("the bridge's ledger cannot be read", DAMAGE_REMEDY)
}

/// The ledger files that the latest commits beyond `known` changed or removed, as they were before.
pub(super) fn replaced_files(
    repo: &Repo,
    tips: &Tips,
    known: impl Iterator<Item = Oid>,
) -> Vec<(String, Oid)> {
    let Ok(mut walk) = repo.git.revwalk() else { return Vec::new() };
    tips.head.into_iter().chain(tips.upstream).for_each(|tip| drop(walk.push(tip)));
    known.for_each(|commit| drop(walk.hide(commit)));
    let replaced_by = |commit: Oid| {
        let before = repo.entry_at(repo.commit(commit).ok()?.parent_id(0).ok()?, LEDGER_FOLDER)?;
        let after = Some(repo.entry_at(commit, LEDGER_FOLDER)).filter(|after| *after != Some(before))?;
        let [before, after] = [Some(before), after].map(|tree| repo.git.find_tree(tree?).ok());
        let diff = repo.git.diff_tree_to_tree(before.as_ref(), after.as_ref(), None).ok()?;
        let old = diff.deltas().filter(|delta| delta.status() != Delta::Added).map(|delta| delta.old_file());
        Some(old.filter_map(|file| Some((file.path()?.to_str()?.to_owned(), file.id()))).collect::<Vec<_>>())
    };
    walk.map_while(Result::ok).take(MOST_COMMITS).filter_map(replaced_by).flatten().collect()
}
