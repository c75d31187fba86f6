//! `automap list`.

use cartographer_core::base::Result;
use cartographer_core::base::text::count;
use cartographer_core::features::cards::Status;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::card_text::{FIRST_CARDS, row};
use crate::ui::connect::Context;
use crate::ui::filters::FilterArgs;
use crate::ui::output::{Exit, say};

/// List the staged cards, the most worthwhile first
#[derive(Args)]
pub(crate) struct ListArgs {
    /// Cards of every status
    #[arg(long)]
    all: bool,
    /// The most rows [default: 20; with --json, no limit]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Run for ListArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let mut filter = self.filter.filter()?;
        filter.all = self.all;
        filter.only_newest = !out.json && !self.all;
        let selection = client.list(filter, self.limit.or((!out.json).then_some(FIRST_CARDS)))?;
        out.report(&selection.cards, |cards| {
        let with_status = cards.iter().any(|card| card.status != Status::Staged);
        for card in cards {
            say!("{}", row(card, with_status));
        }
        match selection.total {
            0 if self.all || self.filter != FilterArgs::default() => say!("No card matches."),
            0 => say!("The queue is empty. `automap list --all` has the cards that were ruled on."),
            total if total > cards.len() => say!(
                "{} of {} shown; {} remain. --limit shows more, `automap review` goes through them.",
                cards.len(),
                count(total, if total < selection.with_earlier { "subject" } else { "card" }),
                total - cards.len()
            ),
            _ => true,
        };
        if selection.total < selection.with_earlier {
            say!("`automap show ID` lists the earlier cards on a subject; a verdict with --subject settles them too.");
        }
    });
        Ok(Exit::Success)
    }
}
