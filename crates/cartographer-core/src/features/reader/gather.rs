//! `gather`: one rule for each point, in its final words, with every place where it was said.

use serde::Deserialize;
use serde_json::{Value, json};

use super::shown::{Nearness, card_meant, cues, is_filler, known, line, may_see, meant, prompt_at, typed};
use super::{Batch, Checked, Desk, Finding, Item, Job};
use crate::base::Id;
use crate::base::text::shorten;
use crate::catalog::{Prompt, Sort, Suggestion};
use crate::features::cards::{Card, Status};
use crate::features::snapshot::Snapshot;

const MOST_KNOWN: usize = 80;
const MOST_WRITTEN: usize = 40;
const NEAR_EACH: usize = 3;
const NEAR_CHARS: usize = 200;

const INSTRUCTIONS: &str = "\
    `points` are things that a person told coding agents in one project, oldest first, each with their words \
    (`said`). Turn them into the rules that later sessions should be given. Give `rules`, a list. Each has: \
    `points`, the ids of all points that one and the same sentence covers (a shared topic is not enough, and where \
    two disagree the later holds); `wording`, that sentence, clear, specific and without typos, as an instruction or \
    a fact that needs no context and claims no more than was said; `worth`, 3 if agents would keep going wrong \
    without it, 2 if it is useful, 1 if it rarely matters; `scope`, \"project\", or \"everywhere\" for a plain habit \
    of the person's; and `cues`, 4 to 10 single words or path globs, in the person's language, that a later request \
    or file would contain when the rule matters, with synonyms, and none that most requests contain. `others` are \
    prompts with similar words. Few of them belong: list one under `also`, as `prompt` and `quote` (copied exactly), \
    only if it states the same rule again or objects that it was broken, and never if it merely asks for that step \
    this time. Add `same_as` if an entry of `known` or `written` says the same, or `contradicts` if one says the \
    opposite, with its id. Leave a point out of every rule if its words are only a request or a question about the \
    task at hand: it is then dropped.";

pub(super) struct Gather;

#[derive(Deserialize)]
struct Rule {
    points: Vec<Value>,
    wording: String,
    worth: Option<u8>,
    scope: Option<String>,
    #[serde(default)]
    cues: Vec<String>,
    #[serde(default)]
    also: Vec<Value>,
    #[serde(default)]
    same_as: Value,
    #[serde(default)]
    contradicts: Value,
}

/// The prompts in which the card's point was made, with the words that made it.
pub(super) fn said<'a>(snapshot: &Snapshot<'a>, card: &Card) -> Vec<(&'a Prompt, &'a str)> {
    let sources =
        card.sources(snapshot.catalog).filter(|(_, source)| !snapshot.catalog.is_passed_over(source));
    let mut said: Vec<_> = sources
        .filter_map(|(sighting, source)| Some((prompt_at(snapshot, source)?, sighting.signal.quote.as_str())))
        .collect();
    said.sort_by_key(|(prompt, quote)| (prompt.source.at, &prompt.source.key, quote.len()));
    said.dedup_by_key(|(prompt, _)| &prompt.source.key);
    said
}

/// The part of a prompt that is nearest to `text`.
fn excerpt(prompt: &str, text: &str) -> String {
    let prompt = typed(prompt);
    let sentences: Vec<&str> = prompt.split_inclusive(['\n', '.', '?', '!']).collect();
    let best = Nearness::among(sentences.iter().copied())
        .nearest(text, 1)
        .first()
        .copied()
        .filter(|_| prompt.len() > NEAR_CHARS);
    sentences[best.unwrap_or(0)..].concat().trim().chars().take(NEAR_CHARS).collect()
}

impl Job for Gather {
    fn instructions(&self) -> String {
        INSTRUCTIONS.into()
    }

