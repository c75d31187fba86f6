//! Finds the sightings that a statement may restate, without looking at every one.
//!
//! Of two that restate one another, one has all the words of the other. So the longer has the
//! shorter's rarest word, and only the sightings with that word need a look.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Sighting, Table};
use crate::base::Id;
use crate::language::statement::Sketch;

type ByWord = FxHashMap<u16, SmallVec<[Id; 2]>>;

#[derive(Default)]
pub(super) struct Restatements {
    by_any_word: ByWord,
    /// By the word that was each one's rarest when it came.
    by_rarest_word: ByWord,
}

impl Restatements {
    pub(super) fn among(sightings: &Table<Id, Sighting>) -> Self {
        let mut index = Self::default();
        sightings.values().for_each(|it| it.sketch.iter().for_each(|sketch| index.add(it.id, sketch)));
        index
    }

    fn rarest(&self, sketch: &Sketch) -> Option<u16> {
        sketch.words().min_by_key(|word| self.by_any_word.get(word).map_or(0, SmallVec::len))
    }

    pub(super) fn add(&mut self, id: Id, sketch: &Sketch) {
        self.rarest(sketch)
            .into_iter()
            .for_each(|word| self.by_rarest_word.entry(word).or_default().push(id));
        sketch.words().for_each(|word| self.by_any_word.entry(word).or_default().push(id));
    }

    pub(super) fn candidates(&self, sketch: &Sketch) -> Vec<Id> {
        let longer = self.rarest(sketch).and_then(|word| self.by_any_word.get(&word));
        let shorter = sketch.words().filter_map(|word| self.by_rarest_word.get(&word));
        let mut candidates: Vec<Id> = longer.into_iter().chain(shorter).flatten().copied().collect();
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}
