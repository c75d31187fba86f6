//! Gemini CLI.

use std::path::PathBuf;

use cartographer_engine::{Decision, HookReply, Limits};
use serde_json::{Value, json};

use super::{Dialect, Moment, TIMEOUT_SECONDS, harmless};
use crate::agents::{own_files, wire};
use crate::install::program::folder;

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

    /// `PreCompress` is left out, since it fires before every request.
    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::Start),
            ("BeforeAgent", Moment::Prompt),
            ("BeforeTool", Moment::BeforeTool),
            ("AfterTool", Moment::AfterTool),
            ("AfterAgent", Moment::TurnEnd),
            ("Notification", Moment::Notification),
            ("SessionEnd", Moment::End),
        ]
    }

    fn instruction_files(&self) -> Vec<PathBuf> {
        vec!["GEMINI.md".into(), self.folder().join("GEMINI.md")]
    }

    fn is_scripted(&self, _: &Value) -> bool {
        wire::was_started_with("gemini", &["-p", "--prompt"])
    }

    /// Without a terminal, a question would hang it.
    fn limits(&self) -> Limits {
        let cannot_ask = std::fs::File::open("/dev/tty").is_err();
        Limits { hides_compactions: true, is_deaf_before_tools: true, cannot_ask, ..Limits::default() }
    }

    fn answer(&self, event: &str, reply: HookReply) -> Value {
        match reply.decision {
            Some(Decision::Refuse(reason)) => json!({"decision": "deny", "reason": reason}),
            Some(Decision::Ask(reason)) => {
                json!({"decision": "ask", "systemMessage": reason.lines().next(), "reason": reason})
            }
            _ => wire::answer(event, reply),
        }
    }

    fn hears_errors(&self) -> bool {
        true
    }

    fn hook_entry(&self, command: &str) -> Option<Value> {
        Some(
            json!({"hooks": [{"type": "command", "command": harmless(command), "timeout": 1000 * TIMEOUT_SECONDS}]}),
        )
    }

    fn own_files(&self, _: &[String]) -> Vec<(PathBuf, String)> {
        let command = format!(
            "# {}\ndescription = \"keep [RULE], or allow [--session]\"\nprompt = \"automap {{{{args}}}}\"\n",
            own_files::MARK
        );
        vec![(self.folder().join("commands/automap.toml"), command)]
    }

    fn servers(&self) -> Option<(PathBuf, &'static str)> {
        Some((self.hooks_file()?, "mcpServers"))
    }

    fn obstacle(&self, settings: &Value, _: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        (settings["hooksConfig"]["enabled"] == false)
            .then_some(("its hooks are switched off", "remove `hooksConfig.enabled` from its settings"))
    }
}
