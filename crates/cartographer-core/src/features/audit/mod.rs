//! Looks over the facts in force for those that have gone bad. It only proposes.

mod pairs;
mod paths;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::Id;
use crate::base::text::shorten;
use crate::base::time::{DAY, age};
use crate::features::facts::Memory;
use crate::features::snapshot::Snapshot;
use crate::model::fact::Fact;
use crate::model::guard::{Guard, Response, Target};

pub use paths::Places;

/// What is wrong with some facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Flaw {
    /// They cannot both be followed.
    Contradiction,
    /// It names a path that has gone.
    DeadPath,
    /// The written rule that it was taken from has changed or gone.
    Rewritten,
    /// The operator often lets through what its guard stops.
    OftenAllowed,
    /// They say the same thing.
    Duplicate,
    /// They are corrections that one rule could replace.
    Similar,
    /// It has not been of use for long.
    Unused,
}

/// One thing that the operator might want to change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// What is wrong.
    pub kind: Flaw,
    /// With which facts, the oldest first.
    pub facts: Vec<Id>,
    /// The same in words.
    pub message: String,
    /// The command that settles it.
    pub command: String,
}

impl Finding {
    fn new(kind: Flaw, facts: &[&Fact], message: String, command: String) -> Self {
        Self {
            kind,
            facts: facts.iter().map(|fact| fact.id).collect(),
            message,
            command: format!("automap {command}"),
        }
    }

    /// Whether an agent that follows those facts would go wrong.
    pub(crate) fn misleads(&self) -> bool {
        matches!(self.kind, Flaw::Contradiction | Flaw::DeadPath)
    }
}

fn cite(fact: &Fact) -> String {
    format!("{} \"{}\"", fact.id.short(), shorten(&fact.title, 80))
}

/// What the operator might want to change in memory.
pub fn findings(snapshot: &Snapshot<'_>, places: &dyn Places) -> Vec<Finding> {
    let (cards, memory) = (snapshot.cards(), snapshot.memory());
    let mut kept: Vec<_> = memory.in_force().collect();
    kept.sort_by_key(|kept| kept.promoted);
    let facts: Vec<&Fact> = kept.into_iter().map(|kept| &kept.fact).collect();
    let mut findings = pairs::findings(&facts);
    findings.extend(facts.iter().filter_map(|fact| paths::finding(fact, cards, places)));
    findings.extend(facts.iter().filter_map(|fact| unused(fact, memory)));
    findings.extend(
        facts.iter().filter_map(|fact| rewritten(fact, places).or_else(|| often_allowed(fact, memory))),
    );
    findings.sort_by_key(|finding| finding.kind);
    findings
}

/// A fact that was broken or had to be said again is still needed.
fn unused(fact: &Fact, memory: Memory<'_>) -> Option<Finding> {
    let days_since = |at| age(at, memory.now) / DAY;
    let is_long = |days: &i64| *days > i64::from(memory.settings.memory.stale_days);
    Some(days_since(fact.confirmed)).filter(|days| !fact.pinned && is_long(days))?;
    let used = memory.usage.get(&fact.id).and_then(|usage| usage.last_used);
    let broken = memory.relapses_of(fact.id).map(|relapse| relapse.source.at);
    let repeated = memory.repeats.values().filter(|repeat| repeat.fact == fact.id).map(|repeat| repeat.said);
    let days =
        broken.chain(repeated).chain(used).chain([fact.confirmed]).map(days_since).min().filter(is_long)?;
    let id = fact.id.short();
    let message = format!(
        "Fact {} has been of no use on this station for {days} days. If it still holds, `automap memory confirm {id}`.",
        cite(fact)
    );
    Some(Finding::new(Flaw::Unused, &[fact], message, format!("memory retire {id}")))
}

fn rewritten(fact: &Fact, places: &dyn Places) -> Option<Finding> {
    let written = fact.written.as_ref().filter(|written| places.is_struck_out(written, fact))?;
    let message = format!(
        "Fact {} comes from {}, which no longer says so. `automap import` offers what it says now.",
        cite(fact),
        written.file
    );
    Some(Finding::new(Flaw::Rewritten, &[fact], message, format!("memory retire {}", fact.id.short())))
}

fn often_allowed(fact: &Fact, memory: Memory<'_>) -> Option<Finding> {
    const FEWEST: u32 = 3;
    let record = Some(memory.track_record(fact.id))
        .filter(|record| record.allowed >= FEWEST && 3 * record.allowed >= record.stopped)?;
    let guards: Vec<Guard> = fact.guards().collect();
    guards.iter().find(|guard| guard.action == Response::Refuse && guard.on != Target::Done)?;
    let asking: Vec<String> = guards
        .into_iter()
        .map(|guard| Guard { action: guard.action.max(Response::Ask), ..guard }.flag())
        .collect();
    let message = format!(
        "You allowed {} of the {} calls that fact {} stopped. Narrow its guard, or have it ask.",
        record.allowed,
        record.stopped,
        cite(fact)
    );
    Some(Finding::new(
        Flaw::OftenAllowed,
        &[fact],
        message,
        format!("promote {} --unguard {}", fact.id.short(), asking.join(" ")),
    ))
}
