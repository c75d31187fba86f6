//! Cursor, the editor and the CLI.

use std::path::PathBuf;

use cartographer_engine::{Decision, HookCall, HookReply, Limits};
use serde_json::{Value, json};

use super::{Dialect, Moment, TIMEOUT_SECONDS, drop_lone_version};
use crate::agents::wire;
use crate::install::program::folder;

pub(super) struct Cursor;

impl Dialect for Cursor {
    fn program(&self) -> &'static str {
        "cursor"
    }

    fn name(&self) -> &'static str {
        "Cursor"
    }

    fn folder(&self) -> PathBuf {
        folder("", ".cursor")
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("sessionStart", Moment::Start),
            ("beforeSubmitPrompt", Moment::Prompt),
            ("preToolUse", Moment::BeforeTool),
            ("postToolUse", Moment::AfterTool),
            ("stop", Moment::TurnEnd),
            ("preCompact", Moment::BeforeCompaction),
        ]
    }

    /// It runs the user's hooks for Claude Code too.
    fn claims(&self, input: &Value) -> bool {
        input["cursor_version"].is_string()
    }

    fn read(&self, moment: Moment, input: &Value) -> HookCall {
        let folder =
            wire::text(input, &["cwd"]).or_else(|| Some(input["workspace_roots"][0].as_str()?.to_owned()));
        let mut call = wire::read_in(folder.map(PathBuf::from), moment, input);
        // A follow-up would start a turn that the operator has stopped.
        if moment == Moment::TurnEnd && input["status"].as_str().is_some_and(|status| status != "completed") {
            call.event = cartographer_engine::HookEvent::Other;
        }
        call
    }

    fn limits(&self) -> Limits {
        Limits { is_deaf_before_tools: true, cannot_ask: true, hides_notices: true, ..Limits::default() }
    }

    fn answer(&self, _: &str, reply: HookReply) -> Value {
        match reply.decision {
            Some(Decision::Refuse(reason) | Decision::Ask(reason)) => {
                json!({"permission": "deny", "user_message": reason.lines().next(), "agent_message": reason})
            }
            Some(Decision::Hold(reason)) => json!({"followup_message": reason}),
            Some(Decision::Handled(line)) => json!({"continue": false, "user_message": line}),
            None => reply.context.map_or(Value::Null, |context| json!({"additional_context": context})),
        }
    }

    fn hooks_file(&self) -> Option<PathBuf> {
        Some(self.folder().join("hooks.json"))
    }

    fn hook_entry(&self, command: &str) -> Option<Value> {
        Some(json!({"command": command, "timeout": TIMEOUT_SECONDS}))
    }

    fn register(&self, settings: &mut Value) -> Option<()> {
        settings.as_object_mut()?.entry("version").or_insert(1.into());
        Some(())
    }

    fn unregister(&self, settings: &mut Value) {
        drop_lone_version(settings);
    }
}
