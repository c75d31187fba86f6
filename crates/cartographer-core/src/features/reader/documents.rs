//! `documents`: which cards of the bridge are standing rules.

use serde::Deserialize;
use serde_json::{Value, json};

use super::shown::{cues, line, meant};
use super::{Batch, Checked, Desk, Item, Job};
use crate::base::Id;
use crate::base::text::{clean, shorten};
use crate::catalog::{Sighting, Sort, Source, Suggestion};
use crate::features::cards::Status;
use crate::features::snapshot::Snapshot;

const AROUND_LINES: usize = 3;
const AROUND_CHARS: usize = 500;

const INSTRUCTIONS: &str = "`staged` are passages from the documents of a team of AI agents, each with the lines `around` it. Sort them. \
A \"rule\" is a standing instruction, convention or settled fact that agents should still follow. An \"incident\" tells of something that \
happened or was decided for one occasion. \"noise\" is anything else, such as a template, a status line, a proposal or a fragment. Give \
`cards`, one for each, with `id` and `sort`. A rule also has `quote` (the words that carry it, copied exactly from its `quote` or `around`), \
`wording` (one sentence that needs no context and claims no more than the text), `worth` (3 if agents would keep going wrong without it, 2 if \
it is useful, 1 if it rarely matters) and `cues` (4 to 8 words or path globs that a later request would contain when it matters). Add \
`same_as` with the id of another if it is the very same rule.";

pub(super) struct SortDocuments;

#[derive(Deserialize)]
struct Sorted {
    sort: Sort,
    #[serde(default)]
    quote: String,
    #[serde(default)]
    wording: String,
    worth: Option<u8>,
    #[serde(default)]
    cues: Vec<String>,
}

fn placed<'a>(snapshot: &Snapshot<'a>, id: Id) -> Option<(&'a Sighting, &'a Source)> {
    let sighting = snapshot.catalog.signals.sightings.get(&id)?;
    Some((sighting, snapshot.catalog.places().best_source(sighting)?))
}

/// A rule of an earlier batch, which `same_as` cannot name, that was given these very words.
fn worded_alike(snapshot: &Snapshot<'_>, wording: &str) -> Option<Id> {
    let is_same = |it: &Suggestion| it.sort == Some(Sort::Rule) && it.wording.as_deref() == Some(wording);
    snapshot.catalog.signals.suggestions.iter().find(|(_, it)| is_same(it)).map(|(id, _)| *id)
}

fn around(desk: Desk<'_>, source: &Source) -> String {
    let text =
        source.blob.and_then(|blob| desk.library.text(blob)).map(|text| clean(&text)).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    let (first, last) = (source.lines.0.saturating_sub(1).min(lines.len()), source.lines.1.min(lines.len()));
    let heading = lines[..first.saturating_sub(AROUND_LINES)].iter().rfind(|line| line.starts_with('#'));
    let above = heading
        .into_iter()
        .chain(&lines[first.saturating_sub(AROUND_LINES)..first])
        .copied()
        .collect::<Vec<_>>()
        .join(" ");
    let below = lines[last..].iter().take(AROUND_LINES).copied().collect::<Vec<_>>().join(" ");
    format!("{} […] {}", shorten(&above, AROUND_CHARS / 2), shorten(&below, AROUND_CHARS / 2))
}

impl Job for SortDocuments {
    fn instructions(&self) -> String {
        INSTRUCTIONS.into()
    }

    fn key(&self) -> &'static str {
        "cards"
    }

    fn most_items(&self) -> usize {
        40
    }

    /// Also the signals that are too weak for a card of their own.
    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item> {
        let catalog = snapshot.catalog;
        let is_open = |sighting: &&Sighting| match snapshot.cards().of_sighting(sighting.id) {
            Some(card) => {
                card.status == Status::Staged
                    && card.lead == Some(sighting.id)
                    && card.suggestion(catalog).is_none()
            }
            None => sighting.signal.confidence < snapshot.settings.cards.threshold,
        };
        let item = |sighting: &Sighting| {
            let (_, source) = placed(snapshot, sighting.id).filter(|(_, source)| {
                source.is_in_bridge() && !snapshot.settings.exclude.is_match(&source.path)
            })?;
            let id = Id::of("documents", &[&sighting.id.to_string()]);
            Some(Item {
                id,
                subject: sighting.id,
                project: Id::default(),
                agent: String::new(),
                at: source.when,
                bytes: sighting.signal.quote.len().min(600) + 300,
            })
        };
        let sightings = catalog
            .signals
            .sightings
            .values()
            .filter(|it| snapshot.settings.reader.documents && it.signal.kind.is_durable());
        sightings.filter(is_open).filter_map(item).collect()
    }

    fn show(&self, desk: Desk<'_>, items: &[Item], _: &[String], batch: &mut Batch) {
        let shown = |(sighting, source): (&Sighting, &Source)| json!({"id": sighting.id.short(), "path": source.path, "quote": shorten(&sighting.signal.quote, 600), "around": around(desk, source)});
        batch.more.insert(
            "staged".into(),
            items.iter().filter_map(|item| placed(desk.snapshot, item.subject)).map(shown).collect(),
        );
    }

    fn check(&self, desk: Desk<'_>, items: &[Item], entries: &[Value], checked: &mut Checked) {
        let named = |name| meant(name, items.iter().map(|item| item.subject));
        let closed_up = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for (number, entry) in entries.iter().enumerate() {
            let Some(((sighting, source), sorted)) = named(&entry["id"])
                .and_then(|id| placed(desk.snapshot, id))
                .zip(Sorted::deserialize(entry).ok())
            else {
                checked
                    .refuse(number, "its id is not in the batch, or its sort is not rule, incident or noise");
                continue;
            };
            let quote = closed_up(&sorted.quote);
            let is_quoted = || {
                [&sighting.signal.quote, &around(desk, source)]
                    .iter()
                    .any(|text| closed_up(text).contains(&quote))
            };
            let wording = line(&sorted.wording);
            if sorted.sort == Sort::Rule && (wording.is_none() || quote.is_empty() || !is_quoted()) {
                checked.refuse(number, "a rule needs a wording, and a quote that is in the document");
                continue;
            }
            checked.joined.extend(
                named(&entry["same_as"])
                    .or_else(|| worded_alike(desk.snapshot, wording.as_deref()?))
                    .filter(|_| sorted.sort == Sort::Rule)
                    .map(|other| (sighting.id, other)),
            );
            let worth = sorted.worth.map(|worth| worth.clamp(1, 3));
            checked.suggest(
                sighting.id,
                Suggestion {
                    sort: Some(sorted.sort),
                    wording,
                    worth,
                    cues: cues(&sorted.cues),
                    ..Suggestion::default()
                },
            );
            checked.receipt.accepted.extend((sorted.sort == Sort::Rule).then_some(sighting.id));
            checked.is_usable = true;
        }
    }
}
