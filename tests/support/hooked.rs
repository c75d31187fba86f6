//! An agent's session, as its hooks see it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Run, Station};

pub(crate) struct Hooked<'a> {
    station: &'a Station,
    pub(crate) agent: &'static str,
    pub(crate) session: &'static str,
    pub(crate) folder: PathBuf,
    pub(crate) transcript: PathBuf,
}

impl Station {
    /// A repository beside the bridge, whose first commit is its own.
    pub(crate) fn project(&self, path: &str) -> PathBuf {
        let folder = self.home.join(path);
        let name = folder.to_str().unwrap();
        self.write(&format!("{name}/src/README.md"), path);
        for arguments in
            [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message", "Begin"]]
        {
            self.git(&[&["-C", name], arguments].concat());
        }
        folder
    }

    pub(crate) fn session_in(&self, folder: &Path) -> Hooked<'_> {
        Hooked {
            station: self,
            agent: "claude",
            session: "one",
            folder: folder.to_owned(),
            transcript: self.home.join("none.jsonl"),
        }
    }
}

impl Hooked<'_> {
    /// The hook's answer; null if it prints nothing.
    pub(crate) fn send(&self, event: &str, mut fields: Value) -> Value {
        let own = json!({"hook_event_name": event, "session_id": self.session, "cwd": self.folder, "transcript_path": self.transcript});
        fields.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        // A loaded machine must not decide a test.
        let mut hook = self.station.command("automap");
        let run =
            Run::of(hook.args(["hook", "--agent", self.agent, "--within", "100000"]), &fields.to_string());
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
        serde_json::from_str(&run.stdout).unwrap_or_default()
    }

    pub(crate) fn context(&self, event: &str, fields: Value) -> String {
        self.send(event, fields)["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("").to_owned()
    }

    pub(crate) fn start(&self, source: &str) -> String {
        self.context("SessionStart", json!({"source": source}))
    }

    pub(crate) fn prompt(&self, prompt: &str) -> String {
        self.context("UserPromptSubmit", json!({"prompt": prompt}))
    }

    /// Why the call is refused, if it is.
    pub(crate) fn call(&self, tool: &str, input: Value) -> Option<String> {
        let answer = self.send("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
        answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().map(str::to_owned)
    }

    pub(crate) fn refuses(&self, line: &str) -> bool {
        self.call("Bash", json!({"command": line})).is_some()
    }
}