    fn key(&self) -> &'static str {
        "rules"
    }

    fn most_items(&self) -> usize {
        60
    }

    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item> {
        let item = |card: &Card| {
            let (subject, _) = card.suggestion(snapshot.catalog).filter(|(_, it)| it.sort.is_none())?;
            let (prompt, quote) = *said(snapshot, card).first()?;
            let id = Id::of("gather", &[&subject.to_string()]);
            Some(Item {
                id,
                subject,
                project: prompt.project,
                agent: prompt.agent.clone(),
                at: prompt.source.at,
                bytes: quote.len().min(300) + 150,
            })
        };
        snapshot.cards().grouping.with_status(Status::Staged).filter_map(item).collect()
    }

    fn show(&self, desk: Desk<'_>, items: &[Item], agents: &[String], batch: &mut Batch) {
        let (snapshot, catalog) = (desk.snapshot, desk.snapshot.catalog);
        // A prompt that has a card of its own is among the points, or is known.
        let is_other = |(id, prompt): &(&Id, &Prompt)| {
            prompt.project == items[0].project
                && may_see(prompt, agents)
                && catalog.reader.sifted.get(id) == Some(&false)
                && !is_filler(&prompt.said.text)
        };
        let prompts: Vec<_> = catalog.transcripts.prompts.iter().filter(is_other).collect();
        let nearness = Nearness::among(prompts.iter().map(|(_, prompt)| prompt.said.text.as_str()));
        let (mut points, mut others, mut shown, mut all) =
            (Vec::new(), Vec::new(), Vec::new(), String::new());
        for (item, card) in
            items.iter().filter_map(|item| Some((item, snapshot.cards().of_sighting(item.subject)?)))
        {
            let wording = catalog
                .signals
                .suggestions
                .get(&item.subject)
                .and_then(|it| it.wording.clone())
                .unwrap_or_default();
            let said: Vec<_> =
                said(snapshot, card).into_iter().filter(|(prompt, _)| may_see(prompt, agents)).collect();
            let quotes: Vec<String> = said.iter().take(3).map(|(_, quote)| shorten(quote, 300)).collect();
            let text = format!("{wording} {}", quotes.join(" "));
            let is_elsewhere =
                |at: &usize| said.iter().all(|(own, _)| own.source.session != prompts[*at].1.source.session);
            for at in nearness.nearest(&text, 2).into_iter().filter(is_elsewhere).take(NEAR_EACH) {
                if !shown.contains(&at) {
                    shown.push(at);
                    others.push(json!({"id": prompts[at].0.short(), "text": excerpt(&prompts[at].1.said.text, &text)}));
                }
            }
            points.push(json!({"id": item.subject.short(), "point": wording, "said": quotes}));
            all += &text;
        }
        let written: Vec<_> =
            catalog.written_rules(items[0].project).filter(|_| snapshot.settings.reader.documents).collect();
        let nearest = Nearness::among(written.iter().map(|rule| rule.signal.title.as_str())).nearest(&all, 2);
        let written: Vec<Value> = nearest
            .iter()
            .take(MOST_WRITTEN)
            .map(|at| json!({"id": written[*at].id.short(), "title": written[*at].signal.title}))
            .collect();
        batch.known = known(snapshot, &items[0], agents, &all, MOST_KNOWN, |card| {
            snapshot.cards().final_wording(card).is_some()
        });
        batch.more.extend(
            [("points", points), ("others", others), ("written", written)]
                .map(|(key, list)| (key.to_owned(), list.into())),
        );
    }

    fn check(&self, desk: Desk<'_>, items: &[Item], entries: &[Value], checked: &mut Checked) {
        let (snapshot, catalog) = (desk.snapshot, desk.snapshot.catalog);
        let mut left: Vec<Id> = items.iter().map(|item| item.subject).collect();
        for (number, entry) in entries.iter().enumerate() {
            let Some((wording, rule)) =
                Rule::deserialize(entry).ok().and_then(|rule| Some((line(&rule.wording)?, rule)))
            else {
                checked.refuse(number, "it does not have the shape of a rule");
                continue;
            };
            let points: Vec<Id> =
                rule.points.iter().filter_map(|name| meant(name, left.iter().copied())).collect();
            let Some(&first) = points.first() else {
                checked.refuse(number, "none of its points is in the batch, or each has a rule already");
                continue;
            };
            left.retain(|id| !points.contains(id));
            let written = |name| meant(name, catalog.written_rules(items[0].project).map(|rule| rule.id));
            let same =
                card_meant(snapshot, rule.same_as.as_str()).filter(|_| written(&rule.same_as).is_none());
            checked.joined.extend(
                points[1..].iter().map(|point| (*point, first)).chain(same.map(|same| (first, same))),
            );
            for place in &rule.also {
                let prompt = meant(
                    &place["prompt"],
                    catalog
                        .transcripts
                        .prompts
                        .iter()
                        .filter(|(_, it)| it.project == items[0].project)
                        .map(|(id, _)| *id),
                );
                let finding =
                    Finding { quote: place["quote"].as_str().unwrap_or("").to_owned(), ..Finding::default() };
                match prompt.filter(|id| finding.check(catalog.transcripts.prompts.get(id)).is_ok()) {
                    Some(prompt) => {
                        checked.findings.push((prompt, finding, Some(same.unwrap_or(first))));
                        checked.lasting.push(prompt);
                    }
                    None => checked.refuse(number, "a quote under `also` is not in its prompt"),
                }
            }
            let suggestion = Suggestion {
                wording: Some(wording),
                sort: Some(Sort::Rule),
                worth: Some(rule.worth.unwrap_or(2).clamp(1, 3)),
                is_general: rule.scope.as_deref() == Some("everywhere"),
                cues: cues(&rule.cues),
                covered_by: written(&rule.same_as),
                contradicts: written(&rule.contradicts)
                    .or_else(|| card_meant(snapshot, rule.contradicts.as_str())),
                ..catalog.signals.suggestions.get(&first).cloned().unwrap_or_default()
            };
            checked.suggest(first, suggestion);
            checked.receipt.accepted.push(first);
            checked.is_usable = true;
        }
        // A point may have been meant by an entry that was refused, and an empty list is more likely a fault than a verdict.
        if checked.receipt.accepted.len() == entries.len() && !entries.is_empty() {
            for id in left {
                checked.suggest(
                    id,
                    Suggestion {
                        sort: Some(Sort::Incident),
                        ..catalog.signals.suggestions.get(&id).cloned().unwrap_or_default()
                    },
                );
            }
        }
    }
}
