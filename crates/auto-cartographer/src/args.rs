//! The command line. Its doc comments are the help text and the reference.

use std::ffi::OsString;
use std::path::PathBuf;

use cartographer_engine::Options;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::agents::hook::HookArgs;
use crate::commands::{
    briefings, cards, check, continuity, export, extract, log, memory, once, promote, rules, search, verdicts,
};
use crate::filters::FilterArgs;
use crate::manual;
use crate::setup::{demo, init, wizard};

/// Turns an agent fleet's corrections into permanent memory, briefings and a live map.
#[derive(Parser)]
#[command(
    name = "automap",
    version,
    max_term_width = 100,
    after_help = "New here? Run `automap setup`, or look first with `automap demo`. `automap COMMAND --help` has each command's flags."
)]
pub(crate) struct Automap {
    #[command(subcommand)]
    pub(crate) command: Command,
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
        let takes_words = arguments.iter().any(|argument| argument == "search" || argument == "add");
        loop {
            let matches = crate::help::grouped(Self::command()).try_get_matches_from(&arguments);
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
        let mut options = Options::default();
        options.bridge = self.bridge;
        options.config = self.config;
        options.state_dir = self.state_dir;
        options.station = self.station;
        options
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Find your agents, hook them up, and read what you have told them
    Setup(wizard::SetupArgs),
    /// Build a sample fleet in a scratch folder, and run the daemon on it
    Demo(demo::DemoArgs),
    /// Write the settings, scan, and optionally install the user service
    Init(init::InitArgs),
    /// Go through the queue on a keyboard screen
    Review(FilterArgs),
    /// List the staged cards, the most worthwhile first
    List(cards::ListArgs),
    /// Show cards with their sources, verdicts and related facts
    Show {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Keep cards as facts in permanent memory
    Promote(Box<promote::PromoteArgs>),
    /// Take cards out of the queue, on every station
    Reject(verdicts::Choice),
    /// Put cards, or a topic, on the skip list until a time
    Skip(verdicts::SkipArgs),
    /// Take back this station's last operation, or the last verdict on a card
    Undo { id: Option<String> },
    /// Stage a card by hand
    Add(cards::AddArgs),
    /// List what has been said in more than one session or document
    Repeats,
    /// Have a reader go through your prompts; with --json, print the next batch instead
    Sift(crate::commands::sift::SiftArgs),
    /// For an agent: offer what the operator has just said, for them to keep
    Propose(crate::commands::sift::ProposeArgs),
    /// Look after the facts in permanent memory
    #[command(subcommand)]
    Memory(memory::MemoryCommand),
    /// Search memories, cards and documents with plain words
    Search(search::SearchArgs),
    /// Exit 1 if memory or the ledger changed without an operation
    Verify,
    /// Redraw and print the fleet map
    Map,
    /// Sum up the daemon, the bridge, the queue and the indexes
    Status,
    /// List what needs the operator
    Alerts {
        /// Also those that are acknowledged or snoozed
        #[arg(long)]
        all: bool,
    },
    /// Dismiss alerts until their cause changes
    #[command(visible_alias = "dismiss")]
    Ack {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Silence alerts until a time
    Snooze {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// A duration such as 4h, or a date
        #[arg(long, value_name = "WHEN", default_value = "1d")]
        until: String,
    },
    /// Print the session log
    Log(log::LogArgs),
    /// Make one pass over all sources, then draw the map
    Scan {
        /// Do not contact the remote
        #[arg(long)]
        no_fetch: bool,
    },
    /// Commit the verdicts that wait, and push them
    Sync {
        /// Push even if that carries commits that automap did not make
        #[arg(long)]
        with_others: bool,
    },
    /// Brief a waking agent
    Story(briefings::StoryArgs),
    /// Run an agent's checks of its past, present and future; exit 1 if one fails
    Lace(briefings::CrewArg),
    /// Draft an agent's handoff
    Sheet(briefings::SheetArgs),
    /// Say who a crew member is now, and what has changed
    Identity(briefings::CrewArg),
    /// Score what survived each compaction and handoff, and list what was lost
    Rotations(continuity::RotationsArgs),
    /// Run a command unless any station has done so under this key
    Once(once::OnceArgs),
    /// Say which phase of a routine is next, or mark it as done
    Cycle(continuity::CycleArgs),
    /// Find retired phrases in use; exit 1 on a relapse
    Check(check::CheckArgs),
    /// Keep the facts in one marked block of AGENTS.md, CLAUDE.md or GEMINI.md
    Export(export::ExportArgs),
    /// Answer an agent's hook event, or install the hooks
    Hook(HookArgs),
    /// Serve the agents' tools over MCP, on standard input and output
    Mcp,
    /// Print the signals in documents and transcripts; needs no bridge
    Extract(extract::ExtractArgs),
    /// List the current documents, and whom each is attributed to
    Documents {
        /// Only those that were skipped, with the reason
        #[arg(long)]
        unread: bool,
    },
    /// List the rules in force, or test them on their examples
    Rules {
        #[command(subcommand)]
        command: Option<rules::RulesCommand>,
    },
    /// Print the settings in force
    Settings {
        /// Print the commented defaults instead
        #[arg(long)]
        defaults: bool,
    },
    /// Check the settings, repository, watches and service, each with its remedy
    Doctor,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write all of them to a folder
    Man(manual::ManArgs),
    /// Run the daemon, exactly as `automapd` does
    Daemon,
}
