//! Gathers the map from the catalog.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::alerts::alerts;
use super::crew::{crew, settle_items};
use super::fleet_map::{Correspondence, FactRecord, Moment, Proposal, RelapseCount};
use super::stations::stations;
use super::{Activity, Conditions, FleetMap, Queue, RECENT, SessionView};
use crate::base::Id;
use crate::base::text::{file_name, shorten};
use crate::base::time::age;
use crate::features::cards::{Cards, Status, UNSHOWN, is_said};
use crate::features::documents::Documents;
use crate::features::facts::Memory;
use crate::features::snapshot::Snapshot;
use crate::features::work::WorkByAuthor;
use crate::read::document::is_archived;
use crate::read::extract::Role;
use crate::read::transcript::Session;

const SHOWN_SESSIONS: usize = 200;
const SHOWN_SIGNALS: usize = 60;

/// All that the map is drawn from.
pub(crate) struct Survey<'a> {
    pub(crate) cards: Cards<'a>,
    pub(crate) memory: Memory<'a>,
    pub(crate) work: &'a WorkByAuthor<'a>,
    pub(crate) conditions: &'a Conditions,
    pub(crate) documents: crate::features::documents::Documents<'a>,
}

impl Survey<'_> {
    pub(crate) fn map(&self) -> FleetMap {
        let conditions = self.conditions;
        let authors = self.cards.authors;
        let sessions = self.sessions();
        let mut crew = crew(self.work, &sessions, authors, conditions, self.memory.now);
        crew.iter_mut().for_each(|member| settle_items(member, authors, self.documents));
        let is_in_force =
            |id: &Id| self.memory.ledger.fact(*id).is_some_and(|kept| kept.is_in_force(self.memory.now));
        let mut map = FleetMap {
            drawn: self.memory.now,
            stale_after: conditions.stale_after,
            station: authors.station.to_owned(),
            repeats_per_week: crate::features::cards::repeats_by_week(self.cards, self.memory.now),
            operator: authors.roster.operator.clone(),
            queue: Queue::of(self.cards),
            awaiting_ruling: self.awaiting_ruling(),
            bridge: conditions.bridge.clone(),
            activity: self.activity(),
            timeline: self.timeline(),
            mail: self.correspondence(),
            relapses: self.relapse_counts(),
            track_records: self.track_records(),
            facts: self.memory.in_force().count(),
            threshold: authors.settings.sessions.threshold,
            coverage: conditions.coverage.clone(),
            cycles: self
                .cards
                .catalog
                .status
                .rounds
                .values()
                .filter_map(|round| round.view(authors.settings, self.memory.now))
                .collect(),
            once: conditions.once.clone(),
            audit: conditions
                .audit
                .iter()
                .filter(|finding| finding.facts.iter().all(is_in_force))
                .cloned()
                .collect(),
            crew,
            sessions,
            ..FleetMap::default()
        };
        (map.silenced, map.alerts) =
            alerts(&map, &conditions.faults, self.cards).into_iter().partition(|alert| alert.silenced);
        let is_dismissed = |wait: &super::Wait| {
            authors
                .catalog
                .status
                .alerts
                .get(&wait.id)
                .and_then(|open| open.silent_until)
                .is_some_and(|until| map.drawn < until)
        };
        (map.dismissed, map.waiting) = super::waiting::waiting(&map, authors, self.work, self.documents)
            .into_iter()
            .partition(is_dismissed);
        map.recurring = super::recurring::recurring(authors.catalog, self.memory);
        map.stations = stations(authors.roster, &map, &conditions.heartbeats);
        map
    }

    /// This station's sessions, and those that the others' heartbeats list.
    fn sessions(&self) -> Vec<SessionView> {
        let authors = self.cards.authors;
        let mut own: Vec<&Session> =
            self.cards.catalog.transcripts.sessions.values().filter(|session| session.is_main).collect();
        own.sort_by_key(|session| std::cmp::Reverse(session.last_active()));
        let mut seen = FxHashSet::default();
        let own = own
            .into_iter()
            .filter(|session| seen.insert(&session.id))
            .take(SHOWN_SESSIONS)
            .map(|session| SessionView::of(session, authors, self.memory.now));
        let others = self
            .conditions
            .heartbeats
            .iter()
            .filter(|beat| !beat.station.eq_ignore_ascii_case(authors.station));
        let others = others.flat_map(|beat| {
            beat.sessions.iter().map(|session| SessionView {
                station: beat.station.clone(),
                activity: Activity::since(session.last_active, authors.settings, self.memory.now),
                ..session.clone()
            })
        });
        let mut sessions: Vec<SessionView> = own.chain(others).collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_active));
        sessions
    }

    fn awaiting_ruling(&self) -> Vec<Proposal> {
        let rulings =
            || self.cards.catalog.bridge.documents.values().filter(|facts| facts.role == Role::Ruling);
        let settled: FxHashSet<Id> = rulings().flat_map(|facts| facts.topics.iter().copied()).collect();
        let superseded: Vec<&str> = rulings()
            .flat_map(|facts| facts.supersedes.iter().chain(&facts.cites))
            .map(String::as_str)
            .collect();
        let mut open = Vec::new();
        for (path, facts) in self
            .cards
            .catalog
            .bridge
            .documents
            .iter()
            .filter(|(path, facts)| !facts.proposals.is_empty() && !is_archived(path))
        {
            let is_answered = facts.topics.iter().any(|topic| settled.contains(topic))
                || superseded.iter().any(|link| link.contains(file_name(path).trim_end_matches(".md")));
            if facts.role != Role::Proposal || !is_answered {
                let crew = self.cards.authors.roster.author(&facts.byline).map(str::to_owned);
                open.extend(facts.proposals.iter().map(|title| Proposal {
                    title: title.clone(),
                    path: path.clone(),
                    crew: crew.clone(),
                    since: facts.when,
                }));
            }
        }
        open.sort_by_key(|proposal| std::cmp::Reverse(proposal.since));
        open
    }

    fn activity(&self) -> BTreeMap<String, usize> {
        let mut activity = BTreeMap::new();
        for commit in self
            .cards
            .catalog
            .bridge
            .commits
            .values()
            .filter(|commit| !commit.is_own && age(commit.at, self.memory.now) <= RECENT)
        {
            let folders: FxHashSet<&str> =
                commit.paths.iter().filter_map(|path| Some(path.split_once('/')?.0)).collect();
            folders.into_iter().for_each(|folder| *activity.entry(folder.to_owned()).or_default() += 1);
        }
        activity
    }

    fn timeline(&self) -> Vec<Moment> {
        let mut sightings: Vec<_> = self
            .cards
            .catalog
            .signals
            .sightings
            .values()
            // What is in an archive bears the date on which it was put away or tidied.
            .filter(|sighting| {
                !sighting.sources.iter().any(|source| source.session.is_none() && is_archived(&source.path))
            })
            .map(|sighting| (std::cmp::Reverse(sighting.first_seen()), sighting.id, sighting))
            .collect();
        // More than are shown, since some will have been rejected.
        if sightings.len() > 10 * SHOWN_SIGNALS {
            sightings.select_nth_unstable_by_key(10 * SHOWN_SIGNALS, |(at, id, _)| (*at, *id));
            sightings.truncate(10 * SHOWN_SIGNALS);
        }
        sightings.sort_unstable_by_key(|(at, id, _)| (*at, *id));
        let is_shown = |id| {
            self.cards.grouping.card_of(id).is_none_or(|card| {
                !card.kind.is_durable() || matches!(card.status, Status::Staged | Status::Promoted)
            })
        };
        let moments =
            sightings.into_iter().filter(|(_, id, _)| is_shown(*id)).filter_map(|(at, _, sighting)| {
                let signal = &sighting.signal;
                let source = self.cards.catalog.places().best_source(sighting)?;
                let path = self.cards.catalog.bridge.documents.get(&source.path).map(|_| source.path.clone());
                // A fact may have been promoted without its quote, so only its own title is public.
                let promoted =
                    self.cards.grouping.card_of(sighting.id).filter(|card| card.status == Status::Promoted);
                let is_private = source.session.is_some() && is_said(&signal.rule) && promoted.is_none();
                let title = promoted
                    .map_or(if is_private { UNSHOWN } else { &signal.title }, |card| self.cards.title(card));
                Some(Moment {
                    at: at.0,
                    kind: signal.kind,
                    phase: signal.phase,
                    title: title.to_owned(),
                    crew: self
                        .cards
                        .authors
                        .crew_of(source)
                        .filter(|name| source.session.is_some() || self.cards.authors.roster.has(name))
                        .map(str::to_owned),
                    path,
                    is_private,
                })
            });
        moments.take(SHOWN_SIGNALS).collect()
    }

    fn correspondence(&self) -> Vec<Correspondence> {
        let roster = self.cards.authors.roster;
        let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        for byline in self
            .cards
            .catalog
            .bridge
            .documents
            .values()
            .map(|facts| &facts.byline)
            .filter(|byline| !byline.to.is_empty())
        {
            let Some(from) = roster.author(byline) else { continue };
            roster.recipients(byline).into_iter().for_each(|to| *counts.entry((from, to)).or_default() += 1);
        }
        let mut pairs: Vec<_> = counts
            .into_iter()
            .map(|((from, to), count)| Correspondence { from: from.into(), to: to.into(), count })
            .collect();
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.count));
        pairs.truncate(40);
        pairs
    }

    fn track_records(&self) -> Vec<FactRecord> {
        let record = |fact: &crate::model::fact::Fact| FactRecord {
            fact: fact.id,
            title: fact.title.clone(),
            path: fact.path(),
            quote: shorten(if fact.quote.is_empty() { &fact.text } else { &fact.quote }, 400),
            source: fact.source.to_string(),
            guards_in_words: fact.guards().map(|guard| guard.to_string()).collect(),
            guards: fact.guards().collect(),
            record: self.memory.track_record(fact.id),
        };
        let mut records: Vec<FactRecord> = self.memory.in_force().map(|kept| record(&kept.fact)).collect();
        records.sort_by_key(|FactRecord { record, guards, .. }| {
            std::cmp::Reverse((record.repeated, record.broken, record.stopped, record.told, guards.len()))
        });
        records
    }

    fn relapse_counts(&self) -> Vec<RelapseCount> {
        let count = |fact: &crate::model::fact::Fact| {
            let times: Vec<Timestamp> =
                self.memory.relapses_of(fact.id).map(|relapse| relapse.source.at).collect();
            RelapseCount {
                fact: fact.id,
                title: fact.title.clone(),
                path: fact.path(),
                phrases: fact.retires.clone(),
                count: times.len(),
                last: times.into_iter().max(),
            }
        };
        let mut counts: Vec<_> = self
            .memory
            .in_force()
            .map(|kept| &kept.fact)
            .filter(|fact| fact.guards().next().is_some())
            .map(count)
            .collect();
        counts.sort_by_key(|count| std::cmp::Reverse((count.count, count.last)));
        counts
    }
}

impl FleetMap {
    /// The map. `documents` tells which open items have been finished.
    pub fn of(snapshot: &Snapshot<'_>, conditions: &Conditions, documents: Documents<'_>) -> Self {
        Survey {
            cards: snapshot.cards(),
            memory: snapshot.memory(),
            work: snapshot.work(),
            conditions,
            documents,
        }
        .map()
    }
}
