//! Codex.

use std::path::PathBuf;

use cartographer_engine::Limits;
use serde_json::Value;

use super::{Dialect, Hooked};
use crate::install::program::folder;
use crate::install::settings_file;

const EVENTS: [Hooked; 6] = [
    Hooked::new("SessionStart"),
    Hooked::new("SubagentStart"),
    Hooked::new("UserPromptSubmit"),
    Hooked::new("PreToolUse").matching("Bash|apply_patch"),
    Hooked::new("Stop"),
    Hooked::new("PreCompact"),
];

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

    fn hooks_file(&self) -> PathBuf {
        self.folder().join("hooks.json")
    }

    fn servers_file(&self) -> PathBuf {
        self.folder().join("config.toml")
    }

    fn servers_key(&self) -> &'static str {
        "mcp_servers"
    }

    fn events(&self) -> &'static [Hooked] {
        &EVENTS
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.counts_bytes = true;
        limits
    }

    /// Trust is the user's to give, so it is only ever read.
    fn obstacle(&self, _: &Value, places: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        let config = settings_file::read(&self.servers_file()).unwrap_or_default();
        let is_trusted = |(event, position): &(&str, usize)| {
            let key = format!(
                "{}:{}:{position}:0",
                self.hooks_file().display(),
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
