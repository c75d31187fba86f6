//! Notices when a prompt makes a point that has been made before.

use crate::base::Id;
use crate::catalog::prompts::{Point, Points, Prompt};
use crate::catalog::{Catalog, Event, Repeat, Source};
use crate::guards::watchlist::Watchlist;
use crate::language::subject::Subject;
use crate::model::signal::Signal;
use crate::read::extract::{prompt_signal, remarks};
use crate::read::rules::{LayoutRule, Rules};
use crate::read::transcript::Said;

/// A longer prompt is mostly pasted, and is kept to here.
const LONGEST_KEPT: usize = 4000;

/// Takes prompts into a catalog.
pub struct RepeatFinder<'a> {
    catalog: &'a mut Catalog,
    rules: &'a Rules,
    watchlist: &'a Watchlist,
}

impl<'a> RepeatFinder<'a> {
    /// `watchlist` has the facts that a prompt may repeat.
    pub fn new(catalog: &'a mut Catalog, rules: &'a Rules, watchlist: &'a Watchlist) -> Self {
        Self { catalog, rules, watchlist }
    }

    pub(super) fn take_prompt(
        &mut self,
        mut said: Said,
        source: Source,
        agent: &str,
        project: Id,
        signals: Vec<Signal>,
    ) {
        let id = Prompt::id_of(&source.key);
        let is_known = self.catalog.transcripts.prompts.get(&id).is_some();
        let sentences = if is_known { Vec::new() } else { remarks(self.rules, &said.text) };
        let is_quoted = |sentence: &&str| signals.iter().any(|signal| signal.quote.contains(sentence));
        let weak: Vec<(String, Subject)> = sentences
            .into_iter()
            .filter(|sentence| !is_quoted(sentence))
            .map(|it| (it.to_owned(), Subject::of(it)))
            .collect();
        if !is_known {
            said.text.truncate(said.text.floor_char_boundary(LONGEST_KEPT));
            let prompt = Prompt {
                said,
                source: source.clone(),
                agent: agent.to_owned(),
                project,
                wrote: String::new(),
                remarks: Vec::new(),
                sightings: Vec::new(),
            };
            self.catalog.transcripts.prompts.insert(id, prompt);
        }
        for signal in signals {
            self.take_signal(signal, source.clone());
        }
        for (sentence, subject) in weak {
            match self.earlier(&subject, source.session.as_deref()) {
                Some(anchor) => _ = self.stage_remark(id, &sentence, Some(anchor)),
                None => self.keep_remark(id, sentence, subject),
            }
        }
    }

    /// Takes a prompt's signal as the agent's answer has left it. It shares a card with any that quotes the same words.
    pub(super) fn take_answered(&mut self, signal: Signal, source: Source) {
        let sibling =
            self.catalog.sighting_in_prompt(Prompt::id_of(&source.key), &signal.quote).map(|it| it.id);
        let id = self.take_signal(signal, source);
        self.catalog.join(id, sibling);
    }

    /// Takes a signal that quotes the prompt at `source`.
    fn take_signal(&mut self, signal: Signal, source: Source) -> Id {
        let subject = Subject::of(&signal.title);
        let is_new = self
            .catalog
            .signals
            .sightings
            .get(&signal.id(""))
            .is_none_or(|known| known.sources.iter().all(|it| it.key != source.key));
        let anchor = is_new.then(|| self.earlier(&subject, source.session.as_deref())).flatten();
        self.take_signal_like(signal, source, anchor)
    }

    /// The same, where `anchor` is the sighting or fact that it is known to say again.
    pub(crate) fn take_signal_like(&mut self, signal: Signal, source: Source, anchor: Option<Id>) -> Id {
        let id = signal.id("");
        let prompt = Prompt::id_of(&source.key);
        let siblings = self
            .catalog
            .transcripts
            .prompts
            .get(&prompt)
            .map(|prompt| prompt.sightings.clone())
            .unwrap_or_default();
        let was_heard = self
            .catalog
            .signals
            .sightings
            .get(&id)
            .is_some_and(|known| known.sources.iter().any(|it| it.key == source.key));
        let fact = anchor.filter(|anchor| !was_heard && self.watchlist.was_in_force(*anchor, source.at));
        if let Some(fact) = fact {
            let session = source.session.as_deref().unwrap_or("");
            let was_told =
                self.catalog.facts.bindings.get(session).is_some_and(|binding| binding.told.contains(&fact));
            let repeat = Repeat { fact, session: session.to_owned(), said: source.at, was_told };
            self.catalog.record(Event::Repeat { id: prompt, repeat: Box::new(repeat) });
        }
        self.catalog.note(id, signal, source, "");
        self.catalog.join(id, anchor);
        if !siblings.contains(&id) {
            self.catalog
                .transcripts
                .prompts
                .edit(&prompt)
                .into_iter()
                .for_each(|prompt| prompt.sightings.push(id));
        }
        id
    }

    /// The fact or sighting that made this point outside `session`. A remark that did becomes a sighting.
    fn earlier(&mut self, subject: &Subject, session: Option<&str>) -> Option<Id> {
        if self.rules.is_off(LayoutRule::REPEAT.id) {
            return None;
        }
        if let Some(fact) = self.watchlist.fact_that_says(subject) {
            return Some(fact);
        }
        let points = self.catalog.signals.points.take().unwrap_or_else(|| {
            Points::among(&self.catalog.signals.sightings, &self.catalog.transcripts.prompts)
        });
        let catalog = &*self.catalog;
        let is_elsewhere =
            |source: &Source| source.session.as_deref() != session && !catalog.signals.is_withdrawn(source);
        let found = points.same_as(subject, |point| match point {
            Point::Sighting(id) => catalog
                .signals
                .sightings
                .get(&id)
                .filter(|it| it.sources.iter().any(is_elsewhere))
                .map(|it| &it.subject),
            Point::Remark(id, position) => Some(
                &catalog
                    .transcripts
                    .prompts
                    .get(&id)
                    .filter(|prompt| is_elsewhere(&prompt.source))?
                    .remarks
                    .get(position)?
                    .1,
            ),
        });
        self.catalog.signals.points = Some(points);
        match found? {
            Point::Sighting(id) => Some(id),
            Point::Remark(prompt, position) => {
                let (sentence, _) = self.catalog.transcripts.prompts.get(&prompt)?.remarks[position].clone();
                self.stage_remark(prompt, &sentence, None)
            }
        }
    }

    fn stage_remark(&mut self, prompt: Id, sentence: &str, anchor: Option<Id>) -> Option<Id> {
        let Prompt { said, source, .. } = self.catalog.transcripts.prompts.get(&prompt)?;
        let rule = LayoutRule::REPEAT;
        let signal = prompt_signal(
            rule.kind,
            sentence,
            source.lines,
            rule.weight.max(self.rules.threshold),
            rule.id,
            self.rules,
        );
        Some(self.take_signal_like(said.around(signal), source.clone(), anchor))
    }

    fn keep_remark(&mut self, id: Id, sentence: String, subject: Subject) {
        if let Some(prompt) = self.catalog.transcripts.prompts.edit(&id) {
            self.catalog
                .signals
                .points
                .iter_mut()
                .for_each(|points| points.add(Point::Remark(id, prompt.remarks.len()), &subject));
            prompt.remarks.push((sentence, subject));
        }
    }
}
