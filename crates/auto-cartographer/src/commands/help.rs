//! `automap help`.

use cartographer_core::base::{Error, Result};
use clap::{Args, CommandFactory};

use super::{Group, Run};
use crate::args::Automap;
use crate::ui::connect::Context;
use crate::ui::output::Exit;

/// Explain a command, or with --all list every command
#[derive(Args)]
pub(crate) struct HelpArgs {
    /// The command, such as `memory list`
    #[arg(value_name = "COMMAND")]
    path: Vec<String>,
    /// Show every command and option, also those for a fleet of agents
    #[arg(long)]
    all: bool,
}

impl Run for HelpArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, _: &mut Context) -> Result<Exit> {
        let page = if self.all { crate::help::full } else { crate::help::short };
        let mut cli = page(Automap::command());
        cli.build();
        let command = self.path.iter().try_fold(&mut cli, |command, name| {
            let unknown =
                || Error::usage(format!("there is no command `{name}`"), "`automap help --all` lists them");
            command.find_subcommand_mut(name).ok_or_else(unknown)
        })?;
        // A closed pipe is the reader's choice.
        let _ = command.print_help();
        Ok(Exit::Success)
    }
}
