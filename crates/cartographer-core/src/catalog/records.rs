//! The rows of the catalog.

use std::collections::BTreeSet;

use internment::ArcIntern;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::time::{DAY, age};
use crate::base::{Id, ObjectId};
use crate::language::statement::Sketch;
use crate::language::subject::Subject;
use crate::model::guard::{Guard, Shorthand};
use crate::model::project::Project;
use crate::model::signal::{Lines, Signal};
use crate::read::document::{Byline, Declared, Handoff, Request, Theme};
use crate::read::extract::{EXTRACTOR, Resume, Role};

/// What sort of place a signal was seen in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    /// A file in the bridge.
    Document,
    /// A commit message.
    Message,
    /// A transcript or a hook.
    Session,
    /// Added by the operator.
    Hand,
    /// Proposed by an agent.
    Agent,
    /// An instruction file, or an agent's own memory.
    Written,
}

/// One place where a signal was seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub(crate) origin: Origin,
    /// Tells this place from the sighting's others, in a way that a rebase or a fork keeps.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) key: String,
    pub(crate) path: String,
    pub(crate) lines: Lines,
    /// For a document that is one signal, all its lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) extent: Option<Lines>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<ObjectId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) blob: Option<ObjectId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) project: Option<Box<str>>,
    /// When it arrived, and when it happened: they differ for an imported archive.
    pub(crate) at: Timestamp,
    pub(crate) when: Timestamp,
    /// Shared, since a document and its sightings, and often many documents, have the same.
    pub(crate) byline: ArcIntern<Byline>,
    /// The version of the extractor that found it.
    #[serde(default)]
    pub(crate) extractor: u32,
}

impl Source {
    pub(crate) fn new(origin: Origin, path: &str, lines: Lines, at: Timestamp) -> Self {
        let key = String::new();
        let path = path.to_owned();
        let byline = ArcIntern::default();
        Self {
            origin,
            key,
            path,
            lines,
            extent: None,
            commit: None,
            blob: None,
            session: None,
            project: None,
            at,
            when: at,
            byline,
            extractor: EXTRACTOR,
        }
    }

    pub(crate) fn is_same_place(&self, other: &Self) -> bool {
        // A later extractor may know the same record of a session by another key.
        let is_read_again =
            self.session.is_some() && self.session == other.session && self.extractor < other.extractor;
        self.origin == other.origin
            && (self.key == other.key || is_read_again)
            && (self.origin == Origin::Session || self.path == other.path)
    }

    /// The version of a document, or else the session or the message, in which it was said.
    pub(crate) fn occasion(&self) -> Result<ObjectId, &str> {
        self.blob.ok_or(self.session.as_deref().unwrap_or(&self.key))
    }

    pub(crate) fn is_in_bridge(&self) -> bool {
        matches!(self.origin, Origin::Document | Origin::Message)
    }

    /// The path as other stations may see it.
    pub(crate) fn public_path(&self) -> String {
        self.session
            .as_ref()
            .map_or_else(|| self.path.clone(), |session| format!("(session {session}, line {})", self.lines))
    }
}

/// One wording of a signal, wherever it was seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub(crate) id: Id,
    pub(crate) signal: Signal,
    pub(crate) sources: Box<[Source]>,
    /// Compression signals of one session share this, and so a card.
    pub(crate) gathers_on: Option<Id>,
    pub(crate) sketch: Option<Sketch>,
    /// That of its title.
    pub(crate) subject: Subject,
    /// The sightings that restate it.
    pub(crate) near: Box<[Id]>,
    /// What an earlier extractor quoted at the same place. The two share a card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) succeeds: Option<Id>,
}

impl Sighting {
    /// The latest extractor that has found it.
    pub(crate) fn extractor(&self) -> u32 {
        self.sources.iter().map(|source| source.extractor).max().unwrap_or(0)
    }

    pub(crate) fn overlaps(&self, quote: &str) -> bool {
        self.signal.quote.contains(quote) || quote.contains(&self.signal.quote)
    }

    pub(crate) fn first_seen(&self) -> Timestamp {
        self.sources.iter().map(|source| source.when).min().unwrap_or_default()
    }
}

/// What is known of a current document.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DocumentFacts {
    /// Its content.
    pub blob: ObjectId,
    /// The commit that brought this version.
    pub commit: ObjectId,
    /// Its heading, or the words of its file name.
    pub title: String,
    /// What sort of document it is.
    pub role: Role,
    pub(crate) at: Timestamp,
    pub(crate) when: Timestamp,
    pub(crate) byline: ArcIntern<Byline>,
    /// The ids of its signals.
    pub sightings: Box<[Id]>,
    /// The paths and file names that it mentions.
    pub cites: Box<[String]>,
    /// What its header says it replaces.
    pub supersedes: Option<String>,
    /// It says of itself that it no longer holds.
    pub is_withdrawn: bool,
    /// Why it was not read, if it was not.
    pub unread: Option<String>,
    /// A binary file or a render: nothing to read or index.
    pub passed_over: bool,
    /// What it leaves for the next session, if it is a handoff.
    pub handoff: Option<Box<Handoff>>,
    pub(crate) proposals: Box<[String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) awaits: Option<Box<str>>,
    pub(crate) topics: Box<[Id]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) requests: Box<[Request]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) declares: Box<[Declared]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) themes: Box<[Theme]>,
    pub(crate) resume: Option<Box<Resume>>,
}

