//! Rules out nearly every pattern of a place before any is tried on a sentence.

use rustc_hash::FxHashMap;

use super::pattern::{Pattern, Span};
use super::vocabulary::{UNKNOWN, Word};

/// How many of each pattern's needs are checked, the rarest first.
const NEEDS: usize = 3;
const BLOCK: usize = u64::BITS as usize;

/// A bit for each pattern and each of its needs.
type NeedBits = Vec<[u64; NEEDS]>;

/// A pattern, by its rule and its position there.
pub(super) type Entry = (usize, usize);

#[derive(Default)]
pub(super) struct Sieve {
    entries: Vec<Entry>,
    /// The needs that every sentence meets, that a word meets, and that a token class meets.
    free: NeedBits,
    by_word: FxHashMap<Word, NeedBits>,
    by_class: [NeedBits; u16::BITS as usize],
}

fn mark(marks: &mut NeedBits, pattern: usize, need: usize) {
    marks.resize(marks.len().max(pattern / BLOCK + 1), [0; NEEDS]);
    marks[pattern / BLOCK][need] |= 1 << (pattern % BLOCK);
}

fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl Sieve {
    pub(super) fn add(&mut self, entry: Entry, pattern: &Pattern) {
        let number = self.entries.len();
        let needs = pattern.needs();
        self.entries.push(entry);
        self.free.resize(number / BLOCK + 1, [0; NEEDS]);
        for slot in needs.len()..NEEDS {
            mark(&mut self.free, number, slot);
        }
        for (slot, need) in needs.into_iter().take(NEEDS).enumerate() {
            for word in need.words.ones() {
                mark(self.by_word.entry(word as Word).or_default(), number, slot);
            }
            for class in set_bits(need.classes.into()) {
                mark(&mut self.by_class[class], number, slot);
            }
        }
    }

    /// The patterns whose needs the sentence meets, in the order in which they were added.
    pub(super) fn candidates(&self, span: Span<'_>) -> impl Iterator<Item = Entry> {
        let mut met = self.free.clone();
        let classes = span.tokens.iter().fold(0, |classes, token| classes | token.class);
        let of_words = span
            .tokens
            .iter()
            .filter(|token| token.word != UNKNOWN)
            .filter_map(|token| self.by_word.get(&token.word));
        for marks in of_words.chain(set_bits(classes.into()).map(|class| &self.by_class[class])) {
            met.as_flattened_mut().iter_mut().zip(marks.as_flattened()).for_each(|(met, more)| *met |= more);
        }
        met.into_iter().enumerate().flat_map(move |(block, needs)| {
            let all_met = needs.into_iter().fold(u64::MAX, |all, need| all & need);
            set_bits(all_met).map(move |bit| self.entries[block * BLOCK + bit])
        })
    }
}
