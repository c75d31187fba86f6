//! Finds the statements that are about one thing, without comparing every pair.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::language::statement::Statement;

const MOST_WORDS: usize = 16;
const LABEL_WORDS: usize = 3;
/// A statement is looked up by this many of its rarest words, among this many of the latest groups for each.
const KEY_WORDS: usize = 3;
const CANDIDATES: usize = 12;
const FEWEST_SHARED: usize = 3;
const LEAST_LIKENESS: f32 = 0.55;
/// In a short queue every word would seem common.
const SMALLEST_QUEUE: usize = 50;

/// What a statement is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    /// The hashes of its telling words, sorted.
    words: Box<[u32]>,
    /// A number among its first words says which one is meant, as in "berth 4". A later one is a value.
    label: Option<u32>,
    /// Those of its words that it speaks against.
    #[serde(default, skip_serializing_if = "<[u32]>::is_empty")]
    denied: Box<[u32]>,
    #[serde(default, skip_serializing_if = "<[u32]>::is_empty")]
    numbers: Box<[u32]>,
    /// Those of its words that it puts second.
    #[serde(default, skip_serializing_if = "<[u32]>::is_empty")]
    later: Box<[u32]>,
    /// Its first telling word, which mostly names the thing that is meant.
    lead: Option<u32>,
}

/// Enough of a subject to rule out most others without looking it up.
#[derive(Clone, Copy)]
pub(crate) struct Signature {
    bits: u64,
    words: usize,
}

fn is_close(shared: usize, short: usize, long: usize) -> bool {
    shared >= long.clamp(1, 2) && 5 * shared >= 2 * long && 3 * shared >= 2 * short
}

/// How two statements on one subject stand to each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stance {
    Same,
    Opposed,
}

impl Subject {
    pub(crate) fn of(text: &str) -> Self {
        let statement = Statement::read(text);
        let hash = |word: &str| Id::of("word", &[word]).number() as u32;
        let mut words: Vec<u32> = statement.telling_words().take(MOST_WORDS).map(hash).collect();
        words.sort_unstable();
        words.dedup();
        let label = statement
            .telling_words()
            .take(LABEL_WORDS)
            .find(|word| word.contains(|c: char| c.is_ascii_digit()));
        let numbers = statement.telling_words().filter(|word| word.contains(|c: char| c.is_ascii_digit()));
        Self {
            words: words.into(),
            label: label.map(hash),
            denied: statement.denied_words().map(hash).collect(),
            numbers: numbers.map(hash).collect(),
            lead: statement.telling_words().next().map(hash),
            later: statement.later_words().map(hash).collect(),
        }
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    pub(crate) fn signature(&self) -> Signature {
        Signature {
            bits: self.words.iter().fold(0, |bits, word| bits | 1 << (word % 64)),
            words: self.words.len(),
        }
    }

    /// `false` only if [`Self::stance_to`] would give `None`.
    pub(crate) fn may_be_close_to(&self, other: Signature) -> bool {
        let shared = self.words.iter().filter(|word| other.bits >> (*word % 64) & 1 == 1).count();
        is_close(shared, self.words.len().min(other.words), self.words.len().max(other.words))
    }

    /// Whether it says `earlier` again, or takes it back. Two bans that differ in one word both stand.
    pub(crate) fn overrides(&self, earlier: &Self) -> bool {
        let is_reversed = |word: &u32| {
            earlier.words.contains(word) && self.denied.contains(word) != earlier.denied.contains(word)
        };
        match self.stance_to(earlier) {
            Some(Stance::Opposed) => self.words.iter().any(is_reversed) || self.numbers != earlier.numbers,
            stance => stance.is_some(),
        }
    }

    /// Whether it denies what the other asks for, or the other way round, and is about nothing else.
    pub(crate) fn reverses(&self, other: &Self) -> bool {
        let is_reversed = |word: &u32| {
            other.words.contains(word) && self.denied.contains(word) != other.denied.contains(word)
        };
        let has_all_of = |a: &Self, b: &Self| b.words.iter().all(|word| a.words.contains(word));
        self.stance_to(other) == Some(Stance::Opposed)
            && self.words.iter().any(is_reversed)
            && (has_all_of(self, other) || has_all_of(other, self))
    }

    /// `None` unless they share two thirds of the shorter one's words, and two fifths of the longer one's.
    pub(crate) fn stance_to(&self, other: &Self) -> Option<Stance> {
        let shared = || self.words.iter().filter(|word| other.words.binary_search(word).is_ok());
        let count = shared().count();
        let (short, long) =
            (self.words.len().min(other.words.len()), self.words.len().max(other.words.len()));
        let swaps_one = short == long && count + 1 == short;
        if !is_close(count, short, long)
            || self.label.zip(other.label).is_some_and(|(ours, theirs)| ours != theirs)
        {
            return None;
        }
        let has_other_numbers =
            !self.numbers.is_empty() && !other.numbers.is_empty() && self.numbers != other.numbers;
        let is_reversed = shared().any(|word| self.denied.contains(word) != other.denied.contains(word));
        let only_delays =
            |a: &Self, b: &Self| shared().any(|word| a.later.contains(word) && !b.later.contains(word));
        let is_reordered = only_delays(self, other) && only_delays(other, self);
        let leads_apart = |a: &Self, b: &Self| a.lead.is_some_and(|word| !b.words.contains(&word));
        match () {
            () if is_reversed || is_reordered || has_other_numbers || swaps_one => Some(Stance::Opposed),
            () if leads_apart(self, other) && leads_apart(other, self) => None,
            () => Some(Stance::Same),
        }
    }
}

/// How much each word tells: the more statements have it, the less.
struct Rarity(FxHashMap<u32, (usize, f32)>);

impl Rarity {
    fn among(subjects: &[&Subject]) -> Self {
        let mut words: FxHashMap<u32, (usize, f32)> = FxHashMap::default();
        subjects
            .iter()
            .flat_map(|subject| &subject.words)
            .for_each(|word| words.entry(*word).or_default().0 += 1);
        let all = subjects.len().max(SMALLEST_QUEUE) as f32;
        words.values_mut().for_each(|(count, weight)| *weight = (1.0 + all / *count as f32).ln().powi(2));
        Self(words)
    }

