//! The flags that give a fact its guards, and the trial that shows what a guard would do.

use std::time::Duration;

use cartographer_core::base::Result;
use cartographer_core::model::guard::{Guard, GuardKind};
use cartographer_core::model::ledger::Via;
use cartographer_core::model::project::Project;
use cartographer_engine::{Home, Trial, try_guards};
use clap::Args;

use crate::ui::recording::via;

/// The operator is waiting, so a trial goes back only as far as it gets in this time.
const TRIAL_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Args)]
#[command(next_help_heading = "Guards, each of which may be repeated")]
pub(crate) struct GuardArgs {
    /// Refuse a write, an edit or a commit message that adds this phrase
    #[arg(long, value_name = "PHRASE")]
    retire: Vec<String>,
    /// Refuse this program with these words among its arguments, as in 'git push --force'
    #[arg(long, value_name = "WORDS")]
    never_run: Vec<String>,
    /// Refuse a write to such a path in the project
    #[arg(long, value_name = "GLOB")]
    never_touch: Vec<String>,
    /// Hold the end of a turn, once, if this has not run since the last edit
    #[arg(long, value_name = "WORDS")]
    run_before_done: Vec<String>,
    /// Drop the guards that the fact has so far
    #[arg(long)]
    pub(crate) unguard: bool,
}

impl GuardArgs {
    pub(crate) fn guards(&self) -> Vec<Guard> {
        let lists = [
            (GuardKind::Retire, &self.retire),
            (GuardKind::NeverRun, &self.never_run),
            (GuardKind::NeverTouch, &self.never_touch),
            (GuardKind::RunBeforeDone, &self.run_before_done),
        ];
        lists
            .into_iter()
            .flat_map(|(kind, patterns)| patterns.iter().map(move |pattern| Guard::new(kind, pattern)))
            .collect()
    }
}

/// An agent gets the counts alone, since the examples are from other sessions.
pub(crate) fn trials(home: &Home, guards: &[Guard], project: Option<&Project>) -> Result<Vec<Trial>> {
    let mut trials = try_guards(home, guards, project, TRIAL_PATIENCE)?;
    trials.iter_mut().filter(|_| via() == Via::Agent).for_each(|trial| trial.examples.clear());
    Ok(trials)
}

pub(crate) fn trial_lines(trial: &Trial) -> impl Iterator<Item = String> {
    [format!("{}: {trial}", trial.guard.flag())]
        .into_iter()
        .chain(trial.examples.iter().map(|example| format!("    {example}")))
}
