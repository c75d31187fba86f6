//! Which readers the settings turn on, and whose prompts each may have.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::settings::ReaderSettings;

/// A reader that comes ready made.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Preset {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// GitHub Copilot CLI.
    Copilot,
    /// OpenCode.
    Opencode,
    /// A model behind Ollama.
    Ollama,
}

impl Preset {
    /// The agent whose prompts it reads. With none, it reads all.
    pub fn agent(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("Claude Code"),
            Self::Codex => Some("Codex"),
            Self::Gemini => Some("Gemini CLI"),
            Self::Copilot => Some("GitHub Copilot CLI"),
            Self::Opencode => Some("OpenCode"),
            Self::Ollama => None,
        }
    }
}

/// A program that is given batches.
#[derive(Clone, Debug)]
pub struct ReaderCommand {
    /// The program's name or path, by which its runs are recorded too.
    pub program: String,
    /// With none, it is the user's own `command`.
    pub preset: Option<Preset>,
    /// The agents whose prompts it may have; none is all.
    pub agents: Vec<String>,
}

impl ReaderCommand {
    /// The readers that `settings` turn on: the presets, then the command for what they leave.
    pub fn all(settings: &ReaderSettings) -> Vec<Self> {
        let presets = settings.presets.iter().map(|preset| Self {
            program: preset.to_string(),
            preset: Some(*preset),
            agents: preset.agent().filter(|_| !settings.any_agent).map(str::to_owned).into_iter().collect(),
        });
        let own = |program: &String| Self { program: program.clone(), preset: None, agents: Vec::new() };
        presets.chain(settings.command.first().map(own)).collect()
    }
}
