//! Picks the few facts that bear on a prompt or a file.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Id;
use crate::guard::Rule;
use crate::terms::{groups, terms, weight};
use crate::text::{marked, without_own_output};
use crate::transcript::own_words;

/// The most that an agent is reminded of at once.
pub const MOST_FACTS: usize = 3;
/// The best fact has to score this much, and the others this share of it.
const LEAST_SCORE: f32 = 0.45;
const RUNNER_UP_SHARE: f32 = 0.6;
/// With a model, the score is the cosine plus this share of the words' score.
const WORDS_BESIDE_MEANING: f32 = 0.2;
const LEAST_SCORE_WITH_MEANING: f32 = 0.37;
const ALIKE_WEIGHT: f32 = 0.7;
/// A fact names its subject early: its words lose half their weight over this many.
const OPENING_WORDS: usize = 10;
const SHORTEST_PROMPT_WORDS: usize = 5;
/// The rest of a long prompt is mostly pasted.
const LONGEST_PROMPT_BYTES: usize = 2000;

fn scores_by_words(rules: &[&Rule], prompt: &str) -> Vec<f32> {
    let facts: Vec<Vec<String>> = rules.iter().map(|rule| terms(&rule.text)).collect();
    let asked: FxHashSet<String> = terms(prompt).into_iter().collect();
    let all = facts.len() as f32;
    let mut scores = vec![0.0; facts.len()];
    for term in &asked {
        let own_groups = groups(term);
        let strength = |fact: &Vec<String>| {
            let (position, strength) = match fact.iter().position(|own| own == term) {
                Some(position) => (position, weight(term)),
                None if own_groups == 0 => return 0.0,
                None => match fact.iter().position(|own| groups(own) & own_groups != 0) {
                    Some(position) => (position, ALIKE_WEIGHT * weight(term).max(weight(&fact[position]))),
                    None => return 0.0,
                },
            };
            strength * (1.0 - 0.5 * position.min(OPENING_WORDS) as f32 / OPENING_WORDS as f32)
        };
        let strengths: Vec<f32> = facts.iter().map(strength).collect();
        let having = strengths.iter().filter(|strength| **strength > 0.0).count().max(1) as f32;
        let rarity = ((all / having).ln_1p() / all.ln_1p()).powf(0.4);
        scores.iter_mut().zip(strengths).for_each(|(score, strength)| *score += strength * rarity);
    }
    // The longer a prompt is, the more words it shares by chance.
    let length = (asked.len().max(SHORTEST_PROMPT_WORDS) as f32).powf(0.3);
    scores.into_iter().map(|score| score / length).collect()
}

/// What the human typed of a prompt, as far as it is matched.
pub fn typed_part(prompt: &str) -> String {
    let mut typed = own_words(&without_own_output(prompt));
    typed.truncate(typed.floor_char_boundary(LONGEST_PROMPT_BYTES));
    typed
}

/// The facts that bear on `prompt`, the best first. `closeness` has a model's cosines, if there is one.
pub fn bearing_on<'a>(rules: &[&'a Rule], prompt: &str, closeness: &[(Id, f32)]) -> Vec<&'a Rule> {
    let closeness: FxHashMap<Id, f32> = closeness.iter().copied().collect();
    let score = |(rule, words): (&&'a Rule, f32)| match closeness.get(&rule.id) {
        Some(cosine) => ((cosine + WORDS_BESIDE_MEANING * words) / LEAST_SCORE_WITH_MEANING, *rule),
        None => (words / LEAST_SCORE, *rule),
    };
    let mut scored: Vec<(f32, &Rule)> =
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
pub fn naming<'a>(rules: &[&'a Rule], path: &str) -> Vec<&'a Rule> {
    let whole = format!("/{path}/");
    let is_it = |named: &str| match named.contains('*') {
        true => {
            crate::Globs::try_from(vec![named.to_owned()]).is_ok_and(|globs| globs.is_match(path))
                && named.contains(char::is_alphabetic)
        }
        false => whole.contains(&format!("/{}/", named.trim_matches('/'))),
    };
    rules.iter().copied().filter(|rule| paths_in(&rule.text).any(is_it)).take(MOST_FACTS).collect()
}

/// The words for an agent, if there is any fact. `subject` is what the facts bear on.
pub fn reminder(rules: &[&Rule], subject: &str) -> Option<String> {
    let lines: Vec<String> = rules.iter().map(|rule| rule.line()).collect();
    (!rules.is_empty()).then(|| {
        marked(&format!(
            "The operator has confirmed this, and it may bear on {subject}:\n{}",
            lines.join("\n")
        ))
    })
}
