//! The requests about cards, facts and documents.

use std::time::Duration;

use cartographer_core::atlas::{Event, Origin, Use};
use cartographer_core::briefing::Skip;
use cartographer_core::cards::{CardDetail, CardView, Filter};
use cartographer_core::document::Byline;
use cartographer_core::fleet::FleetMap;
use cartographer_core::ledger::{Intent, Plan, Via};
use cartographer_core::memory::FactView;
use cartographer_core::signal::Kind;
use cartographer_core::text::{clean_line, count, shorten};
use cartographer_core::{DocumentView, Error, Result};
use serde::{Deserialize, Serialize};

use super::{Hint, Progress, Service};
use crate::clock;
use crate::repo::{Repo, oid};

/// Commits that keep arriving are no reason to refuse.
const SMALL_BACKLOG: usize = 50;
const EXCERPT_LINES: usize = 6;
/// One step of a scan, after which other requests get their turn.
const SCAN_STEP: Duration = Duration::from_millis(200);

/// The first cards that a filter picks, and how many it picks in all.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Selection {
    pub cards: Vec<CardView>,
    pub total: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NewCard {
    pub kind: Option<Kind>,
    pub text: String,
    pub title: Option<String>,
    pub crew: Option<String>,
    /// An agent proposes it, rather than the operator writing it.
    pub is_proposal: bool,
}

impl Service {
    /// Some answers would be wrong, not just incomplete, before the history is read.
    pub(super) fn require_history(&self) -> Result<()> {
        match self.progress().commits {
            ..=SMALL_BACKLOG => Ok(()),
            left => Err(Error::new(
                format!("the bridge is still being read: {} to go", count(left, "commit")),
                "run `automap scan`, which waits for it",
            )),
        }
    }

    /// `true` starts a pass over all sources; `false` goes on with it.
    pub(crate) fn scan(&mut self, is_start: bool) -> Result<Progress> {
        if is_start {
            self.hint(Hint::Everything);
        }
        let mut progress = self.advance(SCAN_STEP);
        if self.tend_index() && progress.is_read() {
            self.search.wait(SCAN_STEP);
            self.tend_index();
        }
        progress.to_index =
            self.search.backlog().max(usize::from(self.stale.search || self.search.is_working()));
        Ok(progress)
    }

    pub(crate) fn map(&mut self) -> Result<FleetMap> {
        if !self.is_daemon {
            self.settle_index();
        }
        self.stale.memory = true;
        Ok(self.draw_waiting(true))
    }

    pub(crate) fn list(&mut self, filter: Filter, limit: Option<usize>) -> Result<Selection> {
        let outlook = self.outlook();
        let cards: Vec<_> = outlook.cards(&filter).collect();
        Ok(Selection {
            total: cards.len(),
            cards: cards
                .into_iter()
                .take(limit.unwrap_or(usize::MAX))
                .map(|card| outlook.card_view(card))
                .collect(),
        })
    }

    pub(crate) fn show(&mut self, id: String) -> Result<CardDetail> {
        let outlook = self.outlook();
        let mut detail = outlook.card_detail(outlook.card_named(&id)?);
        let text = detail.blob.and_then(|blob| Repo::open(&self.home).ok()?.text(oid(blob)));
        if let Some((text, source)) = text.zip(detail.card.sources.first()) {
            let around = source.lines.0.saturating_sub(EXCERPT_LINES)..=source.lines.1 + EXCERPT_LINES;
            detail.excerpt = (1..)
                .zip(text.lines())
                .filter(|(number, _)| around.contains(number))
                .map(|(number, line)| (number, line.chars().take(2000).collect()))
                .collect();
        }
        Ok(detail)
    }

