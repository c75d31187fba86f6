//! A document as agents write it: a header in one of many dialects, then Markdown.

mod address;
mod awaited;
pub(crate) mod blocks;
mod byline;
pub(crate) mod dates;
mod declared;
mod handoff;
mod header;
mod people;
mod requests;
mod themes;

use std::ops::Range;

use blocks::{Block, Shape};
use header::Header;

use crate::language::names;
use crate::model::signal::Lines;

pub(crate) use address::{EVERYONE, OPERATOR_WORDS};
pub use byline::Byline;
pub(crate) use declared::{Declaration, Declared, folder_owner};
pub use handoff::Handoff;
pub(crate) use handoff::{Edition, WAKE_LINE_PLACEHOLDER, cited_files};
pub(crate) use header::field;
pub(crate) use requests::Request;
pub(crate) use themes::{MOST_THEMES, Theme};

/// What has been put away is nobody's present work, whenever it was committed.
pub(crate) fn is_archived(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_put_away =
        |folder: &str| ["old", "done", "processed", "alumni"].contains(&folder.trim_matches(['_', '.']));
    path.split(['/', '_', '-', '.']).any(|word| ["archive", "archives", "archived"].contains(&word))
        || path.rsplit('/').skip(1).any(is_put_away)
}

/// Whether it reports to the operator.
pub(crate) fn is_status_file(path: &str) -> bool {
    path.split(['/', '.', '_', '-']).any(|word| word.eq_ignore_ascii_case("status"))
}

/// A larger document is skipped.
pub const MAX_DOCUMENT_BYTES: usize = 8 << 20;
const MAX_LINE_BYTES: usize = 1 << 20;
pub(crate) const MAX_SIGNALS: usize = 5000;

/// Why a document was not read.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// It is above [`MAX_DOCUMENT_BYTES`].
    #[error("it is larger than the limit of 8 MiB")]
    TooLarge,
    /// One line is too long.
    #[error("it has a line longer than the limit of 1 MiB")]
    LongLine,
    /// It nests too deeply.
    #[error("its lists or quotes nest deeper than the limit of 64")]
    TooDeep,
    /// It holds too many signals.
    #[error("it holds more than the limit of 5,000 signals")]
    TooManySignals,
}

pub(crate) struct Document<'a> {
    pub(crate) path: &'a str,
    pub(crate) text: &'a str,
    pub(crate) blocks: Vec<Block>,
    pub(crate) header: Header,
    line_starts: Vec<usize>,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(path: &'a str, text: &'a str) -> Result<Self, Refusal> {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts: Vec<usize> = std::iter::once(0).chain(breaks).collect();
        let ends = line_starts.iter().skip(1).copied().chain([text.len()]);
        if line_starts.iter().zip(ends).any(|(start, end)| end - start > MAX_LINE_BYTES) {
            return Err(Refusal::LongLine);
        }
        let front_matter = header::front_matter(text);
        let blocks = blocks::parse(text, front_matter.as_ref().map_or(0, |range| range.end))
            .ok_or(Refusal::TooDeep)?;
        let header = Header::read(text, front_matter, &blocks);
        Ok(Self { path, text, blocks, header, line_starts })
    }

    pub(crate) fn source(&self, block: usize) -> &'a str {
        &self.text[self.blocks[block].bytes.clone()]
    }

    pub(crate) fn lines(&self, bytes: &Range<usize>) -> Lines {
        let line = |at: usize| self.line_starts.partition_point(|start| *start <= at);
        Lines(line(bytes.start), line(bytes.end.saturating_sub(1).max(bytes.start)))
    }

    /// The whole source line or lines on which a block stands.
    pub(crate) fn full_lines(&self, block: usize) -> Range<usize> {
        let Lines(first, last) = self.lines(&self.blocks[block].bytes);
        self.line_starts[first - 1]..self.line_starts.get(last).copied().unwrap_or(self.text.len())
    }

    /// The headings that a block stands under, the nearest first.
    pub(crate) fn headings(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[block].heading, |heading| self.blocks[*heading].heading)
    }

    /// The blocks under a heading, or the sub-items of an item.
    pub(crate) fn under(&self, block: usize) -> Range<usize> {
        let belongs = |other: &usize| match self.blocks[block].shape {
            Shape::Heading(_) => self.headings(*other).any(|heading| heading == block),
            Shape::Item { nested: false, .. } => {
                matches!(self.blocks[*other].shape, Shape::Item { nested: true, .. })
            }
            _ => false,
        };
        block + 1..block + 1 + (block + 1..self.blocks.len()).take_while(belongs).count()
    }

    pub(crate) fn body(&self) -> Range<usize> {
        self.header.blocks.end..self.blocks.len()
    }

    /// The title, or failing that the words of the file name.
    pub(crate) fn title(&self) -> String {
        self.header.title.clone().unwrap_or_else(|| names::words(self.path).join(" "))
    }
}

/// The prose of a document without its header fields and markup, in runs of 110 words.
pub fn passages(text: &str) -> Vec<String> {
    const WORDS: usize = 110;
    let Ok(document) = Document::parse("", text) else { return Vec::new() };
    let blocks = if document.body().is_empty() { 0..document.blocks.len() } else { document.body() };
    let prose: Vec<String> =
        blocks.map(|block| crate::base::text::plain(&document.source(block).replace('|', " "))).collect();
    let words: Vec<&str> = prose.iter().flat_map(|block| block.split_whitespace()).collect();
    words.chunks(WORDS).map(|run| run.join(" ")).collect()
}

/// Whether a file at `path` may be a roster, or an agent's own definition.
pub fn may_declare(path: &str) -> bool {
    Declaration::at(path).is_some()
}
