//! The part of a fact that can be checked without a model.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::{Error, Globs, Result};
use crate::language::normalise;

const LONGEST_PATTERN: usize = 200;

/// Each is named as its flag is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GuardKind {
    /// No write, edit or commit message may add the phrase.
    Retire,
    /// No command may be that program, with those words among its arguments.
    NeverRun,
    /// Nothing may write to such a path in the project.
    NeverTouch,
    /// Such a command has to run after the last edit of a turn.
    RunBeforeDone,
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
        format!("--{} {}", self.kind, crate::base::text::quoted(&self.pattern))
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
            GuardKind::NeverRun | GuardKind::RunBeforeDone if !is_one_command(pattern) => refuse(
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

fn is_one_command(pattern: &str) -> bool {
    let is_operator = |word: &String| word.starts_with(['|', '&', ';', '>', '<']) || word.ends_with(';');
    shlex::split(pattern).is_some_and(|words| {
        let program = words.iter().find(|word| !word.contains('='));
        program.is_some_and(|program| !program.starts_with('-')) && !words.iter().any(is_operator)
    })
}
