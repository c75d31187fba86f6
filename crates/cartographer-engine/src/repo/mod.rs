//! The bridge, read through git2. Whatever changes it goes through the user's own `git`.

mod changes;
mod command;
mod commit;
mod remote;
mod renders;
mod work_tree;

use std::path::{Path, PathBuf};

use cartographer_core::fleet::BridgeState;
use cartographer_core::text::clean_line;
use cartographer_core::{BRIDGE_SETTINGS_FILE, Error, Explain, Result};
use git2::{ErrorCode, Oid, Repository, RepositoryState, Tree};

pub(crate) use changes::Changed;
pub(crate) use command::wait_or_end;
pub use command::{cancel_running_git, create_repository};
pub(crate) use commit::{CommitLock, Proposed, TRAILER};
pub use remote::{Contact, fetch, publish};
pub(crate) use renders::Renders;
pub(crate) use work_tree::Uncommitted;

use crate::{Home, files};

pub(crate) const DAMAGE_REMEDY: &str = "run `git fsck` in the bridge, and fetch or restore what is missing";

pub(crate) struct Repo {
    pub(crate) git: Repository,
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
}

impl Tips {
    pub(crate) fn all(&self) -> impl Iterator<Item = Oid> {
        self.head.into_iter().chain(self.upstream).chain(self.branches.iter().copied())
    }
}

impl Repo {
    pub(crate) fn discover(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(Error::new(
                format!("the bridge {} does not exist", path.display()),
                "check --bridge, or create it with `automap init PATH`",
            ));
        }
        Self::opened(Repository::discover(path), path)
    }

    /// Opened anew for each pass, since a handle would miss a `gc`, a move or a deepened history.
    pub(crate) fn open(home: &Home) -> Result<Self> {
        Self::opened(Repository::open(&home.bridge), &home.bridge)
    }

    fn opened(git: Result<Repository, git2::Error>, path: &Path) -> Result<Self> {
        static TUNED: std::sync::Once = std::sync::Once::new();
        TUNED.call_once(|| {
            // Hashing every object again doubles a first scan, and zlib's checksum catches damage.
            git2::opts::strict_hash_verification(false);
            git2::opts::enable_caching(false);
        });
        let path = path.display();
        git.map(|git| Self { git }).map_err(|error| {
            let cause = error.message().to_lowercase();
            match error.code() {
                ErrorCode::Owner => Error::new(
                    format!("{path} belongs to another user"),
                    format!("if you trust it: git config --global --add safe.directory {path}"),
                ),
                _ if cause.contains("refstorage") => Error::new(
                    format!("{path} keeps its refs in a reftable, which cannot be read"),
                    "run `git refs migrate --ref-format=files` there",
                ),
                _ if cause.contains("sha256") || cause.contains("objectformat") => Error::new(
                    format!("{path} is a sha256 repository, which cannot be read"),
                    "use a bridge made with `git init --object-format=sha1`",
                ),
                ErrorCode::NotFound => Error::new(
                    format!("{path} is not a git repository, or is no longer there"),
                    "name the bridge with --bridge PATH, or create one with `automap init PATH`",
                ),
                _ => Error::new(format!("cannot open {path}: {}", error.message()), DAMAGE_REMEDY),
            }
        })
    }

    /// The bridge, its git folder, and the folder that its linked work trees share.
    pub(crate) fn folders(&self) -> (PathBuf, PathBuf, PathBuf) {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        (
            real(self.git.workdir().unwrap_or(self.git.path())),
            real(self.git.path()),
            real(self.git.commondir()),
        )
    }

    pub(crate) fn is_bare(&self) -> bool {
        self.git.workdir().is_none()
    }

    pub(crate) fn bridge_settings(&self) -> Vec<u8> {
        let bytes = match self.git.workdir() {
            Some(folder) => files::read_regular(&folder.join(BRIDGE_SETTINGS_FILE)),
            None => self.head().and_then(|head| self.file_at(head, BRIDGE_SETTINGS_FILE)),
        };
        bytes.unwrap_or_default()
    }

    pub(crate) fn head(&self) -> Option<Oid> {
        self.git.refname_to_id("HEAD").ok()
    }

    pub(crate) fn tree(&self, commit: Oid) -> Result<Tree<'_>> {
        self.git
            .find_commit(commit)
            .and_then(|commit| commit.tree())
            .explain(format!("cannot read commit {commit}"), DAMAGE_REMEDY)
    }

    pub(crate) fn entry_at(&self, commit: Oid, path: &str) -> Option<Oid> {
        Some(self.tree(commit).ok()?.get_path(Path::new(path)).ok()?.id())
    }

    pub(crate) fn file_at(&self, commit: Oid, path: &str) -> Option<Vec<u8>> {
        Some(self.git.find_blob(self.entry_at(commit, path)?).ok()?.content().to_vec())
    }

    /// The decoded text of a blob.
    pub(crate) fn text(&self, blob: &str) -> Option<String> {
        let blob = blob.parse().ok()?;
        let size = self.git.odb().ok()?.read_header(blob).ok()?.0;
        (size <= cartographer_core::document::MAX_DOCUMENT_BYTES)
            .then(|| cartographer_core::text::decode(self.git.find_blob(blob).ok()?.content()))?
    }

    /// The names and blobs directly in `folder`.
    pub(crate) fn folder_at(&self, commit: Option<Oid>, folder: &str) -> Vec<(String, Oid)> {
        let tree = commit.and_then(|commit| self.git.find_tree(self.entry_at(commit, folder)?).ok());
        let blobs = tree.iter().flatten().filter(|entry| entry.kind() == Some(git2::ObjectType::Blob));
        blobs.map(|entry| (String::from_utf8_lossy(entry.name_bytes()).into_owned(), entry.id())).collect()
    }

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

    fn targets(&self, glob: &str) -> Vec<Oid> {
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

    pub(crate) fn in_progress(&self) -> Option<&'static str> {
        match self.git.state() {
            RepositoryState::Clean => None,
            RepositoryState::Merge => Some("merge"),
            RepositoryState::Revert | RepositoryState::RevertSequence => Some("revert"),
            RepositoryState::CherryPick | RepositoryState::CherryPickSequence => Some("cherry-pick"),
            RepositoryState::Bisect => Some("bisect"),
            _ => Some("rebase"),
        }
    }

    pub(crate) fn setting(&self, key: &str) -> bool {
        self.git.config().and_then(|config| config.get_bool(key)).unwrap_or(false)
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.remote().is_some_and(|remote| self.setting(&format!("remote.{remote}.promisor")))
    }

    pub(crate) fn state(&self, tips: &Tips) -> BridgeState {
        let mut state = BridgeState::default();
        state.path = clean_line(&self.folders().0.display().to_string());
        state.branch = self.branch().as_deref().map(clean_line);
        state.head = tips.head.map(|head| head.to_string());
        state.upstream = self.upstream().map(|upstream| upstream.to_string());
        (state.ahead, state.behind) = match (tips.head, tips.upstream) {
            (Some(head), Some(upstream)) => self.git.graph_ahead_behind(head, upstream).unwrap_or_default(),
            (None, Some(upstream)) => (0, self.commits([upstream], []).map_or(0, |commits| commits.len())),
            _ => (0, 0),
        };
        state.in_progress = self.in_progress().map(str::to_owned);
        state
    }
}
