//! The rules, compiled from the built-in packs and the user's settings.

mod built_in;
mod compiler;
mod examples;
mod pattern;
mod share;
mod sieve;
mod vocabulary;

use std::collections::BTreeMap;

use compiler::Compiler;
use pattern::{Pattern, Span};
use sieve::Sieve;
use vocabulary::{Vocabulary, Word};

use crate::base::kind::{Kind, Phase};
use crate::base::pack::{PLACES, Pack, RuleSource};
use crate::base::{Explain, Result, Settings};
use crate::language::tokens::{Sentence, Words, class};
use crate::model::signal::Signal;

pub(crate) use built_in::LayoutRule;
pub use examples::{ExampleReport, FailedExample};

pub(crate) use crate::base::pack::Place;

pub(crate) type Tokens = Words<Word>;
const REMEDY: &str = "mend `[rules]` in the settings; `automap rules` lists the built-in ones";

#[derive(Default)]
pub(crate) struct Rule {
    pub(crate) id: String,
    pub(crate) kind: Option<Kind>,
    pub(crate) against: Vec<Kind>,
    pub(crate) phase: Option<Phase>,
    pub(crate) weight: f64,
    patterns: Vec<Pattern>,
    then: Vec<Pattern>,
    with: Vec<Pattern>,
    unless: Vec<Pattern>,
    on: Vec<Place>,
    must_match: Vec<String>,
    must_not_match: Vec<String>,
}

/// A rule that matched, and in which sentence.
#[derive(Clone, Copy)]
pub(crate) struct Hit<'a> {
    pub(crate) rule: &'a Rule,
    pub(crate) sentence: usize,
}

/// The built-in rules and the user's own, compiled.
pub struct Rules {
    vocabulary: Vocabulary,
    rules: Vec<Rule>,
    cues: [Sieve; PLACES],
    doubts: [Sieve; PLACES],
    terms: BTreeMap<String, Pattern>,
    off: Vec<String>,
    pub(crate) threshold: f64,
    /// The least confidence of a document's signal. Below the threshold it only waits for a reader.
    pub(crate) document_floor: f64,
    /// The share of a context window from which its fill is a signal.
    full_percent: f64,
}

impl Rules {
    /// Compiles the rules that `settings` leave on.
    pub fn new(settings: &Settings) -> Result<Self> {
        Self::of(&built_in::merged_with(&settings.rules)?, settings)
    }

    /// Only those that read a prompt, for a hook.
    pub fn for_prompts(settings: &Settings) -> Result<Self> {
        let mut pack = built_in::merged_with(&settings.rules)?;
        pack.rule.retain(|rule| rule.on.contains(&Place::Prompt));
        Self::of(&pack, settings)
    }

    fn of(pack: &Pack, settings: &Settings) -> Result<Self> {
        let mut compiler = Compiler::new(&pack.terms);
        let mut terms = BTreeMap::new();
        for name in pack.terms.keys() {
            let pattern =
                compiler.pattern(&format!("@{name}")).explain(format!("the term `{name}`"), REMEDY)?;
            terms.insert(name.clone(), pattern);
        }
        let mut rules = Vec::new();
        let mut cues = <[Sieve; PLACES]>::default();
        let mut doubts = <[Sieve; PLACES]>::default();
        for source in pack.rule.iter().filter(|source| !settings.is_rule_off(&source.id)) {
            let rule = compile(source, &mut compiler).explain(format!("the rule `{}`", source.id), REMEDY)?;
            let sieves = if rule.kind.is_some() { &mut cues } else { &mut doubts };
            for place in &source.on {
                for (position, pattern) in rule.patterns.iter().enumerate() {
                    sieves[*place as usize].add((rules.len(), position), pattern);
                }
            }
            rules.push(rule);
        }
        // People report their fill in round figures and crews draw the line as low as 60.
        let full_percent = settings.sessions.threshold.min(60.0);
        let vocabulary = compiler.vocabulary;
        let threshold = settings.cards.threshold;
        Ok(Self {
            vocabulary,
            rules,
            cues,
            doubts,
            terms,
            off: settings.rules.off.clone(),
            threshold,
            document_floor: if settings.reader.documents { threshold - READERS_MARGIN } else { threshold },
            full_percent,
        })
    }

