//! The facts that the ledger keeps, and those that it once kept.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Ledger, Reference, Resolution, Verdict, Via};
use crate::base::Id;
use crate::model::fact::Fact;

/// Whether the ledger still keeps a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FactState {
    /// It does, though the fact may have expired.
    Current,
    /// The operator took it out, or replaced it.
    Retired,
    /// Stations disagree, so agents do not get it.
    Contested,
    /// Its promotion was undone or overruled.
    Withdrawn,
}

/// A fact that is or once was in memory, with its history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    /// Its latest version.
    #[serde(flatten)]
    pub fact: Fact,
    /// Whether it still holds.
    pub state: FactState,
    /// When it was first promoted.
    pub promoted: Timestamp,
    /// On which station.
    pub station: String,
    /// From what sort of shell.
    pub via: Via,
    /// The fact that replaced it.
    pub superseded_by: Option<Id>,
    /// The reason that was given for retiring it.
    pub why_retired: Option<String>,
    #[serde(skip)]
    pub(crate) sightings: Vec<Id>,
    /// For each retired phrase, the operation that first retired it.
    #[serde(skip)]
    pub(crate) retired_in: Vec<Id>,
    /// For each guard, when it was first given.
    #[serde(skip)]
    pub(crate) guarded_since: Vec<Timestamp>,
}

impl Kept {
    /// Its state in words, for a fact that agents no longer get.
    pub fn why_not_in_force(&self) -> String {
        match self.state {
            FactState::Current => "expired or contested".into(),
            state => state.to_string(),
        }
    }

    /// Whether agents get it, as far as the ledger tells.
    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.state == FactState::Current && self.fact.expires.is_none_or(|expiry| now < expiry)
    }
}

impl Ledger {
    pub(super) fn gather_facts(&self) -> BTreeMap<Id, Kept> {
        let mut facts = BTreeMap::new();
        for ruling in self.operations.values().flat_map(|operation| &operation.rulings) {
            if let Verdict::Promote { fact } = &ruling.verdict
                && !facts.contains_key(&fact.id)
            {
                let sightings = self
                    .history_of(ruling.sightings())
                    .into_iter()
                    .flat_map(|other| self.ruling(other).sightings());
                let mut sightings: Vec<Id> = sightings.collect();
                sightings.sort();
                sightings.dedup();
                facts.extend(self.current_version(fact.id, sightings).map(|kept| (fact.id, kept)));
            }
        }
        facts
    }

    fn promotions<'a>(&'a self, rulings: &'a [Reference]) -> impl DoubleEndedIterator<Item = (Id, &'a Fact)> {
        rulings.iter().filter_map(|reference| match &self.ruling(*reference).verdict {
            Verdict::Promote { fact } => Some((reference.0, &**fact)),
            _ => None,
        })
    }

    fn current_version(&self, id: Id, sightings: Vec<Id>) -> Option<Kept> {
        let history = self.history_of(sightings.iter().copied());
        let heads = self.heads(&history);
        let (first, _) = self.promotions(&history).find(|(_, fact)| fact.id == id)?;
        let latest = |rulings| self.promotions(rulings).rfind(|(_, fact)| fact.id == id);
        let mut fact = latest(&heads).or_else(|| latest(&history))?.1.clone();
        let twin =
            self.promotions(&heads).find(|(_, other)| other.agrees_with(&fact)).map(|(_, other)| other.id);
        let state = match self.resolve(sightings.iter().copied()) {
            // Stations that promoted the same words under two ids keep one fact.
            Resolution::Promoted(_) if twin == Some(id) => FactState::Current,
            Resolution::Retired => FactState::Retired,
            Resolution::Contested => FactState::Contested,
            _ => FactState::Withdrawn,
        };
        self.promotions(&heads).for_each(|(_, other)| fact.absorb(other));
        let retirement = heads.iter().find_map(|head| match &self.ruling(*head).verdict {
            Verdict::Retire { superseded_by, why } => Some((*superseded_by, why.clone())),
            _ => None,
        });
        let (superseded_by, why_retired) = retirement.unwrap_or_default();
        let retired_in = |phrase| {
            self.promotions(&history)
                .find(|(_, fact)| fact.retires.contains(phrase))
                .map_or(first, |(operation, _)| operation)
        };
        let guarded_since = |guard| {
            let given = self.promotions(&history).find(|(_, fact)| fact.guards().any(|own| own == guard));
            self.operations[&given.map_or(first, |(operation, _)| operation)].at
        };
        let promotion = &self.operations[&first];
        Some(Kept {
            guarded_since: fact.guards().map(guarded_since).collect(),
            retired_in: fact.retires.iter().map(retired_in).collect(),
            fact,
            state,
            promoted: promotion.at,
            station: promotion.station.clone(),
            via: promotion.via,
            superseded_by,
            why_retired,
            sightings,
        })
    }

    /// The fact with this id, whether or not it still holds.
    pub fn fact(&self, id: Id) -> Option<&Kept> {
        self.facts.get(&id)
    }

    /// An operation with the name of its file.
    pub(crate) fn operation(&self, id: Id) -> Option<(&super::Operation, &str)> {
        Some((self.operations.get(&id)?, self.names.get(&id)?))
    }
}
