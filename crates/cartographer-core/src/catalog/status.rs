//! The open alerts, and the rounds of cycles. Events write these tables.

use jiff::Timestamp;

use super::{Event, OpenAlert, Stored, Table};
use crate::base::Id;
use crate::model::cycle::Round;

/// What is under way.
#[derive(Default)]
pub struct StatusTables {
    pub(crate) alerts: Table<Id, OpenAlert>,
    /// By the cycle and the crew member.
    pub rounds: Table<Id, Round>,
}

impl StatusTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![("alert", &mut self.alerts), ("round", &mut self.rounds)]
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
            _ => return false,
        }
        true
    }

    /// The alerts that have been raised and not cleared.
    pub fn open_alerts(&self) -> Vec<Id> {
        self.alerts.iter().map(|(id, _)| *id).collect()
    }
}
