//! What a letter, a handoff or a status file asks of somebody.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::blocks::Shape;
use super::{Document, awaited, field};
use crate::base::text::{pattern, plain, shorten, table_cells};
use crate::read::rules::Rules;

const MOST_REQUESTS: usize = 24;
const SHORTEST_ALONE: usize = 20;

static DEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    let day = format!(
        r"(?:(?:next |this )?(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tonight|tomorrow|end of (?:the )?(?:day|week|month))|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}|{month} [0-9]{{1,2}}|[0-9]{{1,2}}(?:st|nd|rd|th)? {month})"
    );
    let hour = "(?:noon|midnight|eod|[0-9]{1,2}(?::[0-9]{2}(?: ?[ap]m)?| ?[ap]m))";
    pattern(&format!(
        r"(?i-u)\b(?:by|before|due|deadline:?|until|no later than) ({day}(?: (?:at )?{hour})?|{hour}(?: (?:on )?{day})?)\b"
    ))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["“][^"”]*["”]?"#));
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s).+?(?:[.?!] |\z)"));
/// "Mara, could you…", "@Mara please…" and "Mara: add my key".
static CALLED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A(?:\[ \] )?(?:@([A-Za-z][A-Za-z0-9-]+)|([A-Z][A-Za-z0-9-]+)[,:]) "));

/// Whether it is for the operator is known only with the roster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) text: String,
    /// Those whom it, or its heading, says that the work waits for.
    #[serde(default)]
    pub(crate) awaited: Vec<String>,
    /// It speaks to whomever the document is for.
    pub(crate) is_to_reader: bool,
    /// The name by which it calls on somebody, or the owner of a table's row.
    #[serde(default)]
    pub(crate) called: Option<String>,
    pub(crate) deadline: Option<String>,
    pub(crate) line: usize,
}

/// The column of a table that says whose task each row is.
fn owner_column(columns: &str) -> Option<usize> {
    let is_owner = |cell: &String| {
        ["owner", "who", "assignee", "waiting on"].contains(&plain(cell).to_lowercase().as_str())
    };
    table_cells(columns).iter().position(is_owner)
}

/// What a heading says of the blocks under it.
#[derive(Default)]
struct Section {
    is_settled: bool,
    is_waiting: bool,
    is_to_reader: bool,
    awaited: Vec<String>,
}

impl Section {
    fn under(heading: &str, rules: &Rules) -> Self {
        let (tokens, awaited) = (rules.tokens(heading), awaited::in_sentence(heading));
        let is_waiting = rules.has("waits_for", &tokens) || !awaited.is_empty();
        Self {
            is_settled: rules.has("settled_heading", &tokens),
            is_waiting,
            is_to_reader: is_waiting && heading.to_lowercase().contains(" you"),
            awaited,
        }
    }
}

/// One look at a whole block, which spares most of them the many looks at each sentence.
fn may_ask(document: &Document<'_>, index: usize, section: &Section, rules: &Rules) -> bool {
    let (block, source) = (&document.blocks[index], document.source(index));
    let has_cue = || {
        let tokens = rules.tokens(source);
        source.contains('?')
            || ["asks_reader", "asks_in_letter"].iter().any(|term| rules.has(term, &tokens))
            || field(source).is_some_and(|(key, _)| rules.says("waits_for", &key))
            || !awaited::in_sentence(&source.replace(['*', '_'], "").replace('\n', " ")).is_empty()
    };
    match block.shape {
        Shape::Heading(_) | Shape::Code | Shape::Columns | Shape::Item { ticked: Some(true), .. } => false,
        Shape::Row | Shape::Item { ticked: Some(false), .. } => true,
        _ => section.is_waiting || has_cue(),
    }
}

