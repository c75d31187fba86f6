//! The signals that have been seen, and which of them make one point. Events write these tables.

use super::outdated::Outdated;
use super::prompts::{Point, Points};
use super::restatements::Restatements;
use super::{Event, Origin, Places, Sighting, Source, Stored, Suggestion, Table};
use crate::base::Id;
use crate::language::statement::{Sketch, Statement};
use crate::language::subject::Subject;
use crate::model::signal::Signal;
use crate::read::extract::EXTRACTOR;

/// Each new source is compared with those before it, and no count beyond this would tell anybody more.
const MAX_SOURCES: usize = 2000;
const LONGEST_CHAIN: usize = 16;

#[derive(Default)]
pub(crate) struct SignalTables {
    pub(crate) sightings: Table<Id, Sighting>,
    /// For a sighting, the earlier one or the fact whose point it makes.
    anchors: Table<Id, Id>,
    /// The identities of the prompts that were rewound.
    withdrawn: Table<String, ()>,
    /// By the sighting.
    pub(crate) suggestions: Table<Id, Suggestion>,
    /// By the project's key; the user's own have the default id.
    pub(crate) written: Table<Id, super::WrittenRules>,
    proposals: Table<Id, ()>,
    // These indexes are filled on first need.
    pub(crate) points: Option<Points>,
    restatements: Option<Restatements>,
    outdated: Option<Outdated>,
}

impl SignalTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("sighting", &mut self.sightings),
            ("anchor", &mut self.anchors),
            ("withdrawn", &mut self.withdrawn),
            ("suggestion", &mut self.suggestions),
            ("written", &mut self.written),
            ("proposal", &mut self.proposals),
        ]
    }

    /// `false` if the event changes nothing here.
    pub(super) fn apply(&mut self, event: &Event, places: Places<'_>) -> bool {
        match event {
            Event::Signal { id, signal, source, gathers_on } => {
                if source.extractor >= EXTRACTOR {
                    return self.add_sighting(*id, signal, source, *gathers_on, places);
                }
                self.outdated = None;
                self.add_sighting(*id, &signal.masked_again(), source, *gathers_on, places)
            }
            Event::Proposal { id, .. } => self.proposals.insert_new(*id, ()),
            Event::Withdrawn { prompt } => self.withdrawn.insert_new(prompt.clone(), ()),
            Event::Same { id, anchor } => self.anchors.insert_new(*id, *anchor),
            Event::Suggested { id, suggestion } => self.suggestions.replace(*id, (**suggestion).clone()),
            Event::Written { key, written } => self.written.replace(*key, (**written).clone()),
            _ => false,
        }
    }

    pub(super) fn revision(&self) -> u64 {
        self.sightings.revision + self.withdrawn.revision + self.anchors.revision
    }

    pub(crate) fn is_withdrawn(&self, source: &Source) -> bool {
        source.origin == Origin::Session && self.withdrawn.get(&source.key).is_some()
    }

    /// Whether it is a written rule that its file no longer has.
    pub(crate) fn is_struck_out(&self, sighting: &Sighting, source: &Source) -> bool {
        let written = || self.written.get(&source.key.parse().ok()?);
        source.origin == Origin::Written
            && written().is_none_or(|written| !written.rules.contains(&sighting.id))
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

    fn add_sighting(
        &mut self,
        id: Id,
        signal: &Signal,
        source: &Source,
        gathers_on: Option<Id>,
        places: Places<'_>,
    ) -> bool {
        let Some(known) = self.sightings.get(&id) else {
            // Two projects that have written the same rule have not repeated themselves.
            let is_said = signal.kind.is_durable() && source.origin != Origin::Written;
            let (sketch, near) =
                if is_said { self.link_restatements(id, &signal.quote) } else { Default::default() };
            let succeeds = (source.extractor >= EXTRACTOR)
                .then(|| {
                    self.outdated
                        .get_or_insert_with(|| Outdated::among(&self.sightings))
                        .claim(signal.kind, source)
                })
                .flatten();
            let subject = Subject::of(&signal.title);
            if let Some(points) = self.points.as_mut().filter(|_| is_said) {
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
                    let has_moved = old.path != source.path && places.is_gone(known, old);
                    old.commit != source.commit
                        || has_moved
                        || old.extractor < source.extractor
                        || old.origin == Origin::Written && old.lines != source.lines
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
}
