//! The fleet map: who is doing what, and what needs the operator.

mod alerts;
mod conditions;
mod crew;
mod render;
mod sessions;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use conditions::{BridgeState, Conditions, Coverage, HandoffCheck, Heartbeat, IndexCoverage, Remote};
pub use crew::{Activity, Member};
pub use sessions::SessionView;

use crate::alert::Alert;
use crate::cards::{CardView, Status};
use crate::extract::Role;
use crate::signal::{Kind, Phase};
use crate::text::file_name;
use crate::time::{DAY, age};
use crate::{Id, Outlook};

const SHOWN_CARDS: usize = 8;
const SHOWN_SIGNALS: usize = 60;
/// Older commits do not count as activity.
pub(crate) const RECENT: i64 = 7 * DAY;

/// Declares the plain records that the map is made of.
macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct $name { $($(#[$about])* pub $field: $type,)* }
    )*};
}
pub(crate) use records;

records! {
    FleetMap {
        drawn: Timestamp,
        stale_after: Timestamp,
        /// Where its Markdown is drawn.
        path: String,
        station: String,
        /// Ranked, and without those that are silenced.
        alerts: Vec<Alert>,
        silenced: Vec<Alert>,
        queue: Queue,
        awaiting_ruling: Vec<Proposal>,
        crew: Vec<Member>,
        stations: Vec<Station>,
        sessions: Vec<SessionView>,
        bridge: BridgeState,
        /// Commits of the last week, by top folder.
        activity: BTreeMap<String, usize>,
        /// Newest first, phases included.
        timeline: Vec<Moment>,
        mail: Vec<Correspondence>,
        relapses: Vec<RelapseCount>,
        facts: usize,
        /// The context fill, in percent, at which the SHEET is due.
        threshold: f64,
        coverage: Coverage,
    }
    Queue {
        staged: usize,
        corrections: usize,
        decisions: usize,
        compression: usize,
        contested: usize,
        top: Vec<CardView>,
    }
    Proposal {
        title: String,
        path: String,
        crew: Option<String>,
        since: Timestamp,
    }
    Station {
        name: String,
        is_here: bool,
        crew: Vec<String>,
        /// `None` for a station that is known only from documents.
        heartbeat: Option<Timestamp>,
        is_overdue: bool,
        unpushed_commits: usize,
        unpushed_verdicts: usize,
        uncommitted_files: usize,
        staged: usize,
        alerts: usize,
    }
    Correspondence {
        from: String,
        to: String,
        count: usize,
    }
    RelapseCount {
        fact: Id,
        title: String,
        path: String,
        phrases: Vec<String>,
        count: usize,
        last: Option<Timestamp>,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Moment {
    pub at: Timestamp,
    pub kind: Kind,
    pub phase: Option<Phase>,
    pub title: String,
    pub crew: Option<String>,
    /// The bridge document, if it was seen in one.
    pub path: Option<String>,
}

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

    pub(crate) fn awaiting_ruling(&self) -> Vec<Proposal> {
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

    fn stations(&self, map: &FleetMap, heartbeats: &[Heartbeat]) -> Vec<Station> {
        let mut stations: BTreeMap<String, Station> = BTreeMap::new();
        stations.extend(
            self.roster()
                .stations()
                .map(|name| (name.to_lowercase(), Station { name: name.to_owned(), ..Station::default() })),
        );
        for beat in heartbeats.iter().chain([&map.heartbeat()]) {
            let station = Station {
                name: beat.station.clone(),
                is_here: beat.station.eq_ignore_ascii_case(self.station),
                crew: Vec::new(),
                heartbeat: Some(beat.at),
                is_overdue: beat.stale_after < self.now,
                unpushed_commits: beat.unpushed_commits,
                unpushed_verdicts: beat.unpushed_verdicts,
                uncommitted_files: beat.uncommitted_files,
                staged: beat.staged,
                alerts: beat.alerts,
            };
            stations.insert(beat.station.to_lowercase(), station);
        }
        for member in &map.crew {
            member
                .station
                .as_ref()
                .and_then(|name| stations.get_mut(&name.to_lowercase()))
                .into_iter()
                .for_each(|station| station.crew.push(member.name.clone()));
        }
        let mut stations: Vec<Station> = stations.into_values().collect();
        stations
            .sort_by_key(|station| (!station.is_here, station.heartbeat.is_none(), station.crew.is_empty()));
        stations
    }
}

impl FleetMap {
    pub fn set_uncommitted(&mut self, paths: Option<Vec<String>>) {
        let here = self.stations.iter_mut().filter(|station| station.is_here);
        here.for_each(|station| station.uncommitted_files = paths.as_ref().map_or(0, Vec::len));
        self.bridge.uncommitted = paths;
    }

    pub fn heartbeat(&self) -> Heartbeat {
        let live = self
            .sessions
            .iter()
            .filter(|session| session.station == self.station && session.activity != Activity::Silent);
        Heartbeat {
            version: 1,
            station: self.station.clone(),
            at: self.drawn,
            stale_after: self.stale_after,
            daemon: self.coverage.daemon.is_some(),
            unpushed_commits: self.bridge.ahead,
            unpushed_verdicts: self.bridge.verdicts_unpushed,
            uncommitted_files: self.bridge.uncommitted.as_ref().map_or(0, Vec::len),
            staged: self.queue.staged,
            alerts: self.alerts.len(),
            sessions: live.take(20).cloned().collect(),
        }
    }
}
