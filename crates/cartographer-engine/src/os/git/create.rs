//! Makes a repository that libgit2 can read, and finishes one that an earlier run left half made.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cartographer_core::base::{Error, Explain, Result};
use git2::{ErrorCode, Repository};

use super::Git;
use crate::os::files::{self, DISK_REMEDY};

/// These overrule the user's git settings, and a git that is too old to know them passes over them.
const READABLE_GIT_FORMAT: [(&str, &str); 2] =
    [("GIT_DEFAULT_HASH", "sha1"), ("GIT_DEFAULT_REF_FORMAT", "files")];

fn git(path: &Path) -> Git {
    Git::new(path, Duration::from_secs(30))
}

/// Whether a git folder has never held a file or a commit, and follows no remote.
fn is_unused(git_dir: &Path) -> bool {
    let holds_nothing =
        |folder: &Path| fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    let objects = git_dir.join("objects");
    fs::read_dir(git_dir).is_ok()
        && (!objects.exists()
            || fs::read_dir(objects).is_ok_and(|all| all.flatten().all(|one| holds_nothing(&one.path()))))
        && !fs::read_to_string(git_dir.join("config")).is_ok_and(|config| config.contains("[remote "))
}

/// Whether `path` has an unused `.git` that cannot be read: `git init` was cut short, or chose another format.
fn is_half_made(path: &Path) -> bool {
    is_unused(&path.join(".git"))
        && Repository::open(path).is_err_and(|error| error.code() != ErrorCode::Owner)
}

/// Clears what would make `git init` keep the old format. Any settings stay at hand under another name.
fn forget_format(git_dir: &Path) {
    // What cannot be cleared shows when git runs.
    let _ = fs::remove_file(git_dir.join("HEAD"));
    let _ = fs::rename(git_dir.join("config"), git_dir.join("config.old"));
    ["refs", "reftable"].into_iter().for_each(|name| _ = fs::remove_dir_all(git_dir.join(name)));
}

/// Makes `path` a git repository, unless it is one.
pub fn create_repository(path: &Path) -> Result<()> {
    fs::create_dir_all(path).explain(format!("cannot create {}", path.display()), DISK_REMEDY)?;
    let git_dir = path.join(".git");
    if is_unused(&git_dir) {
        ["HEAD.lock", "config.lock"].into_iter().try_for_each(|lock| files::remove(&git_dir.join(lock)))?;
    }
    if is_half_made(path) {
        forget_format(&git_dir);
    } else if git_dir.exists() {
        return Ok(());
    }
    let init =
        READABLE_GIT_FORMAT.into_iter().fold(git(path), |git, (name, value)| git.env(name, Path::new(value)));
    let created = init.args(["init", "--quiet"]).run();
    created
        .map(drop)
        .map_err(|cause| Error::new(format!("`git init` failed: {cause}"), "check that git is installed"))
}

/// Makes a repository that only this user can read, and that takes commits even if git does not know them.
/// Where it is there already, only what it lacks is added.
pub fn create_private_repository(path: &Path) -> Result<()> {
    files::private_folder(path)?;
    create_repository(path)?;
    // Nobody else reads it, so the user's signing key and their hooks have no business there.
    let mut settings = vec![("commit.gpgsign", "false"), ("core.hooksPath", ".git/hooks")];
    if git(path).args(["var", "GIT_COMMITTER_IDENT"]).run().is_err() {
        settings.extend([("user.name", "Operator"), ("user.email", "operator@localhost")]);
    }
    settings.retain(|(key, _)| git(path).args(["config", "--local", "--get", key]).run().is_err());
    let set = settings
        .into_iter()
        .try_for_each(|(key, value)| git(path).args(["config", key, value]).run().map(drop));
    set.map_err(|cause| Error::new(format!("`git config` failed: {cause}"), DISK_REMEDY))
}
