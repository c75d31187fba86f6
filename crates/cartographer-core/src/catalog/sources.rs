//! What the bridge and the transcripts hold now. The intake writes these tables.

use super::{CommitFacts, Compaction, DocumentFacts, Origin, Prompt, Sighting, Source, Stored, Table};
use crate::base::{Id, ObjectId};
use crate::read::extract::EXTRACTOR;
use crate::read::transcript::Session;

/// What the bridge holds.
#[derive(Default)]
pub struct BridgeTables {
    /// The current documents, by path.
    pub documents: Table<String, DocumentFacts>,
    /// The recent ones.
    pub commits: Table<ObjectId, CommitFacts>,
}

impl BridgeTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![("document", &mut self.documents), ("commit", &mut self.commits)]
    }
}

/// What the transcripts hold. It goes when they do.
#[derive(Default)]
pub struct TranscriptTables {
    /// By the path of the transcript.
    pub sessions: Table<String, Session>,
    pub(crate) prompts: Table<Id, Prompt>,
    /// Those of the prompts, by their keys.
    pub projects: Table<Id, crate::model::project::Project>,
    pub(crate) compactions: Table<Id, Compaction>,
    /// What each session owes to the duties, by its id.
    pub(crate) followers: Table<String, crate::guards::Follower>,
}

impl TranscriptTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("session", &mut self.sessions),
            ("prompt", &mut self.prompts),
            ("project", &mut self.projects),
            ("compaction", &mut self.compactions),
            ("follower", &mut self.followers),
        ]
    }

    /// A database holds many sessions, so each of those is kept under its path and its id.
    pub fn session_key(database: &str, session: &str) -> String {
        format!("{database}#{session}")
    }

    /// Forgets the prompts of the transcripts whose paths `keep` turns down.
    pub fn keep_prompts_of(&mut self, keep: impl Fn(&str) -> bool) {
        self.prompts.retain(|_, prompt| keep(&prompt.source.path));
        self.compactions.retain(|_, compaction| keep(&compaction.source.path));
    }
}

/// Tells whether a sighting's sources are still there.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub(super) documents: &'a Table<String, DocumentFacts>,
    pub(super) sessions: &'a Table<String, Session>,
}

impl<'a> Places<'a> {
    /// Whether the quote is no longer where `source` says.
    pub(crate) fn is_gone(self, sighting: &Sighting, source: &Source) -> bool {
        match source.origin {
            Origin::Document => self
                .documents
                .get(&source.path)
                .is_none_or(|document| !document.sightings.contains(&sighting.id)),
            Origin::Session => !source.path.starts_with('(') && self.session_of(source).is_none(),
            _ => false,
        }
    }

    pub(crate) fn session_of(self, source: &Source) -> Option<&'a Session> {
        let in_database =
            || self.sessions.get(&TranscriptTables::session_key(&source.path, source.session.as_deref()?));
        self.sessions.get(&source.path).or_else(in_database)
    }

    /// Whether an earlier extractor found it in texts that the present one has read without finding it.
    pub(crate) fn is_disowned(self, sighting: &Sighting) -> bool {
        let was_read_again = |source: &Source| match source.origin {
            Origin::Document => self.documents.get(&source.path).is_some(),
            Origin::Session => self.session_of(source).is_some(),
            _ => false,
        };
        sighting.extractor() < EXTRACTOR && sighting.sources.iter().all(was_read_again)
    }

    /// The oldest source that is still there, else the oldest.
    pub(crate) fn best_source(self, sighting: &Sighting) -> Option<&Source> {
        sighting
            .sources
            .iter()
            .min_by_key(|source| (self.is_gone(sighting, source), source.when, &source.path))
    }
}
