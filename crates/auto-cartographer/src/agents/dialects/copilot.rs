//! GitHub Copilot CLI.

use std::path::PathBuf;

use cartographer_engine::{HookCall, HookReply, Limits};
use serde_json::{Value, json};

use super::{Dialect, Moment, TIMEOUT_SECONDS, drop_lone_version, harmless};
use crate::agents::wire;
use crate::install::program::folder;

pub(super) struct CopilotCli;

impl Dialect for CopilotCli {
    fn program(&self) -> &'static str {
        "copilot"
    }

    fn name(&self) -> &'static str {
        "GitHub Copilot CLI"
    }

    fn folder(&self) -> PathBuf {
        folder("COPILOT_HOME", ".copilot")
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::Start),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("Stop", Moment::TurnEnd),
            ("SessionEnd", Moment::End),
        ]
    }

    fn instruction_files(&self) -> Vec<PathBuf> {
        vec![
            "AGENTS.md".into(),
            ".github/copilot-instructions.md".into(),
            self.folder().join("copilot-instructions.md"),
        ]
    }

    /// It runs a project's hooks for Claude Code too.
    fn claims(&self, input: &Value) -> bool {
        input["timestamp"].is_string() && std::env::var_os("COPILOT_PROJECT_DIR").is_some()
    }

    /// Only the end of a turn names the transcript.
    fn read(&self, moment: Moment, input: &Value) -> HookCall {
        let call = wire::read(moment, input);
        let usual = self
            .folder()
            .join("session-state")
            .join(cartographer_core::base::text::file_name(&call.session))
            .join("events.jsonl");
        HookCall { transcript: call.transcript.or(Some(usual)), ..call }
    }

    fn is_scripted(&self, _: &Value) -> bool {
        wire::was_started_with("copilot", &["-p", "--prompt"])
    }

    fn limits(&self) -> Limits {
        Limits { hides_compactions: true, hides_notices: true, keeps_every_prompt: true, ..Limits::default() }
    }

    fn answer(&self, event: &str, mut reply: HookReply) -> Value {
        let context = reply.context.take();
        let mut answer = wire::answer(event, reply);
        context.into_iter().for_each(|context| answer["additionalContext"] = context.into());
        answer
    }

    fn hooks_file(&self) -> Option<PathBuf> {
        Some(self.folder().join("hooks/automap.json"))
    }

    fn hook_entry(&self, command: &str) -> Option<Value> {
        Some(
            json!({"hooks": [{"type": "command", "command": harmless(command), "timeout": TIMEOUT_SECONDS}]}),
        )
    }

    fn register(&self, settings: &mut Value) -> Option<()> {
        settings.as_object_mut()?.entry("version").or_insert(1.into());
        Some(())
    }

    fn unregister(&self, settings: &mut Value) {
        drop_lone_version(settings);
    }
}
