//! The part of a fact that can be checked without a model. It is data to match, and is never run.

mod check;
mod wording;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;

use crate::base::Id;

pub(crate) use check::compile;
pub use regex::escape;

/// What a guard looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Target {
    /// Each command of a shell line.
    #[default]
    Command,
    /// A path that is written, moved or removed.
    Write,
    /// A path that is read.
    Read,
    /// What an edit adds.
    Text,
    /// Text that is published through git or a forge.
    Message,
    /// A tool's name.
    Tool,
    /// The turn's last reply.
    Reply,
    /// The end of a turn that edited files.
    Done,
}

/// What happens to a call that breaks a guard. The strictest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    /// It does not run.
    #[default]
    Refuse,
    /// The operator is asked.
    Ask,
    /// It runs, and the agent is given the fact.
    Warn,
}

/// What pays a duty. Any one entry does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Needs {
    /// A command that succeeds after the last edit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<String>,
    /// An edit under such a glob, at any time in the session.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edit: Vec<String>,
}

/// One check that goes with a fact. `docs/guards.md` says what each field means for each target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// What it looks at.
    pub on: Target,
    /// Each is a program, and words that stand among its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<String>,
    /// A regular expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// Retired words. Unlike a pattern, they may be mentioned as history, and are sought in messages too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phrase: Option<String>,
    /// A regular expression that excuses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unless: Option<String>,
    /// An option that excuses the command which has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<String>,
    /// Globs in the project; `!` excludes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Globs for the branch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branch: Vec<String>,
    /// Makes it a duty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Needs>,
    /// What happens when it is broken.
    #[serde(default, skip_serializing_if = "is_refusal")]
    pub action: Response,
}

fn is_refusal(action: &Response) -> bool {
    *action == Response::Refuse
}

/// The guards that a fact holds as lists of strings, where stations of every release find them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Shorthand {
    /// No edit or message may add the phrase.
    Retire,
    /// No command may be that program, with those words among its arguments.
    NeverRun,
    /// Nothing may write to such a path.
    NeverTouch,
    /// Such a command has to pass after the last edit of a turn.
    RunBeforeDone,
}

impl Guard {
    /// The record that a shorthand stands for.
    pub fn short(kind: Shorthand, value: &str) -> Self {
        let one = vec![value.trim().to_owned()];
        match kind {
            Shorthand::Retire => Self { on: Target::Text, phrase: one.into_iter().next(), ..Self::default() },
            Shorthand::NeverRun => Self { on: Target::Command, words: one, ..Self::default() },
            Shorthand::NeverTouch => Self { on: Target::Write, paths: one, ..Self::default() },
            Shorthand::RunBeforeDone => Self {
                on: Target::Done,
                needs: Some(Needs { run: one, edit: Vec::new() }),
                ..Self::default()
            },
        }
    }

    /// The shorthand that says all of it, if there is one.
    pub fn as_short(&self) -> Option<(Shorthand, &str)> {
        let (kind, value) = match self.on {
            Target::Text => (Shorthand::Retire, self.phrase.as_ref()?),
            Target::Command => (Shorthand::NeverRun, self.words.first()?),
            Target::Write => (Shorthand::NeverTouch, self.paths.first()?),
            Target::Done => (Shorthand::RunBeforeDone, self.needs.as_ref()?.run.first()?),
            _ => return None,
        };
        (Self::short(kind, value) == *self).then_some((kind, value))
    }

    /// The same on every station.
    pub fn id(&self) -> Id {
        Id::of("guard/1", &[&serde_json::to_string(self).unwrap_or_default()])
    }

    /// Its record.
    pub fn to_json(&self) -> Value {
        serde_json::json!(self)
    }

    /// Whether it has to know what the session has edited and run.
    pub fn is_duty(&self) -> bool {
        self.on == Target::Done || self.needs.is_some()
    }
}
