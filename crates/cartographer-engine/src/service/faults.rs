//! What is wrong with the service's own work, as alerts.

use cartographer_core::alert::{Alert, AlertKind, some_of};
use cartographer_core::text::count;
use cartographer_core::time::{DAY, HOUR, age};
use cartographer_core::transcript::Session;
use cartographer_core::{BRIDGE_SETTINGS_FILE, Result};

use super::Service;
use super::marks::Tail;
use crate::clock;
use crate::repo::{Contact, DAMAGE_REMEDY, Repo};

impl Service {
    pub(crate) fn grave_fault(&self) -> Option<Alert> {
        self.faults.values().find(|fault| fault.stops_work()).cloned()
    }

    /// Something is wrong that may mend without any event to say so.
    pub fn is_troubled(&self) -> bool {
        self.faults.values().any(|fault| {
            matches!(
                fault.kind,
                AlertKind::Bridge | AlertKind::Storage | AlertKind::Render | AlertKind::Watch
            )
        })
    }

    /// Something that happened and is over. It stays on the map for a while.
    pub fn incident(&mut self, mut alert: Alert) {
        tracing::warn!("{}", alert.message);
        let lasts = if matches!(alert.kind, AlertKind::Watch | AlertKind::Clock) { HOUR } else { DAY };
        alert.quiet = true;
        self.marks.now.incidents.retain(|(known, _)| known.id != alert.id);
        self.marks.now.incidents.push((alert, clock::now().as_second() + lasts));
        self.stale.map = true;
    }

    /// Raises an alert while `result` is an error, and clears it when it is not.
    pub fn watch_over<T>(&mut self, kind: AlertKind, what: &str, result: Result<T>) -> Option<T> {
        let failure = result.as_ref().err();
        let alert = Alert::new(
            kind,
            what,
            format!("{what}: {}", failure.map_or("", |error| &error.message)),
            failure.map_or("", |error| &error.remedy),
        );
        let has_changed = if failure.is_some() {
            self.faults.insert(alert.id, alert.clone()).is_none()
        } else {
            self.faults.remove(&alert.id).is_some()
        };
        match (has_changed, failure) {
            (true, Some(_)) => tracing::warn!("{}; {}", alert.message, alert.remedy),
            (true, None) => tracing::info!("no longer so: {}", what.to_lowercase()),
            _ => {}
        }
        self.stale.map |= has_changed;
        result.ok()
    }

    fn transcript_alerts(&self) -> Vec<Alert> {
        let is_recent =
            |tail: &Tail| tail.seen.is_none_or(|(_, modified)| age(modified, clock::now()) < 7 * DAY);
        let those = |fits: &dyn Fn(&String, &Tail) -> bool| -> Vec<&String> {
            self.marks.tails.iter().filter(|(path, tail)| fits(path, tail)).map(|(path, _)| path).collect()
        };
        let yields_nothing = |session: &Session| {
            (!session.is_main && session.unknown_lines >= 10)
                || session.unknown_lines.max(session.barren_lines) >= 200
        };
        let unreadable = self
            .marks
            .tails
            .iter()
            .filter_map(|(path, tail)| Some(format!("{path} ({})", tail.problem.as_ref()?)));
        let unreadable: Vec<String> = self.survey.unlisted.iter().cloned().chain(unreadable).collect();
        let causes = [
            (unreadable.iter().collect(), "cannot be read", "mend `[sessions] paths`, or the permissions"),
            (
                those(&|_, tail| tail.long_lines > 0 && is_recent(tail)),
                "had a line above the limit of 32 MiB skipped",
                "the other lines were read; `automap ack` this alert",
            ),
            (
                those(&|path, tail| {
                    is_recent(tail) && self.atlas.sessions.get(path).is_some_and(yields_nothing)
                }),
                "grew and yielded nothing",
                "the format may have changed: upgrade automap, or narrow `[sessions] paths`",
            ),
        ];
        let alert = |(paths, what, remedy): (Vec<&String>, &str, &str)| {
            let subject = format!("{what} {}", paths.first()?);
            Some(Alert::new(
                AlertKind::Transcript,
                &subject,
                format!("{} {what}: {}", count(paths.len(), "transcript"), some_of(&paths, 2)),
                remedy,
            ))
        };
        causes.into_iter().filter_map(alert).collect()
    }

    pub(super) fn fault_alerts(&self, repo: Option<&Repo>) -> Vec<Alert> {
        let cursors = &self.marks.now;
        let mut alerts: Vec<Alert> = self
            .faults
            .values()
            .cloned()
            .chain(self.integrity_alerts())
            .chain(self.transcript_alerts())
            .collect();
        alerts.extend(
            cursors
                .incidents
                .iter()
                .filter(|(_, until)| clock::now().as_second() < *until)
                .map(|(alert, _)| alert.clone()),
        );
        if !cursors.missing.is_empty() && !repo.is_some_and(Repo::is_partial) {
            let commits: Vec<String> = cursors.missing.values().map(|commit| commit.short()).collect();
            alerts.push(Alert::new(
                AlertKind::Unread,
                "missing",
                format!(
                    "{} missing, so these commits are not fully read: {}",
                    count(commits.len(), "git object"),
                    some_of(&commits, 3)
                ),
                DAMAGE_REMEDY,
            ));
        }
        alerts.extend(self.survey.memory_lag.clone());
        if let Some(error) = &self.home.bridge_file_error {
            alerts.push(
                Alert::new(
                    AlertKind::Settings,
                    "broken",
                    format!("The bridge's last good settings stay in force: {error}"),
                    &error.remedy,
                )
                .at(BRIDGE_SETTINGS_FILE),
            );
        }
        if !self.home.ignored_keys.is_empty() {
            let keys = some_of(&self.home.ignored_keys, 5);
            alerts.push(
                Alert::new(
                    AlertKind::Settings,
                    &keys,
                    format!("{BRIDGE_SETTINGS_FILE} may only describe content, so these are ignored: {keys}"),
                    "move them to your own settings file",
                )
                .at(BRIDGE_SETTINGS_FILE),
            );
        }
        if let Some(cause) = cursors.remote.offline.as_ref().filter(|_| cursors.remote.needs_attention) {
            alerts.push(Alert::new(
                AlertKind::Remote,
                "contact",
                format!("The remote refuses this station or hangs: {cause}"),
                "`automap doctor` tests it from inside the service",
            ));
        }
        let waiting =
            self.verdicts.uncommitted().filter(|name| !self.being_committed.contains(*name)).count();
        if waiting > 0 && !self.home.is_bare {
            let cause = cursors.refusal.as_deref().unwrap_or("HEAD does not have them");
            let mut alert = Alert::new(
                AlertKind::Outbox,
                "uncommitted",
                format!("{} kept here and not committed: {cause}", count(waiting, "verdict")),
                "run `automap sync`",
            );
            alert.quiet = true;
            alerts.push(alert);
        }
        alerts
    }

    /// Notes how a fetch or a heartbeat went.
    pub fn contacted(&mut self, contact: Contact) -> Result<()> {
        let remote = &mut self.marks.now.remote;
        match (contact.problem(), &remote.offline) {
            (Some(cause), None) => tracing::info!("offline: {cause}"),
            (None, Some(_)) => tracing::info!("online again"),
            _ => {}
        }
        remote.offline = contact.problem().map(str::to_owned);
        remote.needs_attention = matches!(contact, Contact::Failed(_));
        remote.last_reached = (contact == Contact::Reached).then(clock::now).or(remote.last_reached);
        self.stale.map = true;
        Ok(())
    }
}
