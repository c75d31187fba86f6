//! `automap snooze`.

use cartographer_core::base::Result;
use cartographer_core::base::time::Direction;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::filters::when;
use crate::ui::output::Exit;
use crate::ui::summary::silence;

/// Silence alerts until a time
#[derive(Args)]
pub(crate) struct SnoozeArgs {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// A duration such as 4h, or a date
    #[arg(long, value_name = "WHEN", default_value = "1d")]
    until: String,
}

impl Run for SnoozeArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        silence(client, self.ids, Some(when(&self.until, Direction::Future)?), out)
    }
}
