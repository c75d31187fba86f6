//! `list`, `show` and `add`.

use cartographer_core::Result;
use cartographer_core::cards::{CardDetail, Status};
use cartographer_core::signal::Kind;
use cartographer_core::text::count;

use cartographer_engine::{Client, NewCard};
use clap::Args;

use crate::card_text::{FIRST_CARDS, byline, particulars, row};
use crate::filters::FilterArgs;
use crate::output::{Exit, Output, indented, say};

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

#[derive(Args)]
pub(crate) struct AddArgs {
    /// The fact, in a sentence or two
    #[arg(required = true)]
    text: Vec<String>,
    /// correction or decision
    #[arg(long, default_value = "decision")]
    kind: Kind,
    /// Its title [default: the start of the text]
    #[arg(long)]
    title: Option<String>,
    /// The crew member that it came from
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
}

pub(crate) fn list(client: &mut Client, args: &ListArgs, out: Output) -> Result<Exit> {
    let mut filter = args.filter.filter()?;
    filter.all = args.all;
    filter.only_newest = !out.json && !args.all;
    let selection = client.list(filter, args.limit.or((!out.json).then_some(FIRST_CARDS)))?;
    out.report(&selection.cards, |cards| {
        let with_status = cards.iter().any(|card| card.status != Status::Staged);
        for card in cards {
            say!("{}", row(card, with_status));
        }
        match selection.total {
            0 if args.all || args.filter != FilterArgs::default() => say!("No card matches."),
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

fn describe(detail: &CardDetail) {
    let card = &detail.card;
    say!(
        "{}\n{} {}, {}; {}; confidence {:.2} by {}\n",
        card.title,
        card.kind,
        card.id,
        card.status,
        byline(card),
        card.confidence,
        card.rule
    );
    say!("{}\n", indented(&card.quote, "  > "));
    for (label, text) in particulars(detail) {
        say!("{label:<11} {text}");
    }
    for related in &detail.related {
        let caution = related.caution.as_ref().map(|caution| format!(" ({caution})")).unwrap_or_default();
        say!("\nBeside fact {}{caution}, as a likely {}:", related.id.short(), related.relation);
        say!("  kept: {}\n  card: {}", related.text, card.quote.replace('\n', " "));
        say!("  To replace it: automap promote {} --supersedes {}", card.id.short(), related.id.short());
    }
}

pub(crate) fn show(client: &mut Client, ids: Vec<String>, out: Output) -> Result<Exit> {
    let details = ids.into_iter().map(|id| client.show(id)).collect::<Result<Vec<_>>>()?;
    out.report(&details, |details| {
        for (index, detail) in details.iter().enumerate() {
            crate::output::print(if index > 0 { "\n" } else { "" });
            describe(detail);
        }
    });
    Ok(Exit::Success)
}

pub(crate) fn add(client: &mut Client, args: AddArgs, out: Output) -> Result<Exit> {
    let mut card = NewCard::default();
    card.kind = Some(args.kind);
    card.text = args.text.join(" ");
    card.title = args.title;
    card.crew = args.crew;
    let card = client.add(card, client.home().station.clone())?;
    out.report(&card, |card| {
        say!("{}", row(card, true));
        if card.status == Status::Staged {
            say!("To keep it: automap promote {}", card.id.short());
        }
    });
    Ok(Exit::Success)
}
