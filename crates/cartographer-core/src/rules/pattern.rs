//! The pattern language of the rule packs: words, word lists, token classes and gaps.
//!
//! Regular expressions would be slower to start and to run here, and harder for users to write.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::words::{Token, Words, class};

/// A word's place in the vocabulary.
pub(crate) type Word = u32;
pub(super) const UNKNOWN: Word = 0;
const MAX_TERM_DEPTH: usize = 8;
/// Bounds the backtracking that one pattern can ask for.
const MAX_GAPS: usize = 3;
const MAX_STEPS: usize = 24;

#[derive(Clone, Default)]
pub(super) struct Pattern(Vec<Step>);

#[derive(Clone)]
enum Step {
    Start,
    Gap(usize),
    One(Arc<Choice>),
    Optional(Arc<Choice>),
    NotNext(Arc<Choice>),
}

#[derive(Clone, Default)]
struct Choice {
    words: FxHashSet<Word>,
    classes: u16,
    end: bool,
    question: bool,
    longer: Vec<Pattern>,
    starts: Starts,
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
        (from..span.tokens.len()).any(|at| self.match_at(span, at).is_some())
    }

    pub(super) fn is_anchored(&self) -> bool {
        matches!(self.0.first(), Some(Step::Start))
    }

    /// What a match can begin with.
    pub(super) fn starts(&self) -> Starts {
        let mut starts = Starts::default();
        for step in &self.0 {
            match step {
                Step::Start | Step::NotNext(_) => {}
                Step::Optional(choice) => starts.add(&choice.starts),
                Step::One(choice) => {
                    starts.add(&choice.starts);
                    return starts;
                }
                Step::Gap(_) => break,
            }
        }
        Starts { anything: true, ..starts }
    }
}

/// The tokens that something can begin with. Asking this first spares nearly all backtracking.
#[derive(Clone, Default)]
pub(super) struct Starts {
    pub(super) words: FxHashSet<Word>,
    pub(super) classes: u16,
    pub(super) anything: bool,
}

impl Starts {
    fn add(&mut self, other: &Self) {
        self.words.extend(&other.words);
        self.classes |= other.classes;
        self.anything |= other.anything;
    }

    fn admit(&self, token: &Token<Word>) -> bool {
        self.anything
            || token.class & self.classes != 0
            || (token.word != UNKNOWN && self.words.contains(&token.word))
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
    fn take(&self, span: Span<'_>, at: usize, then: &mut dyn FnMut(usize) -> bool) -> bool {
        let single = match span.tokens.get(at) {
            Some(token) if !self.starts.admit(token) => return false,
            Some(token) => {
                (token.class & self.classes != 0
                    || (token.word != UNKNOWN && self.words.contains(&token.word)))
                    && then(at + 1)
            }
            None => self.end && then(at),
        };
        single
            || (self.question && span.question && then(at))
            || self.longer.iter().any(|pattern| walk(&pattern.0, span, at, then))
    }
}

/// Compiles patterns against named terms, and collects the vocabulary on the way.
pub(super) struct Compiler<'a> {
    pub(super) vocabulary: FxHashMap<String, Word>,
    terms: &'a BTreeMap<String, Vec<String>>,
    choices: FxHashMap<String, Arc<Choice>>,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(terms: &'a BTreeMap<String, Vec<String>>) -> Self {
        Self { vocabulary: FxHashMap::default(), terms, choices: FxHashMap::default() }
    }

    pub(super) fn pattern(&mut self, source: &str) -> Result<Pattern, String> {
        self.nested(source, 0)
    }

    /// Words to be found as they stand.
    pub(super) fn phrase(&mut self, source: &str) -> Result<Pattern, String> {
        let words = Words::read(source, |word| self.intern(word));
        if words.tokens.is_empty() {
            return Err(format!("`{source}` has no words"));
        }
        let step = |token: &Token<Word>| {
            Step::One(Choice { words: [token.word].into_iter().collect(), ..Choice::default() }.finished())
        };
        Ok(Pattern(words.tokens.iter().map(step).collect()))
    }

    fn intern(&mut self, word: &str) -> Word {
        let next = self.vocabulary.len() as Word + 1;
        *self.vocabulary.entry(word.to_owned()).or_insert(next)
    }

    fn nested(&mut self, source: &str, depth: usize) -> Result<Pattern, String> {
        let mut steps = Vec::new();
        for element in source.split_whitespace() {
            steps.push(match element {
                "^" => Step::Start,
                ".." => Step::Gap(4),
                "..." => Step::Gap(16),
                _ => match (element.strip_prefix('!'), element.strip_suffix('?')) {
                    (Some(barred), _) => Step::NotNext(self.choice(barred, depth)?),
                    (_, Some(optional)) => Step::Optional(self.choice(optional, depth)?),
                    _ => Step::One(self.choice(element, depth)?),
                },
            });
        }
        let gaps = steps.iter().filter(|step| matches!(step, Step::Gap(_))).count();
        if steps.is_empty() || steps.len() > MAX_STEPS || gaps > MAX_GAPS {
            return Err(format!(
                "`{source}` must have 1 to {MAX_STEPS} parts, at most {MAX_GAPS} of them gaps"
            ));
        }
        Ok(Pattern(steps))
    }

    fn choice(&mut self, source: &str, depth: usize) -> Result<Arc<Choice>, String> {
        if let Some(known) = self.choices.get(source) {
            return Ok(known.clone());
        }
        let mut choice = Choice::default();
        for option in source.split('|') {
            match option {
                "$" => choice.end = true,
                "<question>" => choice.question = true,
                "<bar>" => drop(choice.words.insert(self.intern("|"))),
                "<word>" => choice.classes |= class::WORD,
                "<name>" => choice.classes |= class::CAPITALISED,
                "<caps>" => choice.classes |= class::CAPITALS,
                "<number>" => choice.classes |= class::NUMBER,
                "<time>" => choice.classes |= class::TIME,
                "<past>" => choice.classes |= class::PAST,
                "<ing>" => choice.classes |= class::PROGRESSIVE,
                "<full>" => choice.classes |= class::FULL,
                "<quoted>" => choice.classes |= class::QUOTED,
                "<code>" => choice.classes |= class::CODE,
                _ if option.starts_with('<') => return Err(format!("`{option}` is not a token class")),
                _ if option.starts_with('@') => {
                    let terms = self.terms;
                    let entries = terms.get(&option[1..]).ok_or(format!("there is no term `{option}`"))?;
                    if depth == MAX_TERM_DEPTH {
                        return Err(format!("the term `{option}` contains itself"));
                    }
                    for entry in entries {
                        choice.absorb(self.nested(entry, depth + 1)?);
                    }
                }
                _ => choice.absorb(self.phrase(&option.replace('_', " "))?),
            }
        }
        let choice = choice.finished();
        self.choices.insert(source.to_owned(), choice.clone());
        Ok(choice)
    }
}

impl Choice {
    fn finished(mut self) -> Arc<Self> {
        self.starts = Starts { words: self.words.clone(), classes: self.classes, anything: self.question };
        self.longer.iter().for_each(|pattern| self.starts.add(&pattern.starts()));
        Arc::new(self)
    }

    fn absorb(&mut self, pattern: Pattern) {
        let [Step::One(inner)] = pattern.0.as_slice() else { return self.longer.push(pattern) };
        self.words.extend(&inner.words);
        self.classes |= inner.classes;
        self.end |= inner.end;
        self.question |= inner.question;
        self.longer.extend(inner.longer.iter().cloned());
    }
}
