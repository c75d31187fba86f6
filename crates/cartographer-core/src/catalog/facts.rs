//! How each fact has fared on this station. Events write these tables.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Binding, Event, Relapse, Repeat, Stored, Table, Usage, Use};
use crate::base::Id;

/// The uses, stops, relapses and repeats of facts.
#[derive(Default)]
pub struct FactTables {
    pub(crate) usage: Table<Id, Usage>,
    /// By the session.
    pub(crate) bindings: Table<String, Binding>,
    /// When a hook stopped each offence, by its mark.
    pub(crate) stops: Table<Id, BTreeSet<Timestamp>>,
    pub(crate) relapses: Table<Id, Relapse>,
    /// By the prompt.
    pub(crate) repeats: Table<Id, Repeat>,
}

impl FactTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("usage", &mut self.usage),
            ("binding", &mut self.bindings),
            ("stop", &mut self.stops),
            ("relapse", &mut self.relapses),
            ("repeat", &mut self.repeats),
        ]
    }

    /// `false` if the event changes nothing here.
    pub(super) fn apply(&mut self, event: &Event) -> bool {
        match event {
            Event::Stopped { fact, mark, stopped, .. } => self.count_stop(*fact, *mark, *stopped),
            Event::Relapse { id, relapse } => {
                let was_stopped = relapse.mark.is_some_and(|mark| self.stops.get(&mark).is_some());
                !was_stopped && self.relapses.insert_new(*id, (**relapse).clone())
            }
            Event::Allowed { fact, mark, is_new } => {
                self.usage.edit_or_default(*fact).allowed += u32::from(*is_new);
                self.relapses.retain(|_, relapse| relapse.mark != Some(*mark));
                self.stops.insert_new(*mark, BTreeSet::new()) || *is_new
            }
            Event::Window { session, tokens } => {
                self.binding(session).window.replace(*tokens) != Some(*tokens)
            }
            Event::Repeat { id, repeat } => self.repeats.insert_new(*id, (**repeat).clone()),
            Event::Use { how, facts, by } => {
                facts.iter().filter(|fact| self.count_use(**fact, *how, *by)).count() > 0
            }
            Event::Told { session, facts } => self.count_told(session, facts),
            Event::Bound { session, crew } => {
                self.binding(session).crew.replace(crew.clone()).as_ref() != Some(crew)
            }

            Event::Nudged { .. } => true,
            Event::Prompted { session, prompted } => {
                self.binding(session).prompted.replace(*prompted) != Some(*prompted)
            }
            Event::Ended { session, ended } => {
                self.binding(session).ended = Some(*ended);
                true
            }
            _ => false,
        }
    }

    fn binding(&mut self, session: &str) -> &mut Binding {
        self.bindings.edit_or_default(session.to_owned())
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

    /// Takes the time that the session log gives an event, for the events that have none of their own.
    pub fn date(&mut self, event: &Event, at: Timestamp) {
        let facts = match event {
            Event::Use { how, facts, .. } if *how != Use::Surfaced => &facts[..],
            Event::Stopped { fact, .. } => std::slice::from_ref(fact),
            _ => &[],
        };
        facts.iter().for_each(|fact| self.usage.edit_or_default(*fact).last_used = Some(at));
    }

    /// The size of the session's context window, if a hook has stated it.
    pub fn window_of(&self, session: &str) -> Option<u64> {
        self.bindings.get(session)?.window
    }

    /// Notes which of a file's relapses its new `text` still has.
    pub fn note_mended(&mut self, path: &str, text: &str) {
        let lines =
            std::cell::LazyCell::new(|| text.lines().map(str::trim).collect::<rustc_hash::FxHashSet<&str>>());
        let has_changed = |relapse: &Relapse| {
            relapse.source.path == path && relapse.mended == lines.contains(relapse.text.as_str())
        };
        let changed: Vec<Id> =
            self.relapses.iter().filter(|(_, relapse)| has_changed(relapse)).map(|(id, _)| *id).collect();
        for id in changed {
            self.relapses.edit(&id).into_iter().for_each(|relapse| relapse.mended = !relapse.mended);
        }
    }
}
