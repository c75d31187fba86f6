//! Scores each forgetting: a compaction against its summary, and a handoff against its successor.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::time::{MINUTE, age};
use crate::catalog::{DocumentFacts, Prompt};
use crate::features::cards::UNSHOWN;
use crate::features::documents::Documents;
use crate::features::facts::Confirmed;
use crate::features::reports::Reports;
use crate::features::snapshot::Snapshot;
use crate::language::gist::Claim;
use crate::read::document::Edition;
use crate::read::retention::{FACTS_COUNTED, Retention};

pub use crate::read::retention::Lost;
pub use crate::read::retention::Matter;

/// How many scores a trend has.
const TREND: usize = 6;

/// How a context ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Ending {
    /// It was replaced by a summary.
    Compaction,
    /// Its agent wrote a handoff.
    Handoff,
}

/// One forgetting, and what survived it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rotation {
    /// The session's id, or the path of the later handoff.
    pub session: String,
    /// Which of the two it is.
    pub kind: Ending,
    /// Whose it is.
    pub crew: Option<String>,
    /// When it was.
    pub at: Timestamp,
    /// The share that survived, from 0 to 1. None if there was nothing to keep.
    pub score: Option<f64>,
    /// How many things survived.
    pub kept: usize,
    /// Those that did not.
    pub lost: Vec<Lost>,
}

/// The scored rotations, the oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rotations {
    /// Those with a summary or a successor to read.
    pub scored: Vec<Rotation>,
    /// How many compactions left no summary that can be read.
    pub unscored: usize,
}

/// One crew member's latest scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trend {
    /// Whose they are; none for sessions of no known crew member.
    pub crew: Option<String>,
    /// The oldest first.
    pub scores: Vec<f64>,
}

impl Rotation {
    fn new(kind: Ending, session: &str, crew: Option<&str>, at: Timestamp, retention: Retention) -> Self {
        let (session, crew) = (session.to_owned(), crew.map(str::to_owned));
        Self { session, kind, crew, at, score: retention.score(), kept: retention.kept, lost: retention.lost }
    }

    /// Takes out what was read in a transcript, which an agent is not to see.
    pub fn hide_transcript_text(&mut self) {
        let is_public = |lost: &Lost| {
            lost.kind == Matter::Fact || (lost.kind, self.kind) == (Matter::OpenItem, Ending::Handoff)
        };
        self.lost.iter_mut().filter(|lost| !is_public(lost)).for_each(|lost| lost.text = UNSHOWN.into());
    }
}

/// The handoffs of one crew member, or those of nobody known in one folder, the oldest first.
type Series<'a> = Vec<(&'a str, Edition)>;

/// Scores what survived compactions and handoffs.
#[derive(Clone, Copy)]
pub struct Scorer<'a> {
    pub(crate) confirmed: Confirmed<'a>,
    pub(crate) documents: Documents<'a>,
}

impl<'a> Scorer<'a> {
    /// `documents` has the handoffs' texts.
    pub fn new(snapshot: &'a Snapshot<'_>, documents: Documents<'a>) -> Self {
        Self { confirmed: snapshot.confirmed(), documents }
    }

    /// Those of one crew member, or of all.
    pub fn of_crew(&self, crew: Option<&str>) -> Rotations {
        let name = crew.map(|crew| self.confirmed.cards.authors.roster.canonical(crew));
        let is_wanted = |whose: Option<&str>| {
            name.is_none_or(|name| whose.is_some_and(|whose| whose.eq_ignore_ascii_case(name)))
        };
        self.rotations(usize::MAX, is_wanted)
    }

    /// Of each series of handoffs, only the last `most` are read.
    pub(crate) fn rotations(self, most: usize, is_wanted: impl Fn(Option<&str>) -> bool) -> Rotations {
        let cards = self.confirmed.cards;
        let compactions = cards.catalog.transcripts.compactions.values().map(|it| {
            let session = it.source.session.as_deref().unwrap_or("");
            Rotation::new(
                Ending::Compaction,
                session,
                cards.authors.crew_of(&it.source),
                it.source.at,
                it.retention.clone(),
            )
        });
        let mut scored: Vec<Rotation> = compactions.filter(|it| is_wanted(it.crew.as_deref())).collect();
        let sessions = cards
            .catalog
            .transcripts
            .sessions
            .values()
            .filter(|it| it.is_main && is_wanted(cards.authors.of_session(&it.id, Some(it))));
        let unscored =
            sessions.map(|session| session.compactions as usize).sum::<usize>().saturating_sub(scored.len());
        for ((crew, _), series) in self.series().into_iter().filter(|((crew, _), _)| is_wanted(*crew)) {
            scored.extend(
                series
                    .windows(2)
                    .rev()
                    .take(most)
                    .rev()
                    .filter_map(|pair| self.succession(crew, &pair[0].1, &pair[1])),
            );
        }
        scored.sort_by_key(|rotation| rotation.at);
        Rotations { scored, unscored }
    }

