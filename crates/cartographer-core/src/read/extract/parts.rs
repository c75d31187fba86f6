//! The named parts of one entry or one-fact document: its status, its statement, its reason, its remedy.

use std::ops::Range;

use super::approval::Approval;
use super::pair::Side;
use super::wording::{self, as_sentence};
use crate::base::kind::Kind;
use crate::base::text::{plain, shorten};
use crate::language::label;
use crate::read::document::{Document, field};
use crate::read::rules::{Rules, Tokens};

/// An entry names its parts early. This spares reading all of a long section.
const BLOCKS_SEARCHED: usize = 80;

/// A heading with what stands under it, or a block that begins with a label.
struct Part {
    label: Tokens,
    blocks: Range<usize>,
    is_labelled: bool,
}

pub(super) struct Parts<'a> {
    document: &'a Document<'a>,
    rules: &'a Rules,
    blocks: Range<usize>,
    parts: Vec<Part>,
}

impl<'a> Parts<'a> {
    pub(super) fn of(document: &'a Document<'a>, blocks: Range<usize>, rules: &'a Rules) -> Self {
        let part = |block: usize| {
            let source = document.source(block);
            if document.blocks[block].level().is_some() {
                return Some(Part {
                    label: rules.tokens(source),
                    blocks: document.under(block),
                    is_labelled: false,
                });
            }
            let (key, _) = field(source)?;
            Some(Part {
                label: rules.tokens(&key),
                blocks: block..document.with_its_list(block),
                is_labelled: true,
            })
        };
        let others = blocks.clone().filter(|block| Some(*block) != document.header.title_block);
        Self { document, rules, parts: others.take(BLOCKS_SEARCHED).filter_map(part).collect(), blocks }
    }

    fn named(&self, term: &str) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| self.rules.opens(term, &part.label))
    }

    pub(super) fn has(&self, term: &str) -> bool {
        self.named(term).next().is_some()
    }

    /// The words of the first part that `term` names, without its label.
    fn text(&self, term: &str) -> Option<String> {
        self.named(term).find_map(|part| {
            let first = part.blocks.clone().find(|block| self.document.is_prose(*block))?;
            let said = self.document.said(first..self.document.with_its_list(first));
            let said = if part.is_labelled { said.split_once(':')?.1.trim() } else { &said };
            Some(said.to_owned()).filter(|said| !said.is_empty())
        })
    }

    /// Whether they are those of one lesson or decision, rather than several entries.
    pub(super) fn make_an_entry(&self) -> bool {
        let terms = ["trouble_part", "cause_part", "remedy_part", "stating_part", "why_heading", "caption"];
        terms.into_iter().filter(|term| self.has(term)).count() > 1
    }

    pub(super) fn approval(&self, kind: Kind) -> Option<Approval> {
        self.blocks
            .clone()
            .find_map(|block| Approval::stated_in(self.document.source(block), kind, self.rules))
    }

    pub(super) fn reason(&self) -> Option<String> {
        let reason = self.text("why_heading").or_else(|| self.text("cause_part"))?;
        Some(shorten(&plain(&reason), 400))
    }

    /// The title and the whole statement of the entry that has this heading.
    pub(super) fn worded(&self, heading: &str) -> (String, String) {
        let document = self.document;
        let right = || {
            let prose = self.blocks.clone().filter(|block| document.is_prose(*block));
            let mut sides = prose.filter_map(|block| Side::of_block(document.source(block), self.rules));
            sides
                .find(|(side, text)| !side.is_former() && !text.is_empty())
                .map(|(_, text)| label::typed_statement(&text))
        };
        let opening = || {
            let first =
                self.blocks.clone().find(|block| document.is_prose(*block) && !self.is_caption(*block))?;
            Some(label::typed_statement(&document.said(first..document.with_its_list(first))))
        };
        let remedy = self.text("remedy_part");
        let stated = self.text("stating_part").or_else(right).or_else(|| self.text("summary_part"));
        let body = stated.clone().or_else(opening).unwrap_or_default();
        let title =
            wording::headed(heading, stated.as_ref().or(remedy.as_ref()).unwrap_or(&body), self.rules);
        let heading = label::typed_statement(heading);
        let is_in_body = |text: &str| plain(&body).to_lowercase().contains(&plain(text).to_lowercase());
        let lead = Some(heading)
            .filter(|heading| wording::names_a_topic(heading, self.rules) && !is_in_body(heading));
        let remedy =
            remedy.filter(|remedy| !is_in_body(remedy)).map(|remedy| format!("What to do: {remedy}"));
        let sentences =
            [lead, Some(body.clone()), remedy].into_iter().flatten().filter(|text| !text.is_empty());
        (title, sentences.map(|text| as_sentence(&text)).collect::<Vec<_>>().join(" "))
    }

    /// Who, when or in what state, rather than what.
    fn is_caption(&self, block: usize) -> bool {
        let text = self.document.source(block);
        self.document.header.blocks.contains(&block)
            || self.named("caption").any(|part| part.is_labelled && part.blocks.start == block)
            || (text.len() < 40 && text.starts_with(['*', '_']) && text.ends_with(['*', '_']))
    }
}
