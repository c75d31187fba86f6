//! `automap guards`.

use std::path::PathBuf;

use cartographer_core::base::text::{count, unicode};
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::features::facts::FactView;
use cartographer_core::guards::{Action, Duties, Inspector};
use cartographer_core::model::fact::Wording;
use cartographer_core::model::guard::{Response, Target};
use cartographer_core::model::ledger::Intent;
use cartographer_engine::{Client, Projects, now, rulebook};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::guard_flags::GuardArgs;
use crate::ui::output::{Exit, Output, rows, say};
use crate::ui::trials::{trial_json, trial_lines, trials};
use crate::ui::verdicts::rule;

/// List the guards in force here, try something against them, or add and remove one
#[derive(Args)]
pub(crate) struct GuardsArgs {
    #[command(subcommand)]
    command: Option<GuardsCommand>,
    /// Also those of other projects
    #[arg(long)]
    all: bool,
}

#[derive(Subcommand)]
enum GuardsCommand {
    /// Say which guards a command line or a file breaks; exit 1 if any would stop it
    Try {
        /// A shell line, in quotes
        #[arg(required_unless_present = "file")]
        line: Option<String>,
        /// A file, as if an agent wrote all of it now
        #[arg(long, value_name = "PATH", conflicts_with = "line")]
        file: Option<PathBuf>,
    },
    /// Show what a guard would have stopped in this project, without keeping it
    Replay(GuardArgs),
    /// Give a fact a further guard
    Add {
        /// The fact's id
        id: String,
        #[command(flatten)]
        guards: GuardArgs,
    },
    /// Take one guard off its fact
    Remove {
        /// The guard's id, as `automap guards` shows it
        id: String,
    },
}

fn guarded_facts(client: &mut Client, all: bool) -> Result<Vec<FactView>> {
    let mut facts = client.facts()?;
    let here = Projects::new(client.home()).around(".".as_ref());
    facts.retain(|view| {
        view.in_force && view.kept.fact.guards().next().is_some() && (all || view.kept.fact.holds_in(&here))
    });
    Ok(facts)
}

fn list(client: &mut Client, all: bool, out: Output) -> Result<Exit> {
    let facts = guarded_facts(client, all)?;
    let listed = facts.iter().flat_map(|view| {
        let fact = &view.kept.fact;
        fact.guards().map(move |guard| json!({"id": guard.id(), "fact": fact.id, "title": fact.title, "guard": guard, "stopped": view.record.stopped, "allowed": view.record.allowed}))
    });
    out.report(&listed.collect::<Vec<_>>(), |_| {
        rows(
            &facts,
            "No guard is in force here. `automap keep --help` shows how to give a rule one.",
            |view| {
                let fact = &view.kept.fact;
                let guards: String =
                    fact.guards().map(|guard| format!("\n  {}  {guard}", guard.id().short())).collect();
                format!("{} (fact {}; {}){guards}", fact.title, fact.id.short(), view.record)
            },
        );
    });
    Ok(Exit::Success)
}

fn try_out(client: &Client, line: Option<String>, file: Option<PathBuf>, out: Output) -> Result<Exit> {
    let (home, here) = (client.home(), std::env::current_dir().unwrap_or_default());
    let action = match file {
        Some(path) => {
            let bytes =
                std::fs::read(&path).explain(format!("cannot read {}", path.display()), "check --file")?;
            Action::example(
                Target::Text,
                &unicode(&bytes).map_err(|cause| cause.about(path.display()))?,
                &path.to_string_lossy(),
                &here,
            )
        }
        None => Action::example(Target::Command, &line.unwrap_or_default(), "", &here),
    };
    let (rulebook, projects) = (rulebook(home)?, Projects::new(home));
    let crew = std::env::var("AUTOMAP_CREW").ok();
    let offences = Inspector::new(&rulebook, &projects, crew.as_deref(), &home.settings, now())
        .offences(&action, &Duties::default);
    let listed: Vec<_> = offences.iter().map(|it| json!({"id": it.guard.id(), "fact": it.fact.id, "action": it.guard.action, "evidence": it.evidence})).collect();
    out.report(&listed, |_| {
        rows(&offences, "It passes the guards that hold here.", |it| {
            let verdict = match it.guard.action {
                Response::Refuse => "Refused",
                Response::Ask => "You would be asked",
                Response::Warn => "The agent would be warned",
            };
            format!("{verdict}: {}.\n  {} (guard {})", it.finding(), it.fact.text, it.guard.id().short())
        });
    });
    Ok(Exit::failure_if(offences.iter().any(|it| it.guard.action != Response::Warn)))
}

fn remove(client: &mut Client, prefix: &str, out: Output) -> Result<Exit> {
    let named = |facts: Vec<FactView>| -> Vec<_> {
        let all = facts
            .iter()
            .flat_map(|view| view.kept.fact.guards().map(|guard| (view.kept.fact.id, guard.id())));
        all.filter(|(_, guard)| !prefix.is_empty() && guard.to_string().starts_with(prefix)).collect()
    };
    // The same guard in another project is another matter.
    let found = Some(named(guarded_facts(client, false)?))
        .filter(|here| !here.is_empty())
        .map_or_else(|| guarded_facts(client, true).map(named), Ok)?;
    let Some(&(_, guard)) = found.first().filter(|(_, first)| found.iter().all(|(_, other)| other == first))
    else {
        return Err(Error::new(
            format!("`{prefix}` names {}", count(found.len(), "guard")),
            "`automap guards --all` shows the ids",
        ));
    };
    let wording = Box::new(Wording { dropped_guards: vec![guard], ..Wording::default() });
    rule(
        client,
        Intent::Promote { ids: found.iter().map(|(fact, _)| fact.to_string()).collect(), wording },
        out,
    )
}

fn at_least_one(flags: &GuardArgs) -> Result<Vec<cartographer_core::model::guard::Guard>> {
    Some(flags.guards()?)
        .filter(|guards| !guards.is_empty())
        .ok_or_else(|| Error::usage("no guard is given", "add one, such as --never-run 'git stash'"))
}

impl Run for GuardsArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        match self.command {
            None => list(client, self.all, out),
            Some(GuardsCommand::Try { line, file }) => try_out(client, line, file, out),
            Some(GuardsCommand::Remove { id }) => remove(client, &id, out),
            Some(GuardsCommand::Add { id, guards }) => {
                let wording = Box::new(Wording { guards: at_least_one(&guards)?, ..Wording::default() });
                let (view, _) = client.fact(id, None)?;
                rule(client, Intent::Promote { ids: vec![view.kept.fact.id.to_string()], wording }, out)
            }
            Some(GuardsCommand::Replay(guards)) => {
                let guards = at_least_one(&guards)?;
                client.read_all()?;
                let here = Projects::new(client.home()).around(".".as_ref());
                let trials = trials(client.home(), &guards, None, Some(&here).filter(|_| !self.all));
                out.report(&trials.iter().map(trial_json).collect::<Vec<_>>(), |_| {
                    trials.iter().flat_map(trial_lines).for_each(|line| _ = say!("{line}"))
                });
                Ok(Exit::Success)
            }
        }
    }
}
