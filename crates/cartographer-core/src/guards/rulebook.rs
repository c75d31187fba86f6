//! The facts in force, with no more of each than a hook needs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::text::shorten;
use crate::base::{Id, Settings};
use crate::model::guard::{Guard, GuardKind};
use crate::model::ledger::{Kept, Ledger};
use crate::model::project::{Project, ProjectId};

const LONGEST_QUOTED: usize = 1500;

/// One fact in force.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// The fact's id.
    pub id: Id,
    /// What the agent is told.
    pub text: String,
    crew: Option<String>,
    pub(crate) project: Option<String>,
    project_id: Option<ProjectId>,
    expires: Option<Timestamp>,
    #[serde(default)]
    pub(crate) pinned: bool,
    /// Each with the time from which it holds.
    pub(super) guards: Vec<(Guard, Timestamp)>,
}

impl Rule {
    fn of(kept: &Kept) -> Self {
        let fact = &kept.fact;
        Self {
            id: fact.id,
            text: fact.statement(LONGEST_QUOTED),
            crew: fact.crew.clone(),
            project: fact.project.clone(),
            project_id: fact.project_id.clone(),
            expires: fact.expires,
            pinned: fact.pinned,
            guards: fact.guards().zip(kept.guarded_since.iter().copied()).collect(),
        }
    }

    pub(crate) fn is_scoped(&self) -> bool {
        self.project.is_some()
    }

    /// Whether it holds in the project, which is only looked up if that matters.
    pub fn holds_in<P: std::ops::Deref<Target = Project>>(&self, project: impl FnOnce() -> P) -> bool {
        self.project.as_ref().is_none_or(|name| project().answers_to(name, self.project_id.as_ref()))
    }

    /// Whether it holds for this crew member at `time`.
    pub fn holds_for(&self, crew: Option<&str>, settings: &Settings, time: Timestamp) -> bool {
        self.expires.is_none_or(|expiry| time < expiry)
            && self.crew.as_ref().is_none_or(|own| crew.is_some_and(|crew| settings.is_same_crew(own, crew)))
    }

    /// Its guards.
    pub fn guards(&self) -> impl Iterator<Item = &Guard> {
        self.guards.iter().map(|(guard, _)| guard)
    }

    /// One line for an agent.
    pub fn line(&self) -> String {
        format!("- {} (fact {})", self.text, self.id.short())
    }
}

/// The facts in force, small enough to be read before every tool call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rulebook {
    rules: Vec<Rule>,
}

impl Rulebook {
    /// The facts that are in force at `now`, the oldest first.
    pub fn of(ledger: &Ledger, now: Timestamp) -> Self {
        let mut facts: Vec<&Kept> = ledger.facts().filter(|kept| kept.is_in_force(now)).collect();
        facts.sort_by_key(|kept| kept.promoted);
        Self { rules: facts.into_iter().map(Rule::of).collect() }
    }

    /// A guard that has always held, in `project` or everywhere, to see what it would have stopped.
    pub fn on_trial(guard: &Guard, project: Option<&Project>) -> Self {
        let rule = Rule {
            id: Id::default(),
            text: shorten(&guard.to_string(), LONGEST_QUOTED),
            crew: None,
            project: project.map(|project| project.name().to_owned()),
            project_id: project.map(|project| project.id().clone()),
            expires: None,
            pinned: false,
            guards: vec![(guard.clone(), Timestamp::MIN)],
        };
        Self { rules: vec![rule] }
    }

    /// Leaves out the facts that are kept from agents for a reason that the ledger does not show.
    pub fn withhold(&mut self, facts: &[Id]) {
        self.rules.retain(|rule| !facts.contains(&rule.id));
    }

    /// Every fact.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether any fact has a guard of this kind.
    pub fn has(&self, kind: GuardKind) -> bool {
        self.rules.iter().flat_map(Rule::guards).any(|guard| guard.kind == kind)
    }

    /// When the oldest guard began to hold.
    pub(crate) fn guarded_since(&self) -> Option<Timestamp> {
        self.rules.iter().flat_map(|rule| &rule.guards).map(|(_, since)| *since).min()
    }
}
