//! The list of transcript formats. A new one is a file in this folder, and a line in the list below.

use std::path::Path;

use super::format::{Format, Line, Record};
use super::{Surroundings, Tables, UsualPlace};

/// What is true of an agent's format, whatever the state of any file.
pub struct Agent {
    /// Its name, for messages.
    pub name: &'static str,
    /// Where it keeps its transcripts.
    pub places: &'static [UsualPlace],
    /// The layouts of its database, if it has one.
    pub tables: &'static [Tables],
    pub(super) extensions: &'static [&'static str],
    pub(super) is_prose: bool,
    pub(super) is_side_file: fn(&str) -> bool,
}

impl Agent {
    const fn of<F: Format>() -> Self {
        Self {
            name: F::NAME,
            places: F::PLACES,
            tables: F::TABLES,
            extensions: F::EXTENSIONS,
            is_prose: F::IS_PROSE,
            is_side_file: F::is_side_file,
        }
    }
}

macro_rules! formats {
    ($($file:ident::$format:ident,)*) => {
        $(mod $file;)*

        pub(super) const ALL: &[Agent] = &[$(Agent::of::<$file::$format>()),*];

        /// What each format remembers of one file.
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub(super) struct Formats {
            $(#[serde(skip_serializing_if = "is_untouched")] $file: $file::$format,)*
        }

        impl Formats {
            pub(super) fn introduce(&mut self, path: &Path, around: &dyn Surroundings) -> Vec<Record> {
                vec![$(self.$file.introduce(path, around)),*]
            }

            /// The format's name and its reading. `None` if no format with this extension recognises the line.
            pub(super) fn read(&mut self, extension: &str, line: &Line<'_>) -> Option<(&'static str, Record)> {
                $(if $file::$format::EXTENSIONS.contains(&extension) && self.$file.recognises(line) {
                    return Some(($file::$format::NAME, self.$file.read(line)));
                })*
                None
            }
        }
    };
}

fn is_untouched<F: Format>(state: &F) -> bool {
    *state == F::default()
}

// Gemini CLI's records would pass for Claude Code's, and a plain log takes any line.
formats! {
    gemini::GeminiCli,
    claude::ClaudeCode,
    codex::Codex,
    copilot::CopilotCli,
    cursor::Cursor,
    openclaw::OpenClaw,
    opencode::OpenCode,
    plain::PlainLog,
}

pub use plain::is_chat;

/// The agents whose own records are understood.
pub fn agents() -> impl Iterator<Item = &'static Agent> {
    ALL.iter().filter(|format| !format.is_prose)
}

/// Their names.
pub fn format_names() -> Vec<&'static str> {
    agents().map(|agent| agent.name).collect()
}
