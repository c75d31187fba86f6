//! All that has been read, before verdicts and time are laid over it.
//!
//! The tables are in groups, each with one writer: the intake for what the sources hold now, and
//! [`Catalog::record`] for what the session log keeps.

mod event;
mod facts;
mod outdated;
pub(crate) mod prompts;
mod reader;
mod records;
mod restatements;
mod signals;
mod sources;
mod status;
mod table;

use crate::base::Id;
use crate::base::kind::Kind;
use crate::model::project::Project;
use crate::model::signal::Signal;

pub use event::{Entry, Event, Use};
pub use facts::FactTables;
pub(crate) use prompts::Prompt;
pub(crate) use reader::Setback;
pub use reader::{Attempt, ReaderTables};
pub(crate) use records::{Binding, Candidate, Compaction, OpenAlert, Sighting, Usage};
pub use records::{
    CommitFacts, DocumentFacts, Origin, Relapse, Repeat, Sort, Source, Suggestion, WrittenRules,
};
pub(crate) use signals::SignalTables;
pub(crate) use sources::Places;
pub use sources::{BridgeTables, TranscriptTables};
pub use status::StatusTables;
pub use table::{Stored, Table};

/// All that has been read from the bridge, the transcripts and the session log.
#[derive(Default)]
pub struct Catalog {
    /// Documents and commits.
    pub bridge: BridgeTables,
    /// Sessions and prompts.
    pub transcripts: TranscriptTables,
    pub(crate) signals: SignalTables,
    /// How the facts have fared.
    pub facts: FactTables,
    /// What the readers have had.
    pub reader: ReaderTables,
    /// Alerts and cycles.
    pub status: StatusTables,
    unlogged: Vec<Event>,
}

impl Catalog {
    /// Each table with its name, for the store.
    pub fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        let Self { bridge, transcripts, signals, facts, reader, status, .. } = self;
        let groups = [
            bridge.tables(),
            transcripts.tables(),
            signals.tables(),
            facts.tables(),
            reader.tables(),
            status.tables(),
        ];
        groups.into_iter().flatten().collect()
    }

    /// Applies an event from the session log; `false` if it changed nothing.
    pub fn replay(&mut self, event: &Event) -> bool {
        let places = Places { documents: &self.bridge.documents, sessions: &self.transcripts.sessions };
        // A verdict is logged only for people to read.
        matches!(event, Event::Verdict { .. })
            || self.signals.apply(event, places)
            || self.facts.apply(event)
            || self.reader.apply(event)
            || self.status.apply(event)
    }

    pub(crate) fn places(&self) -> Places<'_> {
        Places { documents: &self.bridge.documents, sessions: &self.transcripts.sessions }
    }

    /// Changes whenever the cards may have.
    pub(crate) fn revision_of_cards(&self) -> u64 {
        self.signals.revision()
            + self.signals.suggestions.revision
            + self.signals.written.revision
            + self.reader.sifted.revision
            + self.transcripts.sessions.values().len() as u64
    }

    /// Applies an event and, if it was news, queues it for the session log.
    pub fn record(&mut self, event: Event) -> bool {
        let is_news = self.replay(&event);
        if is_news {
            self.unlogged.push(event);
        }
        is_news
    }

    /// The events that the session log has yet to get. The caller clears them once it has.
    pub fn unlogged(&mut self) -> &mut Vec<Event> {
        &mut self.unlogged
    }

    /// Puts two sightings, or one and a fact, on one card.
    pub(crate) fn join(&mut self, id: Id, other: Option<Id>) {
        let id = self.signals.anchor_of(id);
        if let Some(anchor) = other.map(|other| self.signals.anchor_of(other)).filter(|anchor| *anchor != id)
        {
            self.record(Event::Same { id, anchor });
        }
    }

    pub(crate) fn sightings_of_prompt(&self, prompt: Id) -> impl Iterator<Item = &Sighting> {
        let ids = self.transcripts.prompts.get(&prompt).into_iter().flat_map(|prompt| &prompt.sightings);
        ids.filter_map(|id| self.signals.sightings.get(id))
    }

    /// The shortest sighting from the prompt whose words overlap `quote`.
    pub(crate) fn sighting_in_prompt(&self, prompt: Id, quote: &str) -> Option<&Sighting> {
        let overlapping = self.sightings_of_prompt(prompt).filter(|it| it.overlaps(quote));
        overlapping.min_by_key(|it| it.signal.quote.len())
    }

    /// The project that something was said or written in, if that is known.
    pub(crate) fn project_of(&self, source: &Source) -> Option<&Project> {
        match source.origin {
            Origin::Written => self.signals.written.get(&source.key.parse().ok()?)?.project.as_ref(),
            _ => self
                .transcripts
                .projects
                .get(&self.transcripts.prompts.get(&Prompt::id_of(&source.key))?.project),
        }
    }

    /// Whether it is a prompt in which a reader has found nothing.
    pub(crate) fn is_passed_over(&self, source: &Source) -> bool {
        source.origin == Origin::Session
            && self.reader.sifted.get(&Prompt::id_of(&source.key)) == Some(&false)
    }

    /// The rules that stand in the instruction files of the project with this key, and in the user's own.
    pub(crate) fn written_rules(&self, project: Id) -> impl Iterator<Item = &Sighting> {
        let lists = [project, Id::default()].into_iter().filter_map(|key| self.signals.written.get(&key));
        lists.flat_map(|written| &written.rules).filter_map(|id| self.signals.sightings.get(id))
    }

    pub(crate) fn note(&mut self, id: Id, signal: Signal, source: Source, session: &str) {
        let gathers_on = (signal.kind == Kind::Compression).then(|| Id::of("session", &[session]));
        self.record(Event::Signal { id, signal: Box::new(signal), source: Box::new(source), gathers_on });
    }
}

pub use status::ProposedRoster;
