//! What is wrong with the service's own work.
//!
//! Owns the failures that last, the incidents that are over, and how the remote last answered. It
//! touches no file: the service tells it how each piece of work went.

use std::collections::BTreeMap;

use cartographer_core::base::time::{DAY, HOUR};
use cartographer_core::base::{Error, Id};
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_core::views::map::Remote;

use crate::os::clock;
use crate::parts::remote::Contact;
use crate::store::{NamedTable, OneRow};

#[derive(Default)]
pub(crate) struct Faults {
    /// Each clears by itself when its work next succeeds.
    failures: BTreeMap<Id, Alert>,
    /// Each with the second at which it lapses.
    incidents: OneRow<Vec<(Alert, i64)>>,
    remote: OneRow<Remote>,
}

impl Faults {
    pub(crate) fn tables(&mut self) -> [NamedTable<'_>; 2] {
        [("incidents", &mut self.incidents), ("remote", &mut self.remote)]
    }

    /// Raises an alert while `what` has a failure, and clears it when it has none. `true` if that is a change.
    pub(crate) fn track(&mut self, kind: AlertKind, what: &str, failure: Option<&Error>) -> bool {
        let Some(error) = failure else {
            let has_cleared = self.failures.remove(&Alert::new(kind, what, "", "").id).is_some();
            if has_cleared {
                tracing::info!("no longer so: {}", what.to_lowercase());
            }
            return has_cleared;
        };
        let alert = Alert::new(kind, what, format!("{what}: {error}"), &error.remedy);
        let before = self.failures.insert(alert.id, alert.clone());
        if before.is_none() {
            tracing::warn!("{}; {}", alert.message, alert.remedy);
        }
        before.is_none()
    }

    /// Something that happened and is over. It stays on the map for a while.
    pub(crate) fn note_incident(&mut self, mut alert: Alert) {
        tracing::warn!("{}", alert.message);
        let now = clock::now().as_second();
        let lasts = if matches!(alert.kind, AlertKind::Watch | AlertKind::Clock) { HOUR } else { DAY };
        alert.quiet = true;
        self.incidents.retain(|(known, until)| known.id != alert.id && now < *until);
        self.incidents.push((alert, now + lasts));
    }

    /// Notes how a fetch or a heartbeat went.
    pub(crate) fn note_contact(&mut self, contact: &Contact) {
        match (contact.problem(), &self.remote.offline) {
            (Some(cause), None) => tracing::info!("cannot sync: {cause}"),
            (None, Some(_)) => tracing::info!("in sync again"),
            _ => {}
        }
        self.remote.offline = contact.problem().map(str::to_owned);
        self.remote.needs_attention = matches!(contact, Contact::Failed(_));
        if *contact == Contact::Reached {
            self.remote.last_reached = Some(clock::now());
        }
    }

    pub(crate) fn remote(&self) -> &Remote {
        &self.remote
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Alert> {
        self.failures.values()
    }

    /// Something is wrong that may mend without any event to say so.
    pub(crate) fn needs_retry(&self) -> bool {
        self.failures().any(|fault| {
            matches!(
                fault.kind,
                AlertKind::Bridge | AlertKind::Storage | AlertKind::Render | AlertKind::Watch
            )
        })
    }

    pub(crate) fn alerts(&self) -> impl Iterator<Item = Alert> {
        let incidents = self.incidents.iter().filter(|(_, until)| clock::now().as_second() < *until);
        let refusal = self.remote.offline.as_ref().filter(|_| self.remote.needs_attention).map(|cause| {
            Alert::new(
                AlertKind::Remote,
                "contact",
                format!("This station cannot sync with the remote: {cause}"),
                "`automap doctor` tests it from inside the service",
            )
        });
        self.failures().chain(incidents.map(|(alert, _)| alert)).cloned().chain(refusal)
    }
}
