//! Gathers the map from the catalog.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::map::{Correspondence, Moment, Proposal, RelapseCount};
use super::{Conditions, FleetMap, Queue, RECENT};
use crate::cards::Status;
use crate::extract::Role;
use crate::signal::Kind;
use crate::text::file_name;
use crate::time::age;
use crate::{Id, Outlook};

const SHOWN_CARDS: usize = 8;
const SHOWN_SIGNALS: usize = 60;

impl Outlook<'_> {
    pub fn survey(&self, conditions: &Conditions) -> FleetMap {
        let sessions = self.sessions(&conditions.heartbeats);
        let phases = self.last_phases();
        let crew = self.crew(conditions, &sessions, &phases);
        let mut map = FleetMap {
            drawn: self.now,
            stale_after: conditions.stale_after,
            station: self.station.to_owned(),
            queue: self.queue(),
            awaiting_ruling: self.awaiting_ruling(),
            bridge: conditions.bridge.clone(),
            activity: self.activity(),
            timeline: self.timeline(),
            mail: self.correspondence(),
            relapses: self.relapse_counts(),
            facts: self.facts_in_force().count(),
            threshold: self.settings.sessions.threshold,
            coverage: conditions.coverage.clone(),
            crew,
            sessions,
            ..FleetMap::default()
        };
        (map.silenced, map.alerts) =
            self.alerts(&map, conditions).into_iter().partition(|alert| alert.silenced);
        map.stations = self.stations(&map, &conditions.heartbeats);
        map
    }

    pub fn queue(&self) -> Queue {
        let staged = || self.deck().with_status(Status::Staged);
        let of = |kind| staged().filter(|card| card.kind == kind).count();
        Queue {
            staged: staged().count(),
            corrections: of(Kind::Correction),
            decisions: of(Kind::Decision),
            compression: of(Kind::Compression),
            contested: self.deck().with_status(Status::Contested).count(),
            top: staged().take(SHOWN_CARDS).map(|card| self.card_view(card)).collect(),
        }
    }

    fn awaiting_ruling(&self) -> Vec<Proposal> {
        let rulings = || self.atlas.documents.values().filter(|facts| facts.role == Role::Ruling);
        let settled: FxHashSet<Id> = rulings().flat_map(|facts| facts.topics.iter().copied()).collect();
        let superseded: Vec<&str> = rulings().filter_map(|facts| facts.supersedes.as_deref()).collect();
        let mut open = Vec::new();
        for (path, facts) in self.atlas.documents.iter().filter(|(_, facts)| !facts.proposals.is_empty()) {
            let is_answered = facts.topics.iter().any(|topic| settled.contains(topic))
                || superseded.iter().any(|link| link.contains(file_name(path).trim_end_matches(".md")));
            if facts.role != Role::Proposal || !is_answered {
                let crew = self.roster().author(&facts.byline).map(str::to_owned);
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
        for commit in
            self.atlas.commits.values().filter(|commit| !commit.is_own && age(commit.at, self.now) <= RECENT)
        {
            let folders: FxHashSet<&str> =
                commit.paths.iter().filter_map(|path| Some(path.split_once('/')?.0)).collect();
            folders.into_iter().for_each(|folder| *activity.entry(folder.to_owned()).or_default() += 1);
        }
        activity
    }

    fn timeline(&self) -> Vec<Moment> {
        let mut sightings: Vec<_> = self
            .atlas
            .sightings
            .values()
            .map(|sighting| (std::cmp::Reverse(sighting.first_seen()), sighting.id, sighting))
            .collect();
        // More than are shown, since some will have been rejected.
        if sightings.len() > 10 * SHOWN_SIGNALS {
            sightings.select_nth_unstable_by_key(10 * SHOWN_SIGNALS, |(at, id, _)| (*at, *id));
            sightings.truncate(10 * SHOWN_SIGNALS);
        }
        sightings.sort_unstable_by_key(|(at, id, _)| (*at, *id));
        let is_shown = |id| {
            self.card_of(id).is_none_or(|card| {
                !card.kind.is_durable() || matches!(card.status, Status::Staged | Status::Promoted)
            })
        };
        let moments =
            sightings.into_iter().filter(|(_, id, _)| is_shown(*id)).filter_map(|(at, _, sighting)| {
                let (signal, source) = (&sighting.signal, self.best_source(sighting)?);
                let path = self.atlas.documents.get(&source.path).map(|_| source.path.clone());
                Some(Moment {
                    at: at.0,
                    kind: signal.kind,
                    phase: signal.phase,
                    title: signal.title.clone(),
                    crew: self.who(source).0.map(str::to_owned),
                    path,
                    is_private: signal.kind.is_durable()
                        && source.session.is_some()
                        && self.card_of(sighting.id).is_none_or(|card| card.status != Status::Promoted),
                })
            });
        moments.take(SHOWN_SIGNALS).collect()
    }

    fn correspondence(&self) -> Vec<Correspondence> {
        let roster = self.roster();
        let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        for byline in
            self.atlas.documents.values().map(|facts| &facts.byline).filter(|byline| !byline.to.is_empty())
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

    fn relapse_counts(&self) -> Vec<RelapseCount> {
        let count = |fact: &crate::memory::Fact| {
            let times: Vec<Timestamp> = self
                .atlas
                .relapses
                .values()
                .filter(|relapse| relapse.fact == fact.id)
                .map(|relapse| relapse.source.at)
                .collect();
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
            .facts_in_force()
            .map(|kept| &kept.fact)
            .filter(|fact| !fact.retires.is_empty())
            .map(count)
            .collect();
        counts.sort_by_key(|count| std::cmp::Reverse((count.count, count.last)));
        counts
    }
}
