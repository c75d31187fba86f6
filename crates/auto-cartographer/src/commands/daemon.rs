//! `automap daemon`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::Exit;

/// Run the daemon, exactly as `automapd` does
#[derive(Args)]
pub(crate) struct DaemonArgs;

impl Run for DaemonArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        crate::daemon::run(&context.options)
    }
}
