//! Picks the few facts that bear on a prompt or a file.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Id;
use crate::base::text::{marked, without_own_output};
use crate::guards::ActiveFact;
use crate::language::keywords::Keywords;
use crate::language::subject::{Stance, Subject};
use crate::language::terms::{alike, is_common, near, on_topic, terms, weight};
use crate::model::signal::Lines;
use crate::read::extract::{read_prompt, remarks};
use crate::read::rules::{LayoutRule, Rules};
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

/// A prompt that shares this much with a fact's cues, and pushes back, says the fact again.
const LEAST_SCORE_OF_A_REPEAT: f32 = 1.3;
const LEAST_PUSHBACK: f64 = 0.25;
/// So many of the nearest statements are compared with a prompt's own.
const MOST_COMPARED: usize = 6;

/// The words of a prompt, and the stems that may stand for each.
struct Asked<'a> {
    weights: Vec<f32>,
    /// By stem: the word's position in `weights`, and what the stem counts for in its place.
    shares: FxHashMap<&'a str, Vec<(usize, f32)>>,
}

impl<'a> Asked<'a> {
    fn of(words: &'a [String], statements: &[&Keywords]) -> Self {
        let mut unnamed: FxHashSet<&str> = words.iter().map(String::as_str).collect();
        statements.iter().flat_map(|it| it.stems()).for_each(|stem| _ = unnamed.remove(stem));
        let has_uncued = statements.iter().any(|it| !it.has_cues());
        let mut shares: FxHashMap<&str, Vec<(usize, f32)>> = FxHashMap::default();
        for (at, word) in words.iter().enumerate() {
            shares.entry(word).or_default().push((at, 1.0));
            if has_uncued {
                // A fact that names the very tool is meant, and not those about its neighbours.
                let related = near(word).chain(on_topic(word).filter(|_| unnamed.contains(word.as_str())));
                let others = related
                    .map(|other| (other, RELATED_SHARE))
                    .chain(alike(word).map(|other| (other, ALIKE_SHARE)));
                others.for_each(|(other, share)| shares.entry(other).or_default().push((at, share)));
            }
        }
        let weight = |word: &String| {
            if is_common(word) { COMMON_WEIGHT } else { 1.0 }.min(weight(word).max(EVERYDAY_WEIGHT))
        };
        Self { weights: words.iter().map(weight).collect(), shares }
    }

    /// For each word that is found: its position, what its best match counts for, and how prominent that is.
    fn found_in(&self, statement: &Keywords) -> Vec<(usize, f32, f32)> {
        let mut matches: Vec<(usize, f32, usize)> = Vec::new();
        for (position, stem) in statement.placed_stems() {
            // Cues have the synonyms that fit, so the general lists would only add chance.
            let shares = self
                .shares
                .get(stem)
                .into_iter()
                .flatten()
                .filter(|(_, share)| *share == 1.0 || !statement.has_cues());
            matches.extend(shares.map(|(word, share)| (*word, *share, position)));
        }
        matches.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        let best = |of_word: &[(usize, f32, usize)]| {
            let (word, share, position) = of_word[0];
            let earliness = 1.0 - 0.5 * position.min(OPENING_WORDS) as f32 / OPENING_WORDS as f32;
            (
                word,
                share,
                earliness
                    * if of_word.iter().any(|other| other.2 != position) { RECURRING_FACTOR } else { 1.0 },
            )
        };
        matches.chunk_by(|a, b| a.0 == b.0).map(best).collect()
    }
}

