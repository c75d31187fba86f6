//! Compiles the pattern language.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pattern::{Choice, Pattern, Step, TokenSet};
use super::vocabulary::Vocabulary;
use crate::language::tokens::{Words, class};

const MAX_TERM_DEPTH: usize = 8;
/// Bounds the backtracking that one pattern can ask for.
const MAX_GAPS: usize = 3;
const MAX_STEPS: usize = 24;

/// Compiles patterns against named terms, and collects the vocabulary on the way.
pub(super) struct Compiler<'a> {
    pub(super) vocabulary: Vocabulary,
    terms: &'a BTreeMap<String, Vec<String>>,
    choices: FxHashMap<String, Arc<Choice>>,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(terms: &'a BTreeMap<String, Vec<String>>) -> Self {
        Self { vocabulary: Vocabulary::default(), terms, choices: FxHashMap::default() }
    }

    pub(super) fn pattern(&mut self, source: &str) -> Result<Pattern, String> {
        self.nested(source, 0)
    }

    /// Words to be found as they stand.
    pub(super) fn phrase(&mut self, source: &str) -> Result<Pattern, String> {
        let words = Words::read(source, |word| self.word(word));
        if words.tokens.is_empty() {
            return Err(format!("`{source}` has no words"));
        }
        let step = |single| Step::One(Choice { single, ..Choice::default() }.finished());
        Ok(Pattern(words.tokens.into_iter().map(|token| step(token.word)).collect()))
    }

    fn word(&mut self, spelling: &str) -> TokenSet {
        TokenSet::of_word(self.vocabulary.learn(spelling), spelling)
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
                "<bar>" => choice.single.add(&self.word("|")),
                _ if option.starts_with('<') => choice.single.classes |= token_class(option)?,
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

fn token_class(name: &str) -> Result<u16, String> {
    Ok(match name {
        "<word>" => class::WORD,
        "<name>" => class::CAPITALISED,
        "<caps>" => class::CAPITALS,
        "<number>" => class::NUMBER,
        "<time>" => class::TIME,
        "<past>" => class::PAST,
        "<ing>" => class::PROGRESSIVE,
        "<full>" => class::FULL,
        "<quoted>" => class::QUOTED,
        "<code>" => class::CODE,
        _ => return Err(format!("`{name}` is not a token class")),
    })
}
