//! What a journal dwells on.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::blocks::Shape;
use super::{Document, dates};
use crate::base::text::pattern;
use crate::language::terms::{is_everyday, terms};

pub(crate) const MOST_THEMES: usize = 60;

/// A log is mostly a record of work. These words mark where its writer stops to think.
static MUSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:wonder(?:ing)?|unclear|puzzl\w+|curious|not sure|no idea|(?:do not|don't) (?:know|understand)|keeps? \w+ing|kept \w+ing|again|recurring|look into|bothers?|worr\w+)\b",
    )
});

/// Two telling words in a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Theme {
    pub(crate) words: String,
    /// That of its entry, if the entry has one.
    pub(crate) day: Option<Date>,
}

impl Theme {
    /// The latest ones. In a reflection every sentence counts.
    pub(crate) fn all_in(document: &Document<'_>, is_reflection: bool) -> Vec<Self> {
        let is_telling = |word: &str| {
            word.len() > 2
                && word.chars().all(char::is_alphabetic)
                && matches!(&terms(word)[..], [term] if !is_everyday(term))
        };
        let mut themes = Vec::new();
        for block in document
            .body()
            .rev()
            .filter(|block| matches!(document.blocks[*block].shape, Shape::Paragraph | Shape::Item { .. }))
        {
            let sentences = document
                .source(block)
                .split(". ")
                .filter(|sentence| is_reflection || MUSING.is_match(sentence));
            for clause in
                sentences.flat_map(|sentence| sentence.split([',', ';', ':', '.', '?', '!', '(', ')']))
            {
                let day = document.headings(block).find_map(|heading| dates::find(document.source(heading)));
                let words: Vec<&str> = clause.split_whitespace().collect();
                for pair in words
                    .windows(2)
                    .filter(|pair| pair.iter().all(|word| is_telling(word) && !MUSING.is_match(word)))
                {
                    let theme = Self { words: pair.join(" ").to_lowercase(), day };
                    themes.extend((!themes.contains(&theme)).then_some(theme));
                }
            }
            if themes.len() >= MOST_THEMES {
                break;
            }
        }
        themes.truncate(MOST_THEMES);
        themes
    }
}
