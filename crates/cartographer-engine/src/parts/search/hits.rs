//! Ranks what the indexes find, and says where each hit comes from.

use std::collections::{HashMap, HashSet};

use cartographer_core::base::kind::Kind;
use cartographer_core::base::text::file_name;
use cartographer_core::base::time::day;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::catalog::DocumentFacts;
use cartographer_core::features::cards::Status;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::read::extract::Role;

use super::entries::{Subject, Subjects};
use super::index::TextIndex;
use super::query::{Hit, HitType, Query};
use super::snippet::snippet;
use super::stems::Stems;
use super::succession::Succession;
use crate::os::home::Home;

const CANDIDATES: usize = 300;
/// What a statement that has been replaced keeps of its score.
const SUPERSEDED_SHARE: f64 = 0.8;

/// A hit before it is known to make the cut.
struct Candidate<'a> {
    subject: &'a Subject,
    /// How much more than chatter it is worth.
    prior: f64,
    hit: Hit,
}

/// What a search reads.
pub(super) struct Indexes<'a> {
    pub(super) text_folder: &'a std::path::Path,
    pub(super) subjects: &'a Subjects,
    #[cfg(feature = "semantic")]
    pub(super) semantic: &'a super::semantic::Semantic,
}

impl Indexes<'_> {
    pub(super) fn find(&self, snapshot: &Snapshot<'_>, home: &Home, query: &Query) -> Result<Vec<Hit>> {
        if query.words.trim().is_empty() {
            return Err(Error::usage("the query is empty", "give some words to look for"));
        }
        let mut stemmer = Stems::default();
        let terms = stemmer.of_query(&query.words);
        let is_filtered = !query.types.is_empty()
            || query.kind.is_some()
            || query.crew.is_some()
            || query.folder.is_some()
            || query.since.is_some();
        let depth = if is_filtered { usize::MAX } else { CANDIDATES.max(query.limit.saturating_mul(3)) }
            .min(self.subjects.len() * 2 + 1);
        let search = || {
            TextIndex::open(self.text_folder)
                .and_then(|index| index.search(&terms, self.subjects.len(), depth))
                .explain("cannot read the search index", "run `automap scan`")
        };
        let by_words = crate::os::panics::contained(search)
            .unwrap_or_else(|| Err(Error::new("the search index is corrupt", "run `automap scan`")))?;

        let succession = Succession::of(snapshot);
        let mut candidates: HashMap<u64, Option<Candidate<'_>>> = HashMap::new();
        let mut weigh = |ranking: Vec<(u64, f32)>, power: f64| {
            let mut prior = |key: u64| {
                candidates
                    .entry(key)
                    .or_insert_with(|| candidate(snapshot, &succession, self.subjects.get(&key)?, query))
                    .as_ref()
                    .map(|found| found.prior)
            };
            let mut weighed: Vec<(u64, f64)> = ranking
                .into_iter()
                .filter_map(|(key, score)| Some((key, f64::from(score) * prior(key)?.powf(power))))
                .collect();
            weighed.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            weighed
        };
        let ranking = weigh(by_words, 1.0);
        #[cfg(feature = "semantic")]
        let ranking = super::semantic::fuse(
            ranking,
            weigh(self.semantic.search(&query.words, self.subjects, depth), super::semantic::PRIOR_POWER),
        );

        let repo = home.repo()?;
        let mut hits = Vec::new();
        let mut paths = HashSet::new();
        for (key, score) in current_first(ranking, &candidates) {
            let Some(Candidate { subject, mut hit, .. }) =
                candidates.remove(&key).flatten().filter(|_| hits.len() < query.limit)
            else {
                continue;
            };
            if paths.insert(hit.path.clone()) {
                hit.score = (score * 1e4).round() / 1e4;
                hit.snippet = snippet(
                    &subject.content(snapshot).and_then(|content| content.body(&repo)).unwrap_or_default(),
                    &terms,
                    &mut stemmer,
                );
                hits.push(hit);
            }
        }
        add_citations(snapshot, &mut hits);
        Ok(hits)
    }
}

/// A question in the old words still leads to what replaced them.
fn current_first(
    mut ranking: Vec<(u64, f64)>,
    candidates: &HashMap<u64, Option<Candidate<'_>>>,
) -> Vec<(u64, f64)> {
    let hit = |key: u64| candidates.get(&key)?.as_ref().map(|found| &found.hit);
    let places: HashMap<&str, usize> = ranking
        .iter()
        .zip(0..)
        .filter_map(|((key, _), place)| Some((hit(*key)?.path.as_str(), place)))
        .collect();
    for place in 0..ranking.len() {
        let (key, score) = ranking[place];
        let successors = hit(key).map_or(&[][..], |hit| &hit.superseded_by);
        for newer in successors.iter().filter_map(|path| places.get(path.as_str())) {
            ranking[*newer].1 = ranking[*newer].1.max(score);
        }
        ranking[place].1 *= if successors.is_empty() { 1.0 } else { SUPERSEDED_SHARE };
    }
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranking
}

