//! The branches that are followed, and the commits in their history.

use std::collections::BTreeSet;

use cartographer_core::base::text::{clean_line, slug};
use cartographer_core::base::{Explain, Result};
use git2::Oid;

use super::{DAMAGE_REMEDY, Repo};

/// Where the product's own fetches go.
pub(crate) const FETCHED: &str = "refs/automap/from";

/// Where those from `remote` go.
pub(crate) fn namespace(remote: &str) -> String {
    format!("{FETCHED}/{}", slug(remote, 60))
}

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
    /// The remote's main branch, where a verdict reaches every station. Its history is not read for that.
    pub(crate) published: Option<Oid>,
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
        self.upstream_of(&self.branch()?)
    }

    fn upstream_of(&self, branch: &str) -> Option<Upstream> {
        let config = self.git.config().ok()?;
        let setting = |key: &str| config.get_string(&format!("branch.{branch}.{key}")).ok();
        let remote = setting("remote").filter(|remote| remote != "." && !remote.starts_with('-'))?;
        Some(Upstream { remote, branch: setting("merge")?.strip_prefix("refs/heads/")?.to_owned() })
    }

    /// The remote to fetch from: the upstream's, else `origin`, else the usual one.
    pub(crate) fn remote(&self) -> Option<String> {
        let origin = || self.git.find_remote("origin").ok().map(|_| "origin".into());
        self.upstream().map(|upstream| upstream.remote).or_else(origin).or_else(|| self.usual_remote())
    }

    /// The remote that `main` or `master` follows, else the one that any branch does.
    pub(crate) fn usual_remote(&self) -> Option<String> {
        let followed = |branch: &str| Some(self.upstream_of(branch)?.remote);
        let by_any = || self.names_in("refs/heads").iter().find_map(|branch| followed(branch));
        ["main", "master"].into_iter().find_map(followed).or_else(by_any)
    }

    /// The branch that the others are merged into: the remote's default, else `main` or `master`, else
    /// the one that was not made from another.
    pub(crate) fn main_branch(&self) -> Option<String> {
        let remote = self.remote().map(|remote| format!("refs/remotes/{remote}/"));
        let default = remote.as_ref().and_then(|remote| {
            let head = self.git.find_reference(&format!("{remote}HEAD")).ok()?;
            Some(String::from_utf8_lossy(head.symbolic_target_bytes()?).strip_prefix(remote)?.to_owned())
        });
        let exists = |name: &&str| {
            remote
                .as_deref()
                .into_iter()
                .chain(["refs/heads/"])
                .any(|folder| self.git.refname_to_id(&format!("{folder}{name}")).is_ok())
        };
        let is_first = |name: &String| {
            let log = self.git.reflog(name).ok();
            log.is_some_and(|log| {
                log.iter().next_back().is_some_and(|entry| {
                    entry.message_bytes().is_some_and(|message| !message.starts_with(b"branch:"))
                })
            })
        };
        default.or_else(|| ["main", "master"].into_iter().find(exists).map(str::to_owned)).or_else(|| {
            let branches = self.git.references_glob("refs/heads/*").ok()?.flatten();
            let first = branches
                .map(|branch| String::from_utf8_lossy(branch.name_bytes()).into_owned())
                .find(is_first)?;
            first.strip_prefix("refs/heads/").map(str::to_owned)
        })
    }

    pub(crate) fn tip_of(&self, branch: &str) -> Option<Oid> {
        let remote_tip =
            || self.upstream_tip(&Upstream { remote: self.remote()?, branch: branch.to_owned() });
        self.git.refname_to_id(&format!("refs/heads/{branch}")).ok().or_else(remote_tip)
    }

    /// `patterns` name further branches of the remote to read.
    pub(crate) fn tips(&self, patterns: &[String]) -> Tips {
        let remote = self.remote();
        let upstream = self.upstream().and_then(|upstream| self.upstream_tip(&upstream));
        let main = remote.clone().and_then(|remote| Some(Upstream { remote, branch: self.main_branch()? }));
        let globs = remote.iter().flat_map(|remote| {
            patterns.iter().map(|pattern| format!("{}/heads/{pattern}", namespace(remote)))
        });
        Tips {
            head: self.head(),
            upstream,
            branches: globs.flat_map(|glob| self.targets(&glob)).collect(),
            published: main.and_then(|main| self.upstream_tip(&main)).or(upstream),
        }
    }

    pub(crate) fn targets(&self, glob: &str) -> Vec<Oid> {
        self.git
            .references_glob(glob)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|reference| reference.target())
            .collect()
    }

    /// The last part of the name of each ref in a folder.
    pub(crate) fn names_in(&self, folder: &str) -> Vec<String> {
        let references = self.git.references_glob(&format!("{folder}/*")).into_iter().flatten().flatten();
        references
            .map(|reference| {
                String::from_utf8_lossy(&reference.name_bytes()[folder.len() + 1..]).into_owned()
            })
            .collect()
    }

    /// The namespaces of all remotes that were ever fetched from. git would list every ref in them.
    pub(crate) fn namespaces(&self) -> BTreeSet<String> {
        let loose = crate::os::files::list(&self.git.commondir().join(FETCHED))
            .into_iter()
            .map(|folder| crate::os::files::name(&folder));
        let packed = std::fs::read_to_string(self.git.commondir().join("packed-refs")).unwrap_or_default();
        let packed: BTreeSet<&str> =
            packed.lines().filter_map(|line| line.split_once(FETCHED)?.1.split('/').nth(1)).collect();
        loose.chain(packed.into_iter().map(str::to_owned)).map(|name| format!("{FETCHED}/{name}")).collect()
    }

    /// A commit without files, whose message is `record`.
    pub(crate) fn note(&self, parent: Option<Oid>, record: &impl serde::Serialize) -> Result<Oid, String> {
        let git = &self.git;
        let write = || -> Result<Oid, Box<dyn std::error::Error>> {
            let tree = git.find_tree(git.treebuilder(None)?.write()?)?;
            let author = git2::Signature::now("automap", "automap@localhost")?;
            let parent = parent.map(|parent| git.find_commit(parent)).transpose()?;
            Ok(git.commit(
                None,
                &author,
                &author,
                &serde_json::to_string(record)?,
                &tree,
                &Vec::from_iter(&parent),
            )?)
        };
        write().map_err(|cause| cause.to_string())
    }

    /// Only for refs of the product's own.
    pub(crate) fn delete_ref(&self, name: &str) {
        let _ = self.git.find_reference(name).and_then(|mut reference| reference.delete());
    }

    /// The user's fetches and ours move different refs; the later one is the truth.
    fn upstream_tip(&self, upstream: &Upstream) -> Option<Oid> {
        let names = [
            format!("refs/remotes/{}/{}", upstream.remote, upstream.branch),
            format!("{}/heads/{}", namespace(&upstream.remote), upstream.branch),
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
