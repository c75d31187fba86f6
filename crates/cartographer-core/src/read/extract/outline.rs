//! What a document's headings say about the blocks under them, and where its entries begin and end.

use std::ops::Range;

use super::evidence::Clue;
use super::identity::Identity;
use super::parts::Parts;
use super::wording::is_statement;
use crate::base::kind::Kind;
use crate::language::label::numbering;
use crate::language::tokens::class;
use crate::read::document::Document;
use crate::read::document::blocks::{LEAD_IN, Shape};
use crate::read::rules::{LayoutRule, Place, Rule, Rules, Tokens};

/// A listed entry shorter than this names a topic, and states nothing.
pub(super) const FEWEST_WORDS: usize = 4;
/// In a longer section of plain prose, the paragraphs after the first only argue its point.
const SHORT_SECTION: usize = 3;

#[derive(Clone, Default)]
struct Section<'a> {
    /// Each entry under it is a signal.
    lists: Option<Clue<'a>>,
    /// Only the document's name says so.
    is_register: bool,
    doubts: Vec<&'a Rule>,
    /// How many paragraphs it has, if it has nothing else and none of them is marked as an entry.
    plain_paragraphs: Option<usize>,
}

pub(super) struct Outline<'a> {
    document: &'a Document<'a>,
    rules: &'a Rules,
    is_retrospective: bool,
    is_of_lessons: bool,
    root: Section<'a>,
    /// By the index of the heading's block.
    sections: Vec<Section<'a>>,
    has_numbered_entries: bool,
    /// The last item that announced a list of its own, as "Decisions to keep:" does.
    listing_item: Option<(Range<usize>, Clue<'a>)>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(document: &'a Document<'a>, rules: &'a Rules, identity: &Identity<'a>) -> Self {
        let is_entry = |block: usize| {
            document.blocks[block].level().is_some()
                && is_numbered(document.source(block))
                && !is_only_a_date(document.source(block))
        };
        Self {
            document,
            rules,
            is_retrospective: identity.is_retrospective,
            is_of_lessons: identity.register.is_some() && rules.says("lesson_folder", &document.title()),
            root: Section {
                lists: identity.register,
                is_register: true,
                doubts: identity.doubts.clone(),
                plain_paragraphs: None,
            },
            sections: vec![Section::default(); document.blocks.len()],
            has_numbered_entries: identity.register.is_some_and(|clue| clue.weight >= rules.threshold)
                && document.body().any(is_entry),
            listing_item: None,
        }
    }

    fn heading_over(&self, block: usize) -> Option<usize> {
        self.document.blocks[block].heading.filter(|heading| *heading >= self.document.body().start)
    }

    fn section_over(&self, block: usize) -> &Section<'a> {
        self.heading_over(block).map_or(&self.root, |heading| &self.sections[heading])
    }

    /// What speaks against a signal in a block, or in a heading that has been opened.
    pub(super) fn doubts(&self, block: usize) -> Vec<&'a Rule> {
        let is_opened = self.document.blocks[block].level().is_some() && block >= self.document.body().start;
        if is_opened { &self.sections[block] } else { self.section_over(block) }.doubts.clone()
    }

    /// Whether a heading that has been opened stands over a list of signals.
    pub(super) fn lists(&self, heading: usize) -> bool {
        self.sections[heading].lists.is_some() && !self.sections[heading].is_register
    }

    /// Takes note of a heading. Gives the clues that it inherits, if it is one entry of a list.
    pub(super) fn open(&mut self, heading: usize, tokens: &Tokens) -> Vec<Clue<'a>> {
        let (document, rules) = (self.document, self.rules);
        let source = document.source(heading);
        let under = document.under(heading);
        let outer = self.section_over(heading).clone();
        let own = Clue::strongest(&rules.cues(Place::Section, tokens));
        let is_numbered = is_numbered(source) && !is_only_a_date(source) && !source.starts_with("Phase ");
        let is_aside = rules.has("aside_heading", tokens) && !is_numbered && !is_statement(source, rules);
        let is_entry = outer.lists.is_some()
            && !is_aside
            && match document.blocks[heading].level() {
                Some(LEAD_IN) if outer.is_register => is_numbered,
                _ if self.holds_numbered_entries(under.clone()) => false,
                _ if is_numbered => true,
                _ if own.is_some() || outer.is_register && self.has_numbered_entries => false,
                _ => !self.is_category(heading, under.clone()),
            };
        let is_weak = outer.lists.is_some_and(|clue| clue.weight < rules.threshold);
        let is_plain = |block: usize| {
            document.blocks[block].shape == Shape::Paragraph && !is_marked(document.source(block))
        };
        let mut doubts = outer.doubts;
        doubts.extend(rules.doubts(Place::Section, tokens).iter().map(|hit| hit.rule));
        self.sections[heading] = Section {
            lists: own.or(outer.lists.filter(|_| !is_aside && (!is_entry || is_weak))),
            is_register: own.is_none() && outer.is_register,
            doubts,
            plain_paragraphs: under.clone().all(is_plain).then_some(under.len()),
        };
        let inherited = outer.lists.filter(|_| is_entry);
        inherited.map_or_else(Vec::new, |clue| self.with_support(clue, tokens, outer.is_register))
    }

    /// Whether these blocks are a chapter, with entries such as "3.1" and "3.2".
    fn holds_numbered_entries(&self, blocks: Range<usize>) -> bool {
        let is_entry = |block: &usize| {
            let source = self.document.source(*block);
            self.document.blocks[*block].level().is_some_and(|level| level < LEAD_IN)
                && source[..numbering(source)].trim_end_matches([' ', '.']).contains(['.', '-'])
        };
        blocks.filter(is_entry).count() > 1
    }

    /// A heading such as "Testing" or a date only sorts the entries under it.
    fn is_category(&self, heading: usize, under: Range<usize>) -> bool {
        let source = self.document.source(heading);
        let opens_with_list =
            under.clone().next().is_some_and(|first| self.document.blocks[first].shape != Shape::Paragraph);
        let marked = under.clone().filter(|block| is_marked(self.document.source(*block)));
        (opens_with_list || marked.count() > 1 || is_only_a_date(source))
            && !is_statement(source, self.rules)
            && !Parts::of(self.document, under, self.rules).make_an_entry()
    }

    /// Whether these blocks hold a list of signals under a heading of its own.
    pub(super) fn holds_a_list(&self, blocks: Range<usize>) -> bool {
        let document = self.document;
        blocks.filter(|block| document.blocks[*block].level().is_some()).any(|heading| {
            let is_item =
                |block: &usize| matches!(document.blocks[*block].shape, Shape::Item { nested: false, .. });
            document.under(heading).filter(is_item).count() > 1
                && self.rules.says("several_decisions", document.source(heading))
        })
    }

    /// The clues that a block inherits by standing in a list of corrections or decisions.
    pub(super) fn entry_clues(&mut self, block: usize, tokens: &Tokens) -> Vec<Clue<'a>> {
        let document = self.document;
        let source = document.source(block);
        let shape = document.blocks[block].shape;
        let below = document.under(block);
        if !below.is_empty() && source.trim_end_matches('*').ends_with(':') {
            let listing = Clue::strongest(&self.rules.cues(Place::Section, tokens));
            if let Some(clue) = listing.filter(|_| tokens.tokens.len() <= 2 * FEWEST_WORDS) {
                self.listing_item = Some((below, clue));
                return Vec::new();
            }
        }
        if let Some((_, clue)) = self.listing_item.as_ref().filter(|(items, _)| items.contains(&block)) {
            return self.with_support(*clue, tokens, false);
        }
        let section = self.section_over(block);
        // A file of lessons often has both dated entries and lists by topic.
        let is_loose_entry = match self.heading_over(block) {
            None => shape == Shape::Row,
            Some(_) => shape != Shape::Paragraph && self.is_of_lessons,
        };
        let is_between_entries = section.is_register && self.has_numbered_entries && !is_loose_entry;
        let words =
            tokens.tokens.iter().filter(|token| token.class & (class::WORD | class::CODE) != 0).count();
        let says_enough =
            words + 1 >= FEWEST_WORDS && tokens.tokens.len() >= FEWEST_WORDS || !below.is_empty();
        let Some(clue) =
            section.lists.filter(|_| says_enough && !is_between_entries && block >= document.body().start)
        else {
            return Vec::new();
        };
        let is_entry = match shape {
            Shape::Item { nested, .. } => !nested,
            Shape::Paragraph => {
                let is_first = self.heading_over(block).is_some_and(|heading| heading + 1 == block);
                let stands_alone =
                    |count| is_first || count <= SHORT_SECTION && clue.kind == Kind::Correction;
                is_marked(source) || section.plain_paragraphs.is_some_and(stands_alone)
            }
            _ => true,
        };
        let is_set_apart = section.is_register && is_marked(source);
        if is_entry {
            self.with_support(clue, tokens, is_set_apart)
        } else {
            vec![Clue { weight: clue.weight / 2.0, ..clue }]
        }
    }

    /// "Learnings" as often lists file paths as lessons, so such a list needs the genre or the wording to agree,
    /// or a file of that name to set the entry apart with a heading or in bold.
    fn with_support(&self, clue: Clue<'a>, tokens: &Tokens, is_set_apart: bool) -> Vec<Clue<'a>> {
        let is_supported = clue.weight < self.rules.threshold
            && !self.rules.is_off(LayoutRule::ADVICE.id)
            && (is_set_apart
                || self.is_retrospective && clue.kind == Kind::Correction
                || self.rules.leads_with("advice", tokens));
        let support = Clue { kind: clue.kind, ..Clue::of_layout(LayoutRule::ADVICE) };
        [clue].into_iter().chain(is_supported.then_some(support)).collect()
    }

    /// The block after the entry that `block` opens: its sub-items, or the paragraphs that go on from a bold one.
    pub(super) fn entry_end(&self, block: usize) -> usize {
        let document = self.document;
        let is_paragraph = |block: usize| document.blocks[block].shape == Shape::Paragraph;
        let goes_on = |next: &usize| {
            let source = document.source(*next);
            is_paragraph(*next)
                && (!is_marked(source) || self.rules.opens("moral", &self.rules.tokens(source)))
        };
        if is_paragraph(block)
            && is_marked(document.source(block))
            && self.section_over(block).lists.is_some()
        {
            block + 1 + (block + 1..document.blocks.len()).take_while(goes_on).count()
        } else {
            document.under(block).end.max(block + 1)
        }
    }
}

/// A paragraph that opens in bold or with a number is an entry, as an item is.
fn is_marked(paragraph: &str) -> bool {
    paragraph.starts_with("**") && !paragraph.ends_with(':') || is_numbered(paragraph)
}

fn is_only_a_date(heading: &str) -> bool {
    crate::read::document::dates::find(heading).is_some()
        && heading.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).count() <= 1
        && !heading.contains(['"', ':', '—'])
}

/// `3. Topic`, `SL-02 Topic`, `2026-01-14 Topic` or `Error 2 — topic`.
pub(super) fn is_numbered(heading: &str) -> bool {
    let heading = heading.trim_start_matches('*');
    let mut words = heading.split(' ').map(|word| word.trim_matches(['#', ':', '.', '*']));
    let is_counted = words.next().is_some_and(|noun| noun.len() > 2)
        && words.next().is_some_and(|word| word.len() <= 3 && word.parse::<u16>().is_ok());
    numbering(heading) > 0 || is_counted
}
