//! Hands cards, memory, the map and briefings what they read, and keeps what is costly to derive.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use crate::atlas::{Atlas, DocumentFacts};
use crate::audit::{Finding, Places};
use crate::authors::{Authors, DocumentView};
use crate::cards::{CardDetail, CardView, Cards, Filter, RepeatView};
use crate::cycle::CycleView;
use crate::deck::{Card, Deck};
use crate::fleet::{Conditions, FleetMap, Queue, SessionView, Survey};
use crate::ledger::{Intent, Kept, Ledger, Plan, Via};
use crate::memory::{FactView, Layout, Memory, index};
use crate::planner::Planner;
use crate::project::Project;
use crate::roster::Roster;
use crate::rotations::{Rotations, Scorer, Trend};
use crate::shelf::Shelf;
use crate::sift::Batch;
use crate::signal::Signal;
use crate::story::{self, Confirmed, Skip, Story};
use crate::text::{clean_line, shorten};

use crate::transcript::Session;
use crate::work::{self, Work, WorkByAuthor};
use crate::{Id, Result, Settings};

/// Rank and expiry go by the day, so they may be this many seconds late.
const LONGEST_SHARED: i64 = 600;

/// The catalog, the ledger and the settings at one moment: all that any render is a function of.
///
/// It has no logic of its own. Each method hands a part of this to the module that does the job.
pub struct Outlook<'a> {
    /// All that has been read.
    pub atlas: &'a Atlas,
    /// The operator's verdicts.
    pub ledger: &'a Ledger,
    settings: &'a Settings,
    station: &'a str,
    /// The moment at which ages and expiries are judged.
    pub now: Timestamp,
    derived: Rc<Derived>,
    work: OnceCell<WorkByAuthor<'a>>,
}

/// The costly part of an outlook, which later ones can share while the rows stay as they are.
#[derive(Default)]
pub struct Derived {
    revisions: [u64; 2],
    made: Timestamp,
    deck: Arc<OnceLock<Deck>>,
    /// The roster alone also depends on the commits.
    commits_revision: u64,
    roster: OnceCell<Roster>,
}

impl<'a> Outlook<'a> {
    /// The outlook of `station` at `now`.
    pub fn new(
        atlas: &'a Atlas,
        ledger: &'a Ledger,
        settings: &'a Settings,
        station: &'a str,
        now: Timestamp,
    ) -> Self {
        let revisions = [atlas.revision_of_cards(), atlas.documents.revision];
        let commits_revision = atlas.commits.revision;
        let derived = Rc::new(Derived { revisions, made: now, commits_revision, ..Derived::default() });
        Self { atlas, ledger, settings, station, now, derived, work: OnceCell::new() }
    }

    /// Shares `kept` if it still holds, and else replaces it. The caller clears it when the ledger or the settings change.
    pub fn sharing(mut self, kept: &mut Option<Rc<Derived>>) -> Self {
        let holds = |kept: &Rc<Derived>| {
            kept.revisions == self.derived.revisions
                && (0..LONGEST_SHARED).contains(&(self.now.as_second() - kept.made.as_second()))
                && !self.ledger.has_deadline(kept.made..=self.now)
        };
        let commits_revision = self.derived.commits_revision;
        self.derived = match kept.take().filter(holds) {
            Some(kept) if kept.commits_revision == commits_revision => kept,
            Some(kept) => Rc::new(Derived {
                deck: kept.deck.clone(),
                commits_revision,
                roster: OnceCell::new(),
                ..*kept
            }),
            None => self.derived,
        };
        *kept = Some(self.derived.clone());
        self
    }

    fn deck(&self) -> &Deck {
        self.derived.deck.get_or_init(|| Deck::build(self.atlas, self.ledger, self.settings, self.now))
    }

