//! Counts what each transcript yields, so that a changed format does not go unnoticed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Session;

/// An agent does not answer this often without having been asked.
const UNASKED_REPLIES: usize = 8;
/// This many are enough if as many records between them said nothing that was understood.
const UNEXPLAINED_REPLIES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    /// The name of the format that read its first record.
    pub(super) agent: Option<String>,
    pub(super) version: Option<String>,
    pub(super) prompts: usize,
    pub(super) unknown_records: usize,
    /// Both since the agent's version last changed, which is when a format does.
    pub(super) was_prompted: bool,
    pub(super) replies: usize,
    pub(super) silent_records: usize,
}

impl Tally {
    pub(super) fn take_version(&mut self, version: String) {
        if self.version.replace(version.clone()).is_some_and(|earlier| earlier != version) {
            self.was_prompted = false;
            self.replies = 0;
        }
    }

    pub(super) fn is_deaf(&self) -> bool {
        !self.was_prompted
            && (self.replies >= UNASKED_REPLIES
                || self.replies.min(self.silent_records) >= UNEXPLAINED_REPLIES)
    }
}

/// What has been heard from one agent on this station.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AgentCoverage {
    /// Its name; `unknown` for files that no format reads.
    pub agent: String,
    /// That of its latest session, where the transcript says.
    pub version: Option<String>,
    /// How many sessions were read.
    pub sessions: usize,
    /// How many prompts a human typed in them.
    pub prompts: usize,
    /// How many of their records were not understood.
    pub unknown_records: usize,
}

impl AgentCoverage {
    /// One row for each agent among `sessions`.
    pub fn of<'a>(sessions: impl Iterator<Item = &'a Session>) -> Vec<Self> {
        let mut sessions: Vec<&Session> = sessions.collect();
        sessions.sort_by_key(|session| session.last_active());
        let mut rows: BTreeMap<&str, Self> = BTreeMap::new();
        for tally in sessions.into_iter().map(|session| &session.tally) {
            let row = rows.entry(tally.agent.as_deref().unwrap_or("unknown")).or_default();
            row.version = tally.version.clone().or(row.version.take());
            row.sessions += 1;
            row.prompts += tally.prompts;
            row.unknown_records += tally.unknown_records;
        }
        rows.into_iter().map(|(agent, row)| Self { agent: agent.to_owned(), ..row }).collect()
    }
}

impl std::fmt::Display for AgentCoverage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts =
            [(self.sessions, "session"), (self.prompts, "prompt"), (self.unknown_records, "unknown record")];
        write!(out, "{}", counts.map(|(number, noun)| crate::base::text::count(number, noun)).join(", "))?;
        self.version.iter().try_for_each(|version| write!(out, "; version {version}"))
    }
}
