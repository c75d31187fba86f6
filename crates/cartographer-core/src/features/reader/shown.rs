//! Text as a reader is shown it, and ids and text as they are taken from its answer.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::Item;
use crate::base::Id;
use crate::base::text::{clean_line, pattern, shorten};
use crate::catalog::{Origin, Prompt, Source};
use crate::features::cards::{Card, Status};
use crate::features::snapshot::Snapshot;
use crate::language::terms::{terms, weight};

const LONGEST_WORDING: usize = 300;
const MOST_CUES: usize = 16;
/// Of a long prompt the start and the end are shown, since the middle is mostly pasted.
const HEAD_BYTES: usize = 900;
const TAIL_BYTES: usize = 400;

/// A prompt made of these alone only moves the work along.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u) \A (?: [\ -@\[-`\n] | \b(?: y | yes | yeah | yep | no | ok | okay | sure | please | pls | thanks | thank | you | go | on | ahead | do | it | this | that | now | and | the | all | changes
        | continue | proceed | commit | push | merge | merged | done | retry | try | again | next | good | great | perfect | sounds | looks | lgtm | lets | let's | create | open | a | pr | option | b | c )\b )* \z",
    )
});

pub(super) fn is_filler(prompt: &str) -> bool {
    FILLER.is_match(prompt)
}

/// A prompt without its code blocks and logs, and cut to size.
pub(super) fn typed(prompt: &str) -> String {
    let is_prose = |line: &&str| {
        !crate::read::extract::is_pasted(line)
            && 2 * line.chars().filter(|c| c.is_alphabetic() || *c == ' ').count() >= line.chars().count()
    };
    let lines = prompt
        .split("```")
        .step_by(2)
        .flat_map(str::lines)
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .filter(is_prose);
    let text = lines.collect::<Vec<_>>().join("\n");
    if text.len() <= HEAD_BYTES + TAIL_BYTES {
        return text;
    }
    format!(
        "{} […] {}",
        &text[..text.floor_char_boundary(HEAD_BYTES)],
        &text[text.ceil_char_boundary(text.len() - TAIL_BYTES)..]
    )
}

/// Picks, among many texts, those that share rare words with one.
pub(super) struct Nearness {
    texts: Vec<FxHashSet<String>>,
    having: FxHashMap<String, usize>,
}

impl Nearness {
    pub(super) fn among<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let texts: Vec<FxHashSet<String>> = texts.map(|text| terms(text).into_iter().collect()).collect();
        let mut having = FxHashMap::default();
        texts.iter().flatten().for_each(|term| *having.entry(term.clone()).or_default() += 1);
        Self { texts, having }
    }

    /// Their positions, the nearest first, if they share at least `fewest` words.
    pub(super) fn nearest(&self, text: &str, fewest: usize) -> Vec<usize> {
        let own: FxHashSet<String> = terms(text).into_iter().collect();
        let rarity =
            |term: &String| weight(term) * (self.texts.len() as f32 / self.having[term] as f32).ln_1p();
        let score = |other: &FxHashSet<String>| {
            other.intersection(&own).map(rarity).sum::<f32>() / (other.len() as f32 + 8.0).sqrt()
        };
        let sharing =
            self.texts.iter().enumerate().filter(|(_, other)| other.intersection(&own).count() >= fewest);
        let mut scored: Vec<(usize, f32)> = sharing.map(|(at, other)| (at, score(other))).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored.into_iter().map(|(at, _)| at).collect()
    }
}

pub(super) fn prompt_at<'a>(snapshot: &Snapshot<'a>, source: &Source) -> Option<&'a Prompt> {
    snapshot
        .catalog
        .transcripts
        .prompts
        .get(&Prompt::id_of(&source.key))
        .filter(|_| source.origin == Origin::Session)
}

pub(super) fn may_see(prompt: &Prompt, agents: &[String]) -> bool {
    agents.is_empty() || agents.contains(&prompt.agent)
}

/// The facts and the worded cards of the project of `sample`, of which the `most` nearest to `text` are shown.
pub(super) fn known(
    snapshot: &Snapshot<'_>,
    sample: &Item,
    agents: &[String],
    text: &str,
    most: usize,
    is_wanted: impl Fn(&Card) -> bool,
) -> Vec<Value> {
    let cards = snapshot.cards();
    let project = snapshot.catalog.transcripts.projects.get(&sample.project);
    let facts = snapshot
        .memory()
        .in_force()
        .filter(|kept| project.map_or(kept.fact.project.is_none(), |project| kept.fact.holds_in(project)));
    let facts =
        facts.filter_map(|kept| Some((cards.of_sighting(kept.fact.id)?.id, kept.fact.title.as_str())));
    let is_here = |card: &&Card| {
        let mut prompts =
            card.sources(snapshot.catalog).filter_map(|(_, source)| prompt_at(snapshot, source)).peekable();
        prompts.peek().is_some_and(|first| first.project == sample.project)
            && prompts.all(|prompt| may_see(prompt, agents))
    };
    let staged = cards.grouping.with_status(Status::Staged).filter(is_here).filter(|card| is_wanted(card));
    let all: Vec<(Id, &str)> = facts
        .chain(
            staged
                .filter_map(|card| Some((card.id, card.suggestion(snapshot.catalog)?.1.wording.as_deref()?))),
        )
        .collect();
    let nearest = Nearness::among(all.iter().map(|(_, title)| *title)).nearest(text, 0);
    nearest
        .into_iter()
        .take(most)
        .map(|at| json!({"id": all[at].0.short(), "title": shorten(all[at].1, 160)}))
        .collect()
}

/// The one of `ids` that an answer names.
pub(super) fn meant(name: &Value, mut ids: impl Iterator<Item = Id>) -> Option<Id> {
    let name = name.as_str().filter(|name| name.len() >= 8)?;
    ids.find(|id| id.has_prefix(name))
}

/// The fact, or else the first sighting, of the card that an answer names.
pub(super) fn card_meant(snapshot: &Snapshot<'_>, name: Option<&str>) -> Option<Id> {
    let card = snapshot
        .cards()
        .named(name.filter(|name| name.len() >= 8)?)
        .ok()
        .filter(|card| card.kind.is_durable())?;
    Some(snapshot.cards().fact_of(card).map_or(card.id, |kept| kept.fact.id))
}

pub(super) fn line(text: &str) -> Option<String> {
    Some(shorten(&clean_line(text), LONGEST_WORDING)).filter(|text| text.contains(char::is_alphanumeric))
}

pub(super) fn cues(list: &[String]) -> Vec<String> {
    list.iter().filter_map(|cue| line(cue)).filter(|cue| cue.len() <= 80).take(MOST_CUES).collect()
}
