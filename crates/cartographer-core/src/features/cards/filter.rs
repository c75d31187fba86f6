//! Picks cards by what they are, say and come from.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Card, Cards, Status};
use crate::base::Globs;
use crate::base::kind::Kind;
use crate::catalog::Sort;

/// Which cards. With no status, those that wait for the operator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    /// Only those that a reader has found to be standing rules.
    pub standing: bool,
    /// Cards of every status, unless `statuses` names some.
    pub all: bool,
    /// Only these kinds; none is all.
    pub kinds: Vec<Kind>,
    /// Only these statuses.
    pub statuses: Vec<Status>,
    /// Only what this crew member said.
    pub crew: Option<String>,
    /// Last seen at or after this time.
    pub since: Option<Timestamp>,
    /// Last seen before this time.
    pub before: Option<Timestamp>,
    /// At least this confident.
    pub min_confidence: Option<f64>,
    /// At most this confident.
    pub max_confidence: Option<f64>,
    /// Staged by the rule with this id.
    pub rule: Option<String>,
    /// With these words in the title or the quote.
    pub text: Option<String>,
    /// Found only in these files or folders.
    #[serde(default)]
    pub sources: Globs,
    /// Leaves out a card when a newer one on its subject is picked.
    #[serde(default)]
    pub only_newest: bool,
}

impl Filter {
    /// The cards that it picks, the most worthwhile first.
    pub fn pick<'a>(&'a self, cards: Cards<'a>) -> impl Iterator<Item = &'a Card> {
        let text = self.text.as_deref().map(str::to_lowercase);
        let mut last_newest = None;
        let is_in_front = move |card: &&Card| {
            if card.newest.is_none() {
                last_newest = Some(card.id);
            }
            !self.only_newest || card.newest.is_none() || card.newest != last_newest
        };
        let picked = cards.grouping.cards.iter().filter(move |card| {
            let is_from_sources = || {
                card.lead.is_some()
                    && card.sources(cards.catalog).all(|(_, source)| self.sources.is_match(&source.path))
            };
            let signal = || card.lead(cards.catalog).map(|lead| &lead.signal);
            let is_by = |name: &String| {
                cards
                    .crew_of(card)
                    .any(|crew| crew.eq_ignore_ascii_case(cards.authors.roster.canonical(name)))
            };
            let has_text = |text: &String| {
                cards.title(card).to_lowercase().contains(text)
                    || signal().is_some_and(|signal| signal.quote.to_lowercase().contains(text))
            };
            self.admits(card.status)
                && (!self.standing
                    || card.suggestion(cards.catalog).is_some_and(|(_, it)| it.sort == Some(Sort::Rule)))
                && (self.kinds.is_empty() || self.kinds.contains(&card.kind))
                && self.since.is_none_or(|since| card.when >= since)
                && self.before.is_none_or(|before| card.when < before)
                && self.min_confidence.is_none_or(|least| card.confidence >= least)
                && self.max_confidence.is_none_or(|most| card.confidence <= most)
                && self.rule.as_ref().is_none_or(|rule| signal().is_some_and(|signal| signal.rule == *rule))
                && self.crew.as_ref().is_none_or(is_by)
                && text.as_ref().is_none_or(has_text)
                && (self.sources.is_empty() || is_from_sources())
        });
        picked.filter(is_in_front)
    }

    fn admits(&self, status: Status) -> bool {
        if self.statuses.is_empty() {
            self.all || matches!(status, Status::Staged | Status::Contested)
        } else {
            self.statuses.contains(&status)
        }
    }
}