fn scores_by_words(statements: &[&Keywords], prompt: &str) -> Vec<f32> {
    let mut words = terms(prompt);
    words.sort();
    words.dedup();
    let asked = Asked::of(&words, statements);
    let found: Vec<_> = statements.iter().map(|statement| asked.found_in(statement)).collect();
    let mut having = vec![0.0_f32; words.len()];
    found.iter().flatten().for_each(|(word, share, _)| having[*word] += share);
    let all = statements.len() as f32;
    let worth: Vec<f32> = having
        .iter()
        .zip(&asked.weights)
        .map(|(having, weight)| weight * ((all / having.max(1.0)).ln_1p() / all.ln_1p()).powf(0.4))
        .collect();
    // The longer a prompt is, the more words it shares by chance.
    let length = (words.len() as f32 / SHORTEST_PROMPT_WORDS as f32).max(1.0);
    let score = |(found, statement): (&Vec<(usize, f32, f32)>, &&Keywords)| match found.len() {
        1 if statement.has_cues() && words.len() > FEW_WORDS => 0.0,
        _ => {
            found.iter().map(|(word, share, prominence)| worth[*word] * share * prominence).sum::<f32>()
                / length
        }
    };
    found.iter().zip(statements).map(score).collect()
}

/// In a prompt with more words than this, a single cue is chance.
const FEW_WORDS: usize = 3;

/// Which of `statements` the typed `prompt` makes again.
pub fn said_again(statements: &[(&str, &Keywords)], prompt: &str, rules: &Rules) -> Option<usize> {
    let signals = read_prompt(rules, prompt, Lines::default());
    let stated = signals.iter().filter(|signal| rules.passes(signal)).map(|signal| signal.title.as_str());
    let subjects: Vec<Subject> = stated.chain(remarks(rules, prompt)).map(Subject::of).collect();
    let pushback = signals.first().filter(|signal| signal.confidence >= LEAST_PUSHBACK);
    if subjects.is_empty() && pushback.is_none() || rules.is_off(LayoutRule::REPEAT.id) {
        return None;
    }
    let keywords: Vec<&Keywords> = statements.iter().map(|(_, keywords)| *keywords).collect();
    let scores = scores_by_words(&keywords, pushback.map_or(prompt, |signal| &signal.quote));
    let mut nearest: Vec<usize> = (0..scores.len()).filter(|at| scores[*at] > 0.0).collect();
    nearest.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    let stance = |at: usize, wanted: Stance| {
        let earlier = Subject::of(statements[at].0);
        subjects.iter().any(|subject| subject.stance_to(&earlier) == Some(wanted))
    };
    let is_cued =
        |at: &usize| pushback.is_some() && keywords[*at].has_cues() && scores[*at] >= LEAST_SCORE_OF_A_REPEAT;
    let is_reversed =
        |at: &usize| subjects.iter().any(|subject| subject.reverses(&Subject::of(statements[*at].0)));
    let same = nearest.iter().copied().take(MOST_COMPARED).find(|at| stance(*at, Stance::Same));
    same.or(nearest.first().copied().filter(is_cued).filter(|at| !is_reversed(at)))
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
    let keywords: Vec<&Keywords> = rules.iter().map(|rule| &rule.keywords).collect();
    let mut scored: Vec<(f32, &ActiveFact)> =
        rules.iter().zip(scores_by_words(&keywords, &typed_part(prompt))).map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.first().map(|(best, _)| *best).filter(|best| *best >= 1.0);
    let close = scored
        .into_iter()
        .filter(|(score, _)| best.is_some_and(|best| *score >= RUNNER_UP_SHARE * best.min(1.5)));
    close.take(MOST_FACTS).map(|(_, rule)| rule).collect()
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
    rules.iter().copied().filter(|rule| rule.paths().any(is_it)).take(MOST_FACTS).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cues_take_the_place_of_the_word_lists_and_one_alone_is_chance() {
        let cued = Keywords::of(
            "Releases are cut by the workflow.",
            &["version".into(), "bump".into(), "ci/**".into()],
        );
        let scores = |prompt| scores_by_words(&[&cued], prompt)[0];
        assert!(scores("bump the version") > LEAST_SCORE);
        assert_eq!(
            [
                scores("ship it to production"),
                scores("which version of the chart library draws the tide graph")
            ],
            [0.0, 0.0]
        );
    }
}
