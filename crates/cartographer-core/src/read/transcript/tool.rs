//! An agent's tool call, whatever that agent calls its tools and their fields.

use serde_json::Value;

use super::plan::PlanChange;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ToolCall {
    Shell(String),
    Read(String),
    Edit(Vec<Edit>),
    Plan(PlanChange),
    Other,
}

/// A change to one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Edit {
    pub(crate) path: String,
    pub(crate) removed: String,
    pub(crate) added: String,
    /// `added` replaces the whole file.
    pub(crate) is_whole: bool,
}

const SHELLS: [&str; 8] = [
    "bash",
    "shell",
    "exec",
    "exec_command",
    "run_shell_command",
    "run_terminal_cmd",
    "powershell",
    "local_shell",
];
const READERS: [&str; 4] = ["read", "read_file", "readfile", "view"];
const WRITERS: [&str; 10] = [
    "write",
    "edit",
    "multiedit",
    "notebookedit",
    "write_file",
    "replace",
    "create",
    "strreplace",
    "str_replace",
    "edit_file",
];
const PATCHERS: [&str; 3] = ["apply_patch", "applypatch", "patch"];

impl ToolCall {
    pub(crate) fn of(name: &str, input: &Value) -> Self {
        let name = name.to_lowercase();
        let path = || first_text(input, &["file_path", "filePath", "path", "absolute_path", "notebook_path"]);
        let edit = |change: &Value| Edit {
            path: path(),
            is_whole: ["content", "contents", "file_text"].iter().any(|key| change[key].is_string()),
            removed: first_text(change, &["old_string", "oldString", "old_str", "oldText"]),
            added: first_text(
                change,
                &[
                    "content",
                    "contents",
                    "file_text",
                    "new_string",
                    "newString",
                    "new_str",
                    "newText",
                    "new_source",
                ],
            ),
        };
        match name.as_str() {
            name if SHELLS.contains(&name) => Self::Shell(match input["command"].as_array() {
                Some(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).unwrap_or_default(),
                None => first_text(input, &["command", "cmd"]),
            }),
            name if READERS.contains(&name) => Self::Read(path()),
            name if WRITERS.contains(&name) => Self::Edit(
                input["edits"]
                    .as_array()
                    .map_or_else(|| vec![edit(input)], |all| all.iter().map(edit).collect()),
            ),
            name if PATCHERS.contains(&name) => Self::of_patch(
                input.as_str().unwrap_or(&first_text(input, &["patchText", "input", "patch", "command"])),
            ),
            name => PlanChange::of_call(name, input).map_or(Self::Other, Self::Plan),
        }
    }

    /// A patch between `*** Begin Patch` and `*** End Patch`.
    fn of_patch(patch: &str) -> Self {
        const HEADS: [&str; 4] =
            ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
        let mut edits: Vec<Edit> = Vec::new();
        for line in patch.lines() {
            match (HEADS.iter().find_map(|head| line.strip_prefix(head)), edits.last_mut()) {
                (Some(path), _) => edits.push(Edit {
                    path: path.trim().to_owned(),
                    is_whole: line.starts_with(HEADS[0]),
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
    pub(super) fn take_diff_line(&mut self, line: &str) {
        match line.split_at_checked(1) {
            Some(("+", added)) => self.added += &format!("{added}\n"),
            Some(("-", removed)) => self.removed += &format!("{removed}\n"),
            _ => {}
        }
    }
}

fn first_text(input: &Value, keys: &[&str]) -> String {
    keys.iter().find_map(|key| input[key].as_str()).unwrap_or("").to_owned()
}