fn candidate<'a>(
    snapshot: &Snapshot<'_>,
    succession: &Succession<'_>,
    subject: &'a Subject,
    query: &Query,
) -> Option<Candidate<'a>> {
    let (prior, kinds, hit) = match subject {
        Subject::Fact(id) => {
            let view = Some(snapshot.memory().view(snapshot.ledger.fact(*id)?))
                .filter(|view| view.in_force || query.all)?;
            let fact = view.kept.fact;
            let standing =
                if fact.pinned { 1.2 } else { 1.0 + 0.2 * snapshot.memory().usefulness(*id).min(1.0) };
            let caution = (!view.in_force).then(|| "no longer in force".to_owned()).or(view.caution);
            let superseded_by = view
                .kept
                .superseded_by
                .and_then(|newer| snapshot.ledger.fact(newer))
                .map(|newer| newer.fact.path())
                .into_iter()
                .collect();
            let hit = Hit {
                path: view.path,
                title: fact.title,
                sort: HitType::Memory,
                crew: fact.source.crew,
                date: Some(day(fact.confirmed)),
                commit: fact.source.commit,
                fact: Some(*id),
                caution,
                superseded_by,
                ..Hit::default()
            };
            (if view.in_force { 1.9 * standing } else { 1.0 }, vec![fact.kind], hit)
        }
        Subject::Document(path) => {
            let (prior, kinds, hit) =
                document(snapshot, path, snapshot.catalog.bridge.documents.get(&**path)?);
            (prior, kinds, Hit { superseded_by: succession.successors_of(path), ..hit })
        }
        Subject::Card(id) => {
            let card = snapshot.cards().of_sighting(*id).filter(|card| {
                card.status != Status::Promoted
                    && (query.all || matches!(card.status, Status::Staged | Status::Skipped))
            })?;
            let view = Some(snapshot.cards().view(card))
                .filter(|view| !(query.is_for_agent && view.is_from_transcript()))?;
            let caution = Some(format!(
                "unconfirmed: a {} card from {}",
                view.status,
                view.sources.first().map_or("", |source| &source.path)
            ));
            let hit = Hit {
                path: format!("(card {})", id.short()),
                title: view.title,
                sort: HitType::Card,
                crew: view.crew,
                date: Some(view.date),
                cards: vec![*id],
                caution,
                ..Hit::default()
            };
            (1.0, vec![view.kind], hit)
        }
    };
    let is_wanted = (query.types.is_empty()
        || query.types.contains(&hit.sort)
        || (query.types.contains(&HitType::Card) && !hit.cards.is_empty()))
        && query.kind.is_none_or(|kind| kinds.contains(&kind))
        && query
            .crew
            .as_ref()
            .is_none_or(|crew| hit.crew.as_ref().is_some_and(|author| author.eq_ignore_ascii_case(crew)))
        && query
            .folder
            .as_ref()
            .is_none_or(|folder| crate::os::files::is_under(&hit.path, folder.trim_end_matches('/')))
        && query.since.is_none_or(|since| hit.date >= Some(since));
    is_wanted.then_some(Candidate { subject, prior, hit })
}

fn document(snapshot: &Snapshot<'_>, path: &str, facts: &DocumentFacts) -> (f64, Vec<Kind>, Hit) {
    let cards: Vec<_> = facts
        .sightings
        .iter()
        .take(100)
        .filter_map(|id| snapshot.cards().of_sighting(*id))
        .filter(|card| card.kind.is_durable())
        .collect();
    let is_live = cards.iter().any(|card| !matches!(card.status, Status::Rejected | Status::Expired));
    let is_retired =
        facts.role == Role::Ruling && !is_live && cards.iter().any(|card| card.status == Status::Expired);
    let (prior, caution) = match facts.role {
        _ if is_retired => (0.8, Some("its fact has been retired")),
        _ if facts.is_withdrawn => (SUPERSEDED_SHARE, Some("it says that it no longer holds")),
        Role::Ruling if is_live => (1.15, None),
        Role::Proposal => (1.0, Some("a proposal, not a ruling")),
        _ => (if is_live { 1.05 } else { 1.0 }, None),
    };
    let view = snapshot.authors().document_view(path, facts);
    let hit = Hit {
        path: view.path,
        title: view.title,
        sort: HitType::Document,
        crew: view.crew,
        date: Some(view.date),
        commit: Some(view.commit),
        cards: cards.iter().map(|card| card.id).collect(),
        caution: caution.map(str::to_owned),
        ..Hit::default()
    };
    (prior, cards.iter().map(|card| card.kind).collect(), hit)
}

fn add_citations(snapshot: &Snapshot<'_>, hits: &mut [Hit]) {
    let by_name: HashMap<String, usize> =
        hits.iter().enumerate().map(|(index, hit)| (file_name(&hit.path).to_owned(), index)).collect();
    for (path, facts) in snapshot.catalog.bridge.documents.iter() {
        for (cited, index) in
            facts.cites.iter().filter_map(|cited| Some((cited, *by_name.get(file_name(cited))?)))
        {
            let hit = &mut hits[index];
            if hit.path != *path
                && (hit.path.ends_with(cited.as_str()) || cited.ends_with(&hit.path))
                && hit.cited_by.len() < 20
            {
                hit.cited_by.push(path.clone());
            }
        }
    }
}
