//! `automap status`.

use cartographer_core::base::Result;
use cartographer_engine::{CardsWaiting, Home};
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, say};
use crate::ui::summary::summarise;

/// Sum up the daemon, the bridge, the queue and the indexes
#[derive(Args)]
pub(crate) struct StatusArgs {
    /// One line for an agent's status bar, and nothing if no card waits
    #[arg(long)]
    line: bool,
}

impl Run for StatusArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        if self.line {
            CardsWaiting::load(&Home::find(&context.options)?).line().inspect(|line| _ = say!("{line}"));
            return Ok(Exit::Success);
        }
        let (client, out) = context.connect()?;
        summarise(&client.map()?, client.home(), out);
        Ok(Exit::Success)
    }
}
