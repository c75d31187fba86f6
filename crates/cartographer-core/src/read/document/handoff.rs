//! What a handoff leaves for the next session.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::blocks::Shape;
use super::{Document, field};
use crate::base::text::{pattern, plain, shorten, table_cells};
use crate::read::rules::Rules;

pub(crate) const WAKE_LINE_PLACEHOLDER: &str = "(write your wake line here)";
const NOT_THERE: [&str; 8] = ["write", "create", "draft", "add", "start", "deleted", "removed", "renamed"];
const MAX_ITEMS: usize = 30;
const MAX_EDITIONS: usize = 12;
const MAX_CITATIONS: usize = 40;

static FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)[\w./\\~:*<>{}-]*\w\.(?:md|markdown|txt|sh|py|ps1|js|ts|rs|toml|json|ya?ml|csv|html)\b")
});
static STATED_COMMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xim) (?: (?-u:\b)bridge (?:\ (?:head|commit|hash|is|at|pushed|state|tip)){0,2} | (?:^|\|)[-\#*\ ]*(?:git\ |last\ )?(?:head|commit) )
        [\ :*`@=(|]{1,8} ([0-9a-f]{40}|[0-9a-f]{7,12})(?-u:\b)",
    )
});

/// What a handoff leaves for the next session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handoff {
    pub(crate) wake_line: Option<String>,
    pub(crate) open_items: Vec<String>,
    pub(crate) risks: Vec<String>,
    pub(crate) next_action: Option<String>,
    pub(crate) read_first: Vec<String>,
    /// What the next session must leave alone.
    pub(crate) cautions: Vec<String>,
    /// The commit that it says the bridge was at.
    pub commit: Option<String>,
    /// The handoffs that it was written over, the oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier: Vec<Edition>,
}

/// One version of a handoff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edition {
    pub(crate) blob: crate::base::ObjectId,
    pub(crate) when: jiff::Timestamp,
    pub(crate) open_items: Vec<String>,
}

impl Handoff {
    /// Takes the place of `old`. A change that leaves the wake line and the open items is an edit, and no new handoff.
    pub(crate) fn succeed(&mut self, old: &Self, blob: crate::base::ObjectId, when: jiff::Timestamp) {
        self.earlier.clone_from(&old.earlier);
        if (&self.wake_line, &self.open_items) != (&old.wake_line, &old.open_items) {
            self.earlier.push(Edition { blob, when, open_items: old.open_items.clone() });
            self.earlier.drain(..self.earlier.len().saturating_sub(MAX_EDITIONS));
        }
    }
    pub(crate) fn read(document: &Document<'_>, rules: &Rules) -> Self {
        let mut handoff = Self::default();
        let is_under = |block, term| {
            document.headings(block).take(2).any(|heading| {
                (heading >= document.body().start || document.blocks[heading].level() != Some(1))
                    && rules.says(term, document.source(heading))
            })
        };
        for (index, block) in document.blocks.iter().enumerate() {
            let source = document.source(index);
            if block.level().is_some()
                || matches!(
                    block.shape,
                    Shape::Columns
                        | Shape::Item { nested: true, .. }
                        | Shape::Item { ticked: Some(true), .. }
                )
            {
                continue;
            }
            let labelled =
                |term| field(source).is_some_and(|(key, value)| !value.is_empty() && rules.says(term, &key));
            let after_label = || {
                plain(source).split_once(':').map(|(_, value)| value.trim().to_owned()).unwrap_or_default()
            };
            let entry = || if block.shape == Shape::Row { fullest_cell(source) } else { plain(source) };
            let is_listed =
                |other: usize| matches!(document.blocks[other].shape, Shape::Item { .. } | Shape::Row);
            let is_afterword = block.shape == Shape::Paragraph
                && block.heading.is_some_and(|heading| (heading..index).any(is_listed));
            let is_done = source.contains("~~") || rules.says("done_mark", source);
            if rules.says("caution", source) && block.shape != Shape::Code {
                handoff.cautions.push(entry());
            }
            if labelled("next_action") && !is_done {
                handoff.next_action.get_or_insert_with(after_label);
            } else if labelled("read_first") {
                handoff.read_first.push(after_label());
            } else if is_under(index, "read_first") && !is_afterword {
                handoff.read_first.push(entry());
            } else if labelled("wake_heading") {
                handoff.wake_line = Some(after_label());
            } else if is_under(index, "wake_heading") {
                handoff.wake_line.get_or_insert_with(entry);
            } else if is_done || block.shape == Shape::Code || (is_afterword && !labelled("open_heading")) {
                continue;
            } else if handoff.next_action.is_none() && is_under(index, "next_action") {
                handoff.next_action = Some(entry());
            } else if labelled("risk_heading") {
                handoff.risks.push(after_label());
            } else if labelled("open_heading") {
                handoff.open_items.push(after_label());
            } else if is_under(index, "risk_heading") {
                handoff.risks.push(entry());
            } else if matches!(block.shape, Shape::Item { ticked: Some(false), .. })
                || is_under(index, "open_heading")
            {
                handoff.open_items.push(entry());
            }
        }
        let stated = |term| {
            document
                .header
                .fields
                .iter()
                .find(|(key, value)| !value.is_empty() && rules.says(term, key))
                .map(|(_, value)| value.clone())
        };
        handoff.next_action = stated("next_action")
            .or(handoff.next_action)
            .filter(|action| !rules.says("nothing", action))
            .map(|action| shorten(&action, 400));
        handoff.read_first.extend(stated("read_first").filter(|_| handoff.read_first.is_empty()));
        handoff.read_first =
            handoff.read_first.iter().take(MAX_ITEMS).map(|item| shorten(item, 120)).collect();
        for list in [&mut handoff.open_items, &mut handoff.risks, &mut handoff.cautions] {
            *list = list
                .iter()
                .filter(|item| !rules.says("nothing", item))
                .take(MAX_ITEMS)
                .map(|item| shorten(item, 200))
                .collect();
        }
        handoff.wake_line =
            handoff.wake_line.filter(|line| line != WAKE_LINE_PLACEHOLDER).map(|line| shorten(&line, 400));
        handoff.commit = STATED_COMMIT.captures(document.text).map(|found| found[1].to_lowercase());
        handoff
    }
}

fn fullest_cell(row: &str) -> String {
    let cells = table_cells(row);
    let text = cells.iter().find(|cell| cell.split_whitespace().count() > 1);
    plain(text.or_else(|| cells.iter().max_by_key(|cell| cell.len())).map_or(row, String::as_str))
}

/// The relative paths and file names that `text` cites.
pub(crate) fn cited_files(text: &str) -> Vec<String> {
    const SPACES: [char; 2] = [' ', '\n'];
    let mut cited: Vec<String> = Vec::new();
    let mut read_to = 0;
    for dot in memchr::memchr_iter(b'.', text.as_bytes()) {
        if dot < read_to || !text[dot + 1..].starts_with(char::is_alphabetic) {
            continue;
        }
        let start = text[..dot].rfind(SPACES).map_or(0, |space| space + 1);
        read_to = text[dot..].find(SPACES).map_or(text.len(), |length| dot + length);
        let word = &text[start..read_to];
        // "Write RELAY/PLAN.md tomorrow" does not claim that it exists.
        let before = text[..start].rsplit(SPACES).nth(1).unwrap_or("");
        if !(5..400).contains(&word.len()) || NOT_THERE.iter().any(|verb| verb.eq_ignore_ascii_case(before)) {
            continue;
        }
        for found in FILE.find_iter(word) {
            let path = found.as_str().replace('\\', "/");
            let path = path.trim_start_matches('*').trim_start_matches("../").trim_start_matches("./");
            let is_concrete = !path.contains(['*', '<', '>', '{', ':'])
                && !path.contains("..")
                && !path.starts_with(['/', '~']);
            if is_concrete && cited.len() < MAX_CITATIONS && !cited.iter().any(|known| known == path) {
                cited.push(path.to_owned());
            }
        }
    }
    cited
}
