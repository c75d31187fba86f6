//! Codex.

use std::path::PathBuf;

use cartographer_engine::Limits;
use serde_json::Value;

use super::{Dialect, Moment};
use crate::agents::wire;
use crate::install::program::folder;
use crate::install::settings_file;

pub(super) struct Codex;

impl Dialect for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn name(&self) -> &'static str {
        "Codex"
    }

    fn folder(&self) -> PathBuf {
        folder("CODEX_HOME", ".codex")
    }

    fn hooks_file(&self) -> Option<PathBuf> {
        Some(self.folder().join("hooks.json"))
    }

    fn servers(&self) -> Option<(PathBuf, &'static str)> {
        Some((self.folder().join("config.toml"), "mcp_servers"))
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::Start),
            ("SubagentStart", Moment::Errand),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("Stop", Moment::TurnEnd),
            ("PreCompact", Moment::BeforeCompaction),
        ]
    }

    fn instruction_files(&self) -> Vec<PathBuf> {
        vec!["AGENTS.md".into(), self.folder().join("AGENTS.md")]
    }

    fn is_scripted(&self, _: &Value) -> bool {
        wire::was_started_with("codex", &["exec", "mcp-server"])
    }

    fn limits(&self) -> Limits {
        Limits { counts_bytes: true, cannot_ask: true, ..Limits::default() }
    }

    /// Trust is the user's to give, so it is only ever read.
    fn obstacle(&self, _: &Value, places: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        let config = settings_file::read(&self.folder().join("config.toml")).unwrap_or_default();
        let is_trusted = |(event, position): &(&str, usize)| {
            let key = format!(
                "{}:{}:{position}:0",
                self.folder().join("hooks.json").display(),
                cartographer_core::language::names::words(event).join("_").to_lowercase()
            );
            config["hooks"]["state"][key]["trusted_hash"].is_string()
        };
        if config["features"]["hooks"] == false {
            return Some((
                "its hooks are switched off",
                "remove `hooks = false` under `[features]` in its config.toml",
            ));
        }
        (!places.iter().all(is_trusted)).then_some((
            "it skips the hooks until you trust them",
            "start `codex` and trust them when it asks, or under /hooks",
        ))
    }
}
