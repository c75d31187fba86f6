//! Tells a restatement from a different statement.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::negation;
use crate::base::Id;
use crate::base::text::pattern;
use crate::language::tokens::{Words, class};

/// Words that frame a statement, and may come and go when it is said again.
const FRAMING: &str = "a an the this that these those is are was were be been being do does did has have had will shall must \
    should would of for in at by it its s we our us you your i my they their and so as then also just still again please now \
    always really indeed note reminder remember decision decided decide rule correction corrected standing standard canonical \
    canon agreed confirmed said told already repeat once like ok okay all every henceforth";
static ONWARD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(?:from (?:now|here|today) on(?:wards?)?|(?:going|moving) forward)\b")
});
/// These change what is said as surely as a digit does.
const DECISIVE: &str = "zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred \
    thousand half twice first second third monday tuesday wednesday thursday friday saturday sunday except unless only before after \
    stop avoid longer off may can forbidden banned barred prohibited disallowed cancelled canceled revoked reversed withdrawn \
    retired rejected wrong false untrue optional less more";
/// From this many words on, a near-copy may also add some in the middle.
const LONG_STATEMENT: usize = 20;
/// The shorter statement must have this share of the longer one's words.
const LEAST_SHARE: f64 = 0.7;
const SHORTEST_WITH_TYPO: usize = 5;

fn word_set(words: &'static str) -> FxHashSet<&'static str> {
    words.split_whitespace().collect()
}

/// The words that carry a statement, in order.
pub(crate) struct Statement {
    words: Vec<String>,
    /// Its numbers, code and negations, which a restatement must keep exactly.
    fixed: Vec<String>,
    /// Capitalised inside a sentence.
    names: Vec<String>,
    /// Positions in `words`.
    denied: Vec<usize>,
    /// Every word, unstemmed.
    spelled: Vec<String>,
}

/// Enough of a statement to rule out nearly all others without reading them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sketch {
    /// A restatement has the same.
    fixed: Id,
    /// Two bytes of a hash of each word, in order.
    #[serde(with = "hex")]
    words: Vec<u8>,
}

impl Sketch {
    pub(crate) fn words(&self) -> impl ExactSizeIterator<Item = u16> {
        self.words.as_chunks().0.iter().copied().map(u16::from_be_bytes)
    }

    /// One has all the words of the other.
    pub(crate) fn may_restate(&self, other: &Self) -> bool {
        let (short, long) = if self.words.len() <= other.words.len() { (self, other) } else { (other, self) };
        let mut rest = long.words();
        self.fixed == other.fixed
            && short.words().all(|word| rest.find(|theirs| *theirs >= word) == Some(word))
    }
}

