//! The bridge, read through git2. Whatever changes it goes through the user's own `git`.

mod changes;
mod command;
mod create;

mod lfs;
mod objects;
mod refs;

pub(crate) mod work_tree;

use std::path::{Path, PathBuf};

use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::base::text::{clean_line, quoted};
use cartographer_core::base::{Error, Result};
use cartographer_core::views::map::BridgeState;
use git2::{ErrorCode, Oid, Repository, RepositoryState};

use crate::os::files;

pub(crate) use changes::{Changed, TRAILER};
pub(crate) use command::Git;
pub use create::{create_private_repository, create_repository};
pub(crate) use objects::{Unread, object_id, oid};
pub(crate) use refs::{Tips, Upstream, namespace};

pub(crate) const DAMAGE_REMEDY: &str = "run `git fsck` in the bridge, and fetch or restore what is missing";

pub(crate) struct Repo {
    pub(crate) git: Repository,
}

impl Repo {
    pub(crate) fn discover(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(Error::new(
                format!("the bridge {} does not exist", path.display()),
                "check --bridge, or create it with `automap init PATH`",
            ));
        }
        objects::tune_libgit2();
        Self::opened(Repository::discover(path), path)
    }

    /// Opened anew for each pass, since a handle would miss a `gc`, a move or a deepened history.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        objects::tune_libgit2();
        Self::opened(Repository::open(path), path)
    }

    /// Only the git folder, which may be another user's: git2 runs nothing that its settings name.
    pub(crate) fn open_git_folder(path: &Path) -> Result<Self> {
        objects::tune_libgit2();
        Self::opened(Repository::open_bare(path), path)
    }

    fn opened(git: Result<Repository, git2::Error>, path: &Path) -> Result<Self> {
        let path = path.display();
        git.map(|git| Self { git }).map_err(|error| {
            let cause = error.message().to_lowercase();
            match error.code() {
                ErrorCode::Owner => Error::new(
                    format!("{path} belongs to another user"),
                    format!(
                        "if you trust it: git config --global --add safe.directory {}",
                        quoted(&path.to_string())
                    ),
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
                    "run `automap setup`; in a fleet, name the bridge with --bridge PATH, or create one with `automap init PATH`",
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
            None => self.file_in_head(BRIDGE_SETTINGS_FILE),
        };
        bytes.unwrap_or_default()
    }

    pub(crate) fn head(&self) -> Option<Oid> {
        self.git.refname_to_id("HEAD").ok()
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

    pub(crate) fn is_sparse(&self) -> bool {
        self.setting("core.sparseCheckout")
    }

    pub(crate) fn is_partial(&self) -> bool {
        let has_extension =
            self.git.config().is_ok_and(|config| config.get_entry("extensions.partialClone").is_ok());
        has_extension
            || self.remote().is_some_and(|remote| self.setting(&format!("remote.{remote}.promisor")))
    }

    pub(crate) fn state(&self, tips: &Tips) -> BridgeState {
        let mut state = BridgeState {
            path: clean_line(&self.folders().0.display().to_string()),
            branch: self.branch().as_deref().map(clean_line),
            head: tips.head.map(|head| head.to_string()),
            upstream: self.upstream().map(|upstream| upstream.to_string()),
            ..BridgeState::default()
        };
        (state.ahead, state.behind) = match (tips.head, tips.upstream) {
            (Some(head), Some(upstream)) => self.git.graph_ahead_behind(head, upstream).unwrap_or_default(),
            (None, Some(upstream)) => (0, self.commits([upstream], []).map_or(0, |commits| commits.len())),
            _ => (0, 0),
        };
        state.in_progress = self.in_progress().map(str::to_owned);
        state
    }
}
