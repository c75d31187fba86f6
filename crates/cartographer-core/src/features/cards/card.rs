//! One card: a group of sightings, with the status that the ledger gives it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use strum::{Display, EnumString, VariantNames};

use crate::base::kind::Kind;
use crate::base::{Id, ObjectId};
use crate::catalog::{Catalog, Sighting, Sort, Source, Suggestion};
use crate::model::ledger::{Kept, Ledger, Resolution};

/// Where a card stands. Lists are sorted in this order.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Status {
    /// Stations gave different verdicts while apart.
    Contested,
    /// It waits for the operator.
    Staged,
    /// Put off until a time.
    Skipped,
    /// Kept as a fact.
    Promoted,
    /// Turned down.
    Rejected,
    /// Its fact was retired or ran out, it is of a passing kind and has grown old, or today's rules would not stage it.
    Expired,
}

impl Status {
    pub(super) fn of(resolution: Resolution<'_>, has_lapsed: bool, now: Timestamp) -> Self {
        match resolution {
            Resolution::Promoted(fact) if fact.expires.is_some_and(|expiry| expiry <= now) => Self::Expired,
            Resolution::Promoted(_) => Self::Promoted,
            Resolution::Rejected => Self::Rejected,
            Resolution::Retired => Self::Expired,
            Resolution::Contested => Self::Contested,
            Resolution::Skipped(until) if now < until => Self::Skipped,
            Resolution::Skipped(_) | Resolution::Open if has_lapsed => Self::Expired,
            Resolution::Skipped(_) | Resolution::Open => Self::Staged,
        }
    }
}

/// Nearly every card has one sighting.
pub(super) type Ids = SmallVec<[Id; 2]>;

/// Something that was said, once or several times, for the operator to rule on.
#[derive(Debug)]
pub struct Card {
    /// The id of its first sighting.
    pub id: Id,
    /// That of the sighting that words it.
    pub kind: Kind,
    /// What the ledger and the time make of it.
    pub status: Status,
    /// Oldest first. Empty for a fact that was promoted from another station's transcript.
    pub(crate) members: Ids,
    /// The member that words the card.
    pub(crate) lead: Option<Id>,
    /// The ids under which the ledger may know it: its members, then any others.
    pub(crate) ruled: Ids,
    pub(crate) confidence: f64,
    pub(crate) when: Timestamp,
    pub(super) rank: f64,
    /// In the queue, the card with the newest statement on its subject, if that is another.
    pub(crate) newest: Option<Id>,
    /// How many cards have this one as their newest. They come right after it.
    pub(crate) earlier: u32,
}

impl Card {
    /// The places where somebody said it. Words that have moved to another document were said once.
    pub(super) fn sayings<'a>(&'a self, catalog: &'a Catalog) -> impl Iterator<Item = &'a Source> {
        let has_moved = |sighting: &Sighting, source: &Source| {
            let is_gone = |source: &Source| catalog.places().is_gone(sighting, source);
            source.blob.is_some() && is_gone(source) && !sighting.sources.iter().all(is_gone)
        };
        let said = self.sources(catalog).filter(move |(sighting, source)| {
            !catalog.is_passed_over(source) && !has_moved(sighting, source)
        });
        said.map(|(_, source)| source)
    }

    pub(crate) fn lead<'a>(&self, catalog: &'a Catalog) -> Option<&'a Sighting> {
        catalog.signals.sightings.get(&self.lead?)
    }

    pub(crate) fn sources<'a>(
        &self,
        catalog: &'a Catalog,
    ) -> impl Iterator<Item = (&'a Sighting, &'a Source)> {
        let members = self.members.iter().filter_map(|id| catalog.signals.sightings.get(id));
        members.flat_map(|sighting| sighting.sources.iter().map(move |source| (sighting, source)))
    }

    pub(crate) fn fact<'a>(&self, ledger: &'a Ledger) -> Option<&'a Kept> {
        self.ruled.iter().filter_map(|id| ledger.fact(*id)).min_by_key(|kept| kept.state)
    }

    /// What a reader has made of it, and the sighting that this is filed under.
    pub(crate) fn suggestion<'a>(&self, catalog: &'a Catalog) -> Option<(Id, &'a Suggestion)> {
        suggestion_among(self.members.iter().copied(), catalog)
    }
}

/// In how many documents and sessions. Renames, copies and rebases repeat a source without anybody saying it again.
pub(crate) fn occurrences<'a>(sources: impl Iterator<Item = &'a Source>) -> usize {
    let mut distinct: SmallVec<[Result<ObjectId, &str>; 2]> = sources.map(Source::occasion).collect();
    distinct.sort_unstable();
    distinct.dedup();
    distinct.len().max(1)
}

/// The one that has come furthest, and of those the latest.
pub(super) fn suggestion_among(
    sightings: impl Iterator<Item = Id>,
    catalog: &Catalog,
) -> Option<(Id, &Suggestion)> {
    let all = sightings.filter_map(|id| Some((id, catalog.signals.suggestions.get(&id)?)));
    all.max_by_key(|(_, it)| {
        (
            it.sort == Some(Sort::Rule),
            it.guards.as_ref().map(Vec::len),
            it.sort.is_some(),
            it.wording.is_some(),
        )
    })
}
