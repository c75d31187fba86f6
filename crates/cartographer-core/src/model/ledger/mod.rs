//! The verdicts of every station, replayed into one standing for each card and fact.

mod intent;
mod kept;
mod operation;

mod stamp;
mod undo;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::base::{Id, ObjectId};
use crate::model::fact::Fact;

pub use intent::{Intent, Outcome, Plan};
pub use kept::{FactState, Kept};
pub use operation::{LEDGER_FOLDER, LedgerFile, Operation, Via};
pub(crate) use operation::{Place, Ruling, Target, VERSION, Verdict};

/// A ruling by its operation and its position there.
type Reference = (Id, usize);

/// Where a card stands, by the rulings that nothing overrides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Resolution<'a> {
    Open,
    Promoted(&'a Fact),
    Rejected,
    Skipped(Timestamp),
    Retired,
    Contested,
}

/// Every station's operations, and the facts that they leave.
#[derive(Default)]
pub struct Ledger {
    operations: BTreeMap<Id, Operation>,
    names: BTreeMap<Id, String>,
    history: FxHashMap<Id, Vec<Reference>>,
    places: FxHashMap<ObjectId, Vec<(Place, Id)>>,
    facts: BTreeMap<Id, Kept>,
    dropped: BTreeSet<String>,
    /// Files that count for nothing here, and why.
    unreadable: Vec<(String, String)>,
}

