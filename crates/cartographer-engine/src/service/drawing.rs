//! Writes the map, and tells the operator of new alerts.

use std::time::Duration;

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::atlas::Event;
use cartographer_core::fleet::FleetMap;
use cartographer_core::{Error, Result};
use jiff::Timestamp;

use super::Service;
use super::survey::MAP_FILES;
use crate::repo::{Renders, Repo};
use crate::{clock, files};

impl Service {
    /// Redraws the memory folder and the map.
    pub fn draw(&mut self) -> FleetMap {
        self.draw_waiting(!self.is_daemon)
    }

    /// With `must_wait`, it also waits to hear which files are uncommitted.
    pub(super) fn draw_waiting(&mut self, must_wait: bool) -> FleetMap {
        if must_wait {
            self.uncommitted.ask_afresh();
        }
        let patience = if must_wait { Duration::from_secs(15) } else { Duration::from_millis(5) };
        self.uncommitted.ask(&self.home);
        let repo = Repo::open(&self.home);
        repo.iter().for_each(|repo| self.tend_memory(repo));
        let faults = self.faults.clone();
        let diverted = self.survey.diverted.clone();
        let mut map = self.draw_once(repo.as_ref().ok(), patience);
        // A failure to draw, or a recovery from one, belongs on the map that is returned.
        if faults != self.faults || diverted != self.survey.diverted {
            map = self.draw_once(repo.as_ref().ok(), patience);
        }
        self.announce(&map);
        self.marks.now.is_settled |= self.progress().is_read();
        self.keep();
        self.stale.map =
            (self.stale.memory && self.walk.is_none() && repo.is_ok()) || self.uncommitted.is_pending();
        map
    }

    fn draw_once(&mut self, repo: Option<&Repo>, patience: Duration) -> FleetMap {
        let home = &self.home;
        let renders = repo.map(|repo| Renders::new(home, repo));
        let mut map = self.survey(&self.outlook());
        map.set_uncommitted(self.uncommitted.paths(patience));
        let write = |renders: Result<Renders<'_>>| {
            let renders = renders?;
            files::inside(home.render_root(), MAP_FILES[0])
                .map(|path| files::sweep(&path.with_file_name("")))?;
            Ok::<_, Error>([
                renders.write(MAP_FILES[0], &map.markdown()?)?,
                renders.write(MAP_FILES[1], &map.html()?)?,
            ])
        };
        // With the bridge gone, writing would only make a new folder in its place.
        if let Some(written) = renders.map(write)
            && let Some(paths) = self.watch_over(AlertKind::Render, "The map cannot be written", written)
        {
            self.survey.diverted =
                paths.into_iter().filter(|path| !MAP_FILES.contains(&path.as_str())).collect();
            self.marks.now.map_stale_after = Some(map.stale_after);
        }
        map
    }

    fn announce(&mut self, map: &FleetMap) {
        let mut news = Vec::new();
        for alert in map.alerts.iter().chain(&map.silenced) {
            if self.atlas.record(Event::Alert {
                id: alert.id,
                kind: alert.kind.to_string(),
                message: alert.message.clone(),
            }) {
                tracing::info!(kind = %alert.kind, id = %alert.id.short(), "alert: {}", alert.message);
                news.extend((self.marks.now.is_settled && !alert.quiet).then(|| alert.clone()));
            }
        }
        // While history is being read again, a cause may only be out of sight.
        if self.progress().is_read() {
            for id in self
                .atlas
                .open_alerts()
                .into_iter()
                .filter(|id| !map.alerts.iter().chain(&map.silenced).any(|alert| alert.id == *id))
            {
                self.atlas.record(Event::Cleared { id });
            }
        }
        self.marks.now.incidents.retain(|(_, until)| clock::now().as_second() < *until);
        if let Some(delivered) = self.notifier.send(&self.home.settings.alerts.command, news) {
            self.watch_over(AlertKind::Notifier, "The alert command failed", delivered);
        }
    }

    /// Acknowledges alerts, or with `until` snoozes them.
    pub(crate) fn silence(&mut self, ids: Vec<String>, until: Option<Timestamp>) -> Result<Vec<Alert>> {
        let map = self.draw();
        let find = |id: &String| match map
            .alerts
            .iter()
            .chain(&map.silenced)
            .filter(|alert| alert.is_named(id))
            .collect::<Vec<_>>()[..]
        {
            [alert] => Ok(alert.clone()),
            [] => Err(Error::new(format!("no alert has the id `{id}`"), "`automap alerts` shows the ids")),
            _ => Err(Error::new(format!("several alerts begin with `{id}`"), "give more of the id")),
        };
        let alerts: Vec<Alert> = ids.iter().map(find).collect::<Result<_>>()?;
        for alert in &alerts {
            self.atlas.record(Event::Silenced { id: alert.id, until });
        }
        self.stale.map = true;
        self.save().map(|()| alerts)
    }
}
