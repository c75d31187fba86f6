//! What one tool call would do, as far as guards care.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::Command;
use super::shell;
use crate::base::text::{clean, clean_line, shorten};
use crate::model::guard::Target;
use crate::read::transcript::{Call, ToolCall};

/// How much of one text the record of a past call keeps.
const LONGEST_KEPT: usize = 24_000;

/// Paths are as the agent wrote them, from the folder of the call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Act {
    Run(Command),
    Read(PathBuf),
    /// `removed` is `None` where the file is replaced whole.
    Write {
        path: PathBuf,
        added: String,
        removed: Option<String>,
    },
    /// A file, or a folder with all that is in it.
    Remove(PathBuf),
    /// `files` hold more of the text.
    Publish {
        text: String,
        files: Vec<PathBuf>,
        by: Command,
    },
}

/// The commands, reads, writes and messages of one tool call, in order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Action {
    pub(super) tool: String,
    /// The whole shell line, if it is one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) line: String,
    pub(super) acts: Vec<Act>,
    /// Where the call runs.
    pub(super) folder: PathBuf,
    /// Where the session began, if that is elsewhere. Outside git, that is the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) root: Option<PathBuf>,
    /// The branch at the time, for a past call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) branch: Option<String>,
}

impl Action {
    /// The call of the tool `name`, by any agent that stands in `folder`.
    pub fn of(name: &str, input: &Value, folder: &Path) -> Self {
        Self::of_call(&Call::of(None, name, input), folder, str::to_owned)
    }

    /// A call from a transcript, fit to be stored.
    pub(super) fn of_past(call: &Call, folder: &Path, root: Option<&Path>, branch: Option<&str>) -> Self {
        let action =
            Self::of_call(call, folder, |text| clean(&text[..text.floor_char_boundary(LONGEST_KEPT)]));
        let root = root.filter(|root| *root != action.folder).map(Path::to_owned);
        Self { root, branch: branch.map(str::to_owned), ..action }
    }

    fn of_call(call: &Call, folder: &Path, keep: fn(&str) -> String) -> Self {
        let mut action = Self { tool: call.name.clone(), folder: folder.to_owned(), ..Self::default() };
        if let Some(own) = call.folder.as_deref().filter(|own| !own.is_empty()) {
            action.root = Some(std::mem::replace(&mut action.folder, folder.join(keep(own))));
        }
        if let ToolCall::Shell(line) = &call.does {
            action.line = keep(line);
            action.acts = shell::acts(&action.line);
        } else {
            action.acts = Act::of_tool(&call.does, "".as_ref(), keep);
        }
        action
    }

    /// An example of what a guard on `target` looks at: a line, a path, a name, or a text that goes to `path`.
    pub fn example(target: Target, text: &str, path: &str, folder: &Path) -> Self {
        let (tool, input) = match target {
            Target::Write | Target::Done => ("Write", serde_json::json!({"path": text, "content": ""})),
            Target::Read => ("Read", serde_json::json!({"path": text})),
            Target::Text => ("Edit", serde_json::json!({"path": path, "new_string": text})),
            Target::Tool => (text, Value::Null),
            Target::Message if !text.starts_with("git ") && !text.starts_with("gh ") => {
                ("Bash", serde_json::json!({"command": ["git", "commit", "-m", text]}))
            }
            Target::Command | Target::Message | Target::Reply => {
                ("Bash", serde_json::json!({"command": text}))
            }
        };
        Self::of(tool, &input, folder)
    }

    /// The same, on this branch.
    pub fn on_branch(self, branch: Option<String>) -> Self {
        Self { branch, ..self }
    }

    /// No call at all, by an agent that stands in `folder`.
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..Self::default() }
    }

    /// The files that it writes.
    pub fn written(&self) -> impl Iterator<Item = PathBuf> {
        self.acts.iter().filter_map(|act| {
            if let Act::Write { path, .. } = act { Some(self.place_of(path)) } else { None }
        })
    }

    /// The call as its transcript will show it, if it replaces a file: without what the file held.
    pub fn in_hindsight(&self) -> Option<Self> {
        self.acts.iter().any(|act| matches!(act, Act::Write { removed: None, .. })).then(|| {
            let mut blind = self.clone();
            for act in &mut blind.acts {
                if let Act::Write { removed, .. } = act {
                    removed.get_or_insert_default();
                }
            }
            blind
        })
    }

    /// What it adds to the files whose names `is_wanted`.
    pub(crate) fn added_to(&self, is_wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = &str> {
        self.acts.iter().flat_map(move |act| match act {
            Act::Write { path, added, removed: Some(removed) } if is_wanted(path) => {
                added.lines().filter(|line| !removed.contains(line)).collect()
            }
            _ => Vec::new(),
        })
    }

    /// The home folder stays a `~`, which only the machine can expand.
    pub(super) fn place_of(&self, path: &Path) -> PathBuf {
        if path.starts_with("~") { path.to_owned() } else { self.folder.join(path) }
    }

    /// Whether a guard on `target` has anything to look at.
    pub(crate) fn is_of_kind(&self, target: Target) -> bool {
        target == Target::Tool
            || self.acts.iter().any(|act| match act {
                Act::Run(_) => target == Target::Command,
                Act::Read(_) => target == Target::Read,
                Act::Write { .. } => matches!(target, Target::Write | Target::Text),
                Act::Remove(_) => target == Target::Write,
                Act::Publish { .. } => target == Target::Message,
            })
    }

    /// The call in one line.
    pub fn summary(&self) -> String {
        let text = match self.acts.first() {
            _ if !self.line.is_empty() => self.line.clone(),
            Some(Act::Read(path) | Act::Remove(path) | Act::Write { path, .. }) => {
                format!(
                    "{} {}",
                    self.tool,
                    path.strip_prefix(self.root.as_ref().unwrap_or(&self.folder)).unwrap_or(path).display()
                )
            }
            _ => self.tool.clone(),
        };
        shorten(&clean_line(&text), 200)
    }
}

impl Act {
    pub(super) fn of_tool(call: &ToolCall, folder: &Path, keep: fn(&str) -> String) -> Vec<Self> {
        let place = |path: &str| shell::resolve(folder, &keep(path));
        match call {
            ToolCall::Read(paths) => paths.iter().map(|path| Self::Read(place(path))).collect(),
            ToolCall::Edit(edits) => {
                let edits = edits.iter().filter(|edit| !edit.path.is_empty());
                edits
                    .map(|edit| match edit.is_deleted {
                        true => Self::Remove(place(&edit.path)),
                        false => Self::Write {
                            path: place(&edit.path),
                            added: keep(&edit.added),
                            removed: (!edit.is_whole).then(|| keep(&edit.removed)),
                        },
                    })
                    .collect()
            }
            ToolCall::Publish(text) => {
                vec![Self::Publish { text: keep(text), files: Vec::new(), by: Command::default() }]
            }
            ToolCall::Shell(_) | ToolCall::Plan(_) | ToolCall::Other => Vec::new(),
        }
    }
}
