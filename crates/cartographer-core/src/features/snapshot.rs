//! Hands cards, memory, the map and briefings what they read, and keeps what is costly to derive.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use crate::base::Settings;
use crate::catalog::{Catalog, DocumentFacts};
use crate::features::authors::Authors;
use crate::features::cards::Cards;
use crate::features::cards::grouping::Grouping;
use crate::features::facts::{Confirmed, Memory};
use crate::features::roster::Roster;
use crate::features::work::{self, WorkByAuthor};
use crate::model::ledger::Ledger;

/// Rank and expiry go by the day, so they may be this many seconds late.
const LONGEST_SHARED: i64 = 600;

/// The catalog, the ledger and the settings at one moment: all that any render is a function of.
pub struct Snapshot<'a> {
    /// All that has been read.
    pub catalog: &'a Catalog,
    /// The operator's verdicts.
    pub ledger: &'a Ledger,
    /// The settings in force.
    pub settings: &'a Settings,
    station: &'a str,
    /// The moment at which ages and expiries are judged.
    pub now: Timestamp,
    derived: Rc<Derived>,
    work: OnceCell<WorkByAuthor<'a>>,
}

/// The costly part of a snapshot, which later ones can share while the rows stay as they are.
#[derive(Default)]
pub struct Derived {
    revisions: [u64; 2],
    made: Timestamp,
    grouping: Arc<OnceLock<Grouping>>,
    /// The roster alone also depends on the commits.
    commits_revision: u64,
    roster: OnceCell<Roster>,
}

impl<'a> Snapshot<'a> {
    /// The snapshot of `station` at `now`.
    pub fn new(
        catalog: &'a Catalog,
        ledger: &'a Ledger,
        settings: &'a Settings,
        station: &'a str,
        now: Timestamp,
    ) -> Self {
        let revisions = [catalog.revision_of_cards(), catalog.bridge.documents.revision];
        let commits_revision = catalog.bridge.commits.revision;
        let derived = Rc::new(Derived { revisions, made: now, commits_revision, ..Derived::default() });
        Self { catalog, ledger, settings, station, now, derived, work: OnceCell::new() }
    }

    /// Shares `kept` if it still holds, and else replaces it. The caller clears it when the ledger or the settings change.
    pub fn sharing(mut self, kept: &mut Option<Rc<Derived>>) -> Self {
        let holds = |kept: &Rc<Derived>| {
            kept.revisions == self.derived.revisions
                && (0..LONGEST_SHARED).contains(&(self.now.as_second() - kept.made.as_second()))
                && !self.ledger.has_deadline(kept.made..=self.now)
        };
        let commits_revision = self.derived.commits_revision;
        self.derived = match kept.take().filter(holds) {
            Some(kept) if kept.commits_revision == commits_revision => kept,
            Some(kept) => Rc::new(Derived {
                grouping: kept.grouping.clone(),
                commits_revision,
                roster: OnceCell::new(),
                ..*kept
            }),
            None => self.derived,
        };
        *kept = Some(self.derived.clone());
        self
    }

    fn grouping(&self) -> &Grouping {
        self.derived
            .grouping
            .get_or_init(|| Grouping::build(self.catalog, self.ledger, self.settings, self.now))
    }

    /// Who wrote what.
    pub fn authors(&self) -> Authors<'_> {
        let roster = self.derived.roster.get_or_init(|| Roster::infer(self.catalog, self.settings));
        Authors { roster, catalog: self.catalog, settings: self.settings, station: self.station }
    }

    pub(crate) fn work(&self) -> &WorkByAuthor<'a> {
        self.work.get_or_init(|| work::by_author(self.catalog, self.authors().roster))
    }

    /// Each crew member's latest handoff.
    pub fn latest_handoffs(&self) -> Vec<(&'a str, &'a DocumentFacts)> {
        self.work().values().filter_map(work::Work::handoff).collect()
    }

    /// The cards.
    pub fn cards(&self) -> Cards<'_> {
        Cards {
            grouping: self.grouping(),
            catalog: self.catalog,
            ledger: self.ledger,
            authors: self.authors(),
        }
    }

    /// The facts, with their use.
    pub fn memory(&self) -> Memory<'_> {
        Memory {
            ledger: self.ledger,
            grouping: self.grouping(),
            usage: &self.catalog.facts.usage,
            relapses: &self.catalog.facts.relapses,
            repeats: &self.catalog.facts.repeats,
            settings: self.settings,
            now: self.now,
        }
    }

    /// The facts and skips, as they concern an agent.
    pub fn confirmed(&self) -> Confirmed<'_> {
        Confirmed { cards: self.cards(), memory: self.memory() }
    }
}
