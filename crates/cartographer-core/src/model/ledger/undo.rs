//! Undo is a further operation, which states again what stood before.

use super::{Ledger, Reference, Ruling, Verdict};
use crate::base::{Error, Id, Result};

impl Ledger {
    fn is_undoable(&self, reference: Reference) -> bool {
        let ruling = self.ruling(reference);
        let is_undone = self
            .history_of(ruling.sightings())
            .iter()
            .any(|other| self.ruling(*other).undoes == Some(reference.0));
        ruling.undoes.is_none() && !is_undone && !matches!(ruling.verdict, Verdict::Drop { .. })
    }

    /// The rulings that take back this station's last operation.
    pub(crate) fn undo_last(&self, station: &str) -> Result<Vec<Ruling>> {
        let mut own: Vec<_> = self
            .operations
            .iter()
            .filter(|(_, operation)| operation.station.eq_ignore_ascii_case(station))
            .collect();
        own.sort_by_key(|(id, operation)| (operation.at, **id));
        let undoable = |(id, operation): &(&Id, &super::Operation)| {
            let references: Vec<Reference> = (0..operation.rulings.len())
                .map(|position| (**id, position))
                .filter(|reference| self.is_undoable(*reference))
                .collect();
            (!references.is_empty()).then_some(references)
        };
        let last = own.iter().rev().find_map(undoable).ok_or_else(|| {
            Error::new(
                format!("station {station} has no verdict to undo"),
                "to undo another station's, name the card: `automap undo ID`",
            )
        })?;
        let mut rulings = Vec::new();
        for reference in last {
            let history = self.history_of(self.ruling(reference).sightings());
            if let Some(later) = history.iter().find(|later| {
                self.ruling(**later).overrides.contains(&reference.0) && self.is_undoable(**later)
            }) {
                let message =
                    format!("station {} has ruled on that card since", self.operations[&later.0].station);
                return Err(Error::new(message, "to undo that verdict, name the card: `automap undo ID`"));
            }
            rulings.extend(self.reversal(reference));
        }
        Ok(rulings)
    }

    /// The rulings that take back the last verdict on a card, from whichever station.
    pub(crate) fn undo_card(&self, card: Id, sightings: &[Id]) -> Result<Vec<Ruling>> {
        let last = self
            .history_of(sightings.iter().copied())
            .into_iter()
            .rfind(|reference| self.is_undoable(*reference));
        let nothing = || {
            Error::new(
                format!("card {} has no verdict to undo", card.short()),
                "`automap show ID` lists a card's verdicts",
            )
        };
        Ok(self.reversal(last.ok_or_else(nothing)?))
    }

    fn reversal(&self, reference: Reference) -> Vec<Ruling> {
        let undone = self.ruling(reference);
        let history = self.history_of(undone.sightings());
        // What stands without it: what it had seen, and what others ruled while apart.
        let others: Vec<Reference> = history
            .iter()
            .copied()
            .filter(|other| other.0 != reference.0 && !self.ruling(*other).overrides.contains(&reference.0))
            .collect();
        let mut verdicts: Vec<Verdict> =
            self.heads(&others).into_iter().map(|head| self.ruling(head).verdict.clone()).collect();
        if verdicts.is_empty() {
            verdicts.push(Verdict::Stage);
        }
        let restate = |verdict| Ruling {
            undoes: Some(reference.0),
            rule: undone.rule,
            ..self.overrule(verdict, undone.targets.clone())
        };
        verdicts.into_iter().map(restate).collect()
    }

    /// A ruling on `targets` that overrides all that this station has seen of them.
    pub(crate) fn overrule(&self, verdict: Verdict, mut targets: Vec<super::Target>) -> Ruling {
        let history = self.history_of(targets.iter().map(|target| target.sighting));
        targets.extend(history.iter().flat_map(|earlier| self.ruling(*earlier).targets.iter().cloned()));
        targets.sort();
        targets.dedup();
        let mut overrides: Vec<Id> = history.into_iter().map(|(operation, _)| operation).collect();
        overrides.dedup();
        Ruling { verdict, targets, overrides, undoes: None, rule: None }
    }
}
