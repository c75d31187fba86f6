//! Remembers a session's latest prompts, to tell which of them a rewind takes back.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::base::Id;

const PROMPTS_KEPT: usize = 24;
/// A new prompt hangs on the last record before the one that it replaces, or on bookkeeping just before that.
const PARENTS_KEPT: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Trail {
    /// Each prompt's identity, with the records that led up to it.
    prompts: VecDeque<(String, Vec<u32>)>,
    latest: VecDeque<u32>,
}

/// Enough of a hash to tell the records of one session apart.
pub(super) fn mark(id: &str) -> u32 {
    Id::of("record", &[id]).number() as u32
}

/// Adds to a list that keeps only its last `most` items.
pub(super) fn remember<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.push_back(item);
    list.drain(..list.len().saturating_sub(most));
}

impl Trail {
    pub(super) fn pass(&mut self, record: &str) {
        remember(&mut self.latest, mark(record), PARENTS_KEPT);
    }

    pub(super) fn note_prompt(&mut self, identity: &str) {
        if self.prompts.iter().all(|(known, _)| known != identity) {
            remember(&mut self.prompts, (identity.to_owned(), self.latest.drain(..).collect()), PROMPTS_KEPT);
        }
    }

    /// The prompts that are abandoned when the prompt `identity` takes `parent`, in a tree of records.
    pub(super) fn branch_off(&mut self, identity: &str, parent: Option<&str>) -> Vec<String> {
        let is_known = self.prompts.iter().any(|(known, _)| known == identity);
        let parent = parent.map(mark).filter(|parent| !is_known && !self.latest.contains(parent));
        let first =
            parent.and_then(|parent| self.prompts.iter().position(|(_, before)| before.contains(&parent)));
        first.map_or_else(Vec::new, |first| {
            self.latest = self.prompts[first].1.clone().into();
            self.take_last(self.prompts.len() - first)
        })
    }

    pub(super) fn take_last(&mut self, prompts: usize) -> Vec<String> {
        self.prompts
            .drain(self.prompts.len().saturating_sub(prompts)..)
            .map(|(identity, _)| identity)
            .collect()
    }
}