impl Statement {
    pub(crate) fn read(text: &str) -> Self {
        static SKIPPED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| word_set(FRAMING));
        static FIXED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| word_set(DECISIVE));
        let text = crate::language::label::statement(text);
        let text = ONWARD.replace_all(&text, "");
        let tokens = Words::read(&text, str::to_owned);
        let mut statement = Self {
            words: Vec::new(),
            fixed: Vec::new(),
            names: Vec::new(),
            denied: Vec::new(),
            spelled: Vec::new(),
        };
        let mut is_denying = false;
        for (index, token) in tokens.tokens.iter().enumerate() {
            let word = token.word.as_str();
            let is_negation = negation::is_negation(word);
            let is_first = tokens.sentences.iter().any(|sentence| sentence.tokens.start == index);
            is_denying &= !is_first && token.class != 0 && !["but", "and", "because"].contains(&word);
            is_denying |= negation::denies_what_follows(word);
            let is_unit = word.len() <= 2
                && index > 0
                && tokens.tokens[index - 1].class & class::NUMBER != 0
                && word.ends_with(['s', 'm'])
                && word != "is";
            let is_name =
                token.class & class::CODE != 0 || (token.class & class::CAPITALISED != 0 && !is_first);
            // "Plan A" and "Plan B" differ, though "a" is a framing word.
            let is_letter_name =
                word.len() == 1 && word != "i" && token.class & class::CAPITALISED != 0 && !is_first;
            if token.class & !(class::MENTIONED | class::QUOTED) == 0
                || (SKIPPED.contains(word) && !is_letter_name && !is_unit)
            {
                continue;
            }
            let stem = if is_negation { "not" } else { stem(word, token.class) };
            if is_negation || is_unit || FIXED.contains(word) || word.contains(|c: char| c.is_ascii_digit()) {
                let is_negative = text[..token.start].ends_with(" -") || text[..token.start].ends_with('−');
                statement.fixed.push(format!("{}{stem}", if is_negative { "-" } else { "" }));
            } else if is_name {
                statement.names.push(word.to_owned());
            }
            statement.denied.extend(is_denying.then_some(statement.words.len()));
            statement.words.push(stem.to_owned());
        }
        statement
            .fixed
            .extend(text.matches(['<', '>', '≤', '≥', '$', '€', '£', '%', '+', '#']).map(str::to_owned));
        statement.fixed.extend(
            text.split(' ').filter(|word| word.starts_with("--") && word.len() > 2).map(str::to_owned),
        );
        statement.spelled = tokens.tokens.into_iter().map(|token| token.word).collect();
        statement
    }

    /// Its words, without the negations, which a reversal on the same subject changes.
    pub(crate) fn telling_words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| is_telling(word))
    }

    /// The telling words that follow a negation in their clause.
    pub(crate) fn denied_words(&self) -> impl Iterator<Item = &str> {
        self.denied.iter().map(|position| self.words[*position].as_str()).filter(|word| is_telling(word))
    }

    /// The telling words of what it ranks or schedules second, as "tests" in "migrations before tests".
    pub(crate) fn later_words(&self) -> impl Iterator<Item = &str> {
        let position = |pivots: &[&str]| self.words.iter().position(|word| pivots.contains(&word.as_str()));
        let later = match (position(&["befor", "over"]), position(&["after"])) {
            (Some(pivot), _) => &self.words[pivot + 1..],
            (None, Some(pivot)) => &self.words[..pivot],
            (None, None) => &[],
        };
        later.iter().map(String::as_str).filter(|word| is_telling(word))
    }

    pub(crate) fn sketch(&self) -> Sketch {
        // A typo leaves a word the letters that it had.
        let hash = |word: &String| Id::of("word", &[&String::from_iter(letters(word))]).number() as u16;
        let words: std::collections::BTreeSet<u16> = self.words.iter().map(hash).collect();
        Sketch {
            fixed: Id::of("fixed", &[&self.fixed.join(" ")]),
            words: words.into_iter().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// One says what the other does, in the same order, and at most adds a little. No word may be
    /// swapped for another, since a name in lower case looks like any word; only a typo may be mended.
    pub(crate) fn restates(&self, other: &Self) -> bool {
        let (short, long) = if (self.words.len(), &self.words) <= (other.words.len(), &other.words) {
            (self, other)
        } else {
            (other, self)
        };
        let has_names = |a: &Self, b: &Self| a.names.iter().all(|name| b.spelled.contains(name));
        if short.words.len() < 2 || (short.words.len() as f64) < LEAST_SHARE * long.words.len() as f64 {
            return false;
        }
        let is_same = |(a, b): (&String, &String)| a == b || is_typo(a, b);
        let mut rest = long.words.iter();
        // One word in the middle can reverse a short statement.
        let is_contained = if short.words.len() < LONG_STATEMENT {
            long.words.windows(short.words.len()).any(|run| run.iter().zip(&short.words).all(is_same))
        } else {
            short.words.iter().all(|word| rest.any(|theirs| is_same((word, theirs))))
        };
        is_contained && self.fixed == other.fixed && has_names(self, other) && has_names(other, self)
    }

    /// The share of the shorter statement's telling words that the other has too.
    pub(crate) fn overlap(&self, other: &Self) -> f64 {
        let ours: FxHashSet<&str> = self.telling_words().collect();
        let theirs: FxHashSet<&str> = other.telling_words().collect();
        let shared = ours.intersection(&theirs).count();
        if shared < 2 { 0.0 } else { shared as f64 / ours.len().min(theirs.len()).max(3) as f64 }
    }
}

/// Whether a stem says what a statement is about, rather than how it was put.
fn is_telling(word: &str) -> bool {
    const WORDING: &str = "not to on with from or if when but here there use using used want need make mak sure can could would me \
        stop avoid instead rather than quit wrong nope yes yeah hey wait actually time tim many how what why forgot keep mind ever \
        get let up out into about any some only prefer ensur seriously am don tool told ask say before befor after over";
    static SKIPPED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| word_set(WORDING));
    !SKIPPED.contains(word) && word != "us"
}

