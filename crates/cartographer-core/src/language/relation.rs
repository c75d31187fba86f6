//! How two statements relate. Whatever tells the operator that two things are the same, or at odds, asks here.

use std::collections::BTreeSet;

use super::negation::denies_what_follows;
use super::subject::{Stance, Subject};
use super::terms::{terms, weight};
use super::tokens::Words;

/// The share of their words that similar statements have in common.
const LEAST_LIKENESS: f32 = 0.33;
/// The word after one of these is a choice, of which there can be only one.
const CHOOSING: [&str; 9] = ["is", "are", "use", "uses", "prefer", "with", "in", "as", "be"];

/// The closest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relation {
    /// They share some of their words, and may both be wanted.
    Similar,
    /// They are about one thing, and differ in what they say of it.
    Variant,
    Same,
    /// They cannot both be followed.
    Opposed,
}

/// A statement that is ready to be compared.
pub(crate) struct Compared {
    subject: Subject,
    words: Vec<String>,
    pub(crate) terms: BTreeSet<String>,
    pub(crate) is_ban: bool,
}

impl Compared {
    pub(crate) fn of(text: &str) -> Self {
        let tokens = Words::read(text, str::to_owned).tokens.into_iter().filter(|token| token.class != 0);
        let words: Vec<String> = tokens
            .map(|token| token.word)
            .filter(|word| !["always", "please", "the", "a"].contains(&word.as_str()))
            .collect();
        Self {
            subject: Subject::of(text),
            is_ban: words.iter().take(4).any(|word| denies_what_follows(word)),
            words,
            terms: terms(text).into_iter().collect(),
        }
    }

    pub(crate) fn relation_to(&self, other: &Self) -> Option<Relation> {
        if self.chooses_otherwise(other) || self.subject.reverses(&other.subject) {
            return Some(Relation::Opposed);
        }
        let shared = || self.terms.intersection(&other.terms);
        let count = shared().count();
        let (short, long) =
            (self.terms.len().min(other.terms.len()), self.terms.len().max(other.terms.len()));
        let is_all_shared = count == short && 2 * short > long && long - short <= 1 || 4 * count >= 3 * long;
        // One everyday word in common is chance.
        let is_telling = count > 1 || shared().any(|term| weight(term) >= 1.0);
        match self.subject.stance_to(&other.subject) {
            Some(Stance::Same) if is_all_shared => Some(Relation::Same),
            Some(_) => Some(Relation::Variant),
            None if count > 1 && 2 * count >= short.max(3) => Some(Relation::Variant),
            None => (is_telling && 2.0 * count as f32 / (short + long) as f32 >= LEAST_LIKENESS)
                .then_some(Relation::Similar),
        }
    }

    /// "The limit is 30" and "The limit is 60", but not "Berth 1 is shut" and "Berth 2 is shut".
    fn chooses_otherwise(&self, other: &Self) -> bool {
        let mut differing = (0..self.words.len()).filter(|at| other.words.get(*at) != Some(&self.words[*at]));
        let (Some(at @ 1..), None) = (differing.next(), differing.next()) else { return false };
        let is_value = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit()) || word.trim_end_matches('s').ends_with("day")
        };
        let has_subject = at >= 2
            && is_value(&self.words[at])
            && !self.words[at..].iter().any(|word| ["is", "are"].contains(&word.as_str()));
        self.words.len() == other.words.len()
            && self.words.len() >= 3
            && !self.is_ban
            && (CHOOSING.contains(&self.words[at - 1].as_str()) || has_subject)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relation_is_the_same_from_either_side() {
        for (one, other, relation) in [
            ("Store depths in metres.", "Depths are always stored in metres", Some(Relation::Same)),
            ("Moor at the fuel dock.", "Don't moor at the fuel dock.", Some(Relation::Opposed)),
            ("The speed limit is 5.", "The speed limit is 8.", Some(Relation::Opposed)),
            ("Never moor at the fuel dock.", "Never fish at the fuel dock.", Some(Relation::Variant)),
            ("Depths are in metres.", "The office shuts at noon.", None),
        ] {
            let (one, other) = (Compared::of(one), Compared::of(other));
            assert_eq!([one.relation_to(&other), other.relation_to(&one)], [relation; 2], "{:?}", one.words);
        }
    }
}
