//! Gemini CLI.

use std::path::PathBuf;

use cartographer_engine::Limits;
use serde_json::{Value, json};

use super::{Dialect, Hooked, TIMEOUT_SECONDS};
use crate::install::program::folder;

/// `PreCompress` is left out, since it fires before every request.
const EVENTS: [Hooked; 6] = [
    Hooked::new("SessionStart"),
    Hooked::new("BeforeAgent").meaning("UserPromptSubmit"),
    Hooked::new("BeforeTool").meaning("PreToolUse").matching("run_shell_command|write_file|replace"),
    Hooked::new("AfterTool").meaning("PostToolUse").matching("run_shell_command|write_file|replace"),
    Hooked::new("AfterAgent").meaning("Stop"),
    Hooked::new("SessionEnd"),
];

pub(super) struct GeminiCli;

impl Dialect for GeminiCli {
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn name(&self) -> &'static str {
        "Gemini CLI"
    }

    fn folder(&self) -> PathBuf {
        folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn servers_file(&self) -> PathBuf {
        self.hooks_file()
    }

    fn events(&self) -> &'static [Hooked] {
        &EVENTS
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.hides_compactions = true;
        limits.is_deaf_before_tools = true;
        limits
    }

    /// A crash or a missing program would refuse the agent's call.
    fn hook_entry(&self, command: &str) -> Value {
        json!({"type": "command", "command": format!("{command} 2>/dev/null || true"), "timeout": 1000 * TIMEOUT_SECONDS})
    }

    fn refusal(&self, _: &str, reason: &str) -> Value {
        json!({"decision": "deny", "reason": reason})
    }

    fn obstacle(&self, settings: &Value, _: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        (settings["hooksConfig"]["enabled"] == false)
            .then_some(("its hooks are switched off", "remove `hooksConfig.enabled` from its settings"))
    }

    fn hears_errors(&self) -> bool {
        true
    }
}
