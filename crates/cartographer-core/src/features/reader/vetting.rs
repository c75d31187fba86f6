//! What a reader's guard has to pass before the operator sees it: its examples, and a replay of history.

use jiff::Timestamp;
use serde_json::Value;

use super::{Desk, Item};
use crate::base::Id;
use crate::catalog::{Candidate, Origin, Prompt, Suggestion};
use crate::features::replay::Trial;
use crate::features::snapshot::Snapshot;
use crate::guards::{Action, Duties, Inspector, Rulebook};
use crate::model::guard::{Guard, Response, Target};
use crate::model::project::Project;

/// Where examples are taken to happen.
const EXAMPLE_FOLDER: &str = "/example";
const MOST_EXAMPLES: usize = 8;

pub(super) const RECORDS: &str = "A guard is an object with `on`: \"command\" (with `words`, a list of which any counts, each a program and \
words that stand among its arguments, globs allowed; or `pattern`, matched on each single command of a shell line), \"write\" or \"read\" \
(with `paths`), \"text\" (with `pattern` for what an edit adds, and `paths`), \"message\" (`pattern`, in commits and pull requests), \"tool\" \
(`pattern` on its name), \"reply\" (`pattern` on the turn's last reply), or \"done\" (`paths`, `needs`). A \"command\" may have `without` (an option that excuses it). Any may have `unless` (a pattern that \
excuses, on the whole shell line, the added line or the whole message), `branch` (globs), and `action` (\"refuse\" by default, \"ask\" or \"warn\"). \
`needs` is {\"run\":[commands, of which any pays]} or {\"edit\":[globs]}, and makes a \"command\" guard hold only while that is owed after edits to `paths`. Patterns \
are Rust regular expressions, without look-around. Paths are globs from the project's root, and ! excludes. Short options, runners, \
dry runs and a bare push are understood. An example is a shell line, a path, a text, a message, a tool's name or a reply, as fits; for \
\"text\" and for `needs`, also give `path` beside `guard`, a file that the guard is about.";

/// A rule that guards are written for.
pub(super) struct Subject<'a> {
    /// The sighting that its suggestion is filed under.
    pub(super) id: Id,
    pub(super) text: &'a str,
    pub(super) said: Vec<(&'a Prompt, &'a str)>,
    pub(super) suggestion: Suggestion,
    project: Option<&'a Project>,
    stated: Timestamp,
}

impl<'a> Subject<'a> {
    pub(super) fn of(snapshot: &'a Snapshot<'_>, id: Id) -> Option<Self> {
        let (catalog, cards) = (snapshot.catalog, snapshot.cards());
        let sighting = catalog.signals.sightings.get(&id)?;
        let source = sighting.sources.first()?;
        let card = cards.of_sighting(id).filter(|_| source.origin != Origin::Written);
        let said = card.map(|card| super::gather::said(snapshot, card)).unwrap_or_default();
        Some(Self {
            id,
            text: card.map_or(sighting.signal.gist.as_deref().unwrap_or(&sighting.signal.quote), |card| {
                cards.title(card)
            }),
            stated: said.first().map_or(source.when, |(prompt, _)| prompt.source.at),
            said,
            suggestion: catalog.signals.suggestions.get(&id).cloned().unwrap_or_default(),
            project: catalog.project_of(source),
        })
    }

    pub(super) fn item(&self, question: &str) -> Item {
        Item {
            id: Id::of(question, &[&self.id.to_string()]),
            subject: self.id,
            project: self.project.map(Project::key).unwrap_or_default(),
            agent: self.said.first().map(|(prompt, _)| prompt.agent.clone()).unwrap_or_default(),
            at: self.stated,
            bytes: self.text.len() + if self.said.is_empty() { 0 } else { 300 },
        }
    }

    pub(super) fn replay(&self, desk: Desk<'_>, guard: &Guard) -> Trial {
        desk.past.replay(guard, Some(self.stated), self.project)
    }

    pub(super) fn offer(&mut self, trial: &Trial) {
        let guards = self.suggestion.guards.get_or_insert_default();
        if !guards.contains(&trial.guard) {
            guards.push(trial.guard.clone());
            self.suggestion.broken += trial.broken;
        }
    }

    /// Replays a guard. One that stops nothing is offered at once, and any other waits for its review.
    pub(super) fn try_out(&mut self, desk: Desk<'_>, mut candidate: Candidate) -> Result<(), String> {
        let trial = self.replay(desk, &candidate.guard);
        let is_cause =
            |drew: Id| self.said.iter().any(|(prompt, _)| Prompt::id_of(&prompt.source.key) == drew);
        if trial.is_too_wide() {
            return Err(format!("it stops {} of {} calls of its kind", trial.stopped, trial.calls));
        }
        if candidate.must_stop_cause && !trial.hits.iter().filter_map(|hit| hit.drew).any(is_cause) {
            return Err("it does not stop the call that drew the correction".into());
        }
        let asked_for = trial.hits.iter().filter(|hit| hit.was_asked_for).count();
        if asked_for > 1 && 3 * asked_for >= trial.stopped && candidate.guard.action == Response::Refuse {
            candidate.guard.action = Response::Ask;
        }
        if trial.stopped == 0 {
            self.offer(&trial)
        } else {
            self.suggestion.candidates.push(candidate)
        }
        Ok(())
    }
}

fn stops(desk: Desk<'_>, guard: &Guard, example: &str, path: &str) -> bool {
    let rulebook = Rulebook::on_trial(guard, None);
    let inspector =
        Inspector::new(&rulebook, desk.past.ground(), None, desk.snapshot.settings, desk.snapshot.now);
    let branch = guard
        .branch
        .iter()
        .find(|glob| !glob.starts_with('!'))
        .map_or("example".into(), |glob| glob.replace('*', "a"));
    let action = |target, text| {
        Action::example(target, text, path, EXAMPLE_FOLDER.as_ref()).on_branch(Some(branch.clone()))
    };
    let mut duties = Duties::default();
    duties.note(
        "",
        inspector.effects(&action(Target::Write, if guard.on == Target::Done { example } else { path })),
    );
    let own = action(guard.on, example);
    let offences = match guard.on {
        Target::Reply | Target::Done => inspector.at_turn_end(example, &duties, &own),
        _ => inspector.offences(&own, &|| duties.clone()),
    };
    !offences.is_empty()
}

/// The guard of an entry, if it is a sound record and its examples hold. No reason quotes the entry.
pub(super) fn read(desk: Desk<'_>, entry: &Value) -> Result<Guard, String> {
    let guard = Guard::from_json(&entry["guard"])
        .map_err(|error| error.message.split(':').next().unwrap_or("").to_owned())?;
    if guard.on == Target::Done && guard.needs.is_none() {
        return Err("it would hold every turn".into());
    }
    let path = entry["path"].as_str().unwrap_or("example.txt");
    for (key, is_stopped) in [("stops", true), ("passes", false)] {
        let examples: Vec<&str> = entry[key]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .take(MOST_EXAMPLES)
            .collect();
        if examples.is_empty() {
            return Err(format!("it has no example under `{key}`"));
        }
        if let Some(at) = examples.iter().position(|example| stops(desk, &guard, example, path) != is_stopped)
        {
            return Err(format!("example {} under `{key}` does not hold", at + 1));
        }
    }
    Ok(guard)
}