    /// No rules, for a reading of a transcript that needs no signals and cannot wait for them to be compiled.
    pub fn none() -> Self {
        Self {
            vocabulary: Compiler::new(&BTreeMap::new()).vocabulary,
            rules: Vec::new(),
            cues: Default::default(),
            doubts: Default::default(),
            terms: BTreeMap::new(),
            off: Vec::new(),
            threshold: 1.0,
            document_floor: 1.0,
            full_percent: 100.0,
        }
    }

    /// Each rule in force: its id, its kind (none for a doubt) and its weight.
    pub fn describe(&self) -> impl Iterator<Item = (&str, Option<Kind>, f64)> {
        let layout = LayoutRule::ALL.into_iter().filter(|rule| !self.is_off(rule.id));
        let written = self.rules.iter().map(|rule| (rule.id.as_str(), rule.kind, rule.weight));
        written.chain(layout.map(|rule| (rule.id, Some(rule.kind), rule.weight)))
    }

    /// Tries each rule in force on its `must_match` and `must_not_match` examples, in the places where it looks.
    pub fn try_examples(&self) -> ExampleReport {
        ExampleReport::of(&self.rules, |rule, example| {
            let text = self.tokens(example);
            let hits = |place: &Place| {
                if rule.kind.is_some() { self.cues(*place, &text) } else { self.doubts(*place, &text) }
            };
            rule.on.iter().flat_map(hits).any(|hit| std::ptr::eq(hit.rule, rule))
        })
    }

    /// Whether the signal makes a card without a reader's word.
    pub fn passes(&self, signal: &Signal) -> bool {
        signal.confidence >= self.threshold
    }

    pub(crate) fn is_off(&self, id: &str) -> bool {
        self.off.iter().any(|off| off == id)
    }

    pub(crate) fn tokens(&self, text: &str) -> Tokens {
        let mut words = Words::read(text, |word| self.vocabulary.find(word));
        for token in words.tokens.iter_mut().filter(|token| token.class & class::NUMBER != 0) {
            if share::percent(&text[token.start..])
                .is_some_and(|share| (self.full_percent..=100.0).contains(&share))
            {
                token.class |= class::FULL;
            }
        }
        words
    }

