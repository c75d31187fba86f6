//! Runs the user's `git`, so that their hooks, signing and credentials apply.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use cartographer_core::base::text::{clean, shorten};

use crate::os::process::{self, Ending, Finished};

pub(crate) struct Git {
    command: Command,
    limit: Duration,
    may_ask: bool,
}

impl Git {
    pub(crate) fn new(folder: &Path, limit: Duration) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).stdin(Stdio::null());
        command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GCM_INTERACTIVE", "never"),
            ("SSH_ASKPASS_REQUIRE", "never"),
            ("LANGUAGE", "en"),
        ]);
        // Set when we run inside somebody's hook, and meant for their repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            command.env_remove(variable);
        }
        Self { command, limit, may_ask: false }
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

    /// Lets it ask for a signing key's passphrase at `terminal`, if there is one.
    pub(crate) fn asking_at(mut self, terminal: Option<PathBuf>) -> Self {
        if let Some(terminal) = terminal {
            // GnuPG would look for the terminal on its standard input, which is git's pipe.
            self.command.env("GPG_TTY", terminal);
            self.may_ask = true;
        }
        self
    }

    /// Its standard output, or in words why it failed.
    pub(crate) fn run(mut self) -> Result<Vec<u8>, String> {
        let finished = if self.may_ask {
            process::run_at_terminal(&mut self.command)
        } else {
            process::run(&mut self.command, None, self.limit)
        };
        let Finished { ending, output, errors } =
            finished.map_err(|cause| format!("cannot run git: {cause}"))?;
        match ending {
            Ending::Succeeded => Ok(output),
            Ending::Failed => {
                let said = clean(&String::from_utf8_lossy(&[errors, output].concat()));
                Err(Some(shorten(&said, 500))
                    .filter(|said| !said.is_empty())
                    .unwrap_or("git, or one of its hooks, refused without a word".into()))
            }
            _ => Err(format!("git {ending}")),
        }
    }
}
