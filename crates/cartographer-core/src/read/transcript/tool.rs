//! An agent's tool call, known by the shape of its input, so that a tool of any name is understood.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plan::PlanChange;
use crate::base::text::pattern;
use crate::language::names::words;

/// One use of a tool.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    /// Ties it to its result.
    pub(crate) id: Option<String>,
    pub(crate) name: String,
    /// Where it runs, if not where the agent stands.
    pub(crate) folder: Option<String>,
    pub(crate) does: ToolCall,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ToolCall {
    Shell(String),
    Read(Vec<String>),
    Edit(Vec<Edit>),
    /// Text for a forge.
    Publish(String),
    Plan(PlanChange),
    Other,
}

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// It ran well.
    Succeeded,
    /// It ran, and reported an error.
    Failed,
    /// The operator, a hook or a permission kept it from running.
    Refused,
}

/// A call's result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Returned {
    /// That of the call; with none, it is the latest call's.
    pub(crate) id: Option<String>,
    pub(crate) outcome: Outcome,
    /// Its output ends as that of a failed build or test run does, whatever the exit status.
    pub(crate) tells_of_failure: bool,
    pub(crate) text: String,
}

/// A change to one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Edit {
    pub(crate) path: String,
    pub(crate) removed: String,
    pub(crate) added: String,
    /// `added` replaces the whole file.
    pub(crate) is_whole: bool,
    pub(crate) is_deleted: bool,
}

const PATHS: [&str; 7] =
    ["file_path", "filePath", "path", "absolute_path", "notebook_path", "relative_path", "target_file"];
const WHOLE: [&str; 3] = ["content", "contents", "file_text"];
const ADDED: [&str; 6] = ["new_string", "newString", "new_str", "newText", "new_source", "code_edit"];
const REMOVED: [&str; 4] = ["old_string", "oldString", "old_str", "oldText"];

fn first_text<'a>(input: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| input[key].as_str())
}

impl Call {
    pub(crate) fn of(id: Option<&str>, name: &str, input: &Value) -> Self {
        Self {
            id: id.map(str::to_owned),
            name: name.to_owned(),
            folder: first_text(input, &["dir_path", "workdir", "working_directory", "cwd"])
                .map(str::to_owned),
            does: ToolCall::of(name, input),
        }
    }

    pub(super) fn doing(name: &str, does: ToolCall) -> Self {
        Self { id: None, name: name.to_owned(), folder: None, does }
    }
}

impl Returned {
    /// Only the start of `text` is kept.
    pub(super) fn new(id: Option<&str>, outcome: Outcome, text: &str) -> Self {
        static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?mx-u) ^make(?:\[\d+\])?:\ \*\*\* | ^\s*(?:FAIL|FAILED|BUILD\ FAILED|BUILD\ FAILURE)\b | test\ result:\ FAILED
                | (?:^|[=,:;(|]|Found|Tests|Files)\ *[1-9]\d*\ (?:failed|failing|fail|failures?|errors?)\b | ^\#\ fail\ [1-9]
                | ^error:\ could\ not\ compile | ^npm\ (?:error|ERR!)
                | (?:exited|failed)\ with\ (?:exit\ )?code\ [1-9]",
            )
        });
        let tells_of_failure =
            FAILURE.is_match(&text[text.ceil_char_boundary(text.len().saturating_sub(1000))..]);
        Self {
            id: id.map(str::to_owned),
            outcome,
            tells_of_failure,
            text: text[..text.floor_char_boundary(1000)].to_owned(),
        }
    }
}

