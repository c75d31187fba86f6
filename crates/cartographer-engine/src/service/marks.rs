//! The service's own rows in the catalog: how far it has read, and what it saw on the way.

use std::collections::{BTreeMap, BTreeSet};

use cartographer_core::ObjectId;
use cartographer_core::alert::Alert;
use cartographer_core::atlas::{Stored, Table};
use cartographer_core::fleet::Remote;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::LogPosition;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cursors {
    pub(super) log: LogPosition,
    /// The settings and the depth of history that the commits were read under.
    pub(super) recipe: String,
    /// These commits and all their ancestors have been read.
    pub(super) read: BTreeSet<ObjectId>,
    /// The tips that the documents were last reconciled with.
    pub(super) tips: Option<Vec<ObjectId>>,
    pub(super) upstream: Option<(String, ObjectId)>,
    /// For each object that was missing, the commit to read again when it is back.
    pub(super) missing: BTreeMap<ObjectId, ObjectId>,
    /// The retired phrases that recent commits have been searched for.
    pub(super) watched: BTreeSet<String>,
    pub(super) projects: String,
    pub(super) last_scan: Option<Timestamp>,
    /// A first scan has ended, so a new alert is news.
    pub(super) is_settled: bool,
    pub(super) map_stale_after: Option<Timestamp>,
    pub(super) remote: Remote,
    /// Why the last commit of verdicts failed.
    pub(super) refusal: Option<String>,
    /// Each with the second at which it lapses.
    pub(super) incidents: Vec<(Alert, i64)>,
}

/// How far a transcript has been read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tail {
    pub(super) offset: u64,
    /// The file's length and time when it was last read to its end.
    pub(super) seen: Option<(u64, Timestamp)>,
    /// A hash of the first bytes and of those before `offset`, which tells a replaced file.
    pub(super) fingerprint: String,
    /// `offset` is inside a line that has been dealt with.
    pub(super) mid_line: bool,
    pub(super) long_lines: usize,
    /// It belongs to a project that the settings leave out.
    pub(super) excluded: bool,
    pub(super) problem: Option<String>,
}

/// The last commit that left a ledger file or a memory file other than the product would.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Touch {
    pub(super) commit: ObjectId,
    pub(super) author: String,
    pub(super) was_added: bool,
    pub(super) blob: Option<ObjectId>,
    /// The blob of a ledger file as its operation wrote it.
    pub(super) original: Option<ObjectId>,
}

#[derive(Default)]
pub(super) struct Marks {
    pub(super) now: Cursors,
    pub(super) tails: Table<String, Tail>,
    pub(super) touches: Table<String, Touch>,
    pub(super) retry_missing: bool,
    stored: Table<u8, Cursors>,
}

impl Marks {
    pub(super) fn tables(&mut self) -> [(&'static str, &mut dyn Stored); 3] {
        [("cursors", &mut self.stored), ("tail", &mut self.tails), ("touch", &mut self.touches)]
    }

    pub(super) fn after_load(&mut self) {
        self.now = self.stored.get(&0).cloned().unwrap_or_default();
        self.retry_missing = true;
    }

    pub(super) fn before_save(&mut self) {
        if self.stored.get(&0) != Some(&self.now) {
            self.stored.insert(0, self.now.clone());
        }
    }
}
