//! Finds retired phrases in use, and passes their mention as history.

use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::civil::Date;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ledger::Ledger;
use crate::subject::{Stance, Subject};
use crate::text::without_own_output;
use crate::text::words::Words;
use crate::time::{MINUTE, age};
use crate::{Id, Rules};

/// On a line, or alone on the line above, it lets a retired phrase stand.
pub const ALLOW_MARK: &str = "automap:allow";
/// Stands for the phrase in the `history` term.
const PLACEHOLDER: &str = "retiredphrase";
const CONTEXT_BYTES: usize = 400;
const MAX_FOUND: usize = 1000;

/// A phrase whose further use is a relapse.
#[non_exhaustive]
pub struct Retired {
    /// The words.
    pub phrase: String,
    /// The fact that retires it.
    pub fact: Id,
    /// That fact's title.
    pub title: String,
    /// That fact's file.
    pub fact_path: String,
    /// When it was retired.
    pub since: Timestamp,
    /// The ledger file that retired it: a commit that holds this file is later than the verdict.
    pub ledger_file: String,
    /// A commit whose text is all older than the correction.
    pub baseline: Option<String>,
    /// The bridge's commit when it was retired.
    pub head: Option<String>,
    /// The date of the correction itself.
    pub corrected_on: Option<Date>,
    /// The correction itself may say the phrase.
    pub source_path: String,
    quote: String,
    regex: Regex,
}

/// A retired phrase in use.
#[non_exhaustive]
pub struct Found<'a> {
    /// The phrase.
    pub retired: &'a Retired,
    /// The line's number.
    pub line: usize,
    /// The line's text.
    pub text: String,
}

/// What new text is searched for: retired phrases, and the ids of facts.
#[derive(Default)]
pub struct Watchlist {
    retired: Vec<Retired>,
    facts: FxHashMap<String, Id>,
    /// When each fact was promoted, and its wordings.
    wordings: Vec<(Id, Timestamp, [String; 3])>,
    /// Those as subjects, which only a new prompt needs.
    points: OnceLock<Vec<(Id, Subject)>>,
    /// No earlier text can be a relapse or a citation.
    since: Option<Timestamp>,
}

impl Watchlist {
    /// The phrases and ids of the facts in force at `now`.
    pub fn new(ledger: &Ledger, now: Timestamp) -> Self {
        let mut watchlist = Self::default();
        for kept in ledger.facts().filter(|kept| kept.is_in_force(now)) {
            let fact = &kept.fact;
            watchlist.facts.insert(fact.id.short(), fact.id);
            watchlist.wordings.push((
                fact.id,
                kept.promoted,
                [&fact.title, &fact.text, &fact.quote].map(String::clone),
            ));
            watchlist.since = Some(watchlist.since.map_or(kept.promoted, |since| since.min(kept.promoted)));
            for (phrase, operation) in fact.retires.iter().zip(&kept.retired_in) {
                let Some(((operation, file), regex)) = ledger.operation(*operation).zip(phrase_regex(phrase))
                else {
                    continue;
                };
                watchlist.retired.push(Retired {
                    phrase: phrase.clone(),
                    fact: fact.id,
                    title: fact.title.clone(),
                    fact_path: fact.path(),
                    since: operation.at,
                    ledger_file: file.to_owned(),
                    baseline: fact.source.commit.clone().or(operation.head.clone()),
                    head: operation.head.clone(),
                    corrected_on: fact.source.date,
                    source_path: fact.source.path.clone(),
                    quote: fact.quote.clone(),
                    regex,
                });
            }
        }
        watchlist
    }

    /// The retired phrases.
    pub fn retired(&self) -> &[Retired] {
        &self.retired
    }

    /// When the oldest of the facts was promoted.
    pub fn since(&self) -> Option<Timestamp> {
        self.since
    }

