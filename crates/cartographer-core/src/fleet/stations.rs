//! The stations on the map, and what this one tells the others.

use std::collections::BTreeMap;

use super::map::Station;
use super::{Activity, FleetMap, Heartbeat};
use crate::Outlook;

impl Outlook<'_> {
    pub(super) fn stations(&self, map: &FleetMap, heartbeats: &[Heartbeat]) -> Vec<Station> {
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
