//! The commands that make an agent a reader: run once, with its tools and hooks off.

use crate::settings::ReaderSettings;
use crate::word_enum::word_enum;

word_enum! {
    /// A reader that comes ready made.
    Preset {
        /// Claude Code.
        Claude = "claude",
        /// Codex.
        Codex = "codex",
        /// Gemini CLI.
        Gemini = "gemini",
        /// A model on this machine, through Ollama.
        Ollama = "ollama",
    }
}

/// A program that is given batches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReaderCommand {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// The agents whose prompts it may have; none is all.
    pub agents: Vec<String>,
    /// Files that it needs in its working folder, with their text.
    pub files: &'static [(&'static str, &'static str)],
}

/// Codex has no switch for all tools. Its patch tool stays on offer, and the sandbox refuses it.
const CODEX_FEATURES: &str = "features={shell_tool=false,unified_exec=false,apps=false,plugins=false,multi_agent=false,\
multi_agent_v2=false,view_image=false,goals=false,image_generation=false,sleep_tool=false,browser_use=false,computer_use=false}";
const NO_TOOLS: (&str, &str) =
    ("no-tools.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n");

impl Preset {
    fn command(self, settings: &ReaderSettings) -> ReaderCommand {
        let (agent, words): (Option<&str>, &[&str]) = match self {
            Self::Claude => (
                Some("Claude Code"),
                &["claude", "-p", "--tools", "", "--strict-mcp-config", "--no-session-persistence"],
            ),
            Self::Codex => (
                Some("Codex"),
                &[
                    "codex",
                    "exec",
                    "--ephemeral",
                    "--skip-git-repo-check",
                    "--sandbox",
                    "read-only",
                    "-c",
                    "web_search=\"disabled\"",
                    "-c",
                    "agents.enabled=false",
                    "-c",
                    CODEX_FEATURES,
                ],
            ),
            Self::Gemini => (
                Some("Gemini CLI"),
                &["gemini", "--skip-trust", "--policy", NO_TOOLS.0, "--prompt", "Answer as it says."],
            ),
            Self::Ollama => (None, &["ollama", "run", "--format", "json", &settings.ollama_model]),
        };
        ReaderCommand {
            words: words.iter().map(|word| (*word).to_owned()).collect(),
            agents: agent.filter(|_| !settings.any_agent).map(str::to_owned).into_iter().collect(),
            files: if self == Self::Gemini { &[NO_TOOLS] } else { &[] },
        }
    }
}

impl ReaderCommand {
    /// The readers that `settings` turn on: the presets, then the command for what they leave.
    pub fn all(settings: &ReaderSettings) -> Vec<Self> {
        let own = (!settings.command.is_empty()).then(|| Self {
            words: settings.command.clone(),
            agents: Vec::new(),
            files: &[],
        });
        settings.presets.iter().map(|preset| preset.command(settings)).chain(own).collect()
    }
}
