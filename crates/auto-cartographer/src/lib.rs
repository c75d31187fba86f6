//! The two programs: `automap`, the CLI, and `automapd`, the daemon.

mod agents;
mod args;
mod commands;
mod daemon;
mod help;
mod install;
mod ui;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Runs the CLI on this process's arguments.
pub fn automap() -> ExitCode {
    match args::Automap::read() {
        Ok(args::Automap { command, place, json }) => {
            let mut context = ui::connect::Context::new(place.options(), json);
            let result = match command {
                Some(command) => command.run(&mut context),
                None => commands::overview::run(&mut context),
            };
            context.close();
            ui::output::finish(result)
        }
        // Exit code 2 from a hook would erase the user's prompt.
        Err(error) if error.use_stderr() && commands::hook::is_invoked(&args::Automap::command()) => {
            commands::hook::run_despite(&error);
            ExitCode::SUCCESS
        }
        Err(error) => error.exit(),
    }
}

/// Runs the daemon on this process's arguments.
pub fn automapd() -> ExitCode {
    ui::output::finish(daemon::run(&args::Automapd::parse().place.options()))
}

/// A command spends a fifth of its time in the C library's allocator, which also keeps what the daemon has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
