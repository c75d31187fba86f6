//! Runs the user's `git`, so that their hooks, signing and credentials apply.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cartographer_core::text::{clean, shorten};
use cartographer_core::{Error, Explain, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::files::DISK_REMEDY;

pub(crate) const TIMED_OUT: &str = "no answer within the time limit";
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
static CANCELLED: AtomicBool = AtomicBool::new(false);

/// Ends every `git` that this process is waiting for, so that it can stop.
pub fn cancel_running_git() {
    CANCELLED.store(true, Ordering::Relaxed);
}

/// Makes `path` a new git repository.
pub fn create_repository(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).explain(format!("cannot create {}", path.display()), DISK_REMEDY)?;
    let created = Git::new(path, Duration::from_secs(30)).args(["init", "--quiet"]).run();
    created
        .map(drop)
        .map_err(|cause| Error::new(format!("`git init` failed: {cause}"), "check that git is installed"))
}

/// Makes a repository that only this user can read, and that takes commits even if git does not know them.
pub fn create_private_repository(path: &Path) -> Result<()> {
    crate::files::private_folder(path)?;
    create_repository(path)?;
    let git = |arguments: &[&str]| Git::new(path, Duration::from_secs(30)).args(arguments).run();
    // Nobody else reads it, so the user's signing key and their hooks have no business there.
    let mut settings = vec![("commit.gpgsign", "false"), ("core.hooksPath", ".git/hooks")];
    if git(&["var", "GIT_COMMITTER_IDENT"]).is_err() {
        settings.extend([("user.name", "Operator"), ("user.email", "operator@localhost")]);
    }
    let set = settings.into_iter().try_for_each(|(key, value)| git(&["config", key, value]).map(drop));
    set.map_err(|cause| Error::new(format!("`git config` failed: {cause}"), DISK_REMEDY))
}

pub(crate) struct Git {
    command: Command,
    limit: Duration,
}

impl Git {
    pub(crate) fn new(folder: &Path, limit: Duration) -> Self {
        let mut command = Command::new("git");
        // A process group of its own lets the time limit end its hooks and its ssh too.
        command.current_dir(folder).stdin(Stdio::null()).process_group(0);
        command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GCM_INTERACTIVE", "never"),
            ("SSH_ASKPASS_REQUIRE", "never"),
            ("LANGUAGE", "en"),
        ]);
        // Set when we run inside somebody's hook, and meant for their repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "NOTIFY_SOCKET"] {
            command.env_remove(variable);
        }
        Self { command, limit }
    }

    pub(crate) fn args<T: AsRef<std::ffi::OsStr>>(mut self, args: impl IntoIterator<Item = T>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: &Path) -> Self {
        self.command.env(name, value);
        self
    }

    /// The child keeps `lock` held, even if this process is killed before it ends.
    pub(crate) fn holding(mut self, lock: &File) -> Self {
        self.command.stdin(lock.try_clone().map_or(Stdio::null(), Stdio::from));
        self
    }

    /// Its standard output, or in words why it failed.
    pub(crate) fn run(mut self) -> Result<Vec<u8>, String> {
        // Files, since a pipe would stay open as long as any daemon that a hook starts.
        let mut run = || -> std::io::Result<_> {
            let mut output = tempfile::tempfile()?;
            let mut errors = tempfile::tempfile()?;
            let mut child = self.command.stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
            let succeeded = wait_or_end(&mut child, self.limit)?;
            Ok((succeeded, contents(&mut output)?, contents(&mut errors)?))
        };
        match run().map_err(|cause| format!("cannot run git: {cause}"))? {
            (Some(true), output, _) => Ok(output),
            (Some(false), output, errors) => {
                let said = clean(&String::from_utf8_lossy(&[errors, output].concat()));
                Err(Some(shorten(&said, 500))
                    .filter(|said| !said.is_empty())
                    .unwrap_or("git, or one of its hooks, refused without a word".into()))
            }
            (None, ..) => Err(format!("{TIMED_OUT} of {} s", self.limit.as_secs())),
        }
    }
}

pub(crate) fn contents(file: &mut File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether it succeeded; `None` if it had to be ended.
pub(crate) fn wait_or_end(child: &mut Child, limit: Duration) -> std::io::Result<Option<bool>> {
    let started = Instant::now();
    while started.elapsed() < limit && !CANCELLED.load(Ordering::Relaxed) {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status.success()));
        }
        std::thread::sleep(
            (started.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
    // On SIGTERM git removes its lock files.
    for signal in [Signal::TERM, Signal::KILL] {
        let _ = kill_process_group(Pid::from_child(child), signal);
        std::thread::sleep(Duration::from_millis(100));
    }
    child.wait().map(|_| None)
}
