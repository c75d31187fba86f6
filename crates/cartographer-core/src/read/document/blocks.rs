//! Markdown as a flat list of blocks that know their lines and their heading.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::base::text::pattern;

/// The level of a line that acts as a heading without being one: bold, capitals, or ending in `:`.
pub(crate) const LEAD_IN: u8 = 7;
const MAX_DEPTH: usize = 64;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[ \t]*(?:[-*+•◦▪‣●○·–—→]|[0-9]{1,3}[.)])[ \t]+(\[[ xX]\][ \t]+)?"));
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^[>\ ]* (?: \[[0-9]{1,2}:[0-9]{2} | \[20[0-9]{2}-[0-9]{2}- | [0-9]{1,2}:[0-9]{2}\ [-—|] | (?:20[0-9]{2}-[0-9]{2}-[0-9]{2}[T\ ][0-9]{2}|[0-9]{2}:[0-9]{2}):[0-9]{2} | [❌✅✗✓⚠]
        | \*{1,2}[^*\n:]{1,40}:  | \*\*[^*\n]{1,40}\*\*: | [A-Z][A-Za-z0-9'-]*(?:\ [A-Za-z0-9\#'-]+){0,3}:\  | [a-z]+:\  )",
    )
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Heading(u8),
    Paragraph,
    /// `ticked` is the state of its checkbox, if it has one.
    Item {
        nested: bool,
        ticked: Option<bool>,
    },
    Columns,
    Row,
    Code,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) shape: Shape,
    /// The text, without its bullet or heading marks.
    pub(crate) bytes: Range<usize>,
    /// The heading block that this one stands under.
    pub(crate) heading: Option<usize>,
}

impl Block {
    pub(crate) fn level(&self) -> Option<u8> {
        if let Shape::Heading(level) = self.shape { Some(level) } else { None }
    }
}

/// The blocks of `text` from byte `from` on, or `None` if it nests beyond reason.
pub(super) fn parse(text: &str, from: usize) -> Option<Vec<Block>> {
    let mut builder = Builder { text, blocks: Vec::new(), inline: None, items: 0, item_start: None };
    let mut depth = 0;
    let mut inside_leaf = false;
    for (event, range) in Parser::new_ext(&text[from..], Options::ENABLE_TABLES).into_offset_iter() {
        let range = range.start + from..range.end + from;
        match &event {
            Event::Start(_) if depth == MAX_DEPTH => return None,
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        match event {
            Event::End(
                TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::TableHead
                | TagEnd::TableRow
                | TagEnd::HtmlBlock,
            ) => {
                inside_leaf = false;
            }
            _ if inside_leaf => {}
            Event::Start(
                tag @ (Tag::Heading { .. }
                | Tag::CodeBlock(_)
                | Tag::TableHead
                | Tag::TableRow
                | Tag::HtmlBlock),
            ) => {
                builder.flush();
                builder.leaf(&tag, range);
                inside_leaf = true;
            }
            Event::Start(Tag::Item) => {
                builder.flush();
                builder.items += 1;
                builder.item_start = Some(range.start);
            }
            Event::End(TagEnd::Item) => {
                builder.flush();
                builder.items -= 1;
                builder.item_start = None;
            }
            Event::Start(Tag::Paragraph | Tag::List(_) | Tag::BlockQuote(_) | Tag::Table(_))
            | Event::End(TagEnd::Paragraph | TagEnd::List(_) | TagEnd::BlockQuote(_) | TagEnd::Table)
            | Event::Rule => builder.flush(),
            _ => {
                let start = builder.inline.as_ref().map_or(range.start, |inline| inline.start);
                builder.inline = Some(start..range.end.max(start));
            }
        }
    }
    builder.flush();
    link_headings(&mut builder.blocks);
    Some(builder.blocks)
}

struct Builder<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    inline: Option<Range<usize>>,
    items: usize,
    item_start: Option<usize>,
}

