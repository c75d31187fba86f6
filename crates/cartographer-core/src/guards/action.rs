//! What one tool call would do, as far as guards care.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shell;
use super::variables::Environment;
use crate::read::transcript::{Heard, ToolCall};

/// Paths are as the agent wrote them, joined to the folder that it stood in.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Act {
    Run {
        words: Vec<String>,
        environment: Environment,
        folder: PathBuf,
    },
    /// `removed` is `None` where the file is replaced whole.
    Write {
        path: PathBuf,
        added: String,
        removed: Option<String>,
    },
    Commit {
        message: String,
        folder: PathBuf,
    },
}

/// The commands, writes and commit messages of one tool call, in order.
#[derive(Clone, Debug, Default)]
pub struct Action {
    pub(super) acts: Vec<Act>,
    /// Where the agent stood.
    pub(super) folder: PathBuf,
}

impl Action {
    /// The call of the tool `name`, by any agent that stands in `folder`.
    pub fn of(name: &str, input: &Value, folder: &Path) -> Self {
        let own_folder = ["dir_path", "workdir"].iter().find_map(|key| input[key].as_str()).unwrap_or("");
        Self {
            folder: folder.to_owned(),
            ..Self::of_call(&ToolCall::of(name, input), &folder.join(own_folder))
        }
    }

    /// The calls in one record of a transcript.
    pub fn all_in<'a>(heard: &'a Heard, folder: &'a Path) -> impl Iterator<Item = Self> + 'a {
        heard.calls.iter().map(|call| Self::of_call(call, folder)).filter(|action| !action.acts.is_empty())
    }

    /// A reply, in which a retired phrase counts as it does in a commit message.
    pub(crate) fn saying(text: &str, folder: &Path) -> Self {
        Self {
            acts: vec![Act::Commit { message: text.to_owned(), folder: folder.to_owned() }],
            folder: folder.to_owned(),
        }
    }

    fn of_call(call: &ToolCall, folder: &Path) -> Self {
        let acts = match call {
            ToolCall::Shell(line) => shell::acts(line, folder),
            ToolCall::Edit(edits) => edits
                .iter()
                .filter(|edit| !edit.path.is_empty())
                .map(|edit| Act::Write {
                    path: shell::resolve(folder, &edit.path),
                    added: edit.added.clone(),
                    removed: (!edit.is_whole).then(|| edit.removed.clone()),
                })
                .collect(),
            _ => Vec::new(),
        };
        Self { acts, folder: folder.to_owned() }
    }

    /// The files that it writes.
    pub fn written(&self) -> impl Iterator<Item = &Path> {
        self.acts
            .iter()
            .filter_map(|act| if let Act::Write { path, .. } = act { Some(path.as_path()) } else { None })
    }
}
