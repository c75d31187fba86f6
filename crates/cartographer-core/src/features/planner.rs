//! Turns what the operator asked for into one operation, or refuses it whole.

use jiff::Timestamp;

use crate::base::text::{clean_line, shorten};
use crate::base::time::clock;
use crate::base::{Error, Id, Result, Settings};
use crate::catalog::Source;
use crate::features::cards::{Card, Cards, Status, draft_fact};
use crate::features::snapshot::Snapshot;
use crate::language::normalise;
use crate::model::fact::weakening::refuse_weakening;
use crate::model::fact::{Fact, Wording};
use crate::model::ledger::{
    FactState, Intent, Ledger, LedgerFile, Operation, Outcome, Place, Plan, Resolution, Ruling, Target,
    VERSION, Verdict, Via,
};

/// Turns what the operator wants into an operation.
pub struct Planner<'a> {
    cards: Cards<'a>,
    settings: &'a Settings,
    now: Timestamp,
    rulings: Vec<Ruling>,
    outcomes: Vec<Outcome>,
}

impl<'a> Planner<'a> {
    /// Plans against `snapshot`.
    pub fn new(snapshot: &'a Snapshot<'_>) -> Self {
        Self {
            cards: snapshot.cards(),
            settings: snapshot.settings,
            now: snapshot.now,
            rulings: Vec::new(),
            outcomes: Vec::new(),
        }
    }

    /// The operation that carries out `intent`, or why there can be none.
    pub fn plan(mut self, intent: &Intent, station: &str, via: Via, head: Option<String>) -> Result<Plan> {
        let action = self.follow(intent, station)?.to_owned();
        let operation = Operation {
            version: VERSION,
            action: action.clone(),
            at: self.cards.ledger.next_time(station, self.now),
            station: station.to_owned(),
            via,
            head,
            rulings: self.rulings,
        };
        let file = (!operation.rulings.is_empty()).then(|| LedgerFile::of(&operation));
        if let Some(file) = file.as_ref().filter(|_| via == Via::Agent) {
            let (before, after) = (self.cards.ledger, self.cards.ledger.with(file));
            refuse_weakening(&in_force(before, self.now), &in_force(&after, self.now), self.settings)?;
        }
        Ok(Plan { file, action, outcomes: self.outcomes })
    }

