//! A story before it is fitted to one agent. The service keeps one ready, so that a hook needs no catalog.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::budget::Section;
use super::story::{Occasion, Story, tell_at};
use crate::base::text::shorten;
use crate::base::time::day;
use crate::base::{Id, Result};
use crate::features::facts::Skip;
use crate::guards::ActiveFact;
use crate::model::ledger::Ledger;

const LONGEST_FACT: usize = 400;
/// With many facts, only the first are given whole, and the rest by title.
const FULL_FACTS: usize = 8;

const INVITATION: &str = "When the operator says something that later sessions should know, `automap propose --quote \"their exact words\" --wording \"one sentence\"` offers it to them to keep. If a breach would show in a command or a path, add a guard such as `--never-run WORDS` or `--never-touch GLOB`.";

/// A fact as a story gives it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct FactLine {
    pub(super) id: Id,
    pub(super) whole: String,
    /// For a fact that holds in every project.
    pub(super) brief: Option<String>,
    /// It is pinned, or has lately been broken.
    pub(super) is_urgent: bool,
    pub(super) retires: Vec<String>,
}

/// All that one crew member may be told, wherever they work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoryDraft {
    /// Whom it is for.
    pub crew: String,
    /// Names the state of the ledger.
    pub stamp: String,
    /// The most important first.
    pub(super) facts: Vec<FactLine>,
    pub(super) skips: Vec<Skip>,
    pub(super) under_way: Vec<String>,
    /// What the audit has found, with the facts that it is about.
    pub(super) doubts: Vec<(Vec<Id>, String)>,
    /// Empty for one person with one agent.
    pub(super) fleet: Vec<Section>,
    pub(super) questions: Vec<String>,
}

/// Whom a story is told to.
#[derive(Clone, Copy)]
pub struct Listener<'a> {
    /// Why they are told.
    pub occasion: Occasion,
    /// Whether a fact holds where they work, and is new to them.
    pub needs: &'a dyn Fn(Id) -> bool,
    /// They work in one project, whose own facts come first.
    pub is_in_project: bool,
}

impl StoryDraft {
    /// What the ledger alone gives, but for the facts.
    pub fn of_ledger(ledger: &Ledger, now: Timestamp) -> Self {
        Self { stamp: ledger.stamp(), skips: Skip::all_in(ledger, now, |_| None), ..Self::default() }
    }

    /// Stands in for the service's draft. `facts` are the oldest first.
    pub fn standing_in(&self, crew: &str, facts: &[&ActiveFact]) -> Self {
        let line = |fact: &&ActiveFact| {
            let scope =
                fact.project.as_ref().map(|name| format!(" [project {name} only]")).unwrap_or_default();
            let whole = format!("{}{scope} — fact {}", shorten(&fact.text, LONGEST_FACT), fact.id.short());
            let retires = fact.guards().filter_map(|guard| guard.phrase.clone()).collect();
            FactLine {
                id: fact.id,
                brief: scope.is_empty().then(|| whole.clone()),
                whole,
                is_urgent: fact.pinned,
                retires,
            }
        };
        let unread =
            "Your handoff, mail and the others' work could not be read in time; `automap story` has them.";
        let fleet = (!crew.is_empty()).then(|| Section::new("Not known", "story", 0.1, [unread.to_owned()]));
        Self {
            crew: crew.to_owned(),
            facts: facts.iter().rev().map(line).collect(),
            fleet: fleet.into_iter().collect(),
            ..self.clone()
        }
    }

    /// Whether it says how long ago something was.
    pub fn ages(&self) -> bool {
        !self.fleet.is_empty() || !self.under_way.is_empty()
    }

    fn fact_sections(&self, listener: Listener<'_>) -> [Section; 2] {
        let mut facts: Vec<&FactLine> = self.facts.iter().filter(|fact| (listener.needs)(fact.id)).collect();
        facts.sort_by_key(|fact| (!fact.is_urgent, fact.brief.is_some() == listener.is_in_project));
        let line = |(rank, fact): (usize, &&FactLine)| {
            let brief = fact.brief.as_ref().filter(|_| rank >= FULL_FACTS && facts.len() > 2 * FULL_FACTS);
            (brief.unwrap_or(&fact.whole).clone(), Some(fact.id))
        };
        let mut lines: Vec<_> = facts.iter().enumerate().map(line).collect();
        if lines.is_empty() {
            lines.push(("There is none that you have not been given.".into(), None));
        }
        let retired = facts.iter().flat_map(|fact| {
            fact.retires.iter().map(|phrase| format!("\"{phrase}\" is retired (fact {})", fact.id.short()))
        });
        [
            Section::of_facts(
                "Corrections and decisions that the operator has confirmed",
                "memory list",
                0.39,
                lines,
            ),
            Section::new("Retired phrases", "memory list", 0.07, retired),
        ]
    }

    /// The story, in at most `budget` characters.
    pub fn tell(&self, listener: Listener<'_>, now: Timestamp, budget: usize) -> Result<Story> {
        let skip = |skip: &Skip| {
            format!(
                "{} (until {}{})",
                skip.what,
                day(skip.until),
                skip.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
            )
        };
        let mut sections = self.fact_sections(listener).to_vec();
        sections.push(Section::new(
            "Skip list: decided against for now",
            "memory skips",
            0.06,
            self.skips.iter().filter(|it| now < it.until).map(skip),
        ));
        if listener.occasion != Occasion::Errand {
            let doubts =
                self.doubts.iter().filter(|(facts, _)| facts.iter().all(|id| (listener.needs)(*id))).take(3);
            let under_way = self
                .under_way
                .iter()
                .cloned()
                .chain(doubts.map(|(_, doubt)| format!("Awaits the operator: {doubt}")));
            sections.push(Section::new("What should last", "propose --help", 0.03, [INVITATION.to_owned()]));
            sections.push(Section::new("Under way", "map", 0.06, under_way));
            sections.extend(self.fleet.iter().cloned());
        }
        if listener.occasion == Occasion::Start {
            sections.push(Section::new(
                "Reflect: questions to answer",
                "lace --crew NAME",
                0.09,
                self.questions.iter().cloned(),
            ));
        }
        tell_at(
            now,
            self.stamp.clone(),
            &self.crew,
            &sections,
            listener.occasion.closing(!self.fleet.is_empty()),
            budget,
        )
    }
}
