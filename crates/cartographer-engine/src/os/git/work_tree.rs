//! What has been changed or staged and not committed.

use std::path::Path;
use std::time::Duration;

use cartographer_core::base::text::clean_line;
use cartographer_core::base::{Error, Result};
use git2::Oid;

use super::Changed;
use super::command::Git;

/// The tracked paths under `inside` that are gone from the work tree, other than by a sparse checkout.
pub(crate) fn deleted(folder: &Path, inside: &str) -> Vec<String> {
    let listed =
        Git::new(folder, Duration::from_secs(10)).args(["ls-files", "-z", "--deleted", "--", inside]).run();
    String::from_utf8_lossy(&listed.unwrap_or_default()).split_terminator('\0').map(str::to_owned).collect()
}

/// Whether git ignores every one of `paths`. libgit2 passes over some negations that git honours.
pub(crate) fn are_ignored(folder: &Path, paths: &[String]) -> bool {
    let ignored = Git::new(folder, Duration::from_secs(10))
        .args(["check-ignore", "--no-index", "--"])
        .args(paths)
        .run();
    ignored.is_ok_and(|ignored| String::from_utf8_lossy(&ignored).lines().count() == paths.len())
}

/// Paths that differ from HEAD, untracked ones included. git reads split and sparse indexes,
/// which git2 cannot, and uses both cores.
pub(crate) fn uncommitted(folder: &Path) -> Option<Vec<String>> {
    let status = Git::new(folder, Duration::from_secs(10))
        .args(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"])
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
pub(crate) fn staged(folder: &Path, index: Option<&Path>) -> Result<Vec<Changed>> {
    let mut git = Git::new(folder, Duration::from_secs(60));
    if let Some(index) = index {
        git = git.env("GIT_INDEX_FILE", index);
    }
    let raw = git
        .args(["diff", "--cached", "--raw", "-z", "--no-abbrev", "--find-renames", "--diff-filter=AMR"])
        .run();
    let raw = raw.map_err(|cause| {
        Error::new(format!("cannot read what is staged: {cause}"), "run it in a work tree, or name the files")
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