/// Two letters swapped, or one doubled. Any other single letter may make another name.
fn is_typo(a: &str, b: &str) -> bool {
    a.len().min(b.len()) >= SHORTEST_WITH_TYPO && strsim::osa_distance(a, b) == 1 && letters(a) == letters(b)
}

fn letters(word: &str) -> Vec<char> {
    let mut letters: Vec<char> = word.chars().collect();
    if word.len() >= SHORTEST_WITH_TYPO && !word.contains(|c: char| c.is_ascii_digit()) {
        letters.sort_unstable();
        letters.dedup();
    }
    letters
}

fn stem(word: &str, classes: u16) -> &str {
    if classes & class::WORD == 0 || word.len() < 5 {
        return word
            .strip_suffix('s')
            .filter(|stem| classes & class::WORD != 0 && stem.len() == 3)
            .unwrap_or(word);
    }
    ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merges(a: &str, b: &str) -> bool {
        let a = Statement::read(a);
        let b = Statement::read(b);
        assert_eq!(a.restates(&b), b.restates(&a));
        let ours = a.sketch();
        let theirs = b.sketch();
        a.restates(&b) && ours.may_restate(&theirs)
    }

    #[test]
    fn restatements_merge() {
        let rule = "Decision: tide tables are stored in UTC, never in local time.";
        assert!(merges(rule, "From now on the tide tables must be stored in UTC, not in local time!"));
        assert!(merges(rule, "Reminder: tide tables are stored in UTC, never in local time, as promised."));
        assert!(merges(rule, "Decision: tide tables are stored in UTC, never in locaal time."));
    }

    #[test]
    fn a_number_a_name_or_a_negation_keeps_them_apart() {
        let rule = "Decision: the nightly backup goes to oldpier at 02:00, and Ines checks the report.";
        for other in [
            ("02:00", "03:00"),
            ("oldpier", "newquay"),
            ("Ines", "Otter"),
            ("goes", "never goes"),
            ("the report", "the report with Otter"),
        ] {
            assert!(!merges(rule, &rule.replace(other.0, other.1)), "{other:?}");
        }
        for (one, other) in [
            ("pushes", "is forbidden to push"),
            ("stays on", "stays off"),
            ("opens at 6 am", "opens at 6 pm"),
            ("waits 30 s", "waits 30 ms"),
            ("takes 10%", "takes 10"),
            ("asks Simon", "asks Simone"),
            ("calls hosta", "calls hostab"),
            ("speaks C", "speaks C++"),
            ("runs `git push`", "runs `git push --force`"),
            ("copies from DESK to LAP", "copies to DESK from LAP"),
        ] {
            let said = |words| format!("The harbour's nightly release job {words}.");
            assert!(!merges(&said(one), &said(other)), "{one}");
            assert_ne!(crate::language::normalise(one), crate::language::normalise(other));
        }
        assert!(!merges("Indent with tabs, not spaces.", "Indent with spaces, not tabs."));
        assert!(!merges("We follow plan A for the pier repairs.", "We follow plan B for the pier repairs."));
    }
}
