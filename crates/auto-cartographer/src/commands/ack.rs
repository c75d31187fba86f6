//! `automap ack`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::Exit;
use crate::ui::summary::silence;

/// Dismiss alerts, requests or proposals, until their cause changes
#[derive(Args)]
#[command(visible_alias = "dismiss")]
pub(crate) struct AckArgs {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Run for AckArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        silence(client, self.ids, None, out)
    }
}
