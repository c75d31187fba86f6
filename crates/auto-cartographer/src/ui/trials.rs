//! What a guard would have stopped, in words and as JSON.

use cartographer_core::base::text::shorten;
use cartographer_core::base::time::day;
use cartographer_core::features::replay::Trial;
use cartographer_core::model::guard::Guard;
use cartographer_core::model::ledger::Via;
use cartographer_core::model::project::Project;
use cartographer_engine::{ActionIndex, Home};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::output::joined;
use super::recording::via;

const SHOWN_HITS: usize = 4;

/// An agent gets the counts alone, since the sample is from other sessions.
pub(crate) fn trials(
    home: &Home,
    guards: &[Guard],
    stated: Option<Timestamp>,
    project: Option<&Project>,
) -> Vec<Trial> {
    let dated: Vec<_> = guards.iter().map(|guard| (guard.clone(), stated)).collect();
    let mut trials: Vec<Trial> =
        ActionIndex::of(home).replay(&dated, project).into_iter().map(|trial| trial.sampled(&[])).collect();
    trials.iter_mut().filter(|_| via() == Via::Agent).for_each(|trial| trial.hits.clear());
    trials
}

pub(crate) fn trial_lines(trial: &Trial) -> Vec<String> {
    let mut lines = vec![format!("{}: {trial}", trial.guard)];
    for hit in trial.hits.iter().take(SHOWN_HITS) {
        lines.push(format!("  {}  {}", day(hit.at), shorten(&hit.evidence, 100)));
        let result = hit
            .outcome
            .map(|outcome| format!("; it {outcome} {}", shorten(&hit.result, 50)))
            .unwrap_or_default();
        lines.push(format!(
            "{:14}after \"{}\"{}",
            "",
            shorten(&hit.prompt, 70),
            result.replace("it refused", "it was refused").trim_end()
        ));
    }
    lines
}

pub(crate) fn trial_json(trial: &Trial) -> Value {
    let short = trial.guard.as_short().map(|(kind, value)| json!({"kind": kind, "pattern": value}));
    let examples: Vec<&str> = trial.hits.iter().map(|hit| hit.evidence.as_str()).collect();
    joined(
        joined(json!(trial), &json!({"examples": examples, "flag": trial.guard.flag()})),
        &short.unwrap_or_default(),
    )
}
