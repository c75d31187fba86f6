//! Claude Code.

use std::path::PathBuf;

use serde_json::Value;

use super::{Dialect, Moment};
use crate::install::program::folder;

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

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::Start),
            ("SubagentStart", Moment::Errand),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("Stop", Moment::TurnEnd),
            ("PreCompact", Moment::BeforeCompaction),
            ("Notification", Moment::Notification),
            ("SessionEnd", Moment::End),
        ]
    }

    fn instruction_files(&self) -> Vec<PathBuf> {
        vec![
            "CLAUDE.md".into(),
            ".claude/CLAUDE.md".into(),
            "CLAUDE.local.md".into(),
            self.folder().join("CLAUDE.md"),
        ]
    }

    fn is_scripted(&self, _: &Value) -> bool {
        std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"))
    }

    fn own_files(&self, _: &[String]) -> Vec<(PathBuf, String)> {
        vec![(self.folder().join("skills/automap/SKILL.md"), super::skill())]
    }

    fn servers(&self) -> Option<(PathBuf, &'static str)> {
        Some((folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"), "mcpServers"))
    }

    fn obstacle(&self, settings: &Value, _: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        (settings["disableAllHooks"] == true)
            .then_some(("its hooks are switched off", "remove `disableAllHooks` from its settings"))
    }
}
