//! Says whether the branch may be pushed.

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Result};
use cartographer_core::model::alert::some_of;
use git2::Oid;

use crate::os::git::{Repo, Tips};

/// How many commits a push of `head` would carry. `carry_others` allows those that are not the product's own.
pub(super) fn commits_to_push(repo: &Repo, tips: &Tips, head: Oid, carry_others: bool) -> Result<usize> {
    let ahead = repo.commits([head], tips.upstream)?;
    let describe = |id: &Oid| {
        repo.commit(*id)
            .ok()
            .map(|commit| Repo::describe(&commit, &repo.changes(&commit).unwrap_or_default()).0)
    };
    let others: Vec<String> = ahead
        .iter()
        .filter_map(describe)
        .filter(|commit| !commit.is_own)
        .map(|commit| format!("\n  {} {} ({})", commit.id.short(), commit.subject, commit.author))
        .collect();
    if !others.is_empty() && !carry_others {
        let listed = some_of(&others, 20).replace("), \n", ")\n");
        return Err(Error::new(
            format!(
                "the push would carry {} that automap did not make:{listed}",
                count(others.len(), "commit")
            ),
            "run `automap sync --with-others` to push them too, or push them yourself",
        ));
    }
    Ok(ahead.len())
}
