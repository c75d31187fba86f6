//! The title and fields at the top of a document.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Block, LEAD_IN, Shape};
use super::dates;
use crate::base::text::{pattern, plain};

/// How many blocks of banner may stand above the title.
const BANNER_BLOCKS: usize = 6;
const MAX_BLOCKS: usize = 40;

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A(?:[^#\n][^\n]*\n|\n){0,6}?(---[ \t]*\n\n*[A-Za-z_-]+:(?s:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\z))",
    )
});
const LONGEST_KEY: usize = 29;
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r" [|·•/] |\t| {3,}"));

#[derive(Default)]
pub(crate) struct Header {
    pub(crate) title: Option<String>,
    pub(crate) title_block: Option<usize>,
    /// Lower-case keys. A line without a key has an empty one.
    pub(crate) fields: Vec<(String, String)>,
    /// The blocks that it takes up.
    pub(crate) blocks: Range<usize>,
}

pub(super) fn front_matter(text: &str) -> Option<Range<usize>> {
    let head = &text[..text.floor_char_boundary(4000)];
    if !head.lines().take(7).any(|line| line.starts_with("---")) {
        return None;
    }
    let found = FRONT_MATTER.captures(head)?.get(1)?;
    // Two rules with prose between them are not front matter.
    let is_yaml = |line: &str| {
        line.trim().is_empty()
            || line.starts_with([' ', '\t', '-', '#', '.'])
            || key_and_value(line).is_some()
    };
    found.as_str().lines().all(is_yaml).then(|| found.range())
}

impl Header {
    pub(super) fn read(text: &str, front_matter: Option<Range<usize>>, blocks: &[Block]) -> Self {
        let mut header = Self::default();
        for line in front_matter.map_or("", |range| &text[range]).lines() {
            // This is YAML, where a star is no emphasis.
            let value = line.split_once(':').map_or("", |(_, value)| value.trim().trim_matches(['"', '\'']));
            header.fields.extend(field(line).map(|(key, _)| (key, value.to_owned())));
        }
        let source = |block: &Block| &text[block.bytes.clone()];
        let is_title = |(index, block): &(usize, &Block)| match block.level() {
            Some(1) => true,
            Some(level) => {
                *index == 0
                    && level < LEAD_IN
                    && !blocks.iter().skip(1).any(|other| other.level() == Some(level))
            }
            None => false,
        };
        header.title_block =
            blocks.iter().enumerate().take(BANNER_BLOCKS).find(is_title).map(|(index, _)| index);
        let first_field = || {
            blocks
                .iter()
                .take(3)
                .position(|block| field(source(block)).is_some_and(|(key, _)| is_address(&key)))
        };
        let start = header.title_block.or_else(first_field).unwrap_or(0);
        header.blocks = start..start;
        for (index, block) in blocks.iter().enumerate().take(start + MAX_BLOCKS).skip(start) {
            let stacked = index > start
                && text[blocks[index - 1].bytes.end..block.bytes.start].matches('\n').count() <= 1;
            let line = source(block);
            let belongs = match block.shape {
                _ if header.title_block == Some(index) => true,
                Shape::Heading(1) => stacked || field(line).is_some_and(|(key, _)| is_address(&key)),
                Shape::Heading(level) if level < LEAD_IN => {
                    stacked && (is_byline(line) || field(line).is_some())
                }
                Shape::Heading(_) => is_byline(line),
                Shape::Paragraph => {
                    is_byline(line)
                        || field(line).is_some_and(|(key, _)| {
                            stacked || is_address(&key) || line.starts_with('*') && line.len() < 120
                        })
                }
                Shape::Item { .. } => field(line)
                    .is_some_and(|(key, _)| is_address(&key) || (stacked && header.fields.len() > 1)),
                _ => false,
            };
            if !belongs {
                break;
            }
            header.blocks.end = index + 1;
            if header.title_block != Some(index) || field(line).is_some_and(|(key, _)| is_address(&key)) {
                line.lines().for_each(|line| header.add_line(line));
            }
        }
        header.title = header.title_block.map(|index| plain(source(&blocks[index])));
        header.title = header
            .title
            .take()
            .or_else(|| header.first(&["title", "subject", "description", "summary"]).map(str::to_owned));
        header
    }

    fn add_line(&mut self, line: &str) {
        let line = line.replace(['*', '`'], "");
        let earlier = self.fields.len();
        for part in SEPARATOR.split(line.trim()) {
            match (field(part), self.fields[earlier..].last_mut()) {
                (Some(field), _) => self.fields.push(field),
                (None, Some((_, value))) => *value = format!("{value} | {part}"),
                (None, None) => self.fields.push((String::new(), part.to_owned())),
            }
        }
    }

    /// The values of `keys`, in the order of the keys.
    pub(crate) fn all<'a>(&'a self, keys: &[&str]) -> impl Iterator<Item = &'a str> {
        keys.iter().flat_map(move |wanted| {
            self.fields
                .iter()
                .filter(move |(key, value)| key == wanted && !value.is_empty())
                .map(|(_, value)| value.as_str())
        })
    }

    pub(crate) fn first(&self, keys: &[&str]) -> Option<&str> {
        self.all(keys).next()
    }
}

/// `Key: value`, with or without emphasis.
pub(crate) fn field(line: &str) -> Option<(String, String)> {
    memchr::memchr(b':', &line.as_bytes()[..line.len().min(48)])?;
    let line = line.lines().next()?;
    let line = line.replace('*', "");
    let (key, value) = key_and_value(&line)?;
    let key = key.trim().to_lowercase().replace(['_', '-'], " ");
    (key.split(' ').count() <= 4).then(|| (key, value.trim().to_owned()))
}

/// `Key: value`, after any bullet or emoji.
fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start_matches(|c: char| !c.is_ascii_alphanumeric()).split_once(':')?;
    let is_key =
        key.len() <= LONGEST_KEY && key.chars().all(|c| c.is_ascii_alphabetic() || " _/-".contains(c));
    (is_key && value.chars().next().is_none_or(char::is_whitespace)).then_some((key, value))
}

/// Keys that say who, when or what sort, and so mark a header wherever it stands.
fn is_address(key: &str) -> bool {
    const KEYS: [&str; 22] = [
        "from",
        "to",
        "date",
        "filed",
        "filed by",
        "author",
        "written by",
        "by",
        "status",
        "crew",
        "station",
        "session",
        "subject",
        "sent",
        "origin",
        "source",
        "class",
        "type",
        "authority",
        "supersedes",
        "agent",
        "deciders",
    ];
    KEYS.contains(&key)
}

/// A short line that dates or signs the document.
fn is_byline(line: &str) -> bool {
    let is_emphasised = line.starts_with(['*', '_']) && line.ends_with(['*', '_']);
    let is_terse = line.split_whitespace().count() <= 6 || line.contains(['|', '·']);
    line.len() < 240
        && ((is_emphasised || is_terse) && dates::find(line).is_some()
            || super::people::marked_name(line).is_some() && line.len() < 100)
}
