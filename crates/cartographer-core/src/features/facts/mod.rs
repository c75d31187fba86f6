//! Permanent memory: the facts in force, and how they are used.

mod confirmed;
mod view;

use jiff::Timestamp;

use crate::base::{Id, Settings};
use crate::catalog::{Relapse, Repeat, Table, Usage};
use crate::features::cards::grouping::Grouping;
use crate::model::fact::Fact;
use crate::model::ledger::{FactState, Kept, Ledger};

pub use view::{FactView, Related, Relation, TrackRecord};

pub use confirmed::{Confirmed, Skip};

/// A fact that was put before agents this often, and never used, is worth retiring.
const FAIR_CHANCES: u32 = 10;

/// The ledger's facts, with what this station knows of their use.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) grouping: &'a Grouping,
    pub(crate) usage: &'a Table<Id, Usage>,
    pub(crate) relapses: &'a Table<Id, Relapse>,
    pub(crate) repeats: &'a Table<Id, Repeat>,
    pub(crate) settings: &'a Settings,
    pub(crate) now: Timestamp,
}

impl<'a> Memory<'a> {
    /// The facts that agents may be given.
    pub fn in_force(self) -> impl Iterator<Item = &'a Kept> {
        self.ledger.facts().filter(move |kept| self.grouping.has_in_force(kept, self.now))
    }

    /// Above zero for a fact that gets used, below for one that is only ever shown.
    pub fn usefulness(self, id: Id) -> f64 {
        match self.usage.get(&id) {
            Some(usage) if usage.used + usage.stopped > 0 => f64::from(usage.used + usage.stopped).ln_1p(),
            Some(usage) => {
                -f64::from(usage.surfaced.saturating_sub(2).min(FAIR_CHANCES)) / f64::from(FAIR_CHANCES)
            }
            None => 0.0,
        }
    }

    pub(crate) fn caution(self, fact: &Fact) -> Option<String> {
        fact.caution(self.settings, self.now)
    }

    pub(crate) fn relapses_of(self, fact: Id) -> impl Iterator<Item = &'a Relapse> {
        self.relapses.values().filter(move |relapse| relapse.fact == fact)
    }

    pub(crate) fn track_record(self, fact: Id) -> TrackRecord {
        let usage = self.usage.get(&fact);
        TrackRecord {
            told: usage.map_or(0, |usage| usage.told),
            stopped: usage.map_or(0, |usage| usage.stopped),
            allowed: usage.map_or(0, |usage| usage.allowed),
            broken: self.relapses_of(fact).count(),
            repeated: self.repeats.values().filter(|repeat| repeat.fact == fact).count(),
        }
    }

    /// The file of a fact, drawn from the ledger whatever the folder holds.
    pub fn file_text(self, kept: &Kept) -> String {
        kept.fact.render(self.settings, self.now)
    }

    /// A fact with its use and its warnings.
    pub fn view(self, kept: &Kept) -> FactView {
        let fact = &kept.fact;
        let usage = self.usage.get(&fact.id);
        let surfaced = usage.map_or(0, |usage| usage.surfaced);
        let used = usage.map_or(0, |usage| usage.used + usage.stopped);
        let caution = self.caution(fact);
        let record = self.track_record(fact.id);
        let retire_hint = match () {
            () if kept.state != FactState::Current || fact.pinned => None,
            () if !kept.is_in_force(self.now) => Some("it has expired".to_owned()),
            () if used > 0 || record.broken + record.repeated > 0 => None,
            () if surfaced >= FAIR_CHANCES => Some(format!("surfaced {surfaced} times and never used")),
            () => caution.as_ref().map(|_| "old, unconfirmed and never used".to_owned()),
        };
        FactView {
            kept: kept.clone(),
            path: fact.path(),
            scope: fact.scope(),
            in_force: self.grouping.has_in_force(kept, self.now),
            caution,
            surfaced,
            used,
            relapses: record.broken,
            record,
            retire_hint,
        }
    }
}
