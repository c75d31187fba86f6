//! The words that any rule knows.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A word's place in the vocabulary.
pub(crate) type Word = u32;
pub(super) const UNKNOWN: Word = 0;

/// By the word's hash, which spares comparing its letters.
#[derive(Default)]
pub(super) struct Vocabulary(FxHashMap<u64, Word>);

impl Vocabulary {
    pub(super) fn learn(&mut self, spelling: &str) -> Word {
        let next = self.0.len() as Word + 1;
        *self.0.entry(FxBuildHasher.hash_one(spelling)).or_insert(next)
    }

    pub(super) fn find(&self, spelling: &str) -> Word {
        self.0.get(&FxBuildHasher.hash_one(spelling)).copied().unwrap_or(UNKNOWN)
    }
}
