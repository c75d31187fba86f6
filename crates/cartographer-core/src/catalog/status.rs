//! The open alerts, and the rounds of cycles. Events write these tables.

use jiff::Timestamp;

use super::{Event, OpenAlert, Stored, Table};
use crate::base::Id;
use crate::model::cycle::Round;
use crate::model::progress::{Progress, Yield};

/// What is under way.
#[derive(Default)]
pub struct StatusTables {
    pub(crate) alerts: Table<Id, OpenAlert>,
    /// By the cycle and the crew member.
    pub rounds: Table<Id, Round>,
    /// Each crew member's latest.
    pub yields: Table<Id, Yield>,
    /// One row at most.
    pub roster: Table<Id, ProposedRoster>,
}

/// Who a reader takes the crew and the stations to be.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ProposedRoster {
    /// The agents.
    pub crew: Vec<String>,
    /// The machines.
    pub stations: Vec<String>,
    /// The person.
    pub operator: Option<String>,
    pub(crate) at: jiff::Timestamp,
}

impl std::fmt::Display for ProposedRoster {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lists =
            [("crew", &self.crew[..]), ("stations", &self.stations), ("operator", self.operator.as_slice())];
        let named: Vec<String> = lists
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(what, names)| format!("{what} {}", names.join(", ")))
            .collect();
        out.write_str(&named.join("; "))
    }
}

impl StatusTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("alert", &mut self.alerts),
            ("round", &mut self.rounds),
            ("yield", &mut self.yields),
            ("roster", &mut self.roster),
        ]
    }

    /// `false` if the event changes nothing here.
    pub(super) fn apply(&mut self, event: &Event) -> bool {
        match event {
            Event::Alert { id, .. } => return self.alerts.insert_new(*id, OpenAlert::default()),
            Event::Cleared { id } => return self.alerts.remove(id).is_some(),
            Event::Silenced { id, until } => {
                self.alerts.insert(*id, OpenAlert { silent_until: Some(until.unwrap_or(Timestamp::MAX)) })
            }
            Event::Cycle(advance) => self.rounds.edit_or_default(advance.round()).take(advance),
            Event::Roster { proposed } => self.roster.insert(Id::default(), (**proposed).clone()),
            Event::Progressed { progress }
                if self.progress(progress.id()).is_none_or(|known| known.changed() < progress.changed()) =>
            {
                match (**progress).clone() {
                    Progress::Round(round) => self.rounds.insert(progress.id(), round),
                    Progress::Yield(told) => self.yields.insert(progress.id(), told),
                }
            }
            _ => return false,
        }
        true
    }

    /// The round or the yield with this id.
    pub fn progress(&self, id: Id) -> Option<Progress> {
        self.rounds
            .get(&id)
            .cloned()
            .map(Progress::Round)
            .or_else(|| self.yields.get(&id).cloned().map(Progress::Yield))
    }

    /// The alerts that have been raised and not cleared.
    pub fn open_alerts(&self) -> Vec<Id> {
        self.alerts.iter().map(|(id, _)| *id).collect()
    }
}
