//! The search request, and the upkeep of the index behind it.

use std::time::Duration;

use cartographer_core::Result;
use cartographer_core::alert::AlertKind;
use cartographer_core::atlas::Use;

use super::{Service, outlook};
use crate::search::{Hit, Query};

impl Service {
    /// Brings the search index up to date in the background; `true` while that is under way.
    pub fn tend_index(&mut self) -> bool {
        let was_working = self.search.is_working() || self.search.backlog() > 0;
        let has_changed = !self.search.is_working() && std::mem::take(&mut self.stale.search);
        let outlook = outlook(&self.atlas, &self.verdicts, &self.home, &self.derived);
        let tended = self.search.tend(&outlook, &self.home, has_changed);
        self.watch_over(AlertKind::Index, "Search is incomplete", tended);
        let is_working = self.search.is_working() || self.stale.search || self.search.backlog() > 0;
        self.stale.map |= was_working && !is_working;
        is_working
    }

    /// Waits for the text index. The daemon waits only for a small update, and else answers from what it has.
    pub(super) fn settle_index(&mut self) {
        while self.tend_index()
            && (self.search.is_working() || self.stale.search)
            && (!self.is_daemon || self.search.is_job_small())
        {
            self.search.wait(Duration::from_secs(1));
        }
    }

    pub(crate) fn search(&mut self, query: Query) -> Result<Vec<Hit>> {
        self.settle_index();
        let mut hits = self.search.find(&self.outlook(), &self.home, &query);
        if hits.is_err() && self.search.discard() {
            self.stale.search = true;
            self.settle_index();
            hits = self.search.find(&self.outlook(), &self.home, &query);
        }
        let hits = hits?;
        self.note_use(Use::Surfaced, hits.iter().filter_map(|hit| hit.fact).collect());
        Ok(hits)
    }
}
