//! `automap undo`.

use cartographer_core::base::Result;
use cartographer_core::model::ledger::Intent;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::Exit;
use crate::ui::verdicts::rule;

/// Take back what you last kept, rejected or changed here, or the last verdict on a card
#[derive(Args)]
pub(crate) struct UndoArgs {
    id: Option<String>,
}

impl Run for UndoArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        rule(client, Intent::Undo { id: self.id }, out)
    }
}
