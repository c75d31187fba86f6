//! The session log's entries. Replaying them restores all that the bridge cannot.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Relapse, Source};
use crate::signal::Signal;
use crate::time::clock;
use crate::word_enum::words;
use crate::{Id, ObjectId};

const VERSION: u32 = 1;

words! {
    /// How a fact met an agent.
    Use {
        Surfaced = "surfaced",
        Opened = "opened",
        Cited = "cited",
        Useful = "useful",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Event {
    Signal {
        id: Id,
        #[serde(flatten)]
        signal: Box<Signal>,
        source: Box<Source>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gathers_on: Option<Id>,
    },
    Proposal {
        id: Id,
        title: String,
        path: String,
        commit: ObjectId,
    },
    Relapse {
        id: Id,
        #[serde(flatten)]
        relapse: Box<Relapse>,
    },
    Alert {
        id: Id,
        kind: String,
        message: String,
    },
    Cleared {
        id: Id,
    },
    /// An acknowledgement has no end.
    Silenced {
        id: Id,
        until: Option<Timestamp>,
    },
    Use {
        how: Use,
        facts: Vec<Id>,
        by: Option<Id>,
    },
    Verdict {
        file: String,
        action: String,
        cards: Vec<Id>,
    },
    Bound {
        session: String,
        crew: String,
    },
    /// In which of its contexts; `None` arms the nudge again.
    Nudged {
        session: String,
        compactions: Option<u32>,
    },
    Ended {
        session: String,
        ended: Timestamp,
    },
    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

/// One line of the session log.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    version: u32,
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

impl Entry {
    pub fn new(at: Timestamp, event: Event) -> Self {
        Self { version: VERSION, at, event }
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ids = |ids: &[Id]| {
            crate::text::shorten(&ids.iter().map(|id| id.short()).collect::<Vec<_>>().join(" "), 60)
        };
        let (kind, text) = match &self.event {
            Event::Signal { id, signal, source, .. } => (
                signal.kind.to_string(),
                format!("{} {} ({}:{})", id.short(), signal.title, source.path, source.lines),
            ),
            Event::Proposal { title, path, .. } => ("proposal".into(), format!("{title} ({path})")),
            Event::Relapse { relapse, .. } => (
                "relapse".into(),
                format!("\"{}\" in {}:{}", relapse.phrase, relapse.source.path, relapse.source.lines),
            ),
            Event::Alert { id, message, .. } => ("alert".into(), format!("{} {message}", id.short())),
            Event::Cleared { id } => ("cleared".into(), id.short()),
            Event::Silenced { id, until: None } => ("acknowledged".into(), id.short()),
            Event::Silenced { id, until: Some(until) } => {
                ("snoozed".into(), format!("{} until {}", id.short(), clock(*until)))
            }
            Event::Use { how, facts, .. } => (how.to_string(), ids(facts)),
            Event::Verdict { action, cards, .. } => (action.clone(), ids(cards)),
            Event::Bound { session, crew } => ("session".into(), format!("{session} is {crew}")),
            Event::Nudged { session, .. } => ("nudged".into(), session.clone()),
            Event::Ended { session, .. } => ("ended".into(), session.clone()),
            Event::Unknown => ("unknown".into(), "an entry from a later version".into()),
        };
        write!(out, "{}  {kind:<12} {text}", clock(self.at))
    }
}
