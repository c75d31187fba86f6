//! Picks the few facts that bear on a prompt or a file.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Id;
use crate::base::text::{marked, without_own_output};
use crate::guards::ActiveFact;
use crate::language::terms::{alike, is_common, near, on_topic, terms, weight};
use crate::read::transcript::own_words;

/// The most that an agent is reminded of at once.
pub const MOST_FACTS: usize = 3;
/// The best fact has to score this much, and the others this share of it.
const LEAST_SCORE: f32 = 0.85;
const RUNNER_UP_SHARE: f32 = 0.6;
/// With a model, the score is the cosine plus this share of the words' score.
const WORDS_BESIDE_MEANING: f32 = 0.12;
const LEAST_SCORE_WITH_MEANING: f32 = 0.36;
/// What another word counts for in place of the prompt's own: one of the same meaning, and one that is only related.
const ALIKE_SHARE: f32 = 0.9;
const RELATED_SHARE: f32 = 0.5;
/// Prompts and facts are short, so even a frequent word says something.
const EVERYDAY_WEIGHT: f32 = 0.45;
const COMMON_WEIGHT: f32 = 0.55;
/// A fact that comes back to a word is about it.
const RECURRING_FACTOR: f32 = 1.2;
/// A fact names its subject early: its words lose half their weight over this many.
const OPENING_WORDS: usize = 16;
const SHORTEST_PROMPT_WORDS: usize = 9;
/// The rest of a long prompt is mostly pasted.
const LONGEST_PROMPT_BYTES: usize = 2000;

/// A word of a prompt, with the stems that may stand for it in a fact and what each counts for.
struct Asked<'a> {
    weight: f32,
    shares: FxHashMap<&'a str, f32>,
}

impl<'a> Asked<'a> {
    fn of(term: &'a str, facts: &[Vec<String>]) -> Self {
        // A fact that names the very tool is meant, and not those about its neighbours.
        let is_named = facts.iter().flatten().any(|own| own == term);
        let related =
            near(term).chain(on_topic(term).filter(|_| !is_named)).map(|other| (other, RELATED_SHARE));
        let shares = related.chain(alike(term).map(|other| (other, ALIKE_SHARE))).chain([(term, 1.0)]);
        let weight = if is_common(term) { COMMON_WEIGHT } else { 1.0 }.min(weight(term).max(EVERYDAY_WEIGHT));
        Self { weight, shares: shares.collect() }
    }

    /// What the best match in `fact` counts for, and how prominent it is there.
    fn found_in(&self, fact: &[String]) -> (f32, f32) {
        let matches = || fact.iter().map(|own| self.shares.get(own.as_str()).copied().unwrap_or(0.0));
        let best = matches().fold(0.0, f32::max);
        let position = matches().position(|share| share == best).unwrap_or(0);
        let earliness = 1.0 - 0.5 * position.min(OPENING_WORDS) as f32 / OPENING_WORDS as f32;
        let recurs = matches().filter(|share| *share > 0.0).count() > 1;
        (best, earliness * if recurs { RECURRING_FACTOR } else { 1.0 })
    }
}

fn scores_by_words(rules: &[&ActiveFact], prompt: &str) -> Vec<f32> {
    let facts: Vec<Vec<String>> = rules.iter().map(|rule| terms(&rule.text)).collect();
    let words: FxHashSet<String> = terms(prompt).into_iter().collect();
    let all = facts.len() as f32;
    let mut scores = vec![0.0; facts.len()];
    for asked in words.iter().map(|term| Asked::of(term, &facts)) {
        let found: Vec<(f32, f32)> = facts.iter().map(|fact| asked.found_in(fact)).collect();
        let having = found.iter().map(|(share, _)| share).sum::<f32>().max(1.0);
        let rarity = ((all / having).ln_1p() / all.ln_1p()).powf(0.4);
        for (score, (share, prominence)) in scores.iter_mut().zip(found) {
            *score += asked.weight * rarity * share * prominence;
        }
    }
    // The longer a prompt is, the more words it shares by chance.
    let length = (words.len() as f32 / SHORTEST_PROMPT_WORDS as f32).max(1.0);
    scores.into_iter().map(|score| score / length).collect()
}

/// What the human typed of a prompt, as far as it is matched.
pub fn typed_part(prompt: &str) -> String {
    let mut typed = own_words(&without_own_output(prompt));
    typed.truncate(typed.floor_char_boundary(LONGEST_PROMPT_BYTES));
    typed
}

/// The facts that bear on `prompt`, the best first. `closeness` has a model's cosines, if there is one.
pub fn bearing_on<'a>(
    rules: &[&'a ActiveFact],
    prompt: &str,
    closeness: &[(Id, f32)],
) -> Vec<&'a ActiveFact> {
    let closeness: FxHashMap<Id, f32> = closeness.iter().copied().collect();
    let score = |(rule, words): (&&'a ActiveFact, f32)| match closeness.get(&rule.id) {
        Some(cosine) => ((cosine + WORDS_BESIDE_MEANING * words) / LEAST_SCORE_WITH_MEANING, *rule),
        None => (words / LEAST_SCORE, *rule),
    };
    let mut scored: Vec<(f32, &ActiveFact)> =
        rules.iter().zip(scores_by_words(rules, &typed_part(prompt))).map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.first().map(|(best, _)| *best).filter(|best| *best >= 1.0);
    let close = scored
        .into_iter()
        .filter(|(score, _)| best.is_some_and(|best| *score >= RUNNER_UP_SHARE * best.min(1.5)));
    close.take(MOST_FACTS).map(|(_, rule)| rule).collect()
}

/// The words of `text` that are written as paths are.
pub(crate) fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "`\"'()[],;".contains(c));
    words.map(|word| word.trim_end_matches(['.', ':', '!', '?']).trim_start_matches("./")).filter(|word| {
        let has_ending =
            word.rsplit_once('.').is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
        word.len() > 3
            && !word.contains("://")
            && (word.contains('/')
                || has_ending
                || word.ends_with("file") && word.len() > 7 && word.starts_with(char::is_uppercase))
    })
}

/// The facts that name the file at `path` in its project, or a folder that it lies in.
pub fn naming<'a>(rules: &[&'a ActiveFact], path: &str) -> Vec<&'a ActiveFact> {
    let whole = format!("/{path}/");
    let is_it = |named: &str| match named.contains('*') {
        true => {
            crate::base::Globs::try_from(vec![named.to_owned()]).is_ok_and(|globs| globs.is_match(path))
                && named.contains(char::is_alphabetic)
        }
        false => whole.contains(&format!("/{}/", named.trim_matches('/'))),
    };
    rules.iter().copied().filter(|rule| paths_in(&rule.text).any(is_it)).take(MOST_FACTS).collect()
}

/// The words for an agent, if there is any fact. `subject` is what the facts bear on.
pub fn reminder(rules: &[&ActiveFact], subject: &str) -> Option<String> {
    let lines: Vec<String> = rules.iter().map(|rule| rule.line()).collect();
    (!rules.is_empty()).then(|| {
        marked(&format!(
            "The operator has confirmed this, and it may bear on {subject}:\n{}",
            lines.join("\n")
        ))
    })
}
