//! `roster`: who the crew and the stations are, where nothing declares them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Batch, Checked, Desk, Item, Job};
use crate::base::text::{clean_line, shorten};
use crate::catalog::{DocumentFacts, ProposedRoster};
use crate::features::reader::{Event, Id};
use crate::features::snapshot::Snapshot;

/// In a smaller bridge the operator can see for themselves.
const FEWEST_SIGNED: usize = 20;
const MOST_SHOWN: usize = 80;

const INSTRUCTIONS: &str = "`bylines` are the paths and opening lines of documents by a team of AI agents, who work on several machines for \
    one person. Give `names`, a list. Each has `name`, as it is written, and `is`: \"crew\" for an agent, \"station\" for a machine, or \
    \"operator\" for the person. Leave out models, projects, shifts, weekdays, branches and whatever you are not sure of.";

pub(super) struct ProposeRoster;

/// One document for each way of signing.
fn bylines(desk: Desk<'_>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let documents = desk.snapshot.catalog.bridge.documents.iter().filter(|(_, facts)| {
        facts.byline.crew.is_some() && seen.insert((&facts.byline.crew, &facts.byline.station))
    });
    let opening = |(path, facts): (&String, &DocumentFacts)| {
        let text = crate::base::text::clean(&desk.library.text(facts.blob)?);
        Some(shorten(
            &clean_line(&format!("{path} {}", text.lines().take(8).collect::<Vec<_>>().join(" "))),
            400,
        ))
    };
    documents.take(MOST_SHOWN).filter_map(opening).collect()
}

impl Job for ProposeRoster {
    fn instructions(&self) -> String {
        INSTRUCTIONS.into()
    }

    fn key(&self) -> &'static str {
        "names"
    }

    fn most_items(&self) -> usize {
        1
    }

    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item> {
        let signed =
            || snapshot.catalog.bridge.documents.values().filter(|facts| facts.byline.crew.is_some()).count();
        let is_wanted = snapshot.settings.reader.documents
            && snapshot.settings.crew.is_empty()
            && signed() >= FEWEST_SIGNED
            && !snapshot.authors().roster.is_declared;
        let id = Id::of("roster", &[]);
        is_wanted
            .then(|| Item {
                id,
                subject: id,
                project: Id::default(),
                agent: String::new(),
                at: snapshot.now,
                bytes: 0,
            })
            .into_iter()
            .collect()
    }

    fn show(&self, desk: Desk<'_>, _: &[Item], _: &[String], batch: &mut Batch) {
        batch.more.insert("bylines".into(), bylines(desk).into());
    }

    fn check(&self, desk: Desk<'_>, _: &[Item], entries: &[Value], checked: &mut Checked) {
        let shown = bylines(desk).join(" ").to_lowercase();
        let is_name = |name: &&str| {
            (2..=40).contains(&name.len())
                && name.chars().all(|c| c.is_alphanumeric() || " -".contains(c))
                && shown.contains(&name.to_lowercase())
        };
        let mut proposed = ProposedRoster { at: desk.snapshot.now, ..ProposedRoster::default() };
        for (number, entry) in entries.iter().enumerate() {
            match (entry["name"].as_str().filter(is_name).map(str::to_owned), entry["is"].as_str()) {
                (Some(name), Some("crew")) => proposed.crew.push(name),
                (Some(name), Some("station")) => proposed.stations.push(name),
                (Some(name), Some("operator")) => proposed.operator = Some(name),
                _ => {
                    checked.refuse(number, "its name is in no byline, or it is not crew, station or operator")
                }
            }
        }
        checked.is_usable = !proposed.crew.is_empty();
        checked.events.extend(checked.is_usable.then(|| Event::Roster { proposed: Box::new(proposed) }));
    }
}