    pub(crate) fn add(&mut self, card: NewCard, station: String) -> Result<CardView> {
        let origin = if card.is_proposal { Origin::Agent } else { Origin::Hand };
        let crew = card.crew.as_deref().map(|crew| shorten(&clean_line(crew), 64));
        let id = self.atlas.add_card(
            card.kind.unwrap_or(Kind::Decision),
            &card.text,
            card.title.as_deref(),
            origin,
            Byline::of(crew.as_deref(), Some(&station)),
            clock::now(),
        )?;
        (self.stale.map, self.stale.search) = (true, true);
        self.save()?;
        let outlook = self.outlook();
        let hidden = || {
            Error::new(
                "the card is logged, and the settings keep it out of the queue",
                "see `[cards] stage_phases` and `threshold`",
            )
        };
        outlook.card_of(id).map(|card| outlook.card_view(card)).ok_or_else(hidden)
    }

    /// Once this returns, the operation is in the outbox and cannot be lost.
    pub(crate) fn record(
        &mut self,
        intent: Intent,
        station: String,
        via: Via,
        dry_run: bool,
    ) -> Result<Plan> {
        let repo = Repo::open(&self.home)?;
        let plan = self.outlook().plan(&intent, &station, via, repo.head().map(|head| head.to_string()))?;
        if let Some(file) = plan.file.as_ref().filter(|_| !dry_run) {
            self.outbox().put(file)?;
            self.being_committed.insert(file.name.clone());
            self.atlas.record(Event::Verdict {
                file: file.name.clone(),
                action: plan.action.clone(),
                cards: plan.outcomes.iter().map(|outcome| outcome.id).collect(),
            });
            tracing::info!(%station, %via, "{} {}", plan.action, count(plan.outcomes.len(), "card"));
            self.follow_ledger(&repo, &repo.tips(&self.home))?;
            self.keep();
        }
        Ok(plan)
    }

    /// The CLI says how its commit went, and the renders catch up.
    pub(crate) fn committed(&mut self, refusal: Option<String>) -> Result<()> {
        self.marks.now.refusal = refusal;
        self.being_committed.clear();
        self.stale.memory = true;
        self.draw();
        Ok(())
    }

    pub(crate) fn facts(&mut self) -> Result<Vec<FactView>> {
        let outlook = self.outlook();
        let mut facts: Vec<FactView> = outlook.ledger.facts().map(|kept| outlook.fact_view(kept)).collect();
        facts.sort_by_key(|view| {
            (!view.in_force, !view.kept.fact.pinned, std::cmp::Reverse(view.kept.promoted))
        });
        Ok(facts)
    }

    /// A fact with the text of its file. With `how`, an agent is using it, so it must be in force.
    pub(crate) fn fact(&mut self, id: String, how: Option<Use>) -> Result<(FactView, String)> {
        let outlook = self.outlook();
        let card = outlook.card_named(&id)?;
        let kept = outlook.fact_of(card).ok_or_else(|| {
            Error::new(
                format!("card {} is {}, and has no fact", card.id.short(), card.status),
                "`automap memory list` shows the facts",
            )
        })?;
        let found = (outlook.fact_view(kept), outlook.fact_text(kept));
        if let Some(how) = how {
            if !found.0.in_force {
                return Err(Error::new(
                    format!("fact {} no longer holds: its card is {}", card.id.short(), card.status),
                    "search for what replaced it",
                ));
            }
            self.note_use(how, vec![found.0.kept.fact.id]);
        }
        Ok(found)
    }

    pub(super) fn note_use(&mut self, how: Use, facts: Vec<cartographer_core::Id>) {
        if self.atlas.record(Event::Use { how, facts, by: None }) && !self.is_daemon {
            self.keep();
        }
    }

    pub(crate) fn skips(&mut self) -> Result<Vec<Skip>> {
        Ok(self.outlook().skip_list())
    }

    pub(crate) fn documents(&mut self) -> Result<Vec<DocumentView>> {
        let outlook = self.outlook();
        Ok(self
            .atlas
            .documents
            .iter()
            .filter(|(_, facts)| !facts.passed_over)
            .map(|(path, facts)| outlook.document_view(path, facts))
            .collect())
    }
}
