//! `automap memory`.

use cartographer_core::base::Result;
use cartographer_core::base::text::count;
use cartographer_core::base::time::{clock, day};
use cartographer_core::catalog::Use;
use cartographer_core::features::facts::FactView;
use cartographer_core::model::ledger::{FactState, Intent};
use cartographer_engine::Client;
use clap::{Args, Subcommand};
use serde_json::json;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, Output, print, rows, say};
use crate::ui::recording::{commit, via};
use crate::ui::verdicts::rule;

#[derive(Args)]
pub(crate) struct Facts {
    /// Fact ids, unique prefixes or file names
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Breaches {
    /// Paths or fact ids that `verify` reports [default: all of them]
    #[arg(value_name = "PATH")]
    names: Vec<String>,
}

#[derive(Subcommand)]
pub(crate) enum MemoryCommand {
    /// List the facts in force
    List {
        /// Also those that are retired, expired, contested or withdrawn
        #[arg(long)]
        all: bool,
    },
    /// Print a fact as the ledger has it
    Show { id: String },
    /// Take facts out of every index, briefing and default search, and keep their history
    Retire {
        #[command(flatten)]
        facts: Facts,
        /// The reason, for the record
        #[arg(long, value_name = "TEXT")]
        why: Option<String>,
    },
    /// Say that facts still hold
    Confirm(Facts),
    /// Keep facts at the top, however little they are used
    Pin(Facts),
    /// Let facts rise and sink with use again
    Unpin(Facts),
    /// Mark facts as useful, so that they rise
    Useful(Facts),
    /// Show how each fact is used, and which to retire
    Stats,
    /// Find facts that name a path that has gone, contradict or repeat one another, or are of no use
    Audit,
    /// Show the skip list
    Skips,
    /// Shorten the index's summaries, and rebalance its pages
    Compact,
    /// Make a change that had no operation the truth
    Accept(Breaches),
    /// Put back what changed without an operation
    Restore(Breaches),
}

fn fact_row(view: &FactView) -> String {
    let fact = &view.kept.fact;

    let notes = [
        (!view.in_force).then(|| view.kept.why_not_in_force()),
        fact.pinned.then(|| "pinned".into()),
        (view.scope != "all crew").then(|| view.scope.clone()),
        view.caution.clone(),
    ];
    let guards = fact.guards().map(|guard| guard.to_string());
    let notes: String = notes.into_iter().flatten().chain(guards).map(|note| format!(" [{note}]")).collect();
    format!("{}  {:<9} {}  {}{notes}", fact.id.short(), fact.fact_type, day(fact.confirmed), fact.title)
}

fn stats(client: &mut Client, out: Output) -> Result<()> {
    let mut facts: Vec<FactView> =
        client.facts()?.into_iter().filter(|view| view.kept.state == FactState::Current).collect();
    facts.sort_by_key(|view| (std::cmp::Reverse(view.used), view.surfaced));
    let retire: Vec<&FactView> = facts.iter().filter(|view| view.retire_hint.is_some()).collect();
    out.report(
        &json!({"facts": facts, "retire": retire.iter().map(|view| view.kept.fact.id).collect::<Vec<_>>()}),
        |_| {
            say!("surfaced  used  relapses  fact");
            rows(&facts, "No fact is in force.", |view| {
                format!("{:>8}  {:>4}  {:>8}  {}", view.surfaced, view.used, view.relapses, fact_row(view))
            });
            for view in &retire {
                say!(
                    "Consider `automap memory retire {}`: {}.",
                    view.kept.fact.id.short(),
                    view.retire_hint.as_deref().unwrap_or("")
                );
            }
        },
    );
    Ok(())
}

fn repair(client: &mut Client, breaches: Breaches, accept: bool, out: Output) -> Result<()> {
    let repaired = client.repair(breaches.names, accept, client.home().station.clone(), via())?;
    out.report(&repaired, |repaired| {
        rows(repaired, "Memory and the ledger agree; there is nothing to do.", |breach| {
            format!("{}: {breach}", if accept { "Accepted" } else { "Restored" })
        });
        if !repaired.is_empty() && !accept {
            say!("Any altered text is kept in {}.", client.home().state.join("set-aside").display());
        }
    });
    if !repaired.is_empty() {
        commit(client, out);
    }
    Ok(())
}

/// Look after the facts in permanent memory
#[derive(Args)]
pub(crate) struct MemoryArgs {
    #[command(subcommand)]
    command: MemoryCommand,
}

impl Run for MemoryArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let command = self.command;
        match command {
            MemoryCommand::Retire { facts, why } => {
                return rule(client, Intent::Retire { ids: facts.ids, why }, out);
            }
            MemoryCommand::Confirm(facts) => return rule(client, Intent::Confirm { ids: facts.ids }, out),
            MemoryCommand::Pin(facts) => {
                return rule(client, Intent::Pin { ids: facts.ids, pinned: true }, out);
            }
            MemoryCommand::Unpin(facts) => {
                return rule(client, Intent::Pin { ids: facts.ids, pinned: false }, out);
            }
            MemoryCommand::Accept(breaches) => repair(client, breaches, true, out)?,
            MemoryCommand::Restore(breaches) => repair(client, breaches, false, out)?,
            MemoryCommand::List { all } => {
                let facts: Vec<FactView> =
                    client.facts()?.into_iter().filter(|view| all || view.in_force).collect();
                out.report(&facts, |facts| {
                    rows(facts, "No fact is in force. `automap review` promotes cards.", |view| {
                        format!("{}\n{:10}{}", fact_row(view), "", view.record)
                    })
                });
            }
            MemoryCommand::Show { id } => {
                let (view, text) = client.fact(
                    id,
                    (via() == cartographer_core::model::ledger::Via::Agent).then_some(Use::Opened),
                )?;
                out.report(&view, |view| _ = print(&format!("{}\n\n{text}", fact_row(view))));
            }
            MemoryCommand::Useful(facts) => {
                let facts = facts
                    .ids
                    .into_iter()
                    .map(|id| Ok(client.fact(id, Some(Use::Useful))?.0))
                    .collect::<Result<Vec<_>>>()?;
                out.report(&facts, |facts| {
                    rows(facts, "", |view| {
                        format!("{}  marked useful: {}", view.kept.fact.id.short(), view.kept.fact.title)
                    })
                });
            }
            MemoryCommand::Stats => stats(client, out)?,
            MemoryCommand::Audit => out.report(&client.audit()?, |findings| {
                rows(findings, "The audit finds nothing to change.", |it| {
                    format!("{:<14} {}\n{:15}fix: {}", it.kind, it.message, "", it.command)
                });
            }),
            MemoryCommand::Skips => out.report(&client.skips()?, |skips| {
                rows(skips, "The skip list is empty.", |skip| {
                    format!(
                        "{}  until {}  {}{}",
                        skip.id.short(),
                        clock(skip.until),
                        skip.what,
                        skip.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
                    )
                });
            }),
            MemoryCommand::Compact => {
                let compaction = client.compact()?;
                out.report(&compaction, |done| {
                    say!(
                        "The hot index holds {} of {} (before: {}), with summaries of up to {} characters.",
                        done.hot,
                        count(done.facts, "fact"),
                        done.hot_before,
                        done.hook_chars
                    );
                });
                if client.home().is_curator() {
                    commit(client, out);
                }
            }
        }
        Ok(Exit::Success)
    }
}
