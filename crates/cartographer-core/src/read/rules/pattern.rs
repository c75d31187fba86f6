//! The pattern language of the rule packs: words, word lists, token classes and gaps.
//!
//! Regular expressions would be slower to start and to run here, and harder for users to write.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::vocabulary::Word;
use crate::language::tokens::{Token, class};

#[derive(Clone, Default)]
pub(super) struct Pattern(pub(super) Vec<Step>);

#[derive(Clone)]
pub(super) enum Step {
    Start,
    Gap(usize),
    One(Arc<Choice>),
    Optional(Arc<Choice>),
    NotNext(Arc<Choice>),
}

#[derive(Clone, Default)]
pub(super) struct Choice {
    pub(super) single: TokenSet,
    pub(super) end: bool,
    pub(super) question: bool,
    pub(super) longer: Vec<Pattern>,
    /// What it can begin with. Asking this first spares nearly all backtracking.
    pub(super) starts: TokenSet,
    /// A sentence must hold one of these for it to match anywhere.
    pub(super) need: TokenSet,
}

/// One sentence, as patterns see it.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub(super) tokens: &'a [Token<Word>],
    pub(super) question: bool,
}

impl Pattern {
    /// Where a match that begins at token `at` ends.
    pub(super) fn match_at(&self, span: Span<'_>, at: usize) -> Option<usize> {
        let mut end = None;
        walk(&self.0, span, at, &mut |reached| {
            end = Some(reached);
            true
        });
        end
    }

    pub(super) fn occurs(&self, span: Span<'_>, from: usize) -> bool {
        self.beginnings(span).skip(from).any(|at| self.match_at(span, at).is_some())
    }

    /// The tokens at which a match may begin.
    pub(super) fn beginnings(&self, span: Span<'_>) -> std::ops::Range<usize> {
        let is_anchored = matches!(self.0.first(), Some(Step::Start));
        0..if is_anchored { span.tokens.len().min(1) } else { span.tokens.len() }
    }

    /// Sets of which a sentence that matches holds a token each, the rarest first.
    pub(super) fn needs(&self) -> Vec<&TokenSet> {
        let required = self.0.iter().filter_map(|step| match step {
            Step::One(choice) if !choice.need.anything => Some(&choice.need),
            _ => None,
        });
        let mut needs: Vec<&TokenSet> = required.collect();
        needs.sort_by_key(|need| std::cmp::Reverse(need.rarity()));
        needs
    }

    fn add_starts_to(&self, starts: &mut TokenSet) {
        for step in &self.0 {
            match step {
                Step::Start | Step::NotNext(_) => {}
                Step::Optional(choice) => starts.add(&choice.starts),
                Step::One(choice) => return starts.add(&choice.starts),
                Step::Gap(_) => break,
            }
        }
        starts.anything = true;
    }
}

#[derive(Clone, Default)]
pub(super) struct TokenSet {
    pub(super) words: FixedBitSet,
    pub(super) classes: u16,
    anything: bool,
    shortest_word: Option<usize>,
}

impl TokenSet {
    pub(super) fn of_word(word: Word, spelling: &str) -> Self {
        Self {
            words: [word as usize].into_iter().collect(),
            shortest_word: Some(spelling.len()),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.words.union_with(&other.words);
        self.classes |= other.classes;
        self.anything |= other.anything;
        self.shortest_word = self.shortest_word.into_iter().chain(other.shortest_word).min();
    }

    fn contains(&self, token: &Token<Word>) -> bool {
        self.anything || token.class & self.classes != 0 || self.words.contains(token.word as usize)
    }

    /// A guess that holds in any language: short words are the common ones.
    fn rarity(&self) -> usize {
        let of_classes = match self.classes {
            0 => usize::MAX,
            classes if classes & (class::WORD | class::CAPITALISED) != 0 => 0,
            _ => 4,
        };
        self.shortest_word.map_or(of_classes, |length| length.min(of_classes))
    }
}

fn walk(steps: &[Step], span: Span<'_>, at: usize, done: &mut dyn FnMut(usize) -> bool) -> bool {
    let Some((step, rest)) = steps.split_first() else { return done(at) };
    match step {
        Step::Start => at == 0 && walk(rest, span, at, done),
        Step::Gap(most) => (at..=span.tokens.len().min(at + most)).any(|next| walk(rest, span, next, done)),
        Step::One(choice) => choice.take(span, at, &mut |next| walk(rest, span, next, done)),
        Step::Optional(choice) => {
            choice.take(span, at, &mut |next| walk(rest, span, next, done)) || walk(rest, span, at, done)
        }
        Step::NotNext(choice) => !choice.take(span, at, &mut |_| true) && walk(rest, span, at, done),
    }
}

impl Choice {
    /// Works out `starts` and `need`.
    pub(super) fn finished(mut self) -> Arc<Self> {
        self.starts = TokenSet { anything: self.question, ..self.single.clone() };
        self.need = TokenSet { anything: self.question || self.end, ..self.single.clone() };
        for pattern in &self.longer {
            pattern.add_starts_to(&mut self.starts);
            match pattern.needs().first() {
                Some(rarest) => self.need.add(rarest),
                None => self.need.anything = true,
            }
        }
        Arc::new(self)
    }

    /// Adds `pattern` as one more option.
    pub(super) fn absorb(&mut self, pattern: Pattern) {
        let [Step::One(inner)] = pattern.0.as_slice() else { return self.longer.push(pattern) };
        self.single.add(&inner.single);
        self.end |= inner.end;
        self.question |= inner.question;
        self.longer.extend(inner.longer.iter().cloned());
    }

    fn take(&self, span: Span<'_>, at: usize, then: &mut dyn FnMut(usize) -> bool) -> bool {
        let single = match span.tokens.get(at) {
            Some(token) if !self.starts.contains(token) => return false,
            Some(token) => self.single.contains(token) && then(at + 1),
            None => self.end && then(at),
        };
        single
            || (self.question && span.question && then(at))
            || self.longer.iter().any(|pattern| walk(&pattern.0, span, at, then))
    }
}
