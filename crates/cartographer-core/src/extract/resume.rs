//! Reads only the end of a journal that has grown, since reading each version whole is quadratic.

use serde::{Deserialize, Serialize};

use super::{Reading, read_document};
use crate::document::blocks::Shape;
use crate::document::{Document, Refusal};
use crate::rules::Rules;
use crate::signal::Lines;
use crate::text::decode;

const SMALLEST_JOURNAL: usize = 16 << 10;

/// Where to take up a document again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resume {
    /// The header, and the headings that the tail stands under.
    preamble: String,
    /// The first line of the tail, and how many line breaks follow it.
    line: usize,
    breaks: usize,
}

impl Resume {
    pub(super) fn find(document: &Document<'_>) -> Option<Self> {
        (document.text.len() >= SMALLEST_JOURNAL).then(|| Self::near_end(document))?
    }

    /// The last heading if it is near, else a block a little before the end, so that an entry or
    /// a pair that the new text completes is seen whole.
    fn near_end(document: &Document<'_>) -> Option<Self> {
        let recent = || document.body().rev().take(12);
        let is_top = |block: &usize| {
            matches!(document.blocks[*block].shape, Shape::Paragraph | Shape::Item { nested: false, .. })
        };
        let block = recent()
            .find(|block| document.blocks[*block].level().is_some())
            .or_else(|| recent().filter(is_top).take(3).last())?;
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
        let start = document.full_lines(block).start;
        Some(Self {
            preamble,
            line: document.lines(&(start..start)).0,
            breaks: document.text[start..].matches('\n').count(),
        })
    }

    /// Reads `bytes`, of which the first `known` are the version that `self` came from. `None`
    /// asks for a reading of the whole. Also gives the text that was read.
    pub(crate) fn read(
        &self,
        rules: &Rules,
        path: &str,
        bytes: &[u8],
        known: usize,
    ) -> Option<Result<(Reading, String), Refusal>> {
        let start = memchr::memrchr_iter(b'\n', &bytes[..known]).nth(self.breaks)? + 1;
        let tail = &bytes[start..];
        // UTF-16 and lone carriage returns count their lines otherwise; markers span lines.
        let is_plain =
            !tail.contains(&0) && !tail.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n');
        let text = format!(
            "{}{}",
            self.preamble,
            decode(tail).filter(|tail| is_plain && !tail.contains("automap:"))?
        );
        let first = self.preamble.matches('\n').count() + 1;
        let shift = |line: usize| line + self.line - first;
        Some(read_document(rules, path, &text, "", false).map(|mut reading| {
            reading.signals.retain(|signal| signal.lines.0 >= first);
            for signal in &mut reading.signals {
                signal.lines = Lines(shift(signal.lines.0), shift(signal.lines.1));
            }
            let next = Document::parse(path, &text).ok().and_then(|document| Self::near_end(&document));
            reading.resume =
                next.filter(|next| next.line >= first).map(|next| Self { line: shift(next.line), ..next });
            (reading, text)
        }))
    }
}
