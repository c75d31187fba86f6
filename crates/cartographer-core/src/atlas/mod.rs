//! The catalog in memory: all that has been read, before verdicts and time are laid over it.

mod commits;
mod echoes;
mod event;
mod intake;
mod off_bridge;
mod outdated;
mod patrol;
mod prompts;
mod records;
mod relapses;
mod restatements;
mod table;

use std::collections::BTreeSet;

use jiff::Timestamp;

pub use echoes::Echoes;
pub use event::{Entry, Event, Use};
pub use intake::{Change, Draft, Version};
use outdated::Outdated;
pub use patrol::Patrol;
pub(crate) use prompts::Prompt;
use prompts::{Point, Points};
pub(crate) use records::{Binding, Compaction, OpenAlert, Sighting, Usage};
pub use records::{CommitFacts, DocumentFacts, Origin, Relapse, Repeat, Source, Suggestion};
pub use relapses::Watch;
use restatements::Restatements;
pub use table::{Stored, Table};

use crate::cycle::Round;
use crate::extract::EXTRACTOR;

use crate::signal::{Kind, Signal};
use crate::statement::{Sketch, Statement};
use crate::subject::Subject;
use crate::transcript::Session;
use crate::{Id, ObjectId};

/// A line that stands in thousands of documents is no better attested than one in fifty.
const MAX_SOURCES: usize = 50;

const LONGEST_CHAIN: usize = 16;

