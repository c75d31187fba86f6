//! The session log's entries. Replaying them restores all that the bridge cannot.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Relapse, Repeat, Source, Suggestion};
use crate::base::time::clock;
use crate::base::{Id, ObjectId};
use crate::model::cycle::Advance;
use crate::model::signal::Signal;

const VERSION: u32 = 1;

/// How a fact met an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Use {
    /// It was in a story or among search results.
    Surfaced,
    /// An agent read it.
    Opened,
    /// A document names it.
    Cited,
    /// Somebody said that it helped.
    Useful,
}

/// One thing that the session log records.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// A signal was seen somewhere.
    Signal {
        /// The sighting's id.
        id: Id,
        /// What was said.
        #[serde(flatten)]
        signal: Box<Signal>,
        /// Where it was said.
        source: Box<Source>,
        /// Shared by the compression signals of one session, which make one card.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gathers_on: Option<Id>,
    },
    /// A document proposes something that awaits a ruling.
    Proposal {
        /// A hash of the title.
        id: Id,
        /// What is proposed.
        title: String,
        /// The document.
        path: String,
        /// The commit that brought it.
        commit: ObjectId,
    },
    /// A retired phrase was used.
    Relapse {
        /// A hash of the place and the phrase.
        id: Id,
        /// The phrase and its place.
        #[serde(flatten)]
        relapse: Box<Relapse>,
    },
    /// An alert was raised.
    Alert {
        /// The alert's id.
        id: Id,
        /// Its kind, as a word.
        kind: String,
        /// What it said then.
        message: String,
    },
    /// An alert's cause has ended.
    Cleared {
        /// The alert's id.
        id: Id,
    },
    /// An acknowledgement has no end.
    Silenced {
        /// The alert's id.
        id: Id,
        /// When a snooze ends.
        until: Option<Timestamp>,
    },
    /// Facts were put before an agent, or used by one.
    Use {
        /// In which way.
        how: Use,
        /// The facts' ids.
        facts: Vec<Id>,
        /// The document or record that did so, which counts once.
        by: Option<Id>,
    },
    /// The operator gave a verdict here.
    Verdict {
        /// The name of its ledger file.
        file: String,
        /// The command.
        action: String,
        /// The cards that it ruled on.
        cards: Vec<Id>,
    },
    /// A hook said whose a session is.
    Bound {
        /// The session's id.
        session: String,
        /// The crew member.
        crew: String,
    },
    /// A hook told a session to write its handoff.
    Nudged {
        /// The session's id.
        session: String,
    },
    /// A hook said that a session's client asks for a permission.
    Prompted {
        /// The session's id.
        session: String,
        /// When.
        prompted: Timestamp,
    },
    /// A crew member has got further, here or on another station.
    Progressed {
        /// How far.
        progress: Box<crate::model::progress::Progress>,
    },
    /// A reader has proposed who the crew and the stations are.
    Roster {
        /// Its names.
        proposed: Box<super::ProposedRoster>,
    },
    /// A hook said that a session has ended.
    Ended {
        /// The session's id.
        session: String,
        /// When it did.
        ended: Timestamp,
    },
    /// The human rewound a prompt, and so took it back.
    Withdrawn {
        /// The identity of its record.
        prompt: String,
    },
    /// A sighting makes the same point as an earlier one, or as a fact.
    Same {
        /// The sighting's id.
        id: Id,
        /// The other's.
        anchor: Id,
    },
    /// The operator had to say a fact again.
    Repeat {
        /// The prompt's id.
        id: Id,
        /// Which fact, and where.
        #[serde(flatten)]
        repeat: Box<Repeat>,
    },
    /// A hook gave facts to a session.
    Told {
        /// The session's id.
        session: String,
        /// The facts' ids.
        facts: Vec<Id>,
    },
    /// A reader has answered a batch.
    Sifted {
        /// The prompts in which it found something. The items of the other tasks count among the rest.
        lasting: Vec<Id>,
        /// The others.
        passing: Vec<Id>,
    },
    /// A reader suggests a wording for a sighting.
    Suggested {
        /// The sighting's id.
        id: Id,
        /// What it suggests.
        #[serde(flatten)]
        suggestion: Box<Suggestion>,
    },
    /// A project's instruction files have been read.
    Written {
        /// The project's key.
        key: Id,
        /// The rules that they hold now.
        written: Box<super::WrittenRules>,
    },
    /// The reader's command was run.
    Read {
        /// When it was.
        ran: Timestamp,
        /// How it went.
        #[serde(flatten)]
        attempt: Box<super::Attempt>,
    },
    /// The prompts that readers have failed on are to be tried as if they were new.
    Retried,
    /// A guard refused a tool call, or held the end of a turn.
    Stopped {
        /// The session's id.
        session: String,
        /// The guard's fact.
        fact: Id,
        /// A hash of the offence.
        mark: Id,
        /// When it was.
        stopped: Timestamp,
    },
    /// A call that a guard would stop was let through by the operator.
    Allowed {
        /// The guard's fact.
        fact: Id,
        /// A hash of the offence.
        mark: Id,
        /// The operator has just said so, rather than earlier for the whole session.
        is_new: bool,
    },
    /// A hook said how large a session's context window is.
    Window {
        /// The session's id.
        session: String,
        /// In tokens.
        tokens: u64,
    },
    /// A crew member finished a phase of a cycle, or began it afresh.
    Cycle(Box<Advance>),

    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

