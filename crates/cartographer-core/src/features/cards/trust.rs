//! How much the operator's past verdicts on a rule's cards weigh for or against its others.

use rustc_hash::FxHashMap;

use crate::base::Id;
use crate::model::ledger::{Ledger, Verdict};

pub(super) struct Trust<'a> {
    /// How many were promoted and rejected, by the hash of the rule's id.
    record: FxHashMap<Id, (f64, f64)>,
    known: FxHashMap<&'a str, f64>,
}

impl<'a> Trust<'a> {
    pub(super) fn of(ledger: &Ledger) -> Self {
        let mut record: FxHashMap<Id, (f64, f64)> = FxHashMap::default();
        for (_, ruling) in ledger.in_force() {
            match (ruling.rule, &ruling.verdict) {
                (Some(rule), Verdict::Promote { .. }) => record.entry(rule).or_default().0 += 1.0,
                (Some(rule), Verdict::Reject) => record.entry(rule).or_default().1 += 1.0,
                _ => {}
            }
        }
        Self { record, known: FxHashMap::default() }
    }

    pub(super) fn in_rule(&mut self, rule: &'a str) -> f64 {
        *self.known.entry(rule).or_insert_with(|| {
            let (promoted, rejected) = self.record.get(&Id::of("rule", &[rule])).copied().unwrap_or_default();
            0.5 + (promoted + 2.0) / (promoted + rejected + 4.0)
        })
    }
}
