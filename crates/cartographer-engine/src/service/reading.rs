//! Hands batches to readers, and takes what they, agents and instruction files have to offer.

use cartographer_core::base::{Error, Result};
use cartographer_core::features::cards::{CardDetail, CardView};
use cartographer_core::features::intake::{WrittenRule, take_written};
use cartographer_core::features::reader::{
    self, Answer, Batch, Desk, Finding, Past, Receipt, Sifter, Wanted,
};
use cartographer_core::model::guard::Guard;
use cartographer_core::model::project::Project;

use super::parts::Parts;
use super::stale::Change;
use crate::os::clock;
use crate::parts::actions::{ActionIndex, PastActions};
use crate::parts::hook::Offer;
use crate::parts::library::BridgeLibrary;
use crate::parts::queries::{self, NewCard};

pub(super) struct Reading<'a> {
    pub(super) parts: &'a mut Parts,
}

impl Reading<'_> {
    fn at_desk<T>(&self, work: impl FnOnce(Desk<'_>) -> T) -> T {
        let (library, past) =
            (BridgeLibrary::new(&self.parts.configuration), PastActions::of(self.parts.home()));
        work(Desk { snapshot: &self.parts.snapshot(), library: &library, past: &past })
    }

    fn sifter(&mut self) -> Result<Sifter<'_>> {
        Ok(Sifter::new(
            &mut self.parts.store.catalog,
            self.parts.configuration.rules()?,
            self.parts.verdicts.watchlist(),
        ))
    }

    fn save(&mut self) -> Result<()> {
        self.parts.note(Change::Signals);
        self.parts.save()
    }

    pub(super) fn next_batch(&self, wanted: &Wanted) -> Batch {
        self.at_desk(|desk| Batch::next(desk, wanted))
    }

    pub(super) fn take_answer(&mut self, answer: &Answer) -> Result<Receipt> {
        let checked = self.at_desk(|desk| reader::check(desk, answer))?;
        let receipt = self.sifter()?.record(checked);
        self.save().map(|()| receipt)
    }

    /// The guard of a proposal, if it has one. The agent is there to mend it.
    fn proposed_guard(&self, finding: &Finding, project: &Project) -> Result<Option<Guard>> {
        if finding.guard.is_null() || finding.guard["retire"].is_string() {
            return Ok(None);
        }
        let guard = Guard::from_json(&finding.guard)?;
        if PastActions::of(self.parts.home()).replay(&guard, None, Some(project)).is_too_wide() {
            return Err(Error::new(
                "the guard would stop over half of the calls of its kind here",
                "narrow it, or leave it out",
            ));
        }
        Ok(Some(guard))
    }

    /// A quote that no recent prompt holds is staged as the agent's own word.
    pub(super) fn propose(
        &mut self,
        finding: &Finding,
        project: &Project,
        station: &str,
    ) -> Result<CardView> {
        let guard = self.proposed_guard(finding, project)?;
        let anchor = finding.same_as.as_deref().and_then(|name| {
            let snapshot = self.parts.snapshot();
            let card =
                snapshot.cards().named(name).ok().filter(|card| name.len() >= 8 && card.kind.is_durable())?;
            Some(snapshot.cards().fact_of(card).map_or(card.id, |kept| kept.fact.id))
        });
        let id = match self.sifter()?.take_proposal(finding, anchor, clock::now()) {
            Some(id) => id,
            None => {
                let card = NewCard {
                    kind: finding.kind,
                    text: finding.quote.clone(),
                    is_proposal: true,
                    ..NewCard::default()
                };
                let id = card.stage(&mut self.parts.store.catalog, station)?;
                self.sifter()?.suggest(id, finding);
                id
            }
        };
        if let Some(guard) = guard {
            self.sifter()?.offer_guard(id, guard);
        }
        self.save()?;
        let snapshot = self.parts.snapshot();
        if let Some(card) =
            snapshot.cards().of_sighting(id).filter(|card| snapshot.cards().fact_of(card).is_none())
        {
            let offer = queries::offer_of(&CardDetail::of(card, snapshot.cards(), snapshot.memory()));
            Offer { quote: cartographer_core::base::text::clean(finding.quote.trim()), ..offer }
                .leave(self.parts.home(), project)?;
        }
        queries::added(&snapshot, id)
    }

    pub(super) fn import(&mut self, project: Option<&Project>, rules: &[WrittenRule]) -> Result<()> {
        let home = &self.parts.configuration.home;
        let settings = &home.settings.reader;
        let has_reader =
            settings.documents && !cartographer_core::base::preset::ReaderCommand::all(settings).is_empty();
        let count_breaks = |guards: &[Guard], since| {
            let dated: Vec<_> = guards.iter().map(|guard| (guard.clone(), Some(since))).collect();
            ActionIndex::of(home).replay(&dated, project).iter().map(|trial| trial.broken).sum()
        };
        take_written(&mut self.parts.store.catalog, project, rules, has_reader, count_breaks);
        self.save()
    }
}
