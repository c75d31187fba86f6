//! Counts what was found, invented and missed.

use std::collections::BTreeMap;
use std::fmt;

pub(crate) const DURABLE: &str = "corrections and decisions";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Found,
    False,
    Missed,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally([u32; 3]);

impl Tally {
    fn share_against(self, other: Verdict) -> f64 {
        let found = self.0[Verdict::Found as usize];
        f64::from(found) / f64::from((found + self.0[other as usize]).max(1))
    }

    pub(crate) fn precision(self) -> f64 {
        self.share_against(Verdict::False)
    }

    pub(crate) fn recall(self) -> f64 {
        self.share_against(Verdict::Missed)
    }
}

#[derive(Default)]
pub(crate) struct Tallies {
    pub(crate) rows: BTreeMap<String, Tally>,
    pub(crate) mistakes: Vec<String>,
}

impl Tallies {
    /// Counts one verdict in each of `rows`.
    pub(crate) fn add(&mut self, rows: &[String], verdict: Verdict, place: &str) {
        rows.iter().for_each(|row| self.rows.entry(row.clone()).or_default().0[verdict as usize] += 1);
        self.mistakes.extend((verdict != Verdict::Found).then(|| format!("{verdict:?} {place}")));
    }
}

impl fmt::Display for Tallies {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows.iter().try_for_each(|(name, tally)| {
            let labels = tally.0[Verdict::Found as usize] + tally.0[Verdict::Missed as usize];
            writeln!(
                out,
                "  {name:<40} {labels:>4} labels  precision {:.2}  recall {:.2}",
                tally.precision(),
                tally.recall()
            )
        })
    }
}