impl ToolCall {
    fn of(name: &str, input: &Value) -> Self {
        let own_name = name.rsplit("__").next().unwrap_or(name).replace(['.', ':'], "_");
        let says = |verbs: &[&str]| {
            words(&own_name).iter().any(|word| verbs.iter().any(|verb| verb.eq_ignore_ascii_case(word)))
        };
        let patch = input.as_str().or_else(|| first_text(input, &["patchText", "input", "patch", "command"]));
        if let Some(patch) = patch.filter(|patch| patch.trim_start().starts_with("*** ")) {
            return Self::of_patch(patch);
        }
        let deleted = |path: &str| Edit { path: path.to_owned(), is_deleted: true, ..Edit::default() };
        if let (Some(from), Some(to), true) =
            (input["source"].as_str(), input["destination"].as_str(), says(&["move", "rename"]))
        {
            return Self::Edit(vec![deleted(from), Edit { path: to.to_owned(), ..Edit::default() }]);
        }
        let typed = first_text(input, &["chars", "data"]).filter(|_| says(&["stdin", "process"]));
        match (first_text(input, &PATHS), input["command"].as_array()) {
            (Some(path), _) if says(&["delete", "remove"]) => Self::Edit(vec![deleted(path)]),
            (Some(path), _) if says(&["read", "view"]) || input["command"] == "view" => {
                Self::Read(vec![path.to_owned()])
            }
            (Some(path), _) if says(&["grep"]) && input["output_mode"] == "content" => {
                Self::Read(vec![path.to_owned()])
            }
            (Some(path), _)
                if says(&["write", "edit", "replace"])
                    || first_text(input, &[&WHOLE[..], &ADDED].concat()).is_some() =>
            {
                let changes = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
                Self::Edit(changes.iter().map(|change| Edit::of(path, change)).collect())
            }
            (_, Some(words)) => {
                Self::Shell(shlex::try_join(words.iter().filter_map(Value::as_str)).unwrap_or_default())
            }
            _ => match (first_text(input, &["command", "cmd"]).or(typed), input["paths"].as_array()) {
                (Some(line), _) => Self::Shell(line.to_owned()),
                (_, Some(paths)) if says(&["read"]) => {
                    Self::Read(paths.iter().filter_map(|path| Some(path.as_str()?.to_owned())).collect())
                }
                _ if says(&["create", "add", "update"]) && says(&["issue", "request", "pr"]) => {
                    Self::Publish(
                        ["title", "body"]
                            .iter()
                            .filter_map(|key| input[key].as_str())
                            .collect::<Vec<_>>()
                            .join("\n\n"),
                    )
                }
                _ => PlanChange::of_call(&name.to_lowercase(), input).map_or(Self::Other, Self::Plan),
            },
        }
    }

    /// A patch between `*** Begin Patch` and `*** End Patch`.
    pub(crate) fn of_patch(patch: &str) -> Self {
        const HEADS: [&str; 4] =
            ["*** Add File: ", "*** Delete File: ", "*** Update File: ", "*** Move to: "];
        let mut edits: Vec<Edit> = Vec::new();
        for line in patch.lines() {
            match (HEADS.iter().find_map(|head| line.strip_prefix(head)), edits.last_mut()) {
                (Some(path), _) => edits.push(Edit {
                    path: path.trim().to_owned(),
                    is_whole: line.starts_with(HEADS[0]),
                    is_deleted: line.starts_with(HEADS[1]),
                    ..Edit::default()
                }),
                (None, Some(edit)) => edit.take_diff_line(line),
                (None, None) => {}
            }
        }
        Self::Edit(edits)
    }
}

impl Edit {
    fn of(path: &str, change: &Value) -> Self {
        let whole = first_text(change, &WHOLE);
        Self {
            path: path.to_owned(),
            is_whole: whole.is_some(),
            is_deleted: false,
            removed: first_text(change, &REMOVED).unwrap_or("").to_owned(),
            added: whole.or_else(|| first_text(change, &ADDED)).unwrap_or("").to_owned(),
        }
    }

    pub(super) fn take_diff_line(&mut self, line: &str) {
        match line.split_at_checked(1) {
            Some(("+", added)) => self.added += &format!("{added}\n"),
            Some(("-", removed)) => self.removed += &format!("{removed}\n"),
            _ => {}
        }
    }
}