impl Ledger {
    /// The result depends on which files there are, and never on their order.
    pub fn replay<'a>(files: impl IntoIterator<Item = &'a LedgerFile>) -> Self {
        Self::default().replaced_by(files)
    }

    /// [`Self::replay`], without parsing again the operations that this one has.
    pub fn replaced_by<'a>(mut self, files: impl IntoIterator<Item = &'a LedgerFile>) -> Self {
        let mut operations = BTreeMap::new();
        let mut names = BTreeMap::new();
        let mut unreadable = Vec::new();
        for file in files {
            let id = file.id();
            match self.operations.remove(&id).map_or_else(|| file.operation(), Ok) {
                Ok(operation) => {
                    operations.insert(id, operation);
                    names.insert(id, file.name.clone());
                }
                Err(reason) => unreadable.push((file.path(), reason)),
            }
        }
        unreadable.sort();
        Self { unreadable, ..Self::of_named(operations, names) }
    }

    /// The ledger as it would be with one more file.
    pub(crate) fn with(&self, file: &LedgerFile) -> Self {
        let (mut operations, mut names) = (self.operations.clone(), self.names.clone());
        operations.extend(file.operation().map(|operation| (file.id(), operation)));
        names.insert(file.id(), file.name.clone());
        Self::of_named(operations, names)
    }

    fn of_named(mut operations: BTreeMap<Id, Operation>, names: BTreeMap<Id, String>) -> Self {
        let rulings = operations.values().flat_map(|operation: &Operation| &operation.rulings);
        let dropped: BTreeSet<String> = rulings
            .filter_map(
                |ruling| if let Verdict::Drop { file } = &ruling.verdict { Some(file.clone()) } else { None },
            )
            .collect();
        operations.retain(|id, _| !dropped.contains(&names[id]));
        Self { names, dropped, ..Self::of(operations) }
    }

    fn of(operations: BTreeMap<Id, Operation>) -> Self {
        let mut ledger = Self { operations, ..Self::default() };
        let mut in_order: Vec<(&Id, &Operation)> = ledger.operations.iter().collect();
        in_order.sort_by_key(|(id, operation)| (operation.at, **id));
        for (id, operation) in in_order {
            for (position, ruling) in operation.rulings.iter().enumerate() {
                for target in &ruling.targets {
                    let history = ledger.history.entry(target.sighting).or_default();
                    if history.last() != Some(&(*id, position)) {
                        history.push((*id, position));
                    }
                    if let Some(place) = &target.place
                        && let Ok(blob) = place.blob.parse()
                    {
                        ledger.places.entry(blob).or_default().push((place.clone(), target.sighting));
                    }
                }
            }
        }
        ledger.facts = ledger.gather_facts();
        ledger
    }

    fn ruling(&self, (operation, position): Reference) -> &Ruling {
        &self.operations[&operation].rulings[position]
    }

    /// Every ruling on any of `sightings`, oldest first.
    fn history_of(&self, sightings: impl IntoIterator<Item = Id>) -> Vec<Reference> {
        let mut history: Vec<Reference> =
            sightings.into_iter().filter_map(|id| self.history.get(&id)).flatten().copied().collect();
        history.sort_by_key(|(operation, position)| (self.operations[operation].at, *operation, *position));
        history.dedup();
        history
    }

    /// Those of `history` that none of the others overrides.
    fn heads(&self, history: &[Reference]) -> Vec<Reference> {
        let overrides = |later: Reference, earlier: Reference| {
            self.ruling(later).overrides.contains(&earlier.0)
                && self.ruling(later).shares_target(self.ruling(earlier))
        };
        history
            .iter()
            .copied()
            .filter(|earlier| !history.iter().rev().any(|later| overrides(*later, *earlier)))
            .collect()
    }

    pub(crate) fn resolve(&self, sightings: impl IntoIterator<Item = Id>) -> Resolution<'_> {
        let heads = self.heads(&self.history_of(sightings));
        let mut resolution = Resolution::Open;
        for (index, head) in heads.iter().enumerate() {
            let ruling = self.ruling(*head);
            let is_rival = |other: &Reference| match (&self.ruling(*other).verdict, &ruling.verdict) {
                (Verdict::Promote { fact: theirs }, Verdict::Promote { fact }) => {
                    self.ruling(*other).shares_target(ruling) && !fact.agrees_with(theirs)
                }
                _ => false,
            };
            resolution = match (resolution, &ruling.verdict) {
                // An undo withdraws one station's opinion; it does not dispute another's.
                (resolution, Verdict::Stage | Verdict::Drop { .. }) => resolution,
                (Resolution::Open, Verdict::Promote { fact }) => Resolution::Promoted(fact),
                (Resolution::Promoted(first), Verdict::Promote { .. })
                    if !heads[..index].iter().any(is_rival) =>
                {
                    Resolution::Promoted(first)
                }
                (Resolution::Open | Resolution::Rejected, Verdict::Reject) => Resolution::Rejected,
                (Resolution::Open | Resolution::Rejected | Resolution::Retired, Verdict::Retire { .. })
                | (Resolution::Retired, Verdict::Reject) => Resolution::Retired,
                (Resolution::Open, Verdict::Skip { until, .. }) => Resolution::Skipped(*until),
                (Resolution::Skipped(other), Verdict::Skip { until, .. }) => {
                    Resolution::Skipped(other.max(*until))
                }
                _ => Resolution::Contested,
            };
        }
        resolution
    }

    /// When a new operation of `station`'s takes place: after its last, even if its clock has stepped back.
    pub(crate) fn next_time(&self, station: &str, now: Timestamp) -> Timestamp {
        let own = self.operations.values().filter(|operation| operation.station == station);
        let after_each =
            own.filter_map(|operation| operation.at.checked_add(jiff::SignedDuration::from_millis(1)).ok());
        after_each.fold(now, Timestamp::max)
    }

    /// The words of a topic that has been on the skip list.
    pub(crate) fn topic(&self, id: Id) -> Option<&str> {
        self.history.get(&id)?.iter().find_map(|reference| match &self.ruling(*reference).verdict {
            Verdict::Skip { topic, .. } => topic.as_deref(),
            _ => None,
        })
    }

    pub(crate) fn knows(&self, sighting: Id) -> bool {
        self.history.contains_key(&sighting)
    }

    /// The sightings that were ruled on at this place.
    pub(crate) fn ruled_at(
        &self,
        blob: ObjectId,
        lines: crate::model::signal::Lines,
        durable: bool,
    ) -> impl Iterator<Item = Id> {
        let places = self.places.get(&blob).into_iter().flatten();
        places
            .filter(move |(place, _)| place.durable == durable && place.lines.overlaps(lines))
            .map(|(_, id)| *id)
    }

    /// The operations on any of `sightings`, oldest first.
    pub(crate) fn operations_on(&self, sightings: impl IntoIterator<Item = Id>) -> Vec<&Operation> {
        let mut ids: Vec<Id> =
            self.history_of(sightings).into_iter().map(|(operation, _)| operation).collect();
        ids.dedup();
        ids.iter().map(|id| &self.operations[id]).collect()
    }

    /// The rulings in force, with their operations.
    pub(crate) fn in_force(&self) -> impl Iterator<Item = (&Operation, &Ruling)> {
        self.operations.iter().flat_map(move |(id, operation)| {
            let is_head = move |(position, ruling): &(usize, &Ruling)| {
                self.heads(&self.history_of(ruling.sightings())).contains(&(*id, *position))
            };
            operation.rulings.iter().enumerate().filter(is_head).map(move |(_, ruling)| (operation, ruling))
        })
    }

    /// Every fact that was ever promoted.
    pub fn facts(&self) -> impl Iterator<Item = &Kept> {
        self.facts.values()
    }

    /// Whether a skip lapses or a fact expires within `span`.
    pub(crate) fn has_deadline(&self, span: std::ops::RangeInclusive<Timestamp>) -> bool {
        self.operations.values().flat_map(|operation| &operation.rulings).any(|ruling| {
            match &ruling.verdict {
                Verdict::Skip { until, .. } => span.contains(until),
                Verdict::Promote { fact } => fact.expires.is_some_and(|expiry| span.contains(&expiry)),
                _ => false,
            }
        })
    }

    /// Whether it has no operation.
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// The time of its first operation.
    pub fn began(&self) -> Option<Timestamp> {
        self.operations.values().map(|operation| operation.at).min()
    }

    /// Whether the operator has accepted the loss of this ledger file.
    pub fn is_dropped(&self, name: &str) -> bool {
        self.dropped.contains(name)
    }

    pub(crate) fn unreadable(&self) -> &[(String, String)] {
        &self.unreadable
    }
}
