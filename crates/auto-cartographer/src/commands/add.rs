//! `automap add`.

use cartographer_core::base::Result;
use cartographer_core::base::kind::Kind;
use cartographer_core::features::cards::Status;
use cartographer_engine::NewCard;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::card_text::row;
use crate::ui::connect::Context;
use crate::ui::filters::word;
use crate::ui::output::{Exit, say};

/// Stage a card by hand
#[derive(Args)]
pub(crate) struct AddArgs {
    /// The fact, in a sentence or two
    #[arg(required = true)]
    text: Vec<String>,
    /// correction or decision
    #[arg(long, default_value = "decision", value_parser = word::<Kind>)]
    kind: Kind,
    /// Its title [default: the start of the text]
    #[arg(long)]
    title: Option<String>,
    /// The crew member that it came from
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
}

impl Run for AddArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let card = NewCard {
            kind: Some(self.kind),
            text: self.text.join(" "),
            title: self.title,
            crew: self.crew,
            ..NewCard::default()
        };
        let card = client.add(card, client.home().station.clone())?;
        out.report(&card, |card| {
            say!("{}", row(card, true));
            if card.status == Status::Staged {
                say!("To keep it: automap promote {}", card.id.short());
            }
        });
        Ok(Exit::Success)
    }
}