impl Request {
    pub(crate) fn all_in(document: &Document<'_>, rules: &Rules, is_letter: bool) -> Vec<Self> {
        let mut sections = FxHashMap::default();
        let mut owners = None;
        let read = |index: usize| {
            if document.blocks[index].shape == Shape::Columns {
                owners = owner_column(document.source(index));
            }
            let heading = document.blocks[index].heading;
            let section = sections.entry(heading).or_insert_with(|| {
                heading.map_or_else(Section::default, |heading| {
                    Section::under(&plain(document.source(heading)), rules)
                })
            });
            let may_ask = !section.is_settled && may_ask(document, index, section, rules);
            may_ask.then(|| Self::in_block(document, index, section, owners, rules, is_letter))?
        };
        let mut requests: Vec<Self> = (0..document.blocks.len()).filter_map(read).collect();
        // The tasks of all the others would crowd out a request.
        requests.sort_by_key(|request| !request.is_to_reader && request.awaited.is_empty());
        requests.truncate(MOST_REQUESTS);
        requests
    }

    fn in_block(
        document: &Document<'_>,
        index: usize,
        section: &Section,
        owners: Option<usize>,
        rules: &Rules,
        is_letter: bool,
    ) -> Option<Self> {
        let (block, source) = (&document.blocks[index], document.source(index));
        let is_over = source.contains("~~") || rules.says("done_mark", source);
        if is_over || is_letter && document.text[document.full_lines(index)].starts_with('>') {
            return None;
        }
        let (text, mut awaited) = (plain(source), section.awaited.clone());
        let label = field(source).filter(|(key, _)| rules.says("waits_for", key));
        let sentences: Vec<&str> = SENTENCE.find_iter(&text).map(|found| found.as_str()).collect();
        let first_that = |asks: &dyn Fn(&str) -> bool| {
            sentences.iter().position(|sentence| {
                asks(&QUOTED.replace_all(sentence, ""))
                    && !sentence.starts_with('>')
                    && !rules.says("waited", sentence)
            })
        };
        // A question that the writer goes on to answer is no request.
        let is_left_open = |sentence: &str| {
            block.shape != Shape::Row
                && text.ends_with(sentence)
                && sentence.ends_with('?')
                && !rules.says("courtesy", sentence)
        };
        let to_reader = first_that(&|sentence| {
            rules.says("asks_reader", sentence)
                || is_letter && (rules.says("asks_in_letter", sentence) || is_left_open(sentence))
        });
        let called_in = |text: &str| {
            CALLED.captures(text)?.iter().skip(1).flatten().next().map(|name| name.as_str().to_owned())
        };
        let owner = match block.shape {
            Shape::Row => owners.and_then(|column| table_cells(source).get(column).map(|cell| plain(cell))),
            Shape::Item { ticked: Some(false), .. } => called_in(&text),
            _ => None,
        };
        let first = if label.is_some() || section.is_waiting || owner.is_some() {
            0
        } else {
            to_reader.or_else(|| first_that(&|sentence| !awaited::in_sentence(sentence).is_empty()))?
        };
        let asking = sentences.get(first)?;
        awaited.extend(
            sentences[first..]
                .iter()
                .filter(|it| !rules.says("waited", it))
                .flat_map(|it| awaited::in_sentence(it)),
        );
        // "Your call." says nothing without what stands before it.
        let shown = if asking.len() < SHORTEST_ALONE { 0 } else { first };
        let text = match block.shape {
            Shape::Row => table_cells(source).iter().map(|cell| plain(cell)).collect::<Vec<_>>().join(", "),
            _ => sentences[shown..].concat(),
        };
        let is_nothing = rules.says("nothing", label.as_ref().map_or(&text, |(_, value)| value))
            || rules.says("waited", asking)
            || rules.says("denial", asking);
        // A later sentence in the past tense tells what was done by then.
        let mut dated =
            sentences[first..].iter().filter(|it| *it == asking || !rules.says("in_the_past", it));
        (!is_nothing).then(|| Self {
            deadline: dated.find_map(|sentence| Some(DEADLINE.captures(sentence)?[1].to_owned())),
            called: owner.or_else(|| {
                called_in(asking).or_else(|| called_in(sentences[0])).filter(|_| to_reader.is_some())
            }),
            text: shorten(text.trim(), 240),
            is_to_reader: to_reader.is_some() || section.is_to_reader,
            awaited,
            line: document.lines(&block.bytes).0,
        })
    }
}