    /// The rules of `place` that speak for a signal in `text`.
    pub(crate) fn cues(&self, place: Place, text: &Tokens) -> Vec<Hit<'_>> {
        self.hits(&self.cues[place as usize], place, text)
    }

    /// The rules of `place` that speak against one.
    pub(crate) fn doubts(&self, place: Place, text: &Tokens) -> Vec<Hit<'_>> {
        self.hits(&self.doubts[place as usize], place, text)
    }

    /// Whether the named term occurs in `text`.
    pub(crate) fn has(&self, term: &str, text: &Tokens) -> bool {
        debug_assert!(self.terms.contains_key(term), "no built-in term {term}");
        self.terms.get(term).is_some_and(|pattern| spans(text).any(|span| pattern.occurs(span, 0)))
    }

    pub(crate) fn says(&self, term: &str, text: &str) -> bool {
        self.has(term, &self.tokens(text))
    }

    /// Whether the named term occurs in the first sentence of `text`, after any number such as "1.".
    pub(crate) fn leads_with(&self, term: &str, text: &Tokens) -> bool {
        let first = spans(text).find(|span| span.tokens.len() > 1);
        self.terms.get(term).zip(first).is_some_and(|(pattern, span)| pattern.occurs(span, 0))
    }

    /// Whether `text` begins with the named term.
    pub(crate) fn opens(&self, term: &str, text: &Tokens) -> bool {
        let pattern = self.terms.get(term);
        pattern.zip(spans(text).next()).is_some_and(|(pattern, span)| pattern.match_at(span, 0).is_some())
    }

    fn hits(&self, sieve: &Sieve, place: Place, text: &Tokens) -> Vec<Hit<'_>> {
        let mut hits: Vec<Hit<'_>> = Vec::new();
        // A document quotes the operator at length; what the operator quotes is somebody else's.
        let unsaid = match place {
            Place::Sentence => class::MENTIONED,
            Place::Prompt => class::QUOTED,
            _ => 0,
        };
        let sentences = if place == Place::Label { 1 } else { usize::MAX };
        for (sentence, span) in spans(text).enumerate().take(sentences) {
            let first_match = |(number, position): (usize, usize)| {
                let rule = &self.rules[number];
                let pattern = &self.rules[number].patterns[position];
                let mut said = pattern.beginnings(span).filter(|at| span.tokens[*at].class & unsaid == 0);
                let holds = |end| rule.conditions_hold(text, sentence, end);
                Some((number, said.find(|at| pattern.match_at(span, *at).is_some_and(holds))?))
            };
            let mut matches: Vec<(usize, usize)> = sieve.candidates(span).filter_map(first_match).collect();
            matches.sort_unstable();
            matches.dedup_by_key(|(number, _)| *number);
            matches.sort_by_key(|(_, at)| *at);
            hits.extend(matches.into_iter().map(|(number, _)| Hit { rule: &self.rules[number], sentence }));
        }
        hits
    }
}

fn spans(text: &Tokens) -> impl Iterator<Item = Span<'_>> {
    text.sentences.iter().map(|sentence| span(text, sentence))
}

fn span<'a>(text: &'a Tokens, sentence: &Sentence) -> Span<'a> {
    Span { tokens: &text.tokens[sentence.tokens.clone()], question: sentence.question }
}

impl Rule {
    fn conditions_hold(&self, text: &Tokens, sentence: usize, end: usize) -> bool {
        let any =
            |patterns: &[Pattern], span, from| patterns.iter().any(|pattern| pattern.occurs(span, from));
        let mut onward = text.sentences.iter().skip(sentence).take(3).map(|sentence| span(text, sentence));
        let Some(own) = onward.next() else { return false };
        !any(&self.unless, own, 0)
            && (self.with.is_empty() || spans(text).any(|span| any(&self.with, span, 0)))
            && (self.then.is_empty()
                || any(&self.then, own, end)
                || onward.any(|span| any(&self.then, span, 0)))
    }
}

fn compile(source: &RuleSource, compiler: &mut Compiler<'_>) -> Result<Rule, String> {
    if !(0.0..=1.0).contains(&source.weight) {
        return Err("its weight must be between 0 and 1".into());
    }
    if source.kind.is_some() != source.against.is_empty() {
        return Err("it needs either `kind` or `against`".into());
    }
    let mut all =
        |sources: &[String]| sources.iter().map(|text| compiler.pattern(text)).collect::<Result<Vec<_>, _>>();
    let mut patterns = all(&source.patterns)?;
    let then = all(&source.then)?;
    let with = all(&source.with)?;
    let unless = all(&source.unless)?;
    for phrase in &source.phrases {
        patterns.push(compiler.phrase(phrase)?);
    }
    if patterns.is_empty() {
        return Err("it needs `phrases` or `patterns`".into());
    }
    let RuleSource { id, kind, against, phase, weight, on, must_match, must_not_match, .. } = source.clone();
    Ok(Rule {
        id,
        kind,
        against,
        phase,
        weight,
        patterns,
        then,
        with,
        unless,
        on,
        must_match,
        must_not_match,
    })
}

/// How far below the threshold a reader is shown the signals of documents.
const READERS_MARGIN: f64 = 0.12;
