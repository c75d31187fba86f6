//! `automap verify`.

use cartographer_core::base::Result;
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, rows, say};

/// Exit 1 if memory or the ledger changed without an operation
#[derive(Args)]
pub(crate) struct VerifyArgs;

impl Run for VerifyArgs {
    const GROUP: Group = Group::Trouble;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let breaches = client.verify()?;
        let facts = client.facts()?;
        let in_force = facts.iter().filter(|view| view.in_force).map(|view| &view.kept.fact);
        let rewritten: Vec<_> =
            in_force.map(|fact| (fact, fact.rewritten_code())).filter(|(_, code)| !code.is_empty()).collect();
        let listed: Vec<_> = rewritten
        .iter()
        .map(|(fact, code)| json!({"fact": fact.id, "path": fact.path(), "text": fact.text, "typed": code}))
        .collect();
        out.report(&json!({"ok": breaches.is_empty(), "problems": breaches, "rewritten": listed}), |_| {
            rows(&breaches, "Memory and the ledger agree.", ToString::to_string);
            if !breaches.is_empty() {
                say!("`automap memory restore` puts it back; `automap memory accept` makes it the truth.");
            }
            for (fact, code) in &rewritten {
                say!(
                    "Fact {} has altered what its quote gives as `{}`:\n  {}",
                    fact.id.short(),
                    code.join("`, `"),
                    fact.text
                );
                say!("  fix: `automap promote {} --edit`, or --text", fact.id.short());
            }
        });
        Ok(Exit::failure_if(!breaches.is_empty()))
    }
}
