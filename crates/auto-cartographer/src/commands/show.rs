//! `automap show`.

use cartographer_core::base::Result;
use cartographer_core::features::cards::CardDetail;
use cartographer_engine::Home;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::card_text::{byline, occasions, particulars, sources};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, indented, say};

fn describe(detail: &CardDetail, home: &Home) {
    let card = &detail.card;
    say!(
        "{}\n{} {}, {}; {}; confidence {:.2} by {}\n",
        card.title,
        card.kind,
        card.id,
        card.status,
        byline(card, home),
        card.confidence,
        card.rule
    );
    say!("{}\n", indented(&card.quote, "  > "));
    for (label, text) in
        occasions(detail).into_iter().filter(|_| detail.occasions.len() > 1 || card.sort.is_some())
    {
        say!("{label:<11} {text}");
    }
    let guards = detail.suggested_guards.iter().map(|guard| ("Could guard", guard.flag()));
    for (label, text) in particulars(detail).into_iter().chain(guards).chain(sources(card)) {
        say!("{label:<11} {text}");
    }
    for related in &detail.related {
        let caution = related.caution.as_ref().map(|caution| format!(" ({caution})")).unwrap_or_default();
        say!("\nBeside fact {}{caution}, as a likely {}:", related.id.short(), related.relation);
        say!("  kept: {}\n  card: {}", related.text, card.quote.replace('\n', " "));
        say!("  To replace it: automap promote {} --supersedes {}", card.id.short(), related.id.short());
    }
}

/// Show cards with their sources, verdicts and related facts
#[derive(Args)]
pub(crate) struct ShowArgs {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Run for ShowArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let ids = self.ids;
        let details = ids.into_iter().map(|id| client.show(id)).collect::<Result<Vec<_>>>()?;
        out.report(&details, |details| {
            for (index, detail) in details.iter().enumerate() {
                crate::ui::output::print(if index > 0 { "\n" } else { "" });
                describe(detail, client.home());
            }
        });
        Ok(Exit::Success)
    }
}
