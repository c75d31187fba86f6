//! `automap skip`.

use cartographer_core::base::Result;
use cartographer_core::base::time::Direction;
use cartographer_core::model::ledger::Intent;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::filters::when;
use crate::ui::output::Exit;
use crate::ui::verdicts::rule;

/// Put cards, or a topic, on the skip list until a time
#[derive(Args)]
pub(crate) struct SkipArgs {
    #[arg(value_name = "ID", required_unless_present = "topic")]
    ids: Vec<String>,
    /// Something decided against that has no card
    #[arg(long, value_name = "TEXT")]
    topic: Option<String>,
    /// When the entry lapses: a date, or a duration such as 7d
    #[arg(long, value_name = "WHEN")]
    until: String,
    /// The reason, which agents are told
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
}

impl Run for SkipArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let Self { ids, topic, until, why } = self;
        rule(client, Intent::Skip { ids, topic, until: when(&until, Direction::Future)?, why }, out)
    }
}
