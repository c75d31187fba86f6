//! The catalog in memory: all that has been read, before verdicts and time are laid over it.

mod commits;
mod event;
mod intake;
mod off_bridge;
mod outdated;
mod records;
mod relapses;
mod table;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use event::{Entry, Event, Use};
pub use intake::{Change, Draft, Version};
use outdated::Outdated;
pub(crate) use records::{Binding, OpenAlert, Sighting, Usage};
pub use records::{CommitFacts, DocumentFacts, Origin, Relapse, Source};
pub use relapses::Watch;
pub use table::{Stored, Table};

use crate::extract::EXTRACTOR;
use crate::signal::{Kind, Signal};
use crate::statement::{Sketch, Statement, WordBits};
use crate::subject::Subject;
use crate::transcript::Session;
use crate::{Id, ObjectId};

/// A line that stands in thousands of documents is no better attested than one in fifty.
const MAX_SOURCES: usize = 50;

type Alike = SmallVec<[(WordBits, Id); 1]>;

/// All that has been read from the bridge, the transcripts and the session log.
#[derive(Default)]
#[non_exhaustive]
pub struct Atlas {
    /// The current documents, by path.
    pub documents: Table<String, DocumentFacts>,
    /// The recent ones.
    pub commits: Table<ObjectId, CommitFacts>,
    /// By the path of the transcript.
    pub sessions: Table<String, Session>,
    pub(crate) sightings: Table<Id, Sighting>,
    pub(crate) relapses: Table<Id, Relapse>,
    pub(crate) usage: Table<Id, Usage>,
    pub(crate) bindings: Table<String, Binding>,
    pub(crate) alerts: Table<Id, OpenAlert>,
    proposals: Table<Id, ()>,
    /// The sightings by the fixed words of their sketch. Filled on first need.
    by_fixed_words: FxHashMap<Id, Alike>,
    /// Filled on first need, too.
    outdated: Option<Outdated>,
    unlogged: Vec<Event>,
}

