//! Each agent's way of speaking to hooks and of being configured.

mod claude;
mod codex;
mod gemini;

use std::path::PathBuf;

use cartographer_engine::Limits;
use serde_json::{Value, json};

pub(crate) use claude::ClaudeCode;

pub(crate) const ALL: [&dyn Dialect; 3] = [&ClaudeCode, &codex::Codex, &gemini::GeminiCli];
const TIMEOUT_SECONDS: u32 = 5;

/// An event to be hooked.
pub(crate) struct Hooked {
    pub(crate) name: &'static str,
    /// What Claude Code calls it.
    pub(crate) meaning: &'static str,
    /// The tools that it is for.
    pub(crate) matcher: Option<&'static str>,
}

impl Hooked {
    const fn new(name: &'static str) -> Self {
        Self { name, meaning: name, matcher: None }
    }

    const fn meaning(self, meaning: &'static str) -> Self {
        Self { meaning, ..self }
    }

    const fn matching(self, tools: &'static str) -> Self {
        Self { matcher: Some(tools), ..self }
    }
}

/// The defaults are Claude Code's ways, which the others have mostly copied.
pub(crate) trait Dialect: Sync {
    /// Its program, its word for `--agent` and its reader preset.
    fn program(&self) -> &'static str;

    /// As the transcript formats have it.
    fn name(&self) -> &'static str;

    fn folder(&self) -> PathBuf;

    fn hooks_file(&self) -> PathBuf {
        self.folder().join("settings.json")
    }

    /// Where its MCP servers are listed, in JSON or in TOML.
    fn servers_file(&self) -> PathBuf;

    /// The table of that file which lists them.
    fn servers_key(&self) -> &'static str {
        "mcpServers"
    }

    fn events(&self) -> &'static [Hooked];

    fn limits(&self) -> Limits {
        Limits::default()
    }

    fn hook_entry(&self, command: &str) -> Value {
        json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS})
    }

    fn refusal(&self, event: &str, reason: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}})
    }

    /// What keeps installed hooks from running, and what the user has to do about it. `places` are their events and positions.
    fn obstacle(&self, settings: &Value, places: &[(&str, usize)]) -> Option<(&'static str, &'static str)>;

    /// Whether it takes what a hook prints on standard error for the answer.
    fn hears_errors(&self) -> bool {
        false
    }

    fn is_installed(&self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        self.folder().is_dir()
            || std::env::split_paths(&path).any(|folder| folder.join(self.program()).is_file())
    }
}

pub(crate) fn named(word: &str) -> Result<&'static dyn Dialect, String> {
    let is_it = |dialect: &&dyn Dialect| {
        [dialect.program(), &dialect.name().replace(' ', "-")]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(word))
    };
    ALL.into_iter().find(is_it).ok_or_else(|| format!("use one of: {}", ALL.map(Dialect::program).join(", ")))
}
