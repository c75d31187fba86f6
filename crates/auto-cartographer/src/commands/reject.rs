//! `automap reject`.

use cartographer_core::base::Result;
use cartographer_core::model::ledger::Intent;
use clap::Args;
use serde_json::Value;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::Exit;
use crate::ui::verdicts::Choice;

/// Take cards out of the queue, on every station
#[derive(Args)]
pub(crate) struct RejectArgs {
    #[command(flatten)]
    choice: Choice,
}

impl Run for RejectArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let choice = self.choice;
        let mut ids = choice.pick(client, "reject")?;
        for id in if choice.subject { ids.clone() } else { Vec::new() } {
            let card = client.show(id)?.card;
            let newest =
                card.newest.map_or(Ok(card), |newest| client.show(newest.to_string()).map(|it| it.card))?;
            ids.extend(newest.earlier.iter().map(|it| it.id).chain([newest.id]).map(|id| id.to_string()));
        }
        choice.carry_out(client, Intent::Reject { ids }, &Value::Null, out)
    }
}