impl Atlas {
    /// Each table with its name, for the store.
    pub fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("document", &mut self.documents),
            ("commit", &mut self.commits),
            ("session", &mut self.sessions),
            ("sighting", &mut self.sightings),
            ("relapse", &mut self.relapses),
            ("usage", &mut self.usage),
            ("binding", &mut self.bindings),
            ("alert", &mut self.alerts),
            ("proposal", &mut self.proposals),
        ]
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

    /// Applies an event from the session log; `false` if it changed nothing.
    pub fn replay(&mut self, event: &Event) -> bool {
        match event {
            Event::Signal { id, signal, source, gathers_on } => {
                if source.extractor >= EXTRACTOR {
                    return self.add_sighting(*id, signal, source, *gathers_on);
                }
                self.outdated = None;
                return self.add_sighting(*id, &signal.masked_again(), source, *gathers_on);
            }
            Event::Proposal { id, .. } if self.proposals.get(id).is_none() => self.proposals.insert(*id, ()),
            Event::Relapse { id, relapse } if self.relapses.get(id).is_none() => {
                self.relapses.insert(*id, (**relapse).clone())
            }
            Event::Alert { id, .. } if self.alerts.get(id).is_none() => {
                self.alerts.insert(*id, OpenAlert::default())
            }
            Event::Cleared { id } => return self.alerts.remove(id).is_some(),
            Event::Silenced { id, until } => {
                self.alerts.insert(*id, OpenAlert { silent_until: Some(until.unwrap_or(Timestamp::MAX)) })
            }
            Event::Use { how, facts, by } => {
                return facts.iter().filter(|fact| self.count_use(**fact, *how, *by)).count() > 0;
            }
            Event::Bound { session, crew } => {
                return self.bindings.edit_or_default(session.clone()).crew.replace(crew.clone()).as_ref()
                    != Some(crew);
            }
            Event::Nudged { session, compactions } => {
                self.bindings.edit_or_default(session.clone()).nudged = *compactions
            }
            Event::Ended { session, ended } => {
                self.bindings.edit_or_default(session.clone()).ended = Some(*ended)
            }
            Event::Verdict { .. } => {}
            _ => return false,
        }
        true
    }

    fn count_use(&mut self, fact: Id, how: Use, by: Option<Id>) -> bool {
        let usage = self.usage.edit_or_default(fact);
        let is_new = by.is_none_or(|by| usage.counted.insert(by));
        let counter = if how == Use::Surfaced { &mut usage.surfaced } else { &mut usage.used };
        *counter += u32::from(is_new);
        is_new
    }

    fn note(&mut self, id: Id, signal: Signal, source: Source, session: &str) {
        let gathers_on = (signal.kind == Kind::Compression).then(|| Id::of("session", &[session]));
        self.record(Event::Signal { id, signal: Box::new(signal), source: Box::new(source), gathers_on });
    }

    fn add_sighting(&mut self, id: Id, signal: &Signal, source: &Source, gathers_on: Option<Id>) -> bool {
        let Some(known) = self.sightings.get(&id) else {
            let (sketch, near) = if signal.kind.is_durable() {
                self.link_restatements(id, &signal.quote)
            } else {
                Default::default()
            };
            let succeeds = (source.extractor >= EXTRACTOR)
                .then(|| {
                    self.outdated
                        .get_or_insert_with(|| Outdated::among(&self.sightings))
                        .claim(signal.kind, source)
                })
                .flatten();
            self.sightings.insert(
                id,
                Sighting {
                    succeeds,
                    id,
                    signal: signal.clone(),
                    sources: [source.clone()].into(),
                    gathers_on,
                    subject: Subject::of(&signal.title),
                    sketch,
                    near,
                },
            );
            return true;
        };
        let place = known.sources.iter().position(|other| other.is_same_place(source));
        let is_reworded = source.extractor > known.extractor();
        let is_news = is_reworded
            || match place {
                // After a rebase or an amend, the commit to cite is the one that still exists.
                Some(place) => known.sources[place].commit != source.commit,
                None => known.sources.len() < MAX_SOURCES,
            };
        if let Some(known) = self.sightings.edit(&id).filter(|_| is_news) {
            if is_reworded {
                known.signal = signal.clone();
                known.subject = Subject::of(&signal.title);
            }
            match place.map(|place| &mut known.sources[place]) {
                Some(old) => {
                    *old = Source {
                        at: old.at.min(source.at),
                        when: old.when.min(source.when),
                        ..source.clone()
                    }
                }
                None => known.sources = known.sources.iter().chain([source]).cloned().collect(),
            }
        }
        is_news
    }

    fn link_restatements(&mut self, id: Id, quote: &str) -> (Option<Sketch>, Box<[Id]>) {
        if self.by_fixed_words.is_empty() {
            for sighting in self.sightings.values() {
                if let Some(sketch) = sighting.sketch {
                    self.by_fixed_words.entry(sketch.fixed).or_default().push((sketch.words, sighting.id));
                }
            }
        }
        let statement = Statement::read(quote);
        let sketch = statement.sketch();
        let alike = self.by_fixed_words.entry(sketch.fixed).or_default();
        let candidates =
            alike.iter().filter(|(other, _)| sketch.words.may_restate(other)).map(|(_, other)| *other);
        let restates = |other: &Id| {
            self.sightings
                .get(other)
                .is_some_and(|other| statement.restates(&Statement::read(&other.signal.quote)))
        };
        let near: Box<[Id]> = candidates.filter(restates).collect();
        alike.push((sketch.words, id));
        for other in &near {
            self.sightings
                .edit(other)
                .into_iter()
                .for_each(|other| other.near = [&other.near, &[id][..]].concat().into());
        }
        (Some(sketch), near)
    }

    /// Whether the quote is no longer where `source` says.
    pub(crate) fn is_gone(&self, sighting: &Sighting, source: &Source) -> bool {
        match source.origin {
            Origin::Document => self
                .documents
                .get(&source.path)
                .is_none_or(|document| !document.sightings.contains(&sighting.id)),
            Origin::Session => !source.path.starts_with('(') && self.sessions.get(&source.path).is_none(),
            _ => false,
        }
    }

    /// Whether an earlier extractor found it in documents that the present one has read without finding it.
    pub(crate) fn is_disowned(&self, sighting: &Sighting) -> bool {
        let was_read_again =
            |source: &Source| source.origin == Origin::Document && self.documents.get(&source.path).is_some();
        sighting.extractor() < EXTRACTOR && sighting.sources.iter().all(was_read_again)
    }

    /// The oldest source that is still there, else the oldest.
    pub(crate) fn best_source<'s>(&self, sighting: &'s Sighting) -> Option<&'s Source> {
        sighting
            .sources
            .iter()
            .min_by_key(|source| (self.is_gone(sighting, source), source.when, &source.path))
    }

    pub(crate) fn durable_signals_in(&self, document: &DocumentFacts) -> impl Iterator<Item = &Signal> {
        let sightings = document.sightings.iter().filter_map(|id| self.sightings.get(id));
        sightings.map(|sighting| &sighting.signal).filter(|signal| signal.kind.is_durable())
    }

    pub(crate) fn was_nudged(&self, session: &str, compactions: u32) -> bool {
        self.bindings.get(session).is_some_and(|binding| binding.nudged == Some(compactions))
    }

    /// The alerts that have been raised and not cleared.
    pub fn open_alerts(&self) -> Vec<Id> {
        self.alerts.iter().map(|(id, _)| *id).collect()
    }
}
