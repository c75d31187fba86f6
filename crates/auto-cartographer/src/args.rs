//! The command line. Its doc comments are the help text and the reference.

use std::ffi::OsString;
use std::path::PathBuf;

use cartographer_engine::Options;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;

/// Keeps the corrections that you give AI agents, reminds the next one, and guards against a relapse.
#[derive(Parser)]
#[command(name = "automap", version, max_term_width = 100, disable_help_subcommand = true)]
pub(crate) struct Automap {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) place: Place,
    /// Report as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    pub(crate) json: bool,
}

impl Automap {
    /// In a query or a card's text, a word may begin with a dash unless it looks like a mistyped flag.
    pub(crate) fn read() -> Result<Self, clap::Error> {
        let mut arguments: Vec<OsString> = std::env::args_os().collect();
        let takes_words =
            arguments.iter().any(|argument| ["search", "add", "keep"].iter().any(|name| argument == name));
        loop {
            let matches = crate::help::short(Self::command()).try_get_matches_from(&arguments);
            let error = match matches.and_then(|matches| Self::from_arg_matches(&matches)) {
                Err(error)
                    if takes_words
                        && error.kind() == ErrorKind::UnknownArgument
                        && error.get(ContextKind::SuggestedArg).is_none() =>
                {
                    error
                }
                parsed => return parsed,
            };
            let unknown = error
                .get(ContextKind::InvalidArg)
                .map(ToString::to_string)
                .filter(|word| word.starts_with('-'));
            let is_it = |argument: &&mut OsString| {
                unknown.as_ref().is_some_and(|word| argument.to_string_lossy().starts_with(word))
            };
            let Some(word) = arguments.iter_mut().find(is_it) else { return Err(error) };
            *word = format!(" {}", word.to_string_lossy()).into();
        }
    }
}

/// Watches a bridge and its agents' transcripts, stages cards, and redraws the fleet map.
#[derive(Parser)]
#[command(
    name = "automapd",
    version,
    max_term_width = 100,
    after_help = "SIGHUP reloads the settings. AUTOMAP_LOG sets the log level."
)]
pub(crate) struct Automapd {
    #[command(flatten)]
    pub(crate) place: Place,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Place {
    /// The bridge [default: the configured one, else the repository around this folder]
    #[arg(long, global = true, value_name = "PATH", env = "AUTOMAP_BRIDGE", hide_env_values = true)]
    bridge: Option<PathBuf>,
    /// Your settings [default: ~/.config/automap/config.toml]
    #[arg(long, global = true, value_name = "FILE", env = "AUTOMAP_CONFIG", hide_env_values = true)]
    config: Option<PathBuf>,
    /// Holds a private folder for each bridge [default: ~/.local/state/automap]
    #[arg(long, global = true, value_name = "DIR", env = "AUTOMAP_STATE_DIR", hide_env_values = true)]
    state_dir: Option<PathBuf>,
    /// This machine's name [default: its host name]
    #[arg(long, global = true, value_name = "NAME", env = "AUTOMAP_STATION", hide_env_values = true)]
    station: Option<String>,
}

impl Place {
    pub(crate) fn options(self) -> Options {
        let Self { bridge, config, state_dir, station } = self;
        Options { bridge, config, state_dir, station }
    }
}
