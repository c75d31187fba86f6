//! `automap review`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::filters::FilterArgs;
use crate::ui::output::Exit;
use crate::ui::review;

/// Go through the queue on a keyboard screen
#[derive(Args)]
pub(crate) struct ReviewArgs {
    #[command(flatten)]
    filter: FilterArgs,
}

impl Run for ReviewArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        review::run(context.connect()?.0, self.filter.filter()?)
    }
}
