//! The two programs: `automap`, the CLI, and `automapd`, the daemon.

mod agents;
mod args;
mod card_text;
mod commands;
mod connect;
mod daemon;
mod dispatch;
mod editor;
mod filters;
mod guards;
mod help;
mod installation;
mod manual;
mod output;
mod progress;
mod recording;
mod review;
mod settings_file;
mod setup;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Runs the CLI on this process's arguments.
pub fn automap() -> ExitCode {
    match args::Automap::read() {
        Ok(parsed) => output::finish(dispatch::run(parsed)),
        // Exit code 2 from a hook would erase the user's prompt.
        Err(error) if error.use_stderr() && agents::hook::is_invoked(&args::Automap::command()) => {
            agents::hook::run_despite(&error);
            ExitCode::SUCCESS
        }
        Err(error) => error.exit(),
    }
}

/// Runs the daemon on this process's arguments.
pub fn automapd() -> ExitCode {
    output::finish(daemon::run(&args::Automapd::parse().place.options()))
}
