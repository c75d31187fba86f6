//! `guard`: a guard record for each rule that a machine can check.

use serde_json::{Value, json};

use super::gather::said;
use super::shown::{may_see, meant};
use super::vetting::{RECORDS, Subject};
use super::{Batch, Checked, Desk, Item, Job};
use crate::base::Id;
use crate::base::text::shorten;
use crate::catalog::{Candidate, Sort};
use crate::features::cards::Status;
use crate::features::snapshot::Snapshot;

const MOST_FOR_A_RULE: usize = 3;

const INSTRUCTIONS: &str = "`wanted` are rules for coding agents. Where there is `did`, those were the agent's calls just before the person \
stated the rule. Write a guard for a rule only where a match is nearly always a true breach, since a false stop costs more than a miss. \
Most rules get none: descriptions, preferences, whatever takes judgement, and rules with a condition that a call does not show. Avoid \
`done` guards. Where the person may well ask for the action themselves, use \"action\":\"ask\". Give `guards`, a list that may be empty. \
Each has `rule` (the id), `guard`, `stops` and `passes` (one to three examples each of what it must stop, and of look-alikes that it \
must not), and `drew`: true if one of the calls in `did` is the breach.";

pub(super) struct WriteGuards;

impl Job for WriteGuards {
    fn instructions(&self) -> String {
        format!("{INSTRUCTIONS} {RECORDS}")
    }

    fn key(&self) -> &'static str {
        "guards"
    }

    fn most_items(&self) -> usize {
        60
    }

    /// The rules that have been gathered or written, and the facts that have not stuck without a guard.
    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item> {
        let catalog = snapshot.catalog;
        let cards = snapshot.cards().grouping.cards.iter().filter_map(|card| {
            let suggestion = card.suggestion(catalog);
            let is_wanted = match card.status {
                Status::Staged => suggestion?.1.sort == Some(Sort::Rule) && suggestion?.1.worth != Some(1),
                Status::Promoted => {
                    card.members.len() > 1 && card.fact(snapshot.ledger)?.fact.guards().next().is_none()
                }
                _ => false,
            };
            (is_wanted && !said(snapshot, card).is_empty())
                .then(|| suggestion.map(|(id, _)| id).or(card.lead))?
        });
        let written = catalog
            .signals
            .written
            .values()
            .filter(|_| snapshot.settings.reader.documents)
            .flat_map(|written| written.rules.iter().copied());
        let is_open = |id: &Id| {
            catalog
                .signals
                .suggestions
                .get(id)
                .is_none_or(|it| it.guards.is_none() && it.candidates.is_empty())
        };
        cards
            .chain(written)
            .filter(is_open)
            .filter_map(|id| Some(Subject::of(snapshot, id)?.item("guard")))
            .collect()
    }

    fn show(&self, desk: Desk<'_>, items: &[Item], agents: &[String], batch: &mut Batch) {
        let shown = |subject: Subject<'_>| {
            let mut shown = json!({"id": subject.id.short(), "rule": subject.text});
            if let Some((prompt, quote)) =
                subject.said.iter().find(|(prompt, _)| may_see(prompt, agents) && !prompt.said.did.is_empty())
            {
                (shown["said"], shown["did"]) = (shorten(quote, 160).into(), json!(prompt.said.did));
            }
            if subject.said.is_empty() && !subject.suggestion.cues.is_empty() {
                shown["paths"] = json!(subject.suggestion.cues);
            }
            shown
        };
        batch.more.insert(
            "wanted".into(),
            items.iter().filter_map(|item| Subject::of(desk.snapshot, item.subject)).map(shown).collect(),
        );
    }

    fn check(&self, desk: Desk<'_>, items: &[Item], entries: &[Value], checked: &mut Checked) {
        let mut subjects: Vec<Subject<'_>> =
            items.iter().filter_map(|item| Subject::of(desk.snapshot, item.subject)).collect();
        subjects.iter_mut().for_each(|subject| subject.suggestion.guards = Some(Vec::new()));
        let mut written = Vec::new();
        for (number, entry) in entries.iter().enumerate() {
            let id = meant(&entry["rule"], subjects.iter().map(|subject| subject.id));
            let Some(subject) = subjects.iter_mut().find(|subject| Some(subject.id) == id) else {
                checked.refuse(number, "its rule is not in the batch");
                continue;
            };
            checked.is_usable = true;
            written.push(subject.id);
            let start = |guard| Candidate {
                guard,
                mended: 0,
                must_stop_cause: entry["drew"] == true && !subject.said.is_empty(),
            };
            let candidate = super::vetting::read(desk, entry).map(start);
            let has_room = written.iter().filter(|id| **id == subject.id).count() <= MOST_FOR_A_RULE;
            match candidate.and_then(|candidate| {
                if has_room {
                    subject.try_out(desk, candidate)
                } else {
                    Err("its rule has three guards already".into())
                }
            }) {
                Ok(()) => checked.receipt.accepted.push(subject.id),
                Err(reason) => checked.refuse(number, reason),
            }
        }
        subjects.into_iter().for_each(|subject| checked.suggest(subject.id, subject.suggestion));
    }
}
