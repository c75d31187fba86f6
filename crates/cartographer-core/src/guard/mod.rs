//! Guards: the parts of a fact that can be checked without a model. They are matched, and never run.

mod action;
mod command;
mod inspector;
mod rulebook;
mod shell;
mod suggest;
mod variables;
mod weakening;
mod wrappers;

use serde::{Deserialize, Serialize};

pub use action::Action;
pub use inspector::{Debt, Ground, Inspector, Offence};
pub use rulebook::{Rule, Rulebook};
pub use suggest::suggest;
pub(crate) use weakening::refuse_weakening;

use crate::signal::normalise;
use crate::word_enum::word_enum;
use crate::{Error, Globs, Result};

const LONGEST_PATTERN: usize = 200;

word_enum! {
    /// Each is named as its flag is.
    GuardKind {
        /// No write, edit or commit message may add the phrase.
        Retire = "retire",
        /// No command may be that program, with those words among its arguments.
        NeverRun = "never-run",
        /// Nothing may write to such a path in the project.
        NeverTouch = "never-touch",
        /// Such a command has to run after the last edit of a turn.
        RunBeforeDone = "run-before-done",
    }
}

/// One check that goes with a fact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    /// What it checks.
    pub kind: GuardKind,
    /// The phrase, words or glob.
    pub pattern: String,
}

impl Guard {
    /// A guard, whether or not its pattern makes sense.
    pub fn new(kind: GuardKind, pattern: &str) -> Self {
        Self { kind, pattern: pattern.trim().to_owned() }
    }

    /// The flag that gives it, quoted for a shell.
    pub fn flag(&self) -> String {
        format!("--{} {}", self.kind, crate::text::quoted(&self.pattern))
    }

    /// Refuses a pattern that could never match, or would match everything.
    pub(crate) fn check(&self) -> Result<()> {
        let pattern = &self.pattern;
        let refuse =
            |problem: &str, remedy: &str| Err(Error::usage(format!("--{} {problem}", self.kind), remedy));
        match self.kind {
            _ if pattern.is_empty() || pattern.len() > LONGEST_PATTERN => {
                refuse("takes 1 to 200 characters", "give it the words to look for")
            }
            GuardKind::Retire if normalise(pattern).chars().count() < 2 => {
                refuse("takes at least 2 letters or digits", "give it the wrong name or words")
            }
            GuardKind::NeverRun | GuardKind::RunBeforeDone if !command::is_one_command(pattern) => refuse(
                "takes a program and some of its arguments, without pipes, `&&` or open quotes",
                "give the flag once for each command, as in 'git push --force'",
            ),
            GuardKind::NeverTouch => match Globs::try_from(vec![pattern.clone()]) {
                Err(cause) => refuse(
                    &format!("takes a glob: {cause}"),
                    "write it as in .gitignore, such as 'vendor/**'",
                ),
                Ok(_) => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

impl std::fmt::Display for Guard {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let pattern = &self.pattern;
        match self.kind {
            GuardKind::Retire => write!(out, "retires \"{pattern}\""),
            GuardKind::NeverRun => write!(out, "never run `{pattern}`"),
            GuardKind::NeverTouch => write!(out, "never touch `{pattern}`"),
            GuardKind::RunBeforeDone => write!(out, "run `{pattern}` before finishing"),
        }
    }
}