impl Builder<'_> {
    fn push(&mut self, shape: Shape, bytes: Range<usize>) {
        let raw = &self.text[bytes.clone()];
        let start = bytes.end - raw.trim_start().len();
        if raw.contains(char::is_alphanumeric) {
            self.blocks.push(Block { shape, bytes: start..start + raw.trim().len(), heading: None });
        }
    }

    fn leaf(&mut self, tag: &Tag<'_>, range: Range<usize>) {
        let raw = &self.text[range.clone()];
        match tag {
            Tag::Heading { level, .. } if raw.starts_with('#') => {
                self.push(
                    Shape::Heading(*level as u8),
                    range.end - raw.trim_start_matches('#').len()..range.end,
                );
            }
            // A paragraph with a rule right under it is, to Markdown, a heading.
            Tag::Heading { level, .. } => {
                let body = raw.trim_end().rsplit_once('\n').map_or(raw, |(body, _)| body);
                let bytes = range.start..range.start + body.len();
                if body.contains('\n') || body.len() > 100 || body.ends_with('.') || LABELLED.is_match(body) {
                    self.prose(bytes, Shape::Paragraph);
                } else {
                    self.push(Shape::Heading(*level as u8), bytes);
                }
            }
            Tag::CodeBlock(CodeBlockKind::Indented) => {
                let mut start = range.start;
                for line in raw.split_inclusive('\n') {
                    self.prose(start..start + line.len(), Shape::Paragraph);
                    start += line.len();
                }
            }
            Tag::CodeBlock(_) => self.push(Shape::Code, range),
            Tag::TableHead => self.push(Shape::Columns, range),
            Tag::TableRow => self.push(Shape::Row, range),
            _ => {}
        }
    }

    fn flush(&mut self) {
        let Some(inline) = self.inline.take() else { return };
        if self.items == 0 {
            return self.prose(inline, Shape::Paragraph);
        }
        let opens_item = self.item_start.take().is_some();
        let raw = &self.text[inline.clone()];
        let ticked =
            ["[ ] ", "[x] ", "[X] "].iter().position(|mark| raw.starts_with(mark)).map(|mark| mark > 0);
        let start = inline.start + if ticked.is_some() { 4 } else { 0 };
        self.prose(start..inline.end, Shape::Item { nested: self.items > 1 || !opens_item, ticked });
    }

    /// Agents end a thought with a line break as often as with a blank line, and type bullets
    /// that Markdown does not know.
    fn prose(&mut self, bytes: Range<usize>, mut shape: Shape) {
        let mut start = bytes.start;
        let mut at = bytes.start;
        let mut previous = "";
        for line in self.text[bytes.clone()].split_inclusive('\n') {
            let marker = MARKER.find(line).filter(|marker| {
                !marker.as_str().contains(['—', '→']) || previous.is_empty() || ends_thought(previous)
            });
            let starts_field = LABELLED.is_match(line)
                && (ends_thought(previous)
                    || !line.starts_with(char::is_lowercase)
                    || LABELLED.is_match(previous));
            let is_lead_in = !matches!(shape, Shape::Item { .. })
                && marker.is_none()
                && ends_thought(previous)
                && is_lead_in(line, at + line.len() >= bytes.end);
            if at > start && (marker.is_some() || starts_field || is_lead_in) {
                self.push(shape, start..at);
                start = at;
                if let Shape::Item { .. } = shape {
                    shape = Shape::Item { nested: true, ticked: None };
                }
            }
            if let Some(marker) = marker {
                let ticked = marker.as_str().contains('[').then(|| !marker.as_str().contains("[ ]"));
                shape = Shape::Item { nested: self.items > 0, ticked };
                start = at + marker.end();
            } else if is_lead_in {
                self.push(Shape::Heading(LEAD_IN), at..at + line.len());
                start = at + line.len();
            }
            at += line.len();
            previous = line;
        }
        self.push(shape, start..bytes.end);
    }
}

fn ends_thought(line: &str) -> bool {
    !line.trim_end().ends_with(|c: char| c.is_lowercase() || c == ',')
}

fn is_lead_in(line: &str, is_last: bool) -> bool {
    let line = line.trim();
    let bare = line.trim_matches(['*', '_']);
    let is_bold = line.starts_with("**") && line.ends_with("**") && !bare.contains('*');
    let is_label = !bare.contains(": ") && !bare.contains(". ") && !bare.ends_with(['.', '!', '?', '"', '”']);
    let is_shout = bare.len() < 50 && bare.contains(char::is_uppercase) && !bare.contains(char::is_lowercase);
    is_label
        && bare.len() < 90
        && (is_bold
            || (is_shout && !is_last)
            || (bare.ends_with(':') && (is_last || is_shout || bare.len() < 40)))
}

fn link_headings(blocks: &mut [Block]) {
    let mut open: Vec<(u8, usize)> = Vec::new();
    for (index, block) in blocks.iter_mut().enumerate() {
        let level = block.level();
        while let Some(&(open_level, heading)) = open.last() {
            // A lead-in covers the list or the paragraph after it, and no more.
            let has_run_out = open_level == LEAD_IN && block.shape == Shape::Paragraph && index > heading + 1;
            if !has_run_out && level.is_none_or(|level| level > open_level) {
                break;
            }
            open.pop();
        }
        block.heading = open.last().map(|(_, heading)| *heading);
        open.extend(level.map(|level| (level, index)));
    }
}
