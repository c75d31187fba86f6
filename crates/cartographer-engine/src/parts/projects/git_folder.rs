//! Reads what identifies a repository, whatever its format and whoever owns it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cartographer_core::guards::Reach;
use cartographer_core::model::project::normalised_remote;
use git2::{Config, Repository};

use crate::os::files;
use crate::os::git::{Git, Repo};

/// How many clones of clones are followed to their remote.
const MOST_LOCAL_CLONES: usize = 4;
const GIT_LIMIT: Duration = Duration::from_secs(10);
/// An agent waits for the answer.
const GUARD_LIMIT: Duration = Duration::from_secs(1);
const TIPS: [&str; 3] = ["refs/heads/main", "refs/heads/master", "HEAD"];

/// The git folder that all work trees of a repository share.
pub(super) struct GitFolder {
    path: PathBuf,
    /// `None` for the formats that only `git` itself reads: reftable and sha256.
    opened: Option<Repository>,
}

fn line_in(file: &Path) -> Option<String> {
    Some(String::from_utf8(files::read_regular(file)?).ok()?.trim().to_owned())
}

/// The shared folder behind `own`, if that passes git's own test of a git folder.
fn shared_folder(own: &Path) -> Option<PathBuf> {
    let head = line_in(&own.join("HEAD"))?;
    let is_head = head.starts_with("ref:") || head.len() >= 40 && head.bytes().all(|c| c.is_ascii_hexdigit());
    let shared = own.join(line_in(&own.join("commondir")).unwrap_or_default()).canonicalize().ok()?;
    (is_head && shared.join("objects").is_dir() && shared.join("refs").is_dir()).then_some(shared)
}

/// The git folder of this work tree alone.
pub(super) fn own_folder(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    match line_in(&entry) {
        Some(pointer) => Some(top.join(pointer.strip_prefix("gitdir:")?.trim())),
        None => Some(entry),
    }
}

fn shared_folder_of_tree(top: &Path) -> Option<PathBuf> {
    shared_folder(&own_folder(top)?)
}

pub(super) fn branch_of(top: &Path) -> Option<String> {
    let head = line_in(&own_folder(top)?.join("HEAD"))?;
    match head.strip_prefix("ref: refs/heads/")? {
        // With reftable, the file only stands in.
        ".invalid" => Some(
            String::from_utf8_lossy(&Git::new(top, GIT_LIMIT).args(["branch", "--show-current"]).run().ok()?)
                .trim()
                .to_owned(),
        ),
        branch => Some(branch.to_owned()),
    }
}

/// The changed files under `places`, from the top of the work tree. A removal adds nothing, so it is left out.
pub(super) fn unstaged(folder: &Path, places: &[String], reach: Reach) -> Vec<String> {
    let Some(top) = work_tree_around(folder) else { return Vec::new() };
    let others: &[&str] = match reach {
        Reach::Tracked => &[],
        Reach::New => &["--others", "--exclude-standard"],
        Reach::Ignored => &["--others"],
    };
    let git = Git::new(folder, GUARD_LIMIT).args(["ls-files", "-z", "--full-name", "--modified"]);
    let listed = git.args(others).args(["--"]).args(places).run().unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    listed.split_terminator('\0').filter(|path| top.join(path).exists()).map(str::to_owned).collect()
}

/// The top of the work tree around `path`. An empty or broken `.git` makes none.
pub(crate) fn work_tree_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| shared_folder_of_tree(folder).is_some())
}

impl GitFolder {
    /// That of a work tree, or of a bare repository.
    pub(super) fn of(top: &Path) -> Option<Self> {
        let path = shared_folder_of_tree(top).or_else(|| shared_folder(top))?;
        Some(Self { opened: Repo::open_git_folder(&path).ok().map(|repo| repo.git), path })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn main_tree(&self) -> &Path {
        self.path.parent().filter(|_| self.path.ends_with(".git")).unwrap_or(&self.path)
    }

    fn ask_git(&self, arguments: &[&str]) -> Option<String> {
        let git = Git::new(self.main_tree(), GIT_LIMIT).env("GIT_NO_LAZY_FETCH", Path::new("1"));
        Some(String::from_utf8_lossy(&git.args(arguments).run().ok()?).trim().to_owned())
    }

    /// That of `origin`, or else of the first remote, after the user's `insteadOf` rules.
    fn remote_url(&self) -> Option<String> {
        if let Some(git) = &self.opened {
            let first = || git.find_remote(&String::from_utf8_lossy(git.remotes().ok()?.get_bytes(0)?)).ok();
            let remote = git.find_remote("origin").ok().or_else(first)?;
            return Some(String::from_utf8_lossy(remote.url_bytes()).into_owned());
        }
        let mut urls = Vec::new();
        let config = Config::open(&self.path.join("config")).ok()?;
        let entries = config.entries(Some(r"^remote\..*\.url$")).ok()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        entries
            .for_each(|url| {
                urls.extend(url.has_value().then(|| (text(url.name_bytes()), text(url.value_bytes()))));
            })
            .ok()?;
        let (_, url) = urls.into_iter().min_by_key(|(key, _)| (key != "remote.origin.url", key.clone()))?;
        self.ask_git(&["ls-remote", "--get-url", "--", &url]).or(Some(url))
    }

    /// The first clone on this machine, and the URL that it came from.
    pub(super) fn origin(&self) -> (PathBuf, Option<String>) {
        let (mut tree, mut url) = (self.main_tree().to_owned(), self.remote_url());
        for _ in 0..MOST_LOCAL_CLONES {
            let local = url.as_deref().filter(|url| normalised_remote(url).is_none());
            let Some(source) =
                local.and_then(|path| Self::of(&tree.join(path.trim_start_matches("file://"))))
            else {
                break;
            };
            (tree, url) = (source.main_tree().to_owned(), source.remote_url());
        }
        (tree, url)
    }

    /// The end of the line of first parents, if that has at most `longest` commits.
    pub(super) fn root_commit(&self, longest: usize) -> Option<String> {
        if self.path.join("shallow").exists() {
            return None;
        }
        let Some(git) = &self.opened else {
            let root = |tip| self.ask_git(&["rev-list", "--first-parent", "--max-parents=0", tip, "--"]);
            return TIPS.into_iter().find_map(root);
        };
        let tip = TIPS.iter().find_map(|name| git.refname_to_id(name).ok())?;
        std::iter::successors(git.find_commit(tip).ok(), |commit| commit.parent(0).ok())
            .take(longest)
            .find(|commit| commit.parent_count() == 0)
            .map(|root| root.id().to_string())
    }

    /// The tops of its other work trees. Git keeps the record of a deleted one until it is pruned.
    pub(super) fn linked_trees(&self) -> impl Iterator<Item = PathBuf> {
        let records = files::list(&self.path.join("worktrees")).into_iter();
        records.filter_map(|record| Some(record.join(line_in(&record.join("gitdir"))?).parent()?.to_owned()))
    }

    pub(super) fn has_branch(&self, branch: &str) -> bool {
        [format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")].iter().any(|name| {
            match &self.opened {
                Some(git) => git.refname_to_id(name).is_ok(),
                None => self.ask_git(&["show-ref", "--verify", name]).is_some(),
            }
        })
    }

    pub(super) fn has_commit(&self, id: &str) -> bool {
        match &self.opened {
            Some(git) => id.parse().is_ok_and(|id| git.find_commit(id).is_ok()),
            None => self.ask_git(&["cat-file", "-e", "--end-of-options", id]).is_some(),
        }
    }
}