    /// Each crew member's latest scores.
    pub fn trends(self) -> Vec<Trend> {
        let mut scores: BTreeMap<Option<String>, Vec<f64>> = BTreeMap::new();
        for rotation in self.rotations(TREND, |_| true).scored {
            rotation
                .score
                .into_iter()
                .for_each(|score| scores.entry(rotation.crew.clone()).or_default().push(score));
        }
        let trend = |(crew, mut scores): (_, Vec<f64>)| Trend {
            crew,
            scores: scores.split_off(scores.len().saturating_sub(TREND)),
        };
        scores.into_iter().map(trend).collect()
    }

    fn series(self) -> BTreeMap<(Option<&'a str>, &'a str), Series<'a>> {
        let cards = self.confirmed.cards;
        let mut all: BTreeMap<_, Series<'a>> = BTreeMap::new();
        for (path, facts) in cards.catalog.bridge.documents.iter() {
            let DocumentFacts { handoff: Some(handoff), blob, when, .. } = facts else { continue };
            // One that was put away later, and has no date of its own, cannot be placed in the series.
            if crate::read::document::is_archived(path) && facts.when == facts.at {
                continue;
            }
            let crew = cards.authors.roster.author(&facts.byline);
            // Unsigned handoffs that are named for different subjects do not succeed one another.
            let name = crate::base::text::file_name(path);
            let kind = path.len() - name.trim_start_matches(char::is_alphabetic).len();
            let folder = if crew.is_none() { &path[..kind] } else { "" };
            let current = Edition { blob: *blob, when: *when, open_items: handoff.open_items.clone() };
            let editions = handoff.earlier.iter().cloned().chain([current]);
            all.entry((crew, folder)).or_default().extend(editions.map(|edition| (path.as_str(), edition)));
        }
        for series in all.values_mut() {
            series.sort_by_key(|(_, edition)| edition.when);
            let mut seen = rustc_hash::FxHashSet::default();
            series.retain(|(_, edition)| seen.insert(edition.blob));
        }
        all
    }

    fn succession(
        self,
        crew: Option<&str>,
        before: &Edition,
        (path, after): &(&str, Edition),
    ) -> Option<Rotation> {
        let cards = self.confirmed.cards;
        let gist = self.documents.gist(after.blob)?;
        let is_in_time = |at: Timestamp| age(after.when, at) < MINUTE;
        let mut retention = Retention::default();
        let sessions = cards
            .catalog
            .transcripts
            .sessions
            .values()
            .filter(|it| crew.is_some() && it.last_active() > Some(before.when));
        for session in sessions.filter(|it| cards.authors.of_session(&it.id, Some(it)) == crew) {
            for instruction in &session.thread.instructions {
                let said = cards
                    .catalog
                    .transcripts
                    .prompts
                    .get(&Prompt::id_of(&instruction.prompt))
                    .map(|prompt| prompt.source.at);
                if said.is_some_and(|said| said > before.when && is_in_time(said)) {
                    retention.count(
                        Matter::Instruction,
                        &instruction.text,
                        gist.holds(&Claim::of(&instruction.text)),
                    );
                }
            }
        }
        let reports = std::cell::LazyCell::new(|| {
            Reports::between(before, after.when, crew, cards.authors, self.documents)
        });
        for item in &before.open_items {
            // Work that got done in between need not be handed on.
            retention.count(
                Matter::OpenItem,
                item,
                gist.holds(&Claim::of_task(item)) || reports.finishing(item).is_some(),
            );
        }
        let facts = self.confirmed.facts_for(crew.unwrap_or(""), None).into_iter();
        let held =
            facts.filter(|fact| cards.ledger.fact(fact.id).is_some_and(|kept| is_in_time(kept.promoted)));
        held.take(FACTS_COUNTED).for_each(|fact| retention.count_fact(fact.id, &fact.statement(400), &gist));
        Some(Rotation::new(Ending::Handoff, path, crew, after.when, retention))
    }
}