    fn follow(&mut self, intent: &Intent, station: &str) -> Result<&'static str> {
        let now = self.now;
        let note = |text: &Option<String>| text.as_deref().map(|text| shorten(&clean_line(text), 300));
        match intent {
            Intent::Promote { ids, wording } => self.promote(ids, wording).map(|()| "promote"),
            Intent::KeepApart { id, wording } => self.keep_apart(id, wording).map(|()| "promote"),
            Intent::Reject { ids } => {
                for card in self.cards.grouping.all_named(ids)? {
                    match card.status {
                        Status::Rejected => self.report(card, "already rejected", None),
                        Status::Promoted => {
                            self.rule(card, Verdict::Reject, "rejected, and its fact withdrawn")
                        }
                        _ => self.rule(card, Verdict::Reject, "rejected"),
                    }
                }
                Ok("reject")
            }
            Intent::Skip { ids, topic, until, why } => {
                self.skip(ids, note(topic), *until, note(why)).map(|()| "skip")
            }
            Intent::Undo { id } => self.undo(id.as_deref(), station).map(|()| "undo"),
            Intent::Retire { ids, why } => {
                for (card, _) in self.facts_named(ids)? {
                    self.rule(card, Verdict::Retire { superseded_by: None, why: note(why) }, "retired");
                }
                Ok("retire")
            }
            Intent::Confirm { ids } => {
                self.amend(ids, "confirmed", |fact| fact.confirm(now)).map(|()| "confirm")
            }
            Intent::Pin { ids, pinned } => self
                .amend(ids, if *pinned { "pinned" } else { "unpinned" }, |fact| fact.pinned = *pinned)
                .map(|()| "pin"),
            Intent::Adopt { id: Some(id), content, .. } => self
                .amend(&[id.to_string()], "accepted as edited", |fact| fact.adopt(content))
                .map(|()| "accept"),
            Intent::Adopt { id: None, file, content } => {
                let fact = Fact::from_file(file, content, self.now);
                self.rule_without_card(
                    fact.id,
                    &fact.title.clone(),
                    Verdict::Promote { fact: Box::new(fact) },
                    "accepted as a new fact",
                );
                Ok("accept")
            }
            Intent::Drop { file, replacement } => {
                for ruling in replacement
                    .iter()
                    .filter_map(|file| file.operation().ok())
                    .flat_map(|operation| operation.rulings)
                {
                    self.rulings.push(self.cards.ledger.overrule(ruling.verdict, ruling.targets));
                }
                self.rule_without_card(
                    Id::of("drop", &[file]),
                    file,
                    Verdict::Drop { file: file.clone() },
                    "accepted as it is",
                );
                Ok("accept")
            }
        }
    }

    fn promote(&mut self, ids: &[String], wording: &Wording) -> Result<()> {
        let cards = self.cards.grouping.all_named(ids)?;
        wording.check(cards.len(), self.now)?;
        let superseded = self.facts_named(&wording.supersedes)?;
        let grouping = self.cards.grouping;
        let settled =
            cards.iter().filter(|_| wording.settles_subject).flat_map(|card| grouping.on_subject_of(card));
        let mut settled: Vec<&Card> =
            settled.filter(|other| cards.iter().all(|card| card.id != other.id)).collect();
        settled.sort_by_key(|card| card.id);
        settled.dedup_by_key(|card| card.id);
        for card in settled {
            self.rule(card, Verdict::Reject, "rejected in its favour");
        }
        for card in cards {
            let known = card.fact(self.cards.ledger).filter(|kept| {
                matches!(kept.state, FactState::Current | FactState::Contested) || card.members.is_empty()
            });
            let mut fact = known.map_or_else(
                || draft_fact(card, self.cards, !wording.no_quote, self.now),
                |kept| kept.fact.clone(),
            );
            let before = fact.clone();
            if wording.suggested {
                crate::features::cards::take_suggestion(&mut fact, card, self.cards);
            }
            wording.apply(&mut fact);
            for (old, old_fact) in &superseded {
                if old.id == card.id {
                    return Err(Error::new(
                        "a fact cannot supersede itself",
                        "give --supersedes the id of the older fact",
                    ));
                }
                fact.supersedes.push(old_fact.id);
                self.rule(old, Verdict::Retire { superseded_by: Some(fact.id), why: None }, "superseded");
            }
            match card.status {
                Status::Promoted if fact == before => self.report(card, "already promoted", Some(&fact)),
                status => {
                    fact.confirm(self.now);
                    self.rule(
                        card,
                        Verdict::Promote { fact: Box::new(fact) },
                        if status == Status::Promoted { "amended" } else { "promoted" },
                    );
                }
            }
        }
        Ok(())
    }

    fn keep_apart(&mut self, id: &str, wording: &Wording) -> Result<()> {
        let card = self.cards.grouping.named(id)?;
        let id = Fact::id_apart(card.id, wording.project_id.as_ref());
        if self.cards.ledger.fact(id).is_some_and(|kept| kept.is_in_force(self.now)) {
            return self.promote(&[id.to_string()], wording);
        }
        wording.check(1, self.now)?;
        let mut fact = Fact::new(id, card.kind, self.cards.title(card), self.now);
        fact.source.path = crate::features::intake::HAND_PATH.into();
        wording.apply(&mut fact);
        self.rule_without_card(
            id,
            &fact.title.clone(),
            Verdict::Promote { fact: Box::new(fact) },
            "promoted",
        );
        Ok(())
    }

    fn skip(
        &mut self,
        ids: &[String],
        topic: Option<String>,
        until: Timestamp,
        why: Option<String>,
    ) -> Result<()> {
        if until <= self.now {
            return Err(Error::usage(
                format!("{} has already passed", clock(until)),
                "give --until a time in the future, such as 7d",
            ));
        }
        let result = format!("skipped until {}", clock(until));
        for card in self.cards.grouping.all_named(ids)? {
            if card.status == Status::Promoted {
                return Err(Error::new(
                    format!("card {} is promoted", card.id.short()),
                    "take it out of memory with `automap memory retire`",
                ));
            }
            self.rule(card, Verdict::Skip { until, topic: None, why: why.clone() }, &result);
        }
        if let Some(topic) = topic {
            if normalise(&topic).is_empty() {
                return Err(Error::usage(
                    "the topic is empty",
                    "say what is being decided against: --topic TEXT",
                ));
            }
            self.rule_without_card(
                Id::of("topic/1", &[&normalise(&topic)]),
                &topic,
                Verdict::Skip { until, topic: Some(topic.clone()), why },
                &result,
            );
        }
        Ok(())
    }

    fn undo(&mut self, id: Option<&str>, station: &str) -> Result<()> {
        self.rulings = match id.map(|id| self.cards.grouping.named(id)).transpose()? {
            Some(card) => self.cards.ledger.undo_card(card.id, &card.ruled)?,
            None => self.cards.ledger.undo_last(station)?,
        };
        for ruling in &self.rulings {
            let card = ruling.sightings().find_map(|id| self.cards.grouping.card_of(id));
            let id = card.map(|card| card.id).or(ruling.sightings().next()).unwrap_or_default();
            let action = ruling
                .undoes
                .and_then(|undone| self.cards.ledger.operation(undone))
                .map_or("", |(undone, _)| &undone.action);
            let action = if action == "promote" && matches!(ruling.verdict, Verdict::Promote { .. }) {
                "change"
            } else {
                action
            };
            let title = card
                .map(|card| self.cards.title(card))
                .or_else(|| self.cards.ledger.topic(id))
                .unwrap_or("(not a card on this station)");
            if self.outcomes.last().is_none_or(|last| last.id != id) {
                self.outcomes.push(Outcome::without_fact(id, title, &format!("{action} undone")));
            }
        }
        Ok(())
    }

    fn amend(&mut self, ids: &[String], result: &str, change: impl Fn(&mut Fact)) -> Result<()> {
        for (card, fact) in self.facts_named(ids)? {
            let mut fact = Box::new(fact.clone());
            change(&mut fact);
            self.rule(card, Verdict::Promote { fact }, result);
        }
        Ok(())
    }

    fn facts_named(&self, ids: &[String]) -> Result<Vec<(&'a Card, &'a Fact)>> {
        let with_fact = |card: &'a Card| match (
            self.cards.ledger.resolve(card.ruled.iter().copied()),
            card.fact(self.cards.ledger),
        ) {
            (Resolution::Promoted(_) | Resolution::Contested, Some(kept)) => Ok((card, &kept.fact)),
            _ => Err(Error::new(
                format!("{} is not a current fact: its card is {}", card.id.short(), card.status),
                "`automap memory list` shows the facts",
            )),
        };
        self.cards.grouping.all_named(ids)?.into_iter().map(with_fact).collect()
    }

    fn rule(&mut self, card: &Card, verdict: Verdict, result: &str) {
        self.report(card, result, if let Verdict::Promote { fact } = &verdict { Some(fact) } else { None });
        if let (Verdict::Retire { .. }, Some(kept), Some(outcome)) =
            (&verdict, card.fact(self.cards.ledger), self.outcomes.last_mut())
        {
            outcome.releases.clone_from(&kept.fact.retires);
        }
        let rule = card.lead(self.cards.catalog).map(|lead| Id::of("rule", &[&lead.signal.rule]));
        self.rulings.push(Ruling { rule, ..self.cards.ledger.overrule(verdict, self.targets(card)) });
    }

    fn targets(&self, card: &Card) -> Vec<Target> {
        let place = |source: &Source| {
            Some(Place {
                blob: source.blob?.to_string(),
                lines: source.extent.unwrap_or(source.lines),
                durable: card.kind.is_durable(),
            })
        };
        let placed = card
            .sources(self.cards.catalog)
            .map(|(sighting, source)| Target { sighting: sighting.id, place: place(source) });
        let inherited = card
            .ruled
            .iter()
            .filter(|id| !card.members.contains(id))
            .map(|id| Target { sighting: *id, place: None });
        placed.chain(inherited).collect()
    }

    /// A ruling on something that is not a card.
    fn rule_without_card(&mut self, id: Id, title: &str, verdict: Verdict, result: &str) {
        self.outcomes.push(Outcome::without_fact(id, title, result));
        self.rulings.push(self.cards.ledger.overrule(verdict, vec![Target { sighting: id, place: None }]));
    }

    fn report(&mut self, card: &Card, result: &str, fact: Option<&Fact>) {
        self.outcomes.push(Outcome {
            id: card.id,
            title: fact.map_or(self.cards.title(card), |fact| &fact.title).to_owned(),
            result: result.to_owned(),
            path: fact.map(Fact::path),
            text: fact.map(|fact| fact.text.clone()),
            releases: Vec::new(),
            publishes: fact.map(|fact| fact.render(self.settings, self.now)),
        });
    }
}

fn in_force(ledger: &Ledger, now: Timestamp) -> Vec<&Fact> {
    ledger.facts().filter(|kept| kept.is_in_force(now)).map(|kept| &kept.fact).collect()
}
