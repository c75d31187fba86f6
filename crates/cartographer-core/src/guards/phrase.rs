//! Finds the lines that use a phrase, and tells a use from a mention as history.

use std::sync::OnceLock;

use regex::Regex;

use crate::language::tokens::Words;
use crate::read::rules::Rules;

/// On a line, or alone on the line above, it lets a retired phrase stand.
pub const ALLOW_MARK: &str = "automap:allow";
/// Stands for the phrase in the `history` term.
const PLACEHOLDER: &str = "retiredphrase";
const CONTEXT_BYTES: usize = 400;

pub(crate) struct Phrase {
    words: String,
    regex: OnceLock<Option<Regex>>,
}

/// The first place on one line where a phrase stands.
pub(crate) struct Use<'t> {
    pub(crate) line: usize,
    pub(crate) text: &'t str,
    /// The text around each place on that line.
    places: Vec<(&'t str, &'t str)>,
}

impl Phrase {
    pub(crate) fn new(words: &str) -> Self {
        Self { words: words.to_owned(), regex: OnceLock::new() }
    }

    /// Rules out most texts before anything is compiled. `lower` is the text in lower case.
    pub(crate) fn may_be_in(words: &str, lower: &str) -> bool {
        !lower.is_empty() && words.split_whitespace().all(|word| lower.contains(&word.to_lowercase()))
    }

    /// The lines on which it stands as words of their own, and which do not carry the mark.
    pub(crate) fn uses<'t>(&self, text: &'t str) -> impl Iterator<Item = Use<'t>> + use<'t> {
        const MOST_ON_A_LINE: usize = 20;
        let regex = self.regex.get_or_init(|| {
            let words: Vec<String> = self.words.split_whitespace().map(regex::escape).collect();
            Regex::new(&format!("(?i){}", words.join(r"[\s*_`\[\]]+"))).ok().filter(|_| !words.is_empty())
        });
        let is_glued = |edge: Option<char>, own: Option<char>| {
            edge.zip(own).is_some_and(|(edge, own)| {
                edge.is_alphanumeric() && own.is_alphanumeric() && own.len_utf8() < 3
            })
        };
        let mut uses: Vec<(Use<'t>, bool)> = Vec::new();
        let mut line = 1;
        let mut counted = 0;
        for hit in regex.iter().flat_map(|regex| regex.find_iter(text)) {
            let (before, after) = (&text[..hit.start()], &text[hit.end()..]);
            line += before[counted..].matches('\n').count();
            counted = hit.start();
            if is_glued(before.chars().next_back(), hit.as_str().chars().next())
                || is_glued(after.chars().next(), hit.as_str().chars().next_back())
            {
                continue;
            }
            match uses.last_mut().filter(|(last, _)| last.line == line) {
                Some((last, _)) => {
                    last.places.extend((last.places.len() < MOST_ON_A_LINE).then_some((before, after)))
                }
                None => {
                    let mut above = before.rsplit('\n');
                    let start = before.len() - above.next().unwrap_or("").len();
                    let own = text[start..].lines().next().unwrap_or("").trim();
                    let is_allowed = own.contains(ALLOW_MARK)
                        || above.next().is_some_and(|above| {
                            above.trim_matches(|c: char| !c.is_alphabetic()) == ALLOW_MARK
                        });
                    uses.push((Use { line, text: own, places: vec![(before, after)] }, is_allowed));
                }
            }
        }
        uses.into_iter().filter(|(_, is_allowed)| !is_allowed).map(|(found, _)| found)
    }
}

impl Use<'_> {
    pub(crate) fn is_history(&self, rules: &Rules) -> bool {
        self.places.iter().all(|(before, after)| is_history(rules, before, after))
    }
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
        let rules = Rules::new(&crate::base::Settings::default()).unwrap();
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
            "Remove oldpier from the config",
            "I deleted the last oldpier in the settings.",
            "Switch the gauges from oldpier to newquay",
            "Change oldpier to newquay",
            "I'll search the repository for oldpier first.",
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
            "Remove the logs on oldpier",
            "Switch the gauges to oldpier",
            "Fetch the readings from oldpier",
            "Look for the logs on oldpier.",
        ] {
            assert!(!is_past(text), "{text}");
        }
    }
}