/// All that has been read from the bridge, the transcripts and the session log.
#[derive(Default)]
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
    /// When a hook stopped each offence, by its mark.
    stops: Table<Id, BTreeSet<Timestamp>>,
    /// What the present turn of a session owes.
    debts: Table<String, Vec<crate::guard::Debt>>,
    /// The identities of the prompts that were rewound.
    pub(crate) withdrawn: Table<String, ()>,
    pub(crate) prompts: Table<Id, Prompt>,
    /// For a sighting, the earlier one or the fact whose point it makes.
    anchors: Table<Id, Id>,
    /// By the prompt.
    pub(crate) repeats: Table<Id, Repeat>,
    /// For each prompt that a reader has had, whether it found something lasting.
    pub(crate) sifted: Table<Id, bool>,
    /// By the sighting.
    pub(crate) suggestions: Table<Id, Suggestion>,
    pub(crate) attempts: crate::sift::Attempts,
    pub(crate) compactions: Table<Id, Compaction>,
    pub(crate) rounds: Table<Id, Round>,

    /// Filled on first need.
    points: Option<Points>,
    /// Filled on first need.
    restatements: Option<Restatements>,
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
            ("stop", &mut self.stops),
            ("debt", &mut self.debts),
            ("withdrawn", &mut self.withdrawn),
            ("prompt", &mut self.prompts),
            ("anchor", &mut self.anchors),
            ("repeat", &mut self.repeats),
            ("sifted", &mut self.sifted),
            ("suggestion", &mut self.suggestions),
            ("answered", &mut self.attempts.days),
            ("attempts", &mut self.attempts.readers),
            ("setback", &mut self.attempts.setbacks),
            ("compaction", &mut self.compactions),
            ("round", &mut self.rounds),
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
            Event::Stopped { fact, mark, stopped, .. } => return self.count_stop(*fact, *mark, *stopped),
            Event::Relapse { relapse, .. }
                if relapse.mark.is_some_and(|mark| self.stops.get(&mark).is_some()) =>
            {
                return false;
            }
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
            Event::Withdrawn { prompt } if self.withdrawn.get(prompt).is_none() => {
                self.withdrawn.insert(prompt.clone(), ())
            }
            Event::Same { id, anchor } if self.anchors.get(id).is_none() => self.anchors.insert(*id, *anchor),
            Event::Repeat { id, repeat } if self.repeats.get(id).is_none() => {
                self.repeats.insert(*id, (**repeat).clone())
            }
            Event::Told { session, facts } => return self.count_told(session, facts),
            Event::Sifted { lasting, passing } => {
                passing.iter().for_each(|prompt| self.sifted.insert(*prompt, false));
                lasting.iter().for_each(|prompt| self.sifted.insert(*prompt, true));
                self.attempts.setbacks.retain(|prompt, _| self.sifted.get(prompt).is_none());
            }
            Event::Suggested { id, suggestion } => self.suggestions.insert(*id, (**suggestion).clone()),
            Event::Read { ran, attempt } => self.attempts.take(attempt, *ran),
            Event::Retried => self.attempts.setbacks.retain(|_, _| false),
            Event::Cycle(advance) => self.rounds.edit_or_default(advance.round()).take(advance),

            Event::Verdict { .. } => {}
            _ => return false,
        }
        true
    }

    /// Takes the time that the session log gives an event, for the events that have none of their own.
    pub fn date(&mut self, event: &Event, at: Timestamp) {
        let facts = match event {
            Event::Use { how, facts, .. } if *how != Use::Surfaced => &facts[..],
            Event::Stopped { fact, .. } => std::slice::from_ref(fact),
            _ => &[],
        };
        facts.iter().for_each(|fact| self.usage.edit_or_default(*fact).last_used = Some(at));
    }

    /// The first of the sightings or facts that have been said to make the point of `id`.
    pub(crate) fn anchor_of(&self, id: Id) -> Id {
        std::iter::successors(Some(id), |id| self.anchors.get(id).copied())
            .take(LONGEST_CHAIN)
            .last()
            .unwrap_or(id)
    }

    pub(crate) fn anchors(&self) -> impl Iterator<Item = Id> {
        self.anchors.values().map(|anchor| self.anchor_of(*anchor))
    }

    /// Puts two sightings, or one and a fact, on one card.
    pub(crate) fn join(&mut self, id: Id, other: Option<Id>) {
        let id = self.anchor_of(id);
        if let Some(anchor) = other.map(|other| self.anchor_of(other)).filter(|anchor| *anchor != id) {
            self.record(Event::Same { id, anchor });
        }
    }

    pub(crate) fn sightings_of_prompt(&self, prompt: Id) -> impl Iterator<Item = &Sighting> {
        let ids = self.prompts.get(&prompt).into_iter().flat_map(|prompt| &prompt.sightings);
        ids.filter_map(|id| self.sightings.get(id))
    }

    /// The shortest sighting from the prompt whose words overlap `quote`.
    pub(crate) fn sighting_in_prompt(&self, prompt: Id, quote: &str) -> Option<&Sighting> {
        let overlapping = self.sightings_of_prompt(prompt).filter(|it| it.overlaps(quote));
        overlapping.min_by_key(|it| it.signal.quote.len())
    }

    /// Changes whenever the cards may have.
    pub(crate) fn revision_of_cards(&self) -> u64 {
        let tables =
            [self.sightings.revision, self.withdrawn.revision, self.anchors.revision, self.sifted.revision];
        tables.iter().sum::<u64>() + self.sessions.values().len() as u64
    }

    fn count_told(&mut self, session: &str, facts: &[Id]) -> bool {
        let told = &mut self.bindings.edit_or_default(session.to_owned()).told;
        let news: Vec<&Id> = facts.iter().filter(|fact| told.insert(**fact)).collect();
        news.iter().for_each(|fact| self.usage.edit_or_default(**fact).told += 1);
        !news.is_empty()
    }

    /// An agent writes a call into its transcript before the hook is asked, so it may have passed for a relapse.
    fn count_stop(&mut self, fact: Id, mark: Id, stopped: Timestamp) -> bool {
        let is_news = self.stops.edit_or_default(mark).insert(stopped);
        self.usage.edit_or_default(fact).stopped += u32::from(is_news);
        self.relapses.retain(|_, relapse| relapse.mark != Some(mark));
        is_news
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
            let subject = Subject::of(&signal.title);
            if let Some(points) = self.points.as_mut().filter(|_| signal.kind.is_durable()) {
                points.add(Point::Sighting(id), &subject);
            }
            self.sightings.insert(
                id,
                Sighting {
                    succeeds,
                    id,
                    signal: signal.clone(),
                    sources: [source.clone()].into(),
                    gathers_on,
                    subject,
                    sketch,
                    near,
                },
            );
            return true;
        };
        let place = known.sources.iter().position(|other| other.is_same_place(source));
        let is_answered = place == Some(0) && known.signal.answer.is_none() && signal.answer.is_some();
        let is_reworded = source.extractor > known.extractor() || is_answered;
        let is_news = is_reworded
            || match place {
                // After a rebase or an amend, the commit to cite is the one that still exists.
                Some(place) => {
                    let old = &known.sources[place];
                    let has_moved = old.path != source.path && self.is_gone(known, old);
                    old.commit != source.commit || has_moved || old.extractor < source.extractor
                }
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
        let index = self.restatements.get_or_insert_with(|| Restatements::among(&self.sightings));
        let statement = Statement::read(quote);
        let sketch = statement.sketch();
        let restates = |other: &&Sighting| {
            other.sketch.as_ref().is_some_and(|theirs| sketch.may_restate(theirs))
                && statement.restates(&Statement::read(&other.signal.quote))
        };
        let candidates = index.candidates(&sketch).into_iter().filter_map(|other| self.sightings.get(&other));
        let near: Box<[Id]> = candidates.filter(restates).map(|other| other.id).collect();
        index.add(id, &sketch);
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
            Origin::Session => !source.path.starts_with('(') && self.session_of(source).is_none(),
            _ => false,
        }
    }

    /// A database holds many sessions, so each of those is kept under its path and its id.
    pub fn session_key(database: &str, session: &str) -> String {
        format!("{database}#{session}")
    }

    pub(crate) fn session_of(&self, source: &Source) -> Option<&Session> {
        let in_database = || self.sessions.get(&Self::session_key(&source.path, source.session.as_deref()?));
        self.sessions.get(&source.path).or_else(in_database)
    }

    pub(crate) fn is_withdrawn(&self, source: &Source) -> bool {
        source.origin == Origin::Session && self.withdrawn.get(&source.key).is_some()
    }

    /// Whether an earlier extractor found it in texts that the present one has read without finding it.
    pub(crate) fn is_disowned(&self, sighting: &Sighting) -> bool {
        let was_read_again = |source: &Source| match source.origin {
            Origin::Document => self.documents.get(&source.path).is_some(),
            Origin::Session => self.session_of(source).is_some(),
            _ => false,
        };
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
