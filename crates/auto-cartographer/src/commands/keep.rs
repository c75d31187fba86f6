//! `automap keep`.

use cartographer_core::base::{Error, Result};
use cartographer_core::model::fact::Wording;
use cartographer_core::model::ledger::Via;
use cartographer_engine::{Offer, Projects, keep};
use clap::Args;
use serde_json::json;

use super::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::guard_flags::GuardArgs;
use crate::ui::output::{Exit, Output, say};
use crate::ui::recording::{commit, via};
use crate::ui::trials::{trial_json, trial_lines, trials};

/// Keep a rule for this project, with its guards; you can type this to the agent too
#[derive(Args)]
pub(crate) struct KeepArgs {
    /// The rule [default: the one that was last offered here]
    text: Vec<String>,
    /// Let it hold in every project
    #[arg(long)]
    everywhere: bool,
    /// Show what it would keep and what its guards would have stopped, and do nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    guards: GuardArgs,
}

impl Run for KeepArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        if via() == Via::Agent && !self.dry_run {
            return Err(Error::new(
                "this is an agent's shell, and only the operator keeps a rule",
                "offer it with `automap propose`, and they can type `automap keep`",
            ));
        }
        let given = self.guards.guards()?;
        let (client, out) = context.connect()?;
        let here = Projects::new(client.home()).around(".".as_ref());
        let offer = if self.text.is_empty() {
            Offer::latest(client.home(), &here)
        } else {
            Some(Offer::of_text(&self.text.join(" ")))
        };
        let mut offer = offer.ok_or_else(|| {
            Error::usage("nothing has been offered here today", "give the rule: `automap keep TEXT`")
        })?;
        if !given.is_empty() {
            offer.guards = given;
        }
        let project = Some(&here).filter(|_| !self.everywhere);
        let plan = if self.dry_run {
            client.read_all().map(|()| None)?
        } else {
            Some(keep(client, &offer, project, Wording::default(), via())?)
        };
        let trials = trials(client.home(), &offer.guards, None, project);
        let id = plan.as_ref().and_then(|plan| plan.outcomes.last()).map(|outcome| outcome.id);
        let committed = plan.as_ref().and_then(|_| commit(client, Output { json: true }).commit);
        let tried: Vec<_> = trials.iter().map(trial_json).collect();
        out.report(&json!({"id": id, "text": offer.text, "project": project.map(|it| it.name()), "guards": tried, "commit": committed}), |_| {
            say!("{} in {}: {}", if self.dry_run { "It would keep" } else { "Kept" }, project.map_or("every project", |it| it.name()), offer.text);
            trials.iter().flat_map(trial_lines).for_each(|line| _ = say!("  {line}"));
            id.iter().for_each(|id| _ = say!("`automap undo {}` takes it back.", id.short()));
        });
        Ok(Exit::Success)
    }
}
