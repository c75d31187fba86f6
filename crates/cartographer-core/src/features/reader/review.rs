//! `review`: whether what a guard would have stopped were true breaches.

use serde_json::{Value, json};

use super::shown::meant;
use super::vetting::{RECORDS, Subject, read};
use super::{Batch, Checked, Desk, Item, Job};
use crate::base::Id;
use crate::base::text::shorten;
use crate::catalog::Candidate;
use crate::features::replay::Hit;
use crate::features::snapshot::Snapshot;

/// A guard that still needs mending after this is dropped.
const MOST_MENDINGS: u8 = 2;

const INSTRUCTIONS: &str = "Each of `trials` is a guard for a rule, with a sample of the past calls that it would have stopped (`hits`), \
each with what the person had asked for and its result. A stop is true if the call breaks the rule as the person meant it, even if the \
rule was stated later. Give `reviews`, one for each, with `id` and `verdict`: \"keep\" if nine stops in ten are true, \"mend\" if a narrower \
guard or \"action\":\"ask\" would get there, and otherwise \"drop\". With \"mend\", give the new `guard`, and `stops` and `passes` as examples for it.";

pub(super) struct Review;

fn name(subject: Id, candidate: &Candidate) -> Id {
    Id::of("trial", &[&subject.to_string(), &candidate.guard.id().to_string(), &candidate.mended.to_string()])
}

impl Job for Review {
    fn instructions(&self) -> String {
        format!("{INSTRUCTIONS} {RECORDS}")
    }

    fn key(&self) -> &'static str {
        "reviews"
    }

    fn most_items(&self) -> usize {
        12
    }

    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item> {
        let item = |(id, candidates): (Id, &Vec<Candidate>)| {
            let names: String = candidates.iter().map(|candidate| name(id, candidate).to_string()).collect();
            let item = Subject::of(snapshot, id)
                .filter(|subject| !subject.said.is_empty() || snapshot.settings.reader.documents)?
                .item(&names);
            Some(Item { bytes: 2000 * candidates.len(), ..item })
        };
        let open = snapshot.catalog.signals.suggestions.iter().filter(|(_, it)| !it.candidates.is_empty());
        open.map(|(id, it)| (*id, &it.candidates)).filter_map(item).collect()
    }

    fn show(&self, desk: Desk<'_>, items: &[Item], agents: &[String], batch: &mut Batch) {
        let hit = |hit: &Hit| {
            let call = if hit.call.contains(&hit.evidence) {
                hit.call.clone()
            } else {
                format!("{}: {}", shorten(&hit.call, 90), hit.evidence)
            };
            let result = hit.outcome.map(|outcome| format!("{outcome}: {}", shorten(&hit.result, 50)));
            json!({"call": call, "prompt": shorten(&hit.prompt, 130), "result": result})
        };
        let mut trials = Vec::new();
        for subject in items.iter().filter_map(|item| Subject::of(desk.snapshot, item.subject)) {
            for candidate in &subject.suggestion.candidates {
                let trial = subject.replay(desk, &candidate.guard).sampled(agents);
                let hits: Vec<Value> = trial.hits.iter().map(hit).collect();
                trials.push(json!({"id": name(subject.id, candidate).short(), "rule": subject.text, "guard": candidate.guard, "stopped": trial.stopped, "of": trial.calls, "hits": hits}));
            }
        }
        batch.more.insert("trials".into(), trials.into());
    }

    /// A guard that is not spoken of is dropped.
    fn check(&self, desk: Desk<'_>, items: &[Item], entries: &[Value], checked: &mut Checked) {
        let mut unused: Vec<usize> = (0..entries.len()).collect();
        for mut subject in items.iter().filter_map(|item| Subject::of(desk.snapshot, item.subject)) {
            for candidate in std::mem::take(&mut subject.suggestion.candidates) {
                let own = name(subject.id, &candidate);
                let Some(at) =
                    unused.iter().position(|at| meant(&entries[*at]["id"], [own].into_iter()).is_some())
                else {
                    continue;
                };
                let number = unused.remove(at);
                let done = match entries[number]["verdict"].as_str() {
                    Some("keep") => {
                        subject.offer(&subject.replay(desk, &candidate.guard));
                        Ok(())
                    }
                    Some("mend") if candidate.mended >= MOST_MENDINGS => {
                        Err("it has been mended twice already".into())
                    }
                    Some("mend") => read(desk, &entries[number]).and_then(|guard| {
                        subject.try_out(desk, Candidate { guard, mended: candidate.mended + 1, ..candidate })
                    }),
                    Some("drop") => Ok(()),
                    _ => {
                        checked.refuse(number, "its verdict is not keep, mend or drop");
                        continue;
                    }
                };
                checked.is_usable = true;
                done.map_or_else(|reason| checked.refuse(number, reason), |()| ());
            }
            checked.receipt.accepted.extend(subject.suggestion.guards.iter().flatten().map(|_| subject.id));
            checked.suggest(subject.id, subject.suggestion);
        }
        unused.into_iter().for_each(|number| checked.refuse(number, "its id is not in the batch"));
    }
}
