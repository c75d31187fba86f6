//! Keeps the search index up to date in the background.

use std::time::Duration;

use cartographer_core::model::alert::AlertKind;

use super::parts::Parts;
use super::stale::Change;

pub(super) struct Indexing<'a> {
    pub(super) parts: &'a mut Parts,
}

impl Indexing<'_> {
    /// Brings the search index up to date in the background; `true` while that is under way.
    pub(super) fn tend_index(&mut self) -> bool {
        let was_working = self.parts.search.is_working() || self.parts.search.backlog() > 0;
        let has_changed = !self.parts.search.is_working() && std::mem::take(&mut self.parts.stale.search);
        let home = &self.parts.configuration.home;
        let updated = self.parts.search.update(
            &self.parts.store.snapshot(self.parts.verdicts.ledger(), home),
            home,
            has_changed,
        );
        self.parts.watch_over(AlertKind::Index, "Search is incomplete", updated);
        let is_working =
            self.parts.search.is_working() || self.parts.stale.search || self.parts.search.backlog() > 0;
        if was_working && !is_working {
            self.parts.note(Change::Status);
        }
        is_working
    }

    pub(super) fn is_index_far_behind(&mut self) -> bool {
        self.parts.search.is_far_behind(self.parts.store.catalog.bridge.documents.values().len())
    }

    /// Waits a moment for the index; `false` if there is no need. The daemon waits only for a small update, and else answers from what it has.
    pub(super) fn await_index(&mut self) -> bool {
        let must_wait = self.tend_index()
            && (self.parts.search.is_working() || self.parts.stale.search)
            && (!self.parts.is_daemon || self.parts.search.is_job_small());
        if must_wait {
            self.parts.search.wait(Duration::from_millis(400));
        }
        must_wait
    }

    pub(super) fn wait_for_index(&mut self) {
        while self.await_index() {}
    }
}
