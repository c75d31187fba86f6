//! Each agent's way of speaking to hooks and of being configured. A new one is a file here, and a place in [`ALL`].

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod openclaw;
mod opencode;

use std::path::PathBuf;

use cartographer_engine::{HookCall, HookReply, Limits};
use serde_json::{Value, json};

use super::wire;

pub(crate) use claude::ClaudeCode;

pub(crate) const ALL: [&dyn Dialect; 7] = [
    &ClaudeCode,
    &codex::Codex,
    &gemini::GeminiCli,
    &copilot::CopilotCli,
    &cursor::Cursor,
    &opencode::OpenCode,
    &openclaw::OpenClaw,
];
const TIMEOUT_SECONDS: u32 = 5;

/// When an event happens.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Start,
    Errand,
    Prompt,
    BeforeTool,
    AfterTool,
    TurnEnd,
    BeforeCompaction,
    Notification,
    End,
}

/// What the plugins send, which is Claude Code's form.
const PLUGIN_EVENTS: &[(&str, Moment)] = &[
    ("SessionStart", Moment::Start),
    ("UserPromptSubmit", Moment::Prompt),
    ("PreToolUse", Moment::BeforeTool),
    ("PostToolUse", Moment::AfterTool),
    ("Stop", Moment::TurnEnd),
];

/// The defaults are Claude Code's ways, which the others have mostly copied.
pub(crate) trait Dialect: Sync {
    /// Its program, its word for `--agent` and its reader preset.
    fn program(&self) -> &'static str;

    /// As the transcript formats have it.
    fn name(&self) -> &'static str;

    fn folder(&self) -> PathBuf;

    /// Its names for the events that are hooked.
    fn events(&self) -> &'static [(&'static str, Moment)];

    /// The instruction files that it loads at the start, from the project's root unless they are full paths.
    fn instruction_files(&self) -> Vec<PathBuf> {
        vec!["AGENTS.md".into()]
    }

    /// Whether input that reached another agent's hook is this agent's.
    fn claims(&self, _input: &Value) -> bool {
        false
    }

    fn read(&self, moment: Moment, input: &Value) -> HookCall {
        wire::read(moment, input)
    }

    /// Whether a program, and no person, gives this session its prompts.
    fn is_scripted(&self, input: &Value) -> bool {
        input["is_scripted"] == true
    }

    fn limits(&self) -> Limits {
        Limits::default()
    }

    /// Null if there is nothing to say.
    fn answer(&self, event: &str, reply: HookReply) -> Value {
        wire::answer(event, reply)
    }

    /// Whether it takes what a hook prints on standard error for the answer.
    fn hears_errors(&self) -> bool {
        false
    }

    /// The settings that its hooks, or its plugin, are listed in.
    fn hooks_file(&self) -> Option<PathBuf> {
        Some(self.folder().join("settings.json"))
    }

    /// What goes into the list of an event. With none, the agent runs no commands, and needs a plugin.
    fn hook_entry(&self, command: &str) -> Option<Value> {
        Some(json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}))
    }

    /// Adds whatever else those settings need; `None` if they have an unexpected shape.
    fn register(&self, _settings: &mut Value) -> Option<()> {
        Some(())
    }

    /// Takes that out of any agent's settings, once the hooks have gone.
    fn unregister(&self, _settings: &mut Value) {}

    /// Whole files of automap's, such as a plugin that runs `hook`, with their texts.
    fn own_files(&self, _hook: &[String]) -> Vec<(PathBuf, String)> {
        Vec::new()
    }

    /// The file that lists its MCP servers, in JSON or in TOML, and the table there.
    fn servers(&self) -> Option<(PathBuf, &'static str)> {
        None
    }

    /// What keeps installed hooks from running, and what the user has to do about it. `places` are their events and positions.
    fn obstacle(&self, _settings: &Value, _places: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        None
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

/// For a client that would take a crash or a missing program for a refusal.
fn harmless(command: &str) -> String {
    format!("{command} 2>/dev/null || true")
}

/// Drops the `version` of a hooks file that has nothing else left.
fn drop_lone_version(settings: &mut Value) {
    let is_empty = |hooks: &Value| {
        hooks.as_object().is_some_and(|events| events.values().all(|list| list == &json!([])))
    };
    if let Some(fields) = settings
        .as_object_mut()
        .filter(|fields| fields.len() == 2 && fields.get("hooks").is_some_and(is_empty))
    {
        fields.retain(|key, value| key != "version" || *value != 1);
    }
}

/// A plugin's source, made to run `hook`.
fn plugin(source: &str, hook: &[String]) -> String {
    let shared = include_str!("plugins/hook.js")
        .replace("[\"automap\", \"hook\"]", &json!(hook).to_string())
        .replace("export ", "");
    source.replace("import { hook } from \"./hook.js\";\n", &shared)
}

/// The client's own command for `keep` and `allow`. The hook answers it before the model is asked.
fn skill() -> String {
    format!(
        "---\nname: automap\ndescription: \"keep [RULE], or allow [--session]\"\ndisable-model-invocation: true\n---\n<!-- {} -->\n\
         This prompt is answered by automap's hook. Go by what that has said, and never run `automap keep` or `automap allow` yourself.\n",
        super::own_files::MARK
    )
}
