//! What the operator has laid down: facts in scope, and the skip list.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::time::{DAY, age};
use crate::features::cards::Cards;
use crate::features::facts::Memory;
use crate::model::fact::Fact;
use crate::model::ledger::{Ledger, Resolution, Verdict};
use crate::model::project::Project;

/// How long a relapse keeps its correction at the top.
const RELAPSE_MEMORY: i64 = 14 * DAY;

/// Something decided against for now.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skip {
    /// The card's id, or a hash of the topic.
    pub id: Id,
    /// What was put off.
    pub what: String,
    /// When the skip lapses.
    pub until: Timestamp,
    /// The operator's reason.
    pub why: Option<String>,
}

impl Skip {
    /// `card_of` gives the id of a sighting's card, and its title if agents may see that.
    pub(crate) fn all_in(
        ledger: &Ledger,
        now: Timestamp,
        card_of: impl Fn(Id) -> Option<(Id, Option<String>)>,
    ) -> Vec<Self> {
        let skips = ledger.in_force().filter_map(|(_, ruling)| {
            let Verdict::Skip { until, topic, why } = &ruling.verdict else { return None };
            let sighting = ruling.targets.first()?.sighting;
            let (id, title) = card_of(sighting).unwrap_or((sighting, None));
            let what = topic.clone().or(title).unwrap_or_else(|| format!("card {}", id.short()));
            let is_live = now < *until && ledger.resolve([sighting]) == Resolution::Skipped(*until);
            is_live.then(|| Self { id, what, until: *until, why: why.clone() })
        });
        let mut skips: Vec<Self> = skips.collect();
        skips.sort_by_key(|skip| (skip.until, skip.id));
        skips.dedup_by_key(|skip| skip.id);
        skips
    }
}

/// The facts and the skip list, as they concern one agent or another.
#[derive(Clone, Copy)]
pub struct Confirmed<'a> {
    pub(crate) cards: Cards<'a>,
    pub(crate) memory: Memory<'a>,
}

impl<'a> Confirmed<'a> {
    /// The facts in scope, most important first. A project's own come first, or last if no project is known.
    pub(crate) fn facts_for(&self, crew: &str, project: Option<&Project>) -> Vec<&'a Fact> {
        let in_scope = |fact: &&Fact| {
            fact.crew
                .as_ref()
                .is_none_or(|scope| self.cards.authors.roster.canonical(scope).eq_ignore_ascii_case(crew))
                && project.is_none_or(|project| fact.holds_in(project))
        };
        let mut facts: Vec<&Fact> = self.memory.in_force().map(|kept| &kept.fact).filter(in_scope).collect();
        facts.sort_by_cached_key(|fact| {
            let usefulness = (self.memory.usefulness(fact.id) * 10.0) as i64;
            // A document of its own, or the operator's own hand, outweighs a line in a log.
            let is_weighty = self.cards.grouping.card_of(fact.id).is_some_and(|card| card.confidence >= 0.9);
            let is_second = fact.project.is_some() != project.is_some();
            (
                self.own_relapse(fact, crew).is_none(),
                !fact.pinned,
                is_second,
                -usefulness,
                !is_weighty,
                std::cmp::Reverse(fact.confirmed),
                fact.id,
            )
        });
        facts
    }

    /// Where this crew member lately used a phrase that the fact retires.
    pub(crate) fn own_relapse(&self, fact: &Fact, crew: &str) -> Option<String> {
        let is_theirs = |relapse: &&crate::catalog::Relapse| {
            age(relapse.source.at, self.memory.now) <= RELAPSE_MEMORY
                && self
                    .cards
                    .authors
                    .crew_of(&relapse.source)
                    .is_some_and(|who| who.eq_ignore_ascii_case(crew))
        };
        let last =
            self.memory.relapses_of(fact.id).filter(is_theirs).max_by_key(|relapse| relapse.source.at)?;
        let deed = if last.guard.is_some() || last.deed.is_some() {
            last.deed()
        } else {
            format!("used \"{}\" again", last.phrase)
        };
        Some(format!("you {deed} in {}", last.source.public_path()))
    }

    pub(crate) fn bracketed_caution(&self, fact: &Fact) -> String {
        self.memory.caution(fact).map(|caution| format!(" [{caution}]")).unwrap_or_default()
    }

    pub(crate) fn fact_line(&self, fact: &Fact, crew: &str) -> String {
        let notes = [
            self.own_relapse(fact, crew).map(|relapse| format!("RELAPSE: {relapse}")),
            fact.project.as_ref().map(|project| format!("project {project} only")),
            self.memory.caution(fact),
        ];
        let notes: String = notes.into_iter().flatten().map(|note| format!(" [{note}]")).collect();
        format!(
            "({}) {}{notes} — fact {}, from {}",
            fact.kind,
            fact.statement(400),
            fact.id.short(),
            fact.source
        )
    }

    /// What the operator has decided against for now.
    pub fn skip_list(&self) -> Vec<Skip> {
        Skip::all_in(self.memory.ledger, self.memory.now, |sighting| {
            let card = self.cards.grouping.card_of(sighting)?;
            Some((card.id, (!self.cards.is_private(card)).then(|| self.cards.title(card).to_owned())))
        })
    }
}