    fn authors(&self) -> Authors<'_> {
        let roster = self.derived.roster.get_or_init(|| Roster::infer(self.atlas, self.settings));
        Authors { roster, atlas: self.atlas, settings: self.settings, station: self.station }
    }

    pub(crate) fn work(&self) -> &WorkByAuthor<'a> {
        self.work.get_or_init(|| work::by_author(self.atlas, self.authors().roster))
    }

    pub(crate) fn all_cards(&self) -> Cards<'_> {
        Cards { deck: self.deck(), atlas: self.atlas, ledger: self.ledger, authors: self.authors() }
    }

    fn memory(&self) -> Memory<'_> {
        Memory {
            ledger: self.ledger,
            deck: self.deck(),
            usage: &self.atlas.usage,
            relapses: &self.atlas.relapses,
            repeats: &self.atlas.repeats,
            settings: self.settings,
            now: self.now,
        }
    }

    pub(crate) fn confirmed(&self) -> Confirmed<'_> {
        Confirmed { cards: self.all_cards(), memory: self.memory() }
    }

    /// The cards that `filter` picks, the most worthwhile first.
    pub fn cards<'s>(&'s self, filter: &'s Filter) -> impl Iterator<Item = &'s Card> {
        filter.pick(self.all_cards())
    }

    /// The card that a unique prefix of any of its ids, or its fact's file, names.
    pub fn card_named(&self, name: &str) -> Result<&Card> {
        self.deck().named(name)
    }

    /// The card that a sighting belongs to.
    pub fn card_of(&self, sighting: Id) -> Option<&Card> {
        self.deck().card_of(sighting)
    }

    /// A card as it is listed.
    pub fn card_view(&self, card: &Card) -> CardView {
        CardView::of(card, self.all_cards())
    }

    /// A card with its verdicts, its fact and the facts that it may repeat.
    pub fn card_detail(&self, card: &Card) -> CardDetail {
        CardDetail::of(card, self.all_cards(), self.memory())
    }

    /// The corrections and decisions that no current document holds, with their quotes.
    pub fn cards_without_document(&self) -> impl Iterator<Item = (&Card, &'a str)> {
        self.deck().without_document(self.atlas)
    }

    /// The corrections and decisions of a document.
    pub fn quotes_in(&self, document: &DocumentFacts) -> impl Iterator<Item = &'a Signal> {
        self.atlas.durable_signals_in(document)
    }

    /// What has been said in more than one session or document, most often first.
    pub fn repeats(&self) -> Vec<RepeatView> {
        crate::cards::repeats(self.all_cards())
    }

    /// The next prompts for a reader. If any `agents` are named, only prompts that were typed to them.
    pub fn next_batch(&self, agents: &[String]) -> Batch {
        Batch::next(self.all_cards(), self.memory(), agents)
    }

    /// The operation that carries out `intent`, or why there can be none.
    pub fn plan(&self, intent: &Intent, station: &str, via: Via, head: Option<String>) -> Result<Plan> {
        Planner::new(self.all_cards(), self.settings, self.now).plan(intent, station, via, head)
    }

    /// The facts that agents may be given.
    pub fn facts_in_force(&self) -> impl Iterator<Item = &'a Kept> {
        self.ledger.facts().filter(|kept| self.deck().has_in_force(kept, self.now))
    }

    /// The fact that a card was promoted to, even if it no longer holds.
    pub fn fact_of(&self, card: &Card) -> Option<&'a Kept> {
        card.fact(self.ledger)
    }

    /// Above zero for a fact that gets used, below for one that is only ever shown.
    pub fn usefulness(&self, id: Id) -> f64 {
        self.memory().usefulness(id)
    }

    /// A fact with its use and its warnings.
    pub fn fact_view(&self, kept: &Kept) -> FactView {
        self.memory().view(kept)
    }

    /// The file of a fact, drawn from the ledger whatever the folder holds.
    pub fn fact_text(&self, kept: &Kept) -> String {
        kept.fact.render(self.settings, self.now)
    }

    /// The paths and texts of the memory folder, in the order to write them.
    pub fn memory_files(&self, layout: &Layout) -> Vec<(String, String)> {
        index::files(self.memory(), layout)
    }

    /// The layout that ranks facts by use, and fits the most into `MEMORY.md`.
    pub fn compact_layout(&self) -> Layout {
        index::compact_layout(self.memory())
    }

    /// How many facts `MEMORY.md` itself lists.
    pub fn hot_facts(&self, layout: &Layout) -> usize {
        index::facts_on_first_page(self.memory(), layout)
    }

    /// The fleet map.
    pub fn survey(&self, conditions: &Conditions) -> FleetMap {
        self.survey_with(conditions, Shelf::EMPTY)
    }

    /// The same, with the documents at hand to tell which open items have been finished.
    pub fn survey_with(&self, conditions: &Conditions, shelf: Shelf<'_>) -> FleetMap {
        Survey { cards: self.all_cards(), memory: self.memory(), work: self.work(), conditions, shelf }.map()
    }

    /// The forgettings of one crew member, or of all.
    pub fn rotations(&self, crew: Option<&str>, shelf: Shelf<'_>) -> Rotations {
        let name = crew.map(|crew| self.authors().roster.canonical(crew));
        let is_wanted = |whose: Option<&str>| {
            name.is_none_or(|name| whose.is_some_and(|whose| whose.eq_ignore_ascii_case(name)))
        };
        Scorer { confirmed: self.confirmed(), shelf }.rotations(usize::MAX, is_wanted)
    }

    /// Each crew member's latest scores.
    pub fn trends(&self, shelf: Shelf<'_>) -> Vec<Trend> {
        Scorer { confirmed: self.confirmed(), shelf }.trends()
    }

    /// Where a crew member stands in a cycle.
    pub fn cycle(&self, name: &str, crew: &str) -> Result<CycleView> {
        let crew = shorten(&clean_line(self.authors().roster.canonical(crew)), 64);
        CycleView::of(name, &crew, |id| self.atlas.rounds.get(id), self.settings, self.now)
    }

    /// What the operator might want to change in memory.
    pub fn audit(&self, places: &dyn Places) -> Vec<Finding> {
        crate::audit::findings(self.all_cards(), self.memory(), places)
    }

    /// How many cards wait for the operator, and the first of them.
    pub fn queue(&self) -> Queue {
        Queue::of(self.all_cards())
    }

    /// A session as the map shows it.
    pub fn session_view(&self, session: &Session) -> SessionView {
        SessionView::of(session, self.authors(), self.now)
    }

    /// Whether the session has been told to write its handoff since its last compaction.
    pub fn was_nudged(&self, session: &SessionView) -> bool {
        self.atlas.was_nudged(&session.id, session.compactions)
    }

    /// Whose session this is: by its hook, else its model, else its folder.
    pub fn session_crew(&self, id: &str, session: Option<&Session>) -> Option<&str> {
        self.authors().of_session(id, session)
    }

    /// A document and whom it is attributed to.
    pub fn document_view(&self, path: &str, facts: &DocumentFacts) -> DocumentView {
        DocumentView::of(path, facts, self.authors().roster)
    }

    /// Each crew member's latest handoff, for the caller to check against the repository.
    pub fn latest_handoffs(&self) -> Vec<(&'a str, &'a DocumentFacts)> {
        self.work().values().filter_map(Work::handoff).collect()
    }

    /// What the operator has decided against for now.
    pub fn skip_list(&self) -> Vec<Skip> {
        self.confirmed().skip_list()
    }

    /// What has been promoted, changed or retired since the story that ended in `stamp`.
    pub fn story_since(&self, stamp: &str, crew: &str, budget: usize) -> Result<Story> {
        self.project_story_since(stamp, crew, None, budget)
    }

    /// The same, without the facts of other projects.
    pub fn project_story_since(
        &self,
        stamp: &str,
        crew: &str,
        project: Option<&Project>,
        budget: usize,
    ) -> Result<Story> {
        story::since(self.confirmed(), stamp, crew, project, budget)
    }
}
