//! The branches that are followed, and the commits in their history.

use cartographer_core::text::clean_line;
use cartographer_core::{Explain, Result};
use git2::Oid;

use super::{DAMAGE_REMEDY, Repo, remote};
use crate::Home;

/// The branch that the current one follows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Upstream {
    pub(crate) remote: String,
    pub(crate) branch: String,
}

impl std::fmt::Display for Upstream {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", clean_line(&format!("{}/{}", self.remote, self.branch)))
    }
}

/// The commits whose history is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tips {
    pub(crate) head: Option<Oid>,
    pub(crate) upstream: Option<Oid>,
    pub(crate) branches: Vec<Oid>,
}

impl Tips {
    pub(crate) fn all(&self) -> impl Iterator<Item = Oid> {
        self.head.into_iter().chain(self.upstream).chain(self.branches.iter().copied())
    }
}

impl Repo {
    /// The current branch; during a rebase, the one being rebased.
    pub(crate) fn branch(&self) -> Option<String> {
        let head = self.git.find_reference("HEAD").ok()?;
        let rebased = || {
            ["rebase-merge", "rebase-apply"].iter().find_map(|folder| {
                std::fs::read_to_string(self.git.path().join(folder).join("head-name")).ok()
            })
        };
        let name = head
            .symbolic_target_bytes()
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .or_else(rebased)?;
        Some(name.trim().strip_prefix("refs/heads/")?.to_owned())
    }

    pub(crate) fn upstream(&self) -> Option<Upstream> {
        let (branch, config) = (self.branch()?, self.git.config().ok()?);
        let setting = |key: &str| config.get_string(&format!("branch.{branch}.{key}")).ok();
        let remote = setting("remote").filter(|remote| remote != "." && !remote.starts_with('-'))?;
        Some(Upstream { remote, branch: setting("merge")?.strip_prefix("refs/heads/")?.to_owned() })
    }

    /// The remote to fetch from: the upstream's, else `origin`.
    pub(crate) fn remote(&self) -> Option<String> {
        self.upstream()
            .map(|upstream| upstream.remote)
            .or_else(|| self.git.find_remote("origin").ok().map(|_| "origin".into()))
    }

    pub(crate) fn tips(&self, home: &Home) -> Tips {
        let mut tips = Tips {
            head: self.head(),
            upstream: self.upstream().and_then(|upstream| self.upstream_tip(&upstream)),
            branches: Vec::new(),
        };
        if let Some(remote) = self.remote().filter(|_| !home.settings.sync.branches.is_empty()) {
            for pattern in &home.settings.sync.branches {
                tips.branches
                    .extend(self.targets(&format!("{}/heads/{pattern}", remote::namespace(&remote))));
            }
        }
        tips
    }

    pub(super) fn targets(&self, glob: &str) -> Vec<Oid> {
        self.git
            .references_glob(glob)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|reference| reference.target())
            .collect()
    }

    /// The user's fetches and ours move different refs; the later one is the truth.
    fn upstream_tip(&self, upstream: &Upstream) -> Option<Oid> {
        let names = [
            format!("refs/remotes/{}/{}", upstream.remote, upstream.branch),
            format!("{}/heads/{}", remote::namespace(&upstream.remote), upstream.branch),
        ];
        let moved = |name: &str| {
            std::fs::metadata(self.git.commondir().join(name)).and_then(|file| file.modified()).ok()
        };
        match names.each_ref().map(|name| self.git.refname_to_id(name).ok()) {
            [Some(theirs), Some(ours)] if theirs != ours => {
                Some(match moved(&names[0]).zip(moved(&names[1])) {
                    Some((their_time, our_time))
                        if their_time != our_time && !self.contains(theirs, ours) =>
                    {
                        if their_time > our_time { theirs } else { ours }
                    }
                    _ if self.contains(theirs, ours) => theirs,
                    _ => ours,
                })
            }
            [theirs, ours] => theirs.or(ours),
        }
    }

    /// Whether `commit` is in the history of `tip`.
    pub(crate) fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.git.graph_descendant_of(tip, commit).unwrap_or(false)
    }

    /// The commits in the history of `tips` and not of `known`, parents first.
    pub(crate) fn commits(
        &self,
        tips: impl IntoIterator<Item = Oid>,
        known: impl IntoIterator<Item = Oid>,
    ) -> Result<Vec<Oid>> {
        let walk = || {
            let mut walk = self.git.revwalk()?;
            walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::TIME | git2::Sort::REVERSE)?;
            tips.into_iter().try_for_each(|tip| walk.push(tip))?;
            known.into_iter().try_for_each(|commit| walk.hide(commit))?;
            walk.collect::<Result<_, _>>()
        };
        walk().explain("cannot read the bridge's history", DAMAGE_REMEDY)
    }
}
