//! What the operator has laid down: facts in scope, and the skip list.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::ledger::{Standing, Verdict};
use crate::memory::Fact;

use crate::text::{file_name, shorten};
use crate::time::{DAY, age};
use crate::{Id, Outlook};

/// How long a relapse keeps its correction at the top.
const RELAPSE_MEMORY: i64 = 14 * DAY;

/// Something decided against for now.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skip {
    pub id: Id,
    pub what: String,
    pub until: Timestamp,
    pub why: Option<String>,
}

impl<'a> Outlook<'a> {
    /// The facts in scope, most important first. With no project known, a project's facts come last.
    pub(super) fn facts_for(&self, crew: &str, project: Option<&str>) -> Vec<&'a Fact> {
        let is_here = |scope: &String| {
            project.map(|folder| {
                folder
                    .split('/')
                    .any(|part| part.eq_ignore_ascii_case(file_name(scope.trim_end_matches('/'))))
            })
        };
        let in_scope = |fact: &&Fact| {
            fact.crew.as_ref().is_none_or(|scope| self.roster().canonical(scope).eq_ignore_ascii_case(crew))
                && fact.project.as_ref().and_then(is_here) != Some(false)
        };
        let mut facts: Vec<&Fact> = self.facts_in_force().map(|kept| &kept.fact).filter(in_scope).collect();
        facts.sort_by_cached_key(|fact| {
            let usefulness = (self.usefulness(fact.id) * 10.0) as i64;
            // A document of its own, or the operator's own hand, outweighs a line in a log.
            let is_weighty = self.card_of(fact.id).is_some_and(|card| card.confidence >= 0.9);
            let is_elsewhere = fact.project.is_some() && project.is_none();
            (
                self.own_relapse(fact, crew).is_none(),
                !fact.pinned,
                is_elsewhere,
                -usefulness,
                !is_weighty,
                std::cmp::Reverse(fact.confirmed),
                fact.id,
            )
        });
        facts
    }

    /// Where this crew member lately used a phrase that the fact retires.
    pub(super) fn own_relapse(&self, fact: &Fact, crew: &str) -> Option<String> {
        let is_theirs = |relapse: &&crate::atlas::Relapse| {
            relapse.fact == fact.id
                && age(relapse.source.at, self.now) <= RELAPSE_MEMORY
                && self.who(&relapse.source).0.is_some_and(|who| who.eq_ignore_ascii_case(crew))
        };
        let last = self.atlas.relapses.values().filter(is_theirs).max_by_key(|relapse| relapse.source.at)?;
        Some(format!("you used \"{}\" again in {}", last.phrase, last.source.public_path()))
    }

    pub(super) fn bracketed_caution(&self, fact: &Fact) -> String {
        fact.caution(self.settings, self.now).map(|caution| format!(" [{caution}]")).unwrap_or_default()
    }

    pub(super) fn fact_line(&self, fact: &Fact, crew: &str) -> String {
        let notes = [
            self.own_relapse(fact, crew).map(|relapse| format!("RELAPSE: {relapse}")),
            fact.project.as_ref().map(|project| format!("project {project} only")),
            fact.caution(self.settings, self.now),
        ];
        let notes: String = notes.into_iter().flatten().map(|note| format!(" [{note}]")).collect();
        let text = shorten(&fact.text, 400);
        let is_titled =
            crate::signal::normalise(&text).contains(crate::signal::normalise(&fact.title).as_str());
        let title = if is_titled { String::new() } else { format!("{}: ", fact.title) };
        format!("({}) {title}{text}{notes} — fact {}, from {}", fact.kind, fact.id.short(), fact.source)
    }

    pub fn skip_list(&self) -> Vec<Skip> {
        let skips = self.ledger.in_force().filter_map(|(_, ruling)| {
            let Verdict::Skip { until, topic, why } = &ruling.verdict else { return None };
            let id = ruling.targets.first()?.sighting;
            let card = self.card_of(id);
            let title = card.filter(|card| !self.is_private(card)).map(|card| self.title(card).to_owned());
            let what = topic
                .clone()
                .or(title)
                .unwrap_or_else(|| format!("card {}", card.map_or(id, |card| card.id).short()));
            let is_live = self.now < *until && self.ledger.standing([id]) == Standing::Skipped(*until);
            is_live.then(|| Skip {
                id: card.map_or(id, |card| card.id),
                what,
                until: *until,
                why: why.clone(),
            })
        });
        let mut skips: Vec<Skip> = skips.collect();
        skips.sort_by_key(|skip| (skip.until, skip.id));
        skips.dedup_by_key(|skip| skip.id);
        skips
    }
}
