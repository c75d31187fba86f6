//! Finds cards by id, and by filter.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Card, Status};
use crate::signal::Kind;
use crate::text::{clean_line, file_name, shorten};
use crate::{Error, Id, Outlook, Result};

/// Which cards. With no status, those that wait for the operator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Filter {
    pub all: bool,
    pub kinds: Vec<Kind>,
    pub statuses: Vec<Status>,
    pub crew: Option<String>,
    pub since: Option<Timestamp>,
    pub before: Option<Timestamp>,
    pub min_confidence: Option<f64>,
    pub max_confidence: Option<f64>,
    pub rule: Option<String>,
    pub text: Option<String>,
}

impl Outlook<'_> {
    /// The card that a unique prefix of any of its ids, or its fact's file, names.
    pub fn card_named(&self, name: &str) -> Result<&Card> {
        let deck = self.deck();
        let name = name.trim();
        let prefix = if name.contains('-') {
            file_name(name).trim_end_matches(".md").rsplit('-').next().unwrap_or(name)
        } else {
            name
        };
        if let Some(card) = prefix.parse().ok().filter(|_| prefix.len() == 16).and_then(|id| deck.card_of(id))
        {
            return Ok(card);
        }
        let mut found: Vec<usize> =
            deck.by_sighting.iter().filter(|(id, _)| id.has_prefix(prefix)).map(|(_, card)| *card).collect();
        found.sort_unstable();
        found.dedup();
        let name = shorten(&clean_line(name), 60);
        match found[..] {
            [card] => Ok(&deck.cards[card]),
            [] => {
                Err(Error::new(format!("no card has the id `{name}`"), "`automap list --all` shows the ids"))
            }
            _ => {
                let ids: Vec<String> =
                    found.iter().take(5).map(|card| deck.cards[*card].id.short()).collect();
                Err(Error::new(
                    format!(
                        "`{name}` is ambiguous: {} cards begin with it, such as {}",
                        found.len(),
                        ids.join(", ")
                    ),
                    "give more of the id",
                ))
            }
        }
    }

    pub(crate) fn cards_named(&self, names: &[String]) -> Result<Vec<&Card>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let cards = names.iter().map(|name| self.card_named(name)).collect::<Result<Vec<_>>>()?;
        Ok(cards.into_iter().filter(|card| seen.insert(card.id)).collect())
    }

    pub fn card_of(&self, sighting: Id) -> Option<&Card> {
        self.deck().card_of(sighting)
    }

    pub fn cards<'s>(&'s self, filter: &'s Filter) -> impl Iterator<Item = &'s Card> {
        let text = filter.text.as_deref().map(str::to_lowercase);
        self.deck().cards.iter().filter(move |card| {
            let is_waiting = matches!(card.status, Status::Staged | Status::Contested);
            let by_crew = |name: &String| {
                self.sources(card).any(|(_, source)| {
                    self.who(source)
                        .0
                        .is_some_and(|crew| crew.eq_ignore_ascii_case(self.roster().canonical(name)))
                })
            };
            let has_text = |text: &String| {
                self.title(card).to_lowercase().contains(text)
                    || self.lead(card).is_some_and(|lead| lead.signal.quote.to_lowercase().contains(text))
            };
            (if filter.statuses.is_empty() {
                filter.all || is_waiting
            } else {
                filter.statuses.contains(&card.status)
            }) && (filter.kinds.is_empty() || filter.kinds.contains(&card.kind))
                && filter.since.is_none_or(|since| card.when >= since)
                && filter.before.is_none_or(|before| card.when < before)
                && filter.min_confidence.is_none_or(|least| card.confidence >= least)
                && filter.max_confidence.is_none_or(|most| card.confidence <= most)
                && filter
                    .rule
                    .as_ref()
                    .is_none_or(|rule| self.lead(card).is_some_and(|lead| lead.signal.rule == *rule))
                && filter.crew.as_ref().is_none_or(by_crew)
                && text.as_ref().is_none_or(has_text)
        })
    }
}
