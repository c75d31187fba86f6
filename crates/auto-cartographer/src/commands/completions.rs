//! `automap completions`.

use cartographer_core::base::Result;
use clap::{Args, CommandFactory};

use crate::args::Automap;
use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, print};

/// Print a completion script for a shell
#[derive(Args)]
pub(crate) struct CompletionsArgs {
    shell: clap_complete::Shell,
}

impl Run for CompletionsArgs {
    const GROUP: Group = Group::Station;

    fn run(self, _: &mut Context) -> Result<Exit> {
        let (shell, mut cli) = (self.shell, Automap::command());
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut cli, "automap", &mut script);
        print(&String::from_utf8_lossy(&script));
        Ok(Exit::Success)
    }
}
