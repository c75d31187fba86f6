//! The answers that need only a snapshot: lists of cards, facts, documents and alerts.

use cartographer_core::base::kind::Kind;
use cartographer_core::base::text::{clean_line, shorten};
use cartographer_core::base::{Error, Id, Result};
use cartographer_core::catalog::{Catalog, Origin};
use cartographer_core::features::authors::DocumentView;
use cartographer_core::features::cards::{CardDetail, CardView, Filter};
use cartographer_core::features::facts::FactView;
use cartographer_core::features::intake;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::model::alert::Alert;
use cartographer_core::model::cycle::CycleView;
use cartographer_core::read::document::Byline;
use cartographer_core::views::map::FleetMap;
use serde::{Deserialize, Serialize};

use crate::os::clock;
use crate::os::git::oid;
use crate::os::home::Home;

const EXCERPT_LINES: usize = 6;

/// The first cards that a filter picks, and how many it picks in all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// The most worthwhile first.
    pub cards: Vec<CardView>,
    /// How many there are without the limit.
    pub total: usize,
    /// How many cards those stand for, with the earlier ones on their subjects.
    #[serde(default)]
    pub with_earlier: usize,
}

/// A card that no source holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NewCard {
    /// With none, a decision.
    pub kind: Option<Kind>,
    /// The fact, in a sentence or two.
    pub text: String,
    /// With none, the start of the text.
    pub title: Option<String>,
    /// The crew member that it came from.
    pub crew: Option<String>,
    /// An agent proposes it, rather than the operator writing it.
    pub is_proposal: bool,
}

impl NewCard {
    pub(crate) fn stage(&self, catalog: &mut Catalog, station: &str) -> Result<Id> {
        let origin = if self.is_proposal { Origin::Agent } else { Origin::Hand };
        let crew = self.crew.as_deref().map(|crew| shorten(&clean_line(crew), 64));
        let byline = Byline::of(crew.as_deref(), Some(station));
        intake::add_card(
            catalog,
            self.kind.unwrap_or(Kind::Decision),
            &self.text,
            self.title.as_deref(),
            origin,
            byline,
            clock::now(),
        )
    }
}

/// The card of a sighting that has just been added.
pub(crate) fn added(snapshot: &Snapshot<'_>, sighting: Id) -> Result<CardView> {
    snapshot.cards().of_sighting(sighting).map(|card| snapshot.cards().view(card)).ok_or_else(|| {
        Error::new(
            "the card is logged, and the settings keep it out of the queue",
            "see `[cards] stage_phases` and `threshold`",
        )
    })
}

pub(crate) fn list(snapshot: &Snapshot<'_>, filter: &Filter, limit: Option<usize>) -> Selection {
    let cards: Vec<_> = filter.pick(snapshot.cards()).collect();
    let shown = cards.iter().take(limit.unwrap_or(usize::MAX));
    let mut all = filter.clone();
    all.only_newest = false;
    let with_earlier = if filter.only_newest { all.pick(snapshot.cards()).count() } else { cards.len() };
    Selection {
        total: cards.len(),
        with_earlier,
        cards: shown.map(|card| snapshot.cards().view(card)).collect(),
    }
}

/// A card with the lines around its quote.
pub(crate) fn show(snapshot: &Snapshot<'_>, home: &Home, id: &str) -> Result<CardDetail> {
    let mut detail = CardDetail::of(snapshot.cards().named(id)?, snapshot.cards(), snapshot.memory());
    let text = detail.blob.and_then(|blob| home.repo().ok()?.text(oid(blob)));
    if let Some((text, source)) = text.zip(detail.card.sources.first()) {
        let around = source.lines.0.saturating_sub(EXCERPT_LINES)..=source.lines.1 + EXCERPT_LINES;
        let lines = (1..).zip(text.lines()).filter(|(number, _)| around.contains(number));
        detail.excerpt = lines.map(|(number, line)| (number, line.chars().take(2000).collect())).collect();
    }
    Ok(detail)
}

pub(crate) fn facts(snapshot: &Snapshot<'_>) -> Vec<FactView> {
    let mut facts: Vec<FactView> = snapshot.ledger.facts().map(|kept| snapshot.memory().view(kept)).collect();
    facts.sort_by_key(|view| (!view.in_force, !view.kept.fact.pinned, std::cmp::Reverse(view.kept.promoted)));
    facts
}

/// A fact with the text of its file. An agent gets only one that is in force.
pub(crate) fn fact(snapshot: &Snapshot<'_>, id: &str, is_for_agent: bool) -> Result<(FactView, String)> {
    let card = snapshot.cards().named(id)?;
    let kept = snapshot.cards().fact_of(card).ok_or_else(|| {
        Error::new(
            format!("card {} is {}, and has no fact", card.id.short(), card.status),
            "`automap memory list` shows the facts",
        )
    })?;
    let view = snapshot.memory().view(kept);
    if is_for_agent && !view.in_force {
        return Err(Error::new(
            format!("fact {} no longer holds: its card is {}", card.id.short(), card.status),
            "search for what replaced it",
        ));
    }
    Ok((view, snapshot.memory().file_text(kept)))
}

pub(crate) fn documents(snapshot: &Snapshot<'_>) -> Vec<DocumentView> {
    let read = snapshot.catalog.bridge.documents.iter().filter(|(_, facts)| !facts.passed_over);
    read.map(|(path, facts)| snapshot.authors().document_view(path, facts)).collect()
}

pub(crate) fn alerts_named(map: &FleetMap, ids: &[String]) -> Result<Vec<Alert>> {
    let find = |id: &String| {
        let named: Vec<Alert> = map.all_alerts().filter(|alert| alert.is_named(id)).collect();
        match &named[..] {
            [alert] => Ok(alert.clone()),
            [] => Err(Error::new(
                format!("no alert has the id `{id}`"),
                "`automap status` and `automap alerts` show the ids",
            )),
            _ => Err(Error::new(format!("several alerts begin with `{id}`"), "give more of the id")),
        }
    };
    ids.iter().map(find).collect()
}

pub(crate) fn cycle(snapshot: &Snapshot<'_>, name: &str, crew: &str) -> Result<CycleView> {
    let rounds = &snapshot.catalog.status.rounds;
    CycleView::of(
        name,
        &snapshot.authors().canonical(crew),
        |id| rounds.get(id),
        snapshot.settings,
        snapshot.now,
    )
}

/// A card as `automap keep` would keep it.
pub(crate) fn offer_of(detail: &CardDetail) -> crate::parts::hook::Offer {
    let card = &detail.card;
    crate::parts::hook::Offer {
        card: Some(card.id),
        quote: card.quote.clone(),
        text: card.wording.clone().unwrap_or_else(|| cartographer_core::read::extract::as_rule(&card.quote)),
        guards: detail.suggested_guards.clone(),
        is_repeat: false,
        at: clock::now(),
    }
}
