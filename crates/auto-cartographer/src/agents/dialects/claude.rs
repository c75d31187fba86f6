//! Claude Code.

use std::path::PathBuf;

use serde_json::Value;

use super::{Dialect, Hooked};
use crate::install::program::folder;

const EVENTS: [Hooked; 7] = [
    Hooked::new("SessionStart"),
    Hooked::new("SubagentStart"),
    Hooked::new("UserPromptSubmit"),
    Hooked::new("PreToolUse").matching("Bash|Write|Edit|MultiEdit|NotebookEdit"),
    Hooked::new("Stop"),
    Hooked::new("PreCompact"),
    Hooked::new("SessionEnd"),
];

pub(crate) struct ClaudeCode;

impl Dialect for ClaudeCode {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn folder(&self) -> PathBuf {
        folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn servers_file(&self) -> PathBuf {
        folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
    }

    fn events(&self) -> &'static [Hooked] {
        &EVENTS
    }

    fn obstacle(&self, settings: &Value, _: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        (settings["disableAllHooks"] == true)
            .then_some(("its hooks are switched off", "remove `disableAllHooks` from its settings"))
    }
}
