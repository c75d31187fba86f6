//! Picks cards, and rules on them.

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Result};
use cartographer_core::model::ledger::Intent;
use cartographer_engine::Client;
use clap::Args;
use serde_json::{Value, json};

use crate::ui::card_text::{FIRST_CARDS, row};
use crate::ui::filters::FilterArgs;
use crate::ui::output::{Exit, Output, confirm, has_terminal, indented, joined, say};
use crate::ui::recording::{commit, record};

#[derive(Args)]
pub(crate) struct Choice {
    /// Card ids, or unique prefixes; or use the filters
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every card in the queue
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Settle the other queued cards on its subject too, by rejecting them
    #[arg(long)]
    pub(crate) subject: bool,
    /// Say what would happen, and do nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Go ahead with the cards that the filters pick, without asking
    #[arg(long, short)]
    pub(crate) yes: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Choice {
    /// The ids that were given, or those that the filters pick once the operator has agreed.
    pub(crate) fn pick(&self, client: &mut Client, verb: &str) -> Result<Vec<String>> {
        let is_filtered = self.all || self.filter != FilterArgs::default();
        if is_filtered != self.ids.is_empty() {
            return Err(Error::usage(
                format!("{verb} takes either card ids or filters"),
                format!("try `automap {verb} ID`, or `automap {verb} --kind decision --dry-run`"),
            ));
        }
        if !is_filtered {
            return Ok(self.ids.clone());
        }
        let cards = client.list(self.filter.filter()?, None)?.cards;
        if !self.dry_run && !self.yes && !cards.is_empty() {
            if !has_terminal() {
                return Err(Error::usage(
                    format!("the filters pick {}, and nobody is here to ask", count(cards.len(), "card")),
                    "see them with --dry-run, then add --yes",
                ));
            }
            client.release();
            for card in cards.iter().take(FIRST_CARDS) {
                say!("{}", row(card, false));
            }
            if !confirm(&format!("Really {verb} {}?", count(cards.len(), "card"))) {
                return Err(Error::new("nothing was changed", "narrow the filters, or name the cards"));
            }
        }
        Ok(cards.iter().map(|card| card.id.to_string()).collect())
    }

    /// `more` has further fields for the JSON.
    pub(crate) fn carry_out(
        &self,
        client: &mut Client,
        intent: Intent,
        more: &Value,
        out: Output,
    ) -> Result<Exit> {
        if !self.dry_run {
            return rule_and_report(client, intent, more, out);
        }
        let plan = record(client, intent, true)?;
        out.report(
            &joined(json!({"action": plan.action, "cards": plan.outcomes, "dry_run": true}), more),
            |_| {
                for outcome in &plan.outcomes {
                    let result = outcome
                        .result
                        .strip_prefix("already ")
                        .map_or_else(|| format!("be {}", outcome.result), |result| format!("stay {result}"));
                    say!("{}  would {result}: {}", outcome.id.short(), outcome.title);
                    if let Some((path, text)) =
                        outcome.path.as_ref().zip(outcome.publishes.as_ref()).filter(|_| !self.ids.is_empty())
                    {
                        say!("  {path} would read:\n{}", indented(text, "  | "));
                    }
                }
                say!("Dry run on {}; nothing was changed.", count(plan.outcomes.len(), "card"));
            },
        );
        Ok(Exit::Success)
    }
}

/// Records an operation and commits it. A verdict that cannot be committed yet still counts, so that is no failure.
pub(crate) fn rule(client: &mut Client, intent: Intent, out: Output) -> Result<Exit> {
    rule_and_report(client, intent, &Value::Null, out)
}

fn rule_and_report(client: &mut Client, intent: Intent, more: &Value, out: Output) -> Result<Exit> {
    let plan = record(client, intent, false)?;
    let has_file = client.home().settings.curator.is_none() || client.home().is_curator();
    if !out.json {
        for outcome in plan.outcomes.iter().take(FIRST_CARDS) {
            let path = outcome
                .path
                .as_ref()
                .filter(|_| has_file)
                .map(|path| format!("\n          {path}"))
                .unwrap_or_default();
            say!("{}  {}: {}{path}", outcome.id.short(), outcome.result, outcome.title);
            for phrase in &outcome.releases {
                say!(
                    "          It retired \"{phrase}\"; `automap promote ID --retire` keeps that up on another fact."
                );
            }
        }
        if plan.outcomes.len() > FIRST_CARDS {
            say!(
                "And {} more. One `automap undo` takes all of them back.",
                plan.outcomes.len() - FIRST_CARDS
            );
        }
        if plan.outcomes.is_empty() {
            say!("No card matches.");
        }
    }
    let committed = commit(client, out);
    out.report(&joined(json!({"action": plan.action, "cards": plan.outcomes, "commit": committed.commit, "waiting": committed.waiting, "refusal": committed.refusal}), more), |_| {});
    Ok(Exit::Success)
}
