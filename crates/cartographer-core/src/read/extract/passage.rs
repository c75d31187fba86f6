//! Chooses what a card quotes, and reads the wrong and right forms out of it.

use std::ops::Range;

use super::evidence::Case;
use super::pair::{Side, pair_title};
use super::wording::{self, contrast, tidy};
use crate::base::kind::Kind;
use crate::base::text::{as_typed, plain};
use crate::model::signal::Signal;
use crate::read::document::blocks::Shape;
use crate::read::document::{Document, field};
use crate::read::rules::{Rules, Tokens};

/// A quote takes in further blocks or sentences up to this many bytes.
const COMFORTABLE: usize = 600;
const LONGEST: usize = 1500;

impl Document<'_> {
    /// From `start` through as many of `blocks` as make a comfortable quote; at least the first.
    pub(super) fn span(&self, start: usize, blocks: Range<usize>) -> Range<usize> {
        let mut end = start;
        for block in blocks.clone().map(|block| &self.blocks[block]) {
            let is_first = block.bytes.start <= self.blocks[blocks.start].bytes.start;
            if !is_first
                && (block.bytes.end - start > COMFORTABLE || block.level().is_some_and(|level| level < 7))
            {
                break;
            }
            end = block.bytes.end;
        }
        start..end
    }

    /// The whole block if it is short, else the sentences around the cue.
    pub(super) fn around(&self, block: usize, tokens: &Tokens, case: &Case<'_>) -> Range<usize> {
        let bytes = self.blocks[block].bytes.clone();
        if bytes.len() <= COMFORTABLE || case.sentences.is_empty() {
            return self.span(bytes.start, block..self.under(block).end.max(block + 1));
        }
        let last = (case.sentences.end + 1).min(tokens.sentences.len()) - 1;
        bytes.start + tokens.sentences[case.sentences.start].bytes.start
            ..bytes.start + tokens.sentences[last].bytes.end
    }

    /// The heart of a document that is one signal.
    pub(super) fn key_passage(&self, rules: &Rules) -> Option<Range<usize>> {
        let is_text = |block: &usize| self.blocks[*block].level().is_none_or(|level| level == 7);
        let section = |term| {
            let mut headings = self.body().filter(|block| {
                self.blocks[*block].level().is_some() && rules.says(term, self.source(*block))
            });
            headings.find_map(|heading| Some(self.under(heading).find(is_text)?..self.under(heading).end))
        };
        let labelled = || {
            let is_key = |block: &usize| {
                field(self.source(*block))
                    .is_some_and(|(key, value)| !value.is_empty() && rules.says("key_heading", &key))
            };
            (0..self.blocks.len())
                .filter(|block| Some(*block) != self.header.title_block)
                .find(is_key)
                .map(|block| block..block + 1)
        };
        let opening = || {
            // A quoted banner at the top, such as "Superseded", stands in many documents and says nothing of this one.
            let is_own = |block: &usize| {
                let line = self.text[..self.blocks[*block].bytes.start].rfind('\n').map_or(0, |at| at + 1);
                !self.text[line..].starts_with('>')
            };
            let first = self.body().filter(is_text).find(is_own).or_else(|| self.body().find(is_text))?;
            let is_enough =
                self.blocks[first].shape == Shape::Paragraph && self.blocks[first].bytes.len() > 60;
            let is_pair = Side::of_block(self.source(first), rules).is_some();
            Some(first..if is_enough && !is_pair { first + 1 } else { self.blocks.len() })
        };
        let whole_header =
            || (!self.blocks.is_empty()).then(|| self.header.title_block.unwrap_or(0)..self.blocks.len());
        let blocks = (section("key_heading")
            .or_else(labelled)
            .or_else(|| section("second_key_heading"))
            .or_else(opening))
        .or_else(whole_header)?;
        Some(self.span(self.blocks[blocks.start].bytes.start, blocks))
    }

    pub(super) fn is_prose(&self, block: usize) -> bool {
        matches!(self.blocks[block].shape, Shape::Paragraph | Shape::Item { .. })
    }

    /// The block after `block`, its sub-items, and the list that it announces with a colon.
    pub(super) fn with_its_list(&self, block: usize) -> usize {
        let announces = self.source(block).trim_end_matches('*').ends_with(':')
            && self.blocks[block].shape == Shape::Paragraph;
        let is_item = |next: &usize| matches!(self.blocks[*next].shape, Shape::Item { .. });
        if announces {
            block + 1 + (block + 1..self.blocks.len()).take_while(is_item).count()
        } else {
            self.under(block).end.max(block + 1)
        }
    }

    /// The words of `blocks` as running text, as many of them as are comfortable to read.
    pub(super) fn said(&self, blocks: Range<usize>) -> String {
        let mut said = String::new();
        let first = blocks.start;
        let is_reason = |block: usize| {
            block > first
                && field(self.source(block))
                    .is_some_and(|(key, _)| ["rationale", "why", "reason"].contains(&key.as_str()))
        };
        for (position, block) in
            blocks.filter(|block| self.is_prose(*block) && !is_reason(*block)).enumerate()
        {
            let text = as_typed(self.source(block));
            if position > 0 && said.len() + text.len() > LONGEST {
                break;
            }
            said += match position {
                0 => "",
                _ if said.ends_with(['.', ':', '!', '?', ';']) => " ",
                1 if !said.contains(": ") => ": ",
                _ => "; ",
            };
            said += &text;
        }
        said
    }

    pub(super) fn signal(&self, case: &Case<'_>, title: &str, bytes: Range<usize>) -> Signal {
        let raw = &self.text[bytes.clone()];
        let start = bytes.end - raw.trim_start().len();
        let mut quote = raw.trim();
        if quote.len() > LONGEST {
            let head = &quote[..quote.floor_char_boundary(LONGEST)];
            quote = head.rsplit_once(char::is_whitespace).map_or(head, |(words, _)| words).trim_end();
        }
        let title = if title.is_empty() { quote } else { title };
        let lead = case.lead;
        let mut signal = Signal::new(
            lead.kind,
            title,
            quote,
            self.lines(&(start..start + quote.len())),
            case.confidence,
            lead.id,
        );
        signal.phase = lead.phase;
        signal
    }

    /// Fills in what was wrong and what is right, from the title, a labelled pair or the quote.
    pub(super) fn add_forms(&self, signal: &mut Signal, blocks: Range<usize>, rules: &Rules) {
        if signal.kind != Kind::Correction {
            return;
        }
        let labelled = || {
            let sides: Vec<_> = blocks
                .clone()
                .take(200)
                .filter_map(|block| Side::of_block(self.source(block), rules))
                .collect();
            let wrong = sides.iter().position(|(side, text)| side.is_former() && !text.is_empty())?;
            let (_, right) = sides[wrong..]
                .iter()
                .chain(&sides)
                .find(|(side, text)| !side.is_former() && !text.is_empty())?;
            Some((tidy(&sides[wrong].1), tidy(right)))
        };
        let in_title = || contrast(&signal.title).filter(|_| signal.whole);
        // The correction may stand in the block after the one that made the signal.
        let told = || {
            wording::set_right(
                &self.said(blocks.start..blocks.end.max(blocks.start + 2).min(self.blocks.len())),
            )
        };
        let forms = in_title().or_else(labelled).or_else(told).or_else(|| contrast(&signal.quote));
        let Some((wrong, right)) = forms.or_else(|| wording::retraction(&signal.quote)) else { return };
        let holds = |text: &str, form: &str| plain(text).contains(&form[..form.floor_char_boundary(20)]);
        // Words made of the retracted claim alone would state the error as the fact.
        let is_wrong_half = |text: &str| holds(text, &wrong) && !holds(text, &right);
        if holds(&signal.title, &wrong) && !signal.whole {
            signal.retitle(&pair_title(&wrong, &right));
        }
        if is_wrong_half(signal.gist.as_ref().unwrap_or(&signal.quote)) {
            signal.gist = Some(wording::as_sentence(&right));
        }
        (signal.wrong, signal.right) = (Some(wrong), Some(right));
    }
}
