//! The stations on the map.

use std::collections::BTreeMap;

use super::fleet_map::Station;
use super::{FleetMap, Heartbeat};
use crate::features::roster::Roster;

pub(super) fn stations(roster: &Roster, map: &FleetMap, heartbeats: &[Heartbeat]) -> Vec<Station> {
    let mut stations: BTreeMap<String, Station> = BTreeMap::new();
    stations.extend(
        roster
            .stations()
            .map(|name| (name.to_lowercase(), Station { name: name.to_owned(), ..Station::default() })),
    );
    for beat in heartbeats.iter().chain([&map.heartbeat()]) {
        let station = Station {
            name: beat.station.clone(),
            is_here: beat.station.eq_ignore_ascii_case(&map.station),
            crew: Vec::new(),
            heartbeat: Some(beat.at),
            is_overdue: beat.stale_after < map.drawn,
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
    stations.sort_by_key(|station| (!station.is_here, station.heartbeat.is_none(), station.crew.is_empty()));
    stations
}
