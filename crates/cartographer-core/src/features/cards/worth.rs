//! What a card is worth to the operator, which puts the queue in order.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::occurrences;
use super::trust::Trust;
use crate::base::text::file_name;
use crate::base::time::{DAY, age};
use crate::catalog::{Catalog, Origin, Sighting, Source, Suggestion};
use crate::model::ledger::Ledger;

/// Large enough to outweigh the others together.
const SAID_AGAIN: f64 = 5.0;
const TYPED_BY_OPERATOR: f64 = 2.0;
const QUOTES_OPERATOR: f64 = 1.5;
const IS_A_RULE: f64 = 1.3;
const SUPERSEDED: f64 = 0.3;
const GONE: f64 = 0.5;
const HALF_LIFE_DAYS: f64 = 30.0;

pub(super) struct Appraiser<'a> {
    catalog: &'a Catalog,
    trust: Trust<'a>,
    /// The file names, without their ending, that some document says it replaces.
    superseded: FxHashSet<&'a str>,
    now: Timestamp,
}

fn stem(path: &str) -> &str {
    file_name(path).trim_end_matches('.').trim_end_matches(".md")
}

/// A reader's view outweighs the wording's, and a guard that would have been needed outweighs that.
fn judged(suggestion: &Suggestion) -> f64 {
    let worth = suggestion.worth.map_or(1.0, |worth| 3.0_f64.powi(i32::from(worth) - 1));
    let is_guarded = suggestion.guards.as_ref().is_some_and(|guards| !guards.is_empty());
    worth * if is_guarded { 1.5 + (suggestion.broken as f64).ln_1p() } else { 1.0 }
}

impl<'a> Appraiser<'a> {
    pub(super) fn new(catalog: &'a Catalog, ledger: &Ledger, now: Timestamp) -> Self {
        let links = catalog.bridge.documents.values().filter_map(|facts| facts.supersedes.as_deref());
        let superseded = links.flat_map(|link| link.split([' ', ',', ';', '(', ')', '[', ']'])).map(stem);
        Self { catalog, trust: Trust::of(ledger), superseded: superseded.collect(), now }
    }

    /// `lead` words the card, and `when` is the last time that it was said.
    pub(super) fn worth(
        &mut self,
        lead: &'a Sighting,
        members: &[&'a Sighting],
        suggestion: Option<&Suggestion>,
        when: Timestamp,
    ) -> f64 {
        let places =
            || members.iter().flat_map(|member| member.sources.iter().map(move |source| (*member, source)));
        let is_typed = |source: &Source| matches!(source.origin, Origin::Session | Origin::Hand);
        let voice = match () {
            () if places().any(|(_, source)| is_typed(source)) => TYPED_BY_OPERATOR,
            () if members.iter().any(|member| member.signal.is_operators) => QUOTES_OPERATOR,
            () => 1.0,
        };
        let standing = match () {
            () if places().all(|(_, source)| self.superseded.contains(stem(&source.path))) => SUPERSEDED,
            () if places().all(|(member, source)| {
                source.is_in_bridge() && self.catalog.places().is_gone(member, source)
            }) =>
            {
                GONE
            }
            () => 1.0,
        };
        let times = occurrences(
            places().map(|(_, source)| source).filter(|source| !self.catalog.is_passed_over(source)),
        );
        let recurrence = if times > 1 { SAID_AGAIN * times as f64 } else { 1.0 };
        let freshness = 0.5 + 0.5 * 0.5_f64.powf((age(when, self.now) / DAY) as f64 / HALF_LIFE_DAYS);
        let wording = if lead.signal.is_rule { IS_A_RULE } else { 1.0 };
        // Confidence says that it is a signal, and little about whether it matters.
        let confidence = lead.signal.confidence.sqrt();
        confidence
            * self.trust.in_rule(&lead.signal.rule)
            * voice
            * standing
            * recurrence
            * freshness
            * wording
            * suggestion.map_or(1.0, judged)
    }
}
