//! `automap status`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::Exit;
use crate::ui::summary::summarise;

/// Sum up the daemon, the bridge, the queue and the indexes
#[derive(Args)]
pub(crate) struct StatusArgs;

impl Run for StatusArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        summarise(&client.map()?, client.home(), out);
        Ok(Exit::Success)
    }
}
