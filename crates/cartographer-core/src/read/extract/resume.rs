//! Reads only the new entries of a journal, since reading each version whole is quadratic.

use serde::{Deserialize, Serialize};

use super::{Reading, read_document};
use crate::base::text::decode;
use crate::model::signal::Lines;
use crate::read::document::blocks::Shape;
use crate::read::document::{Document, Refusal};
use crate::read::growth::{Difference, SMALLEST_JOURNAL, is_plain};
use crate::read::rules::Rules;

/// The tail begins this many blocks from the end at most.
const RECENT_BLOCKS: usize = 12;
/// In a paragraph of more lines than this, each line is an entry.
const LONGEST_PARAGRAPH: usize = 24;
/// How far the entries below a new first one are read with it.
const LINES_BELOW: usize = 12;

/// The signals of a part of a document, and that part's text.
type Part = Result<(Reading, String), Refusal>;

/// Where to take up a document again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resume {
    /// The header, and the headings and the table's head that the tail stands under.
    preamble: String,
    /// The first line of the tail, and how many line breaks follow it.
    line: usize,
    breaks: usize,
}

/// Markers and private passages span lines, so a part with one cannot be read apart.
fn text_of(part: &[u8]) -> Option<String> {
    decode(Some(part).filter(|part| is_plain(part))?)
        .filter(|text| !text.contains("automap:") && !crate::base::text::has_private_tag(text))
}

impl Resume {
    pub(super) fn find(document: &Document<'_>) -> Option<Self> {
        (document.text.len() >= SMALLEST_JOURNAL).then(|| Self::near_end(document, 1))?
    }

    /// The tail begins at line `first` or later.
    fn near_end(document: &Document<'_>, first: usize) -> Option<Self> {
        let shape = |block: &usize| document.blocks[*block].shape;
        let own = || {
            document
                .body()
                .rev()
                .take_while(|block| document.lines(&document.blocks[*block].bytes).0 >= first)
        };
        let is_top = |block: &usize| {
            matches!(shape(block), Shape::Paragraph | Shape::Row | Shape::Item { nested: false, .. })
        };
        let heading = own().take(RECENT_BLOCKS).find(|block| matches!(shape(block), Shape::Heading(_)));
        let block = heading.or_else(|| own().filter(is_top).take(3).last())?;
        let header_end =
            document.header.blocks.clone().last().map_or(0, |last| document.full_lines(last).end);
        let mut headings: Vec<usize> =
            document.headings(block).filter(|heading| *heading >= document.body().start).collect();
        headings.reverse();
        // The filler keeps the tail's first block from passing for the header or a section's first.
        let mut preamble = format!("{}\n\nx\n\n", &document.text[..header_end]);
        for heading in headings {
            preamble = format!("{preamble}{}\n", &document.text[document.full_lines(heading)]);
        }
        if shape(&block) == Shape::Row {
            let columns = (0..block).rfind(|block| shape(block) == Shape::Columns)?;
            preamble
                .extend(document.text[document.full_lines(columns).start..].split_inclusive('\n').take(2));
        }
        let last = document
            .body()
            .next_back()
            .filter(|last| shape(last) == Shape::Paragraph)
            .map(|last| document.full_lines(last));
        let last_lines = last.and_then(|last| {
            Some(last.start + document.text[last].rmatch_indices('\n').nth(LONGEST_PARAGRAPH)?.0 + 1)
        });
        let start = last_lines.unwrap_or(document.full_lines(block).start);
        Some(Self {
            preamble,
            line: document.lines(&(start..start)).0,
            breaks: document.text[start..].matches('\n').count(),
        })
    }

    /// Reads what a new version adds at the end or near the top. None if it has to be read whole.
    pub(crate) fn read(&self, rules: &Rules, path: &str, old: &[u8], new: &[u8]) -> Option<Part> {
        if new.starts_with(old) {
            self.read_tail(rules, path, new, old.len())
        } else {
            self.read_head(rules, path, old, new)
        }
    }

    fn read_tail(&self, rules: &Rules, path: &str, bytes: &[u8], known: usize) -> Option<Part> {
        let start = memchr::memrchr_iter(b'\n', &bytes[..known]).nth(self.breaks)? + 1;
        let text = format!("{}{}", self.preamble, text_of(&bytes[start..])?);
        let first = self.preamble.matches('\n').count() + 1;
        let shift = |line: usize| line + self.line - first;
        Some(read_document(rules, path, &text, "", false).map(|mut reading| {
            reading.signals.retain(|signal| signal.lines.0 >= first);
            for signal in &mut reading.signals {
                signal.lines = Lines(shift(signal.lines.0), shift(signal.lines.1));
            }
            let next =
                Document::parse(path, &text).ok().and_then(|document| Self::near_end(&document, first));
            reading.resume = next.map(|next| Self { line: shift(next.line), ..next });
            (reading, text)
        }))
    }

    fn read_head(&self, rules: &Rules, path: &str, old: &[u8], new: &[u8]) -> Option<Part> {
        let difference = Difference::between(old, new);
        let head = difference.widened(new, LINES_BELOW);
        let line_breaks = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
        if head.old.end > SMALLEST_JOURNAL / 2 || line_breaks(&old[..head.old.end]) >= self.line {
            return None;
        }
        let (was, text) = (text_of(&old[..head.old.end])?, text_of(&new[..head.new.end])?);
        let (before, mut reading) = (
            read_document(rules, path, &was, "", false).ok()?,
            read_document(rules, path, &text, "", false).ok()?,
        );
        // A line such as "Last updated" may change too, but no signal may, nor what sort of document it is.
        if before.role != reading.role
            || reading.signals.iter().any(|it| it.whole)
            || before.signals.iter().any(|it| !text.contains(&it.quote))
        {
            return None;
        }
        // What is cut off at the end of the head would give half a quote.
        let changed = line_breaks(&new[..difference.new.end]);
        reading.signals.retain(|signal| {
            signal.lines.0 <= changed && before.signals.iter().all(|old| old.quote != signal.quote)
        });
        let line = self.line + line_breaks(&new[difference.new]) - line_breaks(&old[difference.old]);
        reading.resume = Some(Self { line, ..self.clone() });
        Some(Ok((reading, text)))
    }
}
