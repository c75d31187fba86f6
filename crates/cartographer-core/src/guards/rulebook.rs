//! The facts in force, with no more of each than a hook needs.

use std::sync::OnceLock;

use jiff::Timestamp;
use regex::Regex;
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use serde::{Deserialize, Serialize};

use crate::base::{Id, Settings};
use crate::language::keywords::Keywords;
use crate::model::fact::Written;
use crate::model::guard::{Guard, compile};
use crate::model::ledger::{Kept, Ledger};
use crate::model::project::{Project, ProjectId};

const LONGEST_QUOTED: usize = 1500;

/// A guard that is ready to be matched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Armed {
    pub(super) guard: Guard,
    /// When it began to hold.
    pub(super) since: Timestamp,
    /// A match of the pattern has one of each list, in lower case. Compiling every pattern would take too long.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    needles: Vec<Vec<String>>,
    #[serde(skip)]
    pattern: OnceLock<Option<Regex>>,
    #[serde(skip)]
    unless: OnceLock<Option<Regex>>,
}

fn needles(pattern: &str) -> Vec<Vec<String>> {
    let Ok(tree) = regex_syntax::ParserBuilder::new().multi_line(true).build().parse(pattern) else {
        return Vec::new();
    };
    let of_kind = |kind| {
        let found = Extractor::new().kind(kind).extract(&tree);
        let texts = found
            .literals()?
            .iter()
            .map(|literal| Some(str::from_utf8(literal.as_bytes()).ok()?.to_lowercase()));
        let texts: std::collections::BTreeSet<String> = texts.collect::<Option<_>>()?;
        // A Greek sigma is lowered by its place in the word.
        Some(texts.into_iter().collect::<Vec<_>>())
            .filter(|texts| texts.len() <= 16 && !texts.concat().contains(['σ', 'ς']))
    };
    [ExtractKind::Prefix, ExtractKind::Suffix].into_iter().filter_map(of_kind).collect()
}

impl Armed {
    fn new(guard: Guard, since: Timestamp) -> Self {
        let needles = guard.pattern.as_deref().map(needles).unwrap_or_default();
        Self { guard, since, needles, pattern: OnceLock::new(), unless: OnceLock::new() }
    }

    /// Its pattern, unless that cannot match the text which is `lower` in lower case.
    pub(super) fn pattern_for(&self, lower: &str) -> Option<&Regex> {
        let may_match = self.needles.iter().all(|any| any.iter().any(|needle| lower.contains(needle)));
        let source = self.guard.pattern.as_ref().filter(|_| may_match)?;
        // One from the ledger that matches everything would stop all work.
        let is_sound =
            |regex: &Regex| self.guard.unless.is_some() || !regex.is_match("") || !regex.is_match("a");
        self.pattern.get_or_init(|| compile(source).ok().filter(is_sound)).as_ref()
    }

    /// An `unless` that cannot be read excuses everything, so that a bad record stops nothing.
    pub(super) fn excuses(&self, text: &str) -> bool {
        let regex = self.guard.unless.as_ref().map(|source| self.unless.get_or_init(|| compile(source).ok()));
        regex.is_some_and(|regex| regex.as_ref().is_none_or(|regex| regex.is_match(text)))
    }
}

/// One fact in force.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ActiveFact {
    /// The fact's id.
    pub id: Id,
    /// What the agent is told.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    crew: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project_id: Option<ProjectId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<Timestamp>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) pinned: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) cues: Vec<String>,
    /// What finds it for a prompt.
    #[serde(skip_serializing_if = "Keywords::is_empty")]
    pub keywords: Keywords,
    /// Where an instruction file has it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) guards: Vec<Armed>,
}

impl ActiveFact {
    fn of(kept: &Kept) -> Self {
        let fact = &kept.fact;
        let text = fact.statement(LONGEST_QUOTED);
        Self {
            id: fact.id,
            keywords: Keywords::of(&text, &fact.cues),
            text,
            crew: fact.crew.clone(),
            project: fact.project.clone(),
            project_id: fact.project_id.clone(),
            expires: fact.expires,
            pinned: fact.pinned,
            cues: fact.cues.clone(),
            written: fact.written.clone(),
            guards: fact
                .guards()
                .zip(&kept.guarded_since)
                .map(|(guard, since)| Armed::new(guard, *since))
                .collect(),
        }
    }

    pub(crate) fn is_scoped(&self) -> bool {
        self.project.is_some()
    }

    /// The paths and globs that its words and its cues name.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.cues.iter().chain([&self.text]).flat_map(|text| crate::language::keywords::paths_in(text))
    }

    /// What to try next if it has not stuck.
    pub fn next_rung(&self) -> String {
        crate::model::fact::next_rung(self.id, &self.guards().cloned().collect::<Vec<_>>(), &self.cues)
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
        self.guards.iter().map(|armed| &armed.guard)
    }

    /// One line for an agent.
    pub fn line(&self) -> String {
        format!("- {} (fact {})", self.text, self.id.short())
    }

    /// Whether `instructions`, with their white space closed up, hold it: as the rule that it came from, or by an export.
    pub fn stands_in(&self, instructions: &str) -> bool {
        let is_written = |written: &Written| {
            self.text.contains(written.text.trim_end_matches('.')) && instructions.contains(&written.text)
        };
        !instructions.is_empty()
            && (self.written.as_ref().is_some_and(is_written)
                || instructions.contains(&format!("(fact {})", self.id.short())))
    }
}

/// The facts in force, small enough to be read before every tool call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rulebook {
    facts: Vec<ActiveFact>,
}

impl Rulebook {
    /// The facts that are in force at `now`, the oldest first.
    pub fn of(ledger: &Ledger, now: Timestamp) -> Self {
        let mut facts: Vec<&Kept> = ledger.facts().filter(|kept| kept.is_in_force(now)).collect();
        facts.sort_by_key(|kept| kept.promoted);
        Self { facts: facts.into_iter().map(ActiveFact::of).collect() }
    }

    /// A guard that has always held, in `project` or everywhere, to see what it would stop.
    pub fn on_trial(guard: &Guard, project: Option<&Project>) -> Self {
        let fact = ActiveFact {
            text: guard.to_string(),
            project: project.map(|project| project.name().to_owned()),
            project_id: project.map(|project| project.id().clone()),
            guards: vec![Armed::new(guard.clone(), Timestamp::MIN)],
            ..ActiveFact::default()
        };
        Self { facts: vec![fact] }
    }

    /// Leaves out the facts that are kept from agents for a reason that the ledger does not show.
    pub fn withhold(&mut self, facts: &[Id]) {
        self.facts.retain(|fact| !facts.contains(&fact.id));
    }

    /// Only what bears on a call of a tool: the facts with a guard or a path.
    pub fn for_tools(&self) -> Self {
        let facts = self.facts.iter().filter(|fact| !fact.guards.is_empty() || fact.paths().next().is_some());
        Self {
            facts: facts.map(|fact| ActiveFact { keywords: Keywords::default(), ..fact.clone() }).collect(),
        }
    }

    /// Every fact.
    pub fn facts(&self) -> &[ActiveFact] {
        &self.facts
    }

    /// Every guard.
    pub fn guards(&self) -> impl Iterator<Item = &Guard> {
        self.facts.iter().flat_map(ActiveFact::guards)
    }

    /// When the oldest guard began to hold.
    pub(crate) fn guarded_since(&self) -> Option<Timestamp> {
        self.facts.iter().flat_map(|fact| &fact.guards).map(|armed| armed.since).min()
    }
}