/// What is known of a recent commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommitFacts {
    /// Its hash.
    pub id: ObjectId,
    /// The author's time, which a rebase keeps.
    pub at: Timestamp,
    /// The author's name in git, which is rarely the agent's.
    pub author: String,
    /// The first line of its message.
    pub subject: String,
    /// The files that it changed.
    pub paths: Vec<String>,
    /// The product made it.
    pub is_own: bool,
    /// It has no parent.
    pub is_root: bool,
    /// Who signed its subject, once it has been taken in.
    pub byline: Byline,
}

/// One use of a retired phrase, or one breach of another guard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relapse {
    pub(crate) fact: Id,
    pub(crate) phrase: String,
    /// The line, for a document. A transcript's stays in the transcript.
    pub(crate) text: String,
    pub(crate) source: Source,
    #[serde(default)]
    pub(crate) mended: bool,
    /// What was done, unless it was the use of a retired phrase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) deed: Option<String>,
    /// Older entries of the session log have this in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) guard: Option<Shorthand>,
    /// What a hook would have called the offence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) mark: Option<Id>,
}

impl Relapse {
    /// A relapse in a file stands until its line is mended; one in a reply or a message, for a day.
    pub(crate) fn is_unmended(&self, bridge: &super::BridgeTables, now: jiff::Timestamp) -> bool {
        let source = &self.source;
        match source.origin {
            Origin::Document => {
                !self.mended && (source.blob.is_none() || bridge.documents.get(&source.path).is_some())
            }
            _ => age(source.at, now) <= DAY,
        }
    }

    /// What was done, in the past tense.
    pub(crate) fn deed(&self) -> String {
        let pattern = &self.phrase;
        let older = || Some(crate::model::guard::Guard::short(self.guard?, pattern).deed());
        self.deed.clone().or_else(older).unwrap_or_else(|| format!("used the retired phrase \"{pattern}\""))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    /// To how many sessions a hook has given it.
    pub(crate) told: u32,
    pub(crate) stopped: u32,
    /// How often the operator then let the call through.
    #[serde(default)]
    pub(crate) allowed: u32,
    pub(crate) surfaced: u32,
    pub(crate) used: u32,
    /// When it was last opened, cited or marked useful, or stopped an agent.
    pub(crate) last_used: Option<Timestamp>,
    /// The documents and records that have been counted.
    pub(crate) counted: BTreeSet<Id>,
}

/// What the hooks have said about a session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Binding {
    /// When its client last asked for a permission.
    pub(crate) prompted: Option<Timestamp>,
    pub(crate) crew: Option<String>,

    pub(crate) ended: Option<Timestamp>,
    #[serde(default)]
    pub(crate) window: Option<u64>,
    /// The facts that it has been given.
    #[serde(default)]
    pub(crate) told: BTreeSet<Id>,
}

/// The operator said again what a fact says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeat {
    pub(crate) fact: Id,
    pub(crate) session: String,
    pub(crate) said: Timestamp,
    /// A hook had given the fact to that session.
    pub(crate) was_told: bool,
}

/// What a reader has made of a card.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Suggestion {
    pub(crate) wording: Option<String>,
    /// A phrase to retire.
    pub(crate) retire: Option<String>,
    /// It has been looked at beside the project's other points, so its wording is final.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sort: Option<Sort>,
    /// From 1 to 3, how much a later session would miss it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) worth: Option<u8>,
    /// It is about the operator, and so holds in every project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_general: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) cues: Vec<String>,
    /// The written rule that says it already, and the rule or fact that says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) covered_by: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) contradicts: Option<Id>,
    /// The guards that have passed every check. `None` until that has been gone into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) guards: Option<Vec<Guard>>,
    /// Those whose stops have yet to be reviewed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) candidates: Vec<Candidate>,
    /// How often agents had broken its guards when those were offered.
    pub(crate) broken: usize,
}

/// What a card turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    /// It holds for later work.
    Rule,
    /// It tells what happened once.
    Incident,
    /// It says nothing worth keeping.
    Noise,
}

/// A guard whose examples hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) guard: Guard,
    /// How often it has been mended.
    pub(crate) mended: u8,
    /// The call that drew the correction is known, so the guard has to stop it.
    pub(crate) must_stop_cause: bool,
}

/// The written rules of one project, or the user's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WrittenRules {
    pub(crate) project: Option<Project>,
    /// Their sightings.
    pub(crate) rules: Vec<Id>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenAlert {
    pub(crate) silent_until: Option<Timestamp>,
}

/// A compaction whose summary could be read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Compaction {
    pub(crate) source: Source,
    pub(crate) retention: crate::read::retention::Retention,
}
