//! `automap repeats`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, rows};

/// List what has been said in more than one session or document
#[derive(Args)]
pub(crate) struct RepeatsArgs;

impl Run for RepeatsArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        out.report(&client.repeats()?, |repeats| {
            rows(repeats, "Nothing has been said twice.", |repeat| {
                let state = if repeat.fact.is_some() { "fact" } else { "card" };
                format!("{}  {:>3}×  {state}  {}", repeat.card.short(), repeat.count, repeat.title)
            })
        });
        Ok(Exit::Success)
    }
}