/// One line of the session log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    /// When it was logged.
    pub at: Timestamp,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

impl Entry {
    /// An entry in the present format.
    pub fn new(at: Timestamp, event: Event) -> Self {
        Self { version: VERSION, at, event }
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ids = |ids: &[Id]| {
            crate::base::text::shorten(&ids.iter().map(|id| id.short()).collect::<Vec<_>>().join(" "), 60)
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
            Event::Prompted { session, .. } => ("permission".into(), session.clone()),
            Event::Progressed { progress } => ("progress".into(), progress.to_string()),
            Event::Roster { proposed } => ("roster".into(), proposed.to_string()),
            Event::Nudged { session } => ("nudged".into(), session.clone()),
            Event::Ended { session, .. } => ("ended".into(), session.clone()),
            Event::Withdrawn { prompt } => ("withdrawn".into(), format!("the prompt {prompt}")),
            Event::Same { id, anchor } => ("same".into(), ids(&[*id, *anchor])),
            Event::Repeat { repeat, .. } => {
                ("repeat".into(), format!("{} in {}", repeat.fact.short(), repeat.session))
            }
            Event::Told { session, facts } => ("told".into(), format!("{session}: {}", ids(facts))),
            Event::Sifted { lasting, passing } => {
                ("sifted".into(), format!("{} lasting, {} passing", lasting.len(), passing.len()))
            }
            Event::Suggested { id, suggestion } => (
                "suggested".into(),
                format!("{} {}", id.short(), suggestion.wording.as_deref().unwrap_or("")),
            ),
            Event::Read { attempt, .. } => {
                ("reader".into(), attempt.failure.clone().unwrap_or("it answered".into()))
            }
            Event::Written { written, .. } => {
                ("imported".into(), crate::base::text::count(written.rules.len(), "rule"))
            }
            Event::Retried => ("reader".into(), "failed prompts are tried again".into()),
            Event::Stopped { session, fact, .. } => {
                ("stopped".into(), format!("{session}: {}", fact.short()))
            }
            Event::Allowed { fact, .. } => ("allowed".into(), fact.short()),
            Event::Window { session, tokens } => {
                ("session".into(), format!("{session} has a window of {tokens}"))
            }
            Event::Cycle(advance) => ("cycle".into(), advance.to_string()),

            Event::Unknown => ("unknown".into(), "an entry from a later version".into()),
        };
        write!(out, "{}  {kind:<12} {text}", clock(self.at))
    }
}
