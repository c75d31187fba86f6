//! What a letter, a handoff or a status file asks of somebody.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::blocks::Shape;
use super::{Document, field};
use crate::base::text::{pattern, plain, shorten};
use crate::language::negation::first_denial;
use crate::read::rules::Rules;

const MOST_REQUESTS: usize = 8;

static DEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:by|before|due|deadline:?|until) ((?:next |this )?(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tonight|tomorrow|noon|eod|end of (?:the )?(?:day|week|month))\b|[0-9]{4}-[0-9]{2}-[0-9]{2}|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* [0-9]{1,2}\b|[0-9]{1,2}(?::[0-9]{2}| ?[ap]m))",
    )
});

/// Whether it is for the operator is known only with the roster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) text: String,
    /// The heading that it stands under, if that says that it waits for somebody.
    pub(crate) heading: String,
    /// It speaks to whomever the document is for.
    pub(crate) is_to_reader: bool,
    pub(crate) deadline: Option<String>,
    pub(crate) line: usize,
}

impl Request {
    pub(crate) fn all_in(document: &Document<'_>, rules: &Rules) -> Vec<Self> {
        let read = |index: usize| {
            let (block, source) = (&document.blocks[index], document.source(index));
            let is_over = matches!(block.shape, Shape::Item { ticked: Some(true), .. })
                || source.contains("~~")
                || rules.says("done_mark", source);
            if block.level().is_some() || matches!(block.shape, Shape::Code | Shape::Columns) || is_over {
                return None;
            }
            let text = plain(source);
            let heading = block
                .heading
                .map(|heading| plain(document.source(heading)))
                .filter(|heading| rules.says("waits_for", heading));
            let label = field(source).filter(|(key, _)| rules.says("waits_for", key));
            let sentences: Vec<&str> = text.split_inclusive(". ").collect();
            let asks = |term| {
                sentences.iter().position(|sentence| {
                    rules.says(term, sentence) && !sentence.trim_start().starts_with(['"', '“', '>'])
                })
            };
            let to_reader = asks("asks_reader");
            let first = if label.is_some() || heading.is_some() {
                0
            } else {
                to_reader.or_else(|| asks("asks_other"))?
            };
            let text = sentences[first..].concat();
            let is_nothing = rules.says("nothing", label.as_ref().map_or(&text, |(_, value)| value))
                || first_denial(sentences.get(first)?).is_some_and(|at| at < 12);
            (!is_nothing).then(|| Self {
                deadline: DEADLINE.captures(&text).map(|found| found[1].to_owned()),
                text: shorten(text.trim(), 240),
                is_to_reader: to_reader.is_some()
                    || heading.iter().any(|heading| heading.to_lowercase().contains(" you")),
                heading: heading.unwrap_or_default(),
                line: document.lines(&block.bytes).0,
            })
        };
        (0..document.blocks.len()).filter_map(read).take(MOST_REQUESTS).collect()
    }
}