    fn weighed(&self, subject: &Subject) -> Weighed {
        let words: Vec<(u32, f32)> = subject.words.iter().map(|word| (*word, self.0[word].1)).collect();
        let length = words.iter().map(|(_, weight)| weight).sum::<f32>().sqrt();
        Weighed { words, length, label: subject.label }
    }

    fn keys(&self, subject: &Subject) -> Vec<u32> {
        let mut shared: Vec<(usize, u32)> = subject
            .words
            .iter()
            .map(|word| (self.0[word].0, *word))
            .filter(|(count, _)| *count > 1)
            .collect();
        shared.sort_unstable();
        shared.into_iter().take(KEY_WORDS).map(|(_, word)| word).collect()
    }
}

struct Weighed {
    words: Vec<(u32, f32)>,
    length: f32,
    label: Option<u32>,
}

impl Weighed {
    /// The cosine of the two, or 0 if their labels differ or they share too few words to tell.
    fn likeness(&self, other: &Self) -> f32 {
        if self.label.zip(other.label).is_some_and(|(ours, theirs)| ours != theirs) {
            return 0.0;
        }
        let (mut ours, mut theirs, mut count, mut weight) = (0, 0, 0, 0.0);
        while let Some((our, their)) = self.words.get(ours).zip(other.words.get(theirs)) {
            if our.0 == their.0 {
                count += 1;
                weight += our.1;
            }
            ours += usize::from(our.0 <= their.0);
            theirs += usize::from(their.0 <= our.0);
        }
        if count < FEWEST_SHARED { 0.0 } else { weight / (self.length * other.length) }
    }
}

/// For each subject, the position of the first in its group. Each is compared with the firsts alone, so no chain
/// joins two that differ. `may_join` is asked about a subject and a first, by position.
pub(crate) fn group(subjects: &[&Subject], may_join: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let rarity = Rarity::among(subjects);
    let weighed: Vec<Weighed> = subjects.iter().map(|subject| rarity.weighed(subject)).collect();
    let mut firsts_by_word: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
    let first_of = |(position, subject): (usize, &&Subject)| {
        let keys = rarity.keys(subject);
        let candidates = keys
            .iter()
            .filter_map(|key| firsts_by_word.get(key))
            .flat_map(|firsts| firsts.iter().rev().take(CANDIDATES));
        let closest = candidates
            .map(|first| (weighed[position].likeness(&weighed[*first]), *first))
            .filter(|(likeness, first)| *likeness >= LEAST_LIKENESS && may_join(position, *first))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        closest.map(|(_, first)| first).unwrap_or_else(|| {
            keys.iter().for_each(|key| firsts_by_word.entry(*key).or_default().push(position));
            position
        })
    };
    subjects.iter().enumerate().map(first_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(texts: &[&str]) -> Vec<usize> {
        let subjects: Vec<Subject> = texts.iter().map(|text| Subject::of(text)).collect();
        group(&subjects.iter().collect::<Vec<_>>(), |_, _| true)
    }

    #[test]
    fn a_changed_figure_or_wording_keeps_the_subject() {
        let texts = [
            "The nightly harbour backup runs at 03:00",
            "Invoices for moorings go out on the first of the month",
            "Run the harbour backup nightly, at 02:00",
            "The nightly report lists late ferries",
        ];
        assert_eq!(groups(&texts), [0, 1, 0, 3]);
    }

    #[test]
    fn a_point_is_the_same_in_other_words_and_not_when_it_is_turned_round() {
        let stance = |a, b| Subject::of(a).stance_to(&Subject::of(b));
        assert_eq!(stance("Use pnpm, not npm", "No, don't use npm here, we use pnpm"), Some(Stance::Same));
        assert_eq!(stance("Never push to main", "Stop pushing to main!"), Some(Stance::Same));
        assert_eq!(stance("Use pnpm, not npm", "Use npm instead of pnpm"), Some(Stance::Opposed));
        assert_eq!(
            stance("The staging gauge host is newquay", "The staging gauge host is oldpier"),
            Some(Stance::Opposed)
        );
        assert_eq!(stance("Never push to main", "Never delete the logs"), None);
        let north = "The north gauge reports by radio every hour";
        assert_eq!(stance(north, "The pier gauge reports by radio every hour in winter"), None);
        let order = "Sound the channel before dredging";
        assert_eq!(stance(order, "Dredging comes before you sound the channel"), Some(Stance::Opposed));
        assert_eq!(stance(order, "Sound the channel after dredging"), Some(Stance::Opposed));
        assert_eq!(stance(order, "Before dredging, sound the channel"), Some(Stance::Same));
        assert_eq!(stance("Prefer rope over chain", "Prefer chain over rope"), Some(Stance::Opposed));
    }

    #[test]
    fn lines_from_one_template_are_about_what_differs() {
        let texts: Vec<String> =
            (0..3).map(|berth| format!("Berth {berth} takes only small fishing boats")).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        assert_eq!(groups(&texts), [0, 1, 2]);
    }
}