    /// Uses of retired phrases on the lines of `text` that `old` does not have.
    pub fn find(&self, rules: &Rules, path: &str, text: &str, old: &str) -> Vec<Found<'_>> {
        let text = without_own_output(text);
        let old_lines = std::cell::LazyCell::new(|| old.lines().map(str::trim).collect::<FxHashSet<&str>>());
        let mut found: Vec<Found<'_>> = Vec::new();
        for retired in &self.retired {
            let mut line = 1;
            let mut counted = 0;
            for hit in retired.regex.find_iter(&text) {
                let before = &text[..hit.start()];
                let after = &text[hit.end()..];
                line += before[counted..].matches('\n').count();
                counted = hit.start();
                let is_glued = |edge: Option<char>, own: Option<char>| {
                    edge.zip(own).is_some_and(|(edge, own)| {
                        edge.is_alphanumeric() && own.is_alphanumeric() && own.len_utf8() < 3
                    })
                };
                let is_repeat =
                    found.last().is_some_and(|last| last.line == line && std::ptr::eq(last.retired, retired));
                if is_repeat
                    || is_glued(before.chars().next_back(), hit.as_str().chars().next())
                    || is_glued(after.chars().next(), hit.as_str().chars().next_back())
                {
                    continue;
                }
                let mut above = before.rsplit('\n');
                let start = before.len() - above.next().unwrap_or("").len();
                let own = text[start..].lines().next().unwrap_or("").trim();
                let is_allowed = own.contains(ALLOW_MARK)
                    || above
                        .next()
                        .is_some_and(|above| above.trim_matches(|c: char| !c.is_alphabetic()) == ALLOW_MARK);
                // A journal that holds the correction can still relapse further down.
                let is_correction = retired.quote.contains(own) && own.len() > retired.phrase.len() + 8
                    || retired.source_path == path && (old.is_empty() || own.contains(&retired.quote));
                if !is_allowed
                    && !is_correction
                    && !old_lines.contains(own)
                    && !is_history(rules, before, after)
                {
                    found.push(Found { retired, line, text: own.to_owned() });
                }
                if found.len() >= MAX_FOUND {
                    break;
                }
            }
        }
        found.sort_by_key(|found| found.line);
        found
    }

    pub(crate) fn fact_that_says(&self, subject: &Subject) -> Option<Id> {
        let subjects = |(id, _, wordings): &(Id, Timestamp, [String; 3])| {
            wordings.each_ref().map(|wording| (*id, Subject::of(wording)))
        };
        let points = self.points.get_or_init(|| self.wordings.iter().flat_map(subjects).collect());
        points.iter().find(|(_, point)| subject.stance_to(point) == Some(Stance::Same)).map(|(id, _)| *id)
    }

    /// Whether `id` is a fact that held at `time`, give or take two machines' clocks.
    pub(crate) fn was_in_force(&self, id: Id, time: Timestamp) -> bool {
        self.wordings.iter().any(|(fact, promoted, _)| *fact == id && age(time, *promoted) < MINUTE)
    }

    /// The facts whose id `text` holds, alone or in their file's name.
    pub(crate) fn cited_in(&self, text: &str) -> Vec<Id> {
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| word.len() == 8 || word.len() == 16);
        let mut cited: Vec<Id> = words.filter_map(|word| self.facts.get(&word[..8]).copied()).collect();
        cited.sort();
        cited.dedup();
        cited
    }
}

fn phrase_regex(phrase: &str) -> Option<Regex> {
    let words: Vec<String> = phrase.split_whitespace().map(regex::escape).collect();
    Regex::new(&format!("(?i){}", words.join(r"[\s*_`]+"))).ok().filter(|_| !words.is_empty())
}

fn is_history(rules: &Rules, before: &str, after: &str) -> bool {
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    let after = &after[..after.floor_char_boundary(CONTEXT_BYTES)];
    // A sentence runs over a line break, but not into another item, row or paragraph.
    let continues =
        |line: &str| line.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '`' || c == '"');
    let (above, left) = before.rsplit_once('\n').unwrap_or(("", before));
    let (right, below) = after.split_once('\n').unwrap_or((after, ""));
    let above = above
        .rsplit('\n')
        .next()
        .filter(|above| !above.starts_with('#') && (left.is_empty() || continues(left)))
        .unwrap_or("");
    let below =
        below.lines().next().filter(|below| below.trim_start().starts_with(char::is_lowercase)).unwrap_or("");
    if left.matches("~~").count() % 2 == 1 && right.contains("~~") {
        return true;
    }
    let context =
        format!("{above} {} {PLACEHOLDER} {right} {below}", left.trim_start_matches(['-', '*', '+', ' ']))
            .replace(['`', '"', '“', '”'], " ");
    let sentences = Words::read(&context, |_| ()).sentences;
    sentences
        .into_iter()
        .map(|sentence| &context[sentence.bytes])
        .any(|sentence| sentence.contains(PLACEHOLDER) && rules.says("history", sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn history_is_told_from_use() {
        let rules = Rules::new(&crate::Settings::default()).unwrap();
        let is_past = |text: &str| {
            text.split_once("oldpier").is_some_and(|(before, after)| is_history(&rules, before, after))
        };
        for text in [
            "It is newquay (formerly `oldpier`).",
            "Use newquay, not oldpier.",
            "Not oldpier but newquay.",
            "- Wrong: `ssh ops@oldpier`",
            "We renamed oldpier last week.",
            "~~oldpier~~ newquay",
            "oldpier → newquay",
            "It used to be\ncalled oldpier.",
            "The name \"oldpier\" is retired.",
            "We avoid the word oldpier in every report.",
            "Do not use the term oldpier.",
            "This page is written without using oldpier.",
            "oldpier is to be avoided.",
            "I removed every mention of oldpier.",
            "Retired names: westquay, oldpier",
            "oldpier must not be used.",
        ] {
            assert!(is_past(text), "{text}");
        }
        for text in [
            "Copy it to oldpier tonight.",
            "The old files are on oldpier.",
            "oldpier was down before lunch.",
            "It was formerly slow. Now oldpier is fast.",
            "I replaced the disk in oldpier.",
            "Do not forget to restart oldpier.",
            "To avoid a clash, use oldpier.",
            "oldpier is out of disk space.",
        ] {
            assert!(!is_past(text), "{text}");
        }
    }
}
