//! One run of a reader, in a folder that is deleted afterwards with all that the reader saved there.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use cartographer_core::base::text::{clean, shorten};
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::features::reader::{Answer, Batch};
use tempfile::TempDir;

use super::login::Login;
use super::{READER_VARIABLE, REMEDY};
use crate::os::files::{self, DISK_REMEDY};
use crate::os::home::Home;
use crate::os::process::{self, Ending, Finished};

/// Why a run gave no answer.
pub(super) struct Failure {
    /// Fit for the map.
    pub(super) cause: String,
    /// What the reader itself said, which may quote a prompt.
    complaint: String,
}

/// What a run gave.
pub(super) struct Asked {
    pub(super) answer: Result<Answer, Failure>,
    /// Reckoned at four bytes each.
    pub(super) tokens: u64,
}

impl Failure {
    pub(super) fn quiet(cause: String) -> Self {
        Self { cause, complaint: String::new() }
    }

    pub(super) fn is_rate_limit(&self) -> bool {
        let complaint = self.complaint.to_lowercase().replace('_', " ");
        [
            "rate limit",
            "usage limit",
            "limit reached",
            "hit your limit",
            "quota",
            "too many requests",
            "resource exhausted",
        ]
        .iter()
        .any(|words| complaint.contains(words))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.complaint.as_str() {
            "" => write!(out, "{}", self.cause),
            complaint => write!(out, "{}. It said: {complaint}", self.cause),
        }
    }
}

/// The folder that holds a folder for each run.
pub(super) struct Workplace(PathBuf);

impl Workplace {
    /// Deletes what a killed run has left.
    pub(super) fn cleared(path: PathBuf) -> Result<Self> {
        if path.exists() {
            std::fs::remove_dir_all(&path)
                .explain(format!("cannot clear {}", path.display()), DISK_REMEDY)?;
        }
        files::private_folder(&path).map(|()| Self(path))
    }

    /// Readies the preset that has `login`, or with none the user's own command.
    pub(super) fn prepare(&self, home: &Home, login: Option<&Login>) -> Result<Run> {
        let settings = &home.settings.reader;
        let folder = tempfile::tempdir_in(&self.0).explain("cannot make the reader's folder", DISK_REMEDY)?;
        // Empty, so that the agent finds no project's instructions or files.
        let working_folder = folder.path().join("work");
        files::private_folder(&working_folder)?;
        let (mut command, signs) = match login {
            Some(login) => {
                let mut command = login.command();
                login.program.isolate(&mut command, folder.path(), &login.variables, settings)?;
                command.args(
                    settings
                        .models
                        .get(&login.preset.to_string())
                        .into_iter()
                        .flat_map(|model| ["--model", model]),
                );
                (command, login.program.further_signs())
            }
            None => {
                let mut command = Command::new(&settings.command[0]);
                command.args(&settings.command[1..]);
                (command, &[][..])
            }
        };
        command.current_dir(working_folder).env(READER_VARIABLE, "1");
        Ok(Run {
            command,
            signs,
            limit: Duration::from_secs(settings.timeout_seconds.into()),
            _folder: folder,
        })
    }
}

pub(super) struct Run {
    command: Command,
    signs: &'static [char],
    limit: Duration,
    _folder: TempDir,
}

impl Run {
    /// An error says that the program could not be started, or was not left to finish.
    pub(super) fn ask(mut self, batch: &Batch) -> Result<Asked> {
        let question = batch.as_text(self.signs);
        let sent = question.len();
        let program = self.command.get_program().to_string_lossy().into_owned();
        let Finished { ending, output, errors } = process::run(&mut self.command, Some(question), self.limit)
            .map_err(|error| Error::new(format!("cannot run {program}: {error}"), REMEDY))?;
        let output = String::from_utf8_lossy(&output);
        let answer = match ending {
            Ending::Succeeded => Answer::find_in(&output).map_err(|error| error.message),
            Ending::Cancelled => {
                return Err(Error::new(format!("{program} {ending}"), "it goes on at the next start"));
            }
            _ => Err(format!("{program} {ending}")),
        };
        let answer = match answer {
            Ok(mut answer) => {
                // Only one batch was asked about, and a model may miscopy its name.
                answer.batch.clone_from(&batch.batch);
                Ok(answer)
            }
            Err(cause) => {
                Err(Failure { cause, complaint: last_words(&String::from_utf8_lossy(&errors), &output) })
            }
        };
        Ok(Asked { tokens: if answer.is_ok() { (sent + output.len()) as u64 / 4 } else { 0 }, answer })
    }
}

/// A client prints its banner first, and why it failed last.
fn last_words(errors: &str, output: &str) -> String {
    let last_lines = |text: &str| {
        let mut lines: Vec<&str> =
            text.lines().rev().filter(|line| !line.trim().is_empty()).take(2).collect();
        lines.reverse();
        // Cut well past what is shown, so that a secret is still whole when it is masked.
        shorten(&clean(&lines.join(" ").chars().take(10_000).collect::<String>()), 300)
    };
    format!("{} {}", last_lines(errors), last_lines(output)).trim().to_owned()
}
