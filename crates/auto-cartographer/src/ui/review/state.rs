//! What is on the review screen, and what each key does to it.

use std::collections::HashSet;

use cartographer_core::base::text::count;
use cartographer_core::base::time::Direction;
use cartographer_core::base::{Id, Result};
use cartographer_core::catalog::Sort;
use cartographer_core::features::cards::{CardDetail, CardView, Filter};
use cartographer_core::features::replay::Trial;
use cartographer_core::model::fact::Wording;
use cartographer_core::model::guard::{Guard, Shorthand};
use cartographer_core::model::ledger::Intent;
use cartographer_core::model::project::Project;
use cartographer_engine::{Client, Projects};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::question::{Progress, Questions};
use crate::ui::card_text::FIRST_CARDS;
use crate::ui::editor;
use crate::ui::filters::when;
use crate::ui::recording::record;
use crate::ui::trials::trials;

const SKIP_FOR: &str = "7d";
const SCROLL_LINES: u16 = 5;

pub(super) enum Next {
    Stay,
    Edit,
    Quit,
}

/// What the line of input is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prompt {
    Filter,
    Retire,
}

pub(super) struct Review<'a> {
    pub(super) client: &'a mut Client,
    filter: Filter,
    /// Typed words that narrow the queue.
    pub(super) words: String,
    queue: Vec<CardView>,
    /// The queue, narrowed.
    pub(super) cards: Vec<CardView>,
    /// How many of the queue's first cards are on offer, and how many wait behind them.
    batch: usize,
    pub(super) remaining: usize,
    /// A verdict goes to one card, and not to its whole subject.
    pub(super) is_split: bool,
    pub(super) selected: usize,
    pub(super) detail: Option<CardDetail>,
    /// Where the card would hold, and what its guards would have stopped.
    pub(super) project: Option<Project>,
    pub(super) trials: Vec<Trial>,
    /// The file that a promotion would publish, while that is shown.
    pub(super) preview: Option<String>,
    pub(super) scroll: u16,
    pub(super) input: Option<(Prompt, String)>,
    pub(super) questions: Option<Box<Questions>>,
    pub(super) message: String,
    /// For each verdict given here, the cards that it ruled on. Undo goes back no further.
    pub(super) given: Vec<Vec<Id>>,
    pub(super) has_recorded: bool,
}

impl<'a> Review<'a> {
    pub(super) fn open(client: &'a mut Client, filter: Filter) -> Result<Self> {
        let queue = client.list(filter.clone(), None)?.cards;
        let mut review = Self {
            batch: FIRST_CARDS,
            remaining: 0,
            is_split: false,
            client,
            filter,
            words: String::new(),
            queue,
            cards: Vec::new(),
            selected: 0,
            detail: None,
            project: None,
            trials: Vec::new(),
            preview: None,
            scroll: 0,
            input: None,
            questions: None,
            message: String::new(),
            given: Vec::new(),
            has_recorded: false,
        };
        review.narrow().map(|()| review)
    }

    fn narrow(&mut self) -> Result<()> {
        let words = self.words.to_lowercase();
        let has_words = |card: &&CardView| {
            let paths: String = card.sources.iter().map(|source| source.path.as_str()).collect();
            let text = format!(
                "{} {} {} {} {paths}",
                card.kind,
                card.crew.as_deref().unwrap_or(""),
                card.title,
                card.quote
            )
            .to_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        };
        let matching: Vec<&CardView> = self.queue.iter().filter(has_words).collect();
        let ids: HashSet<Id> = matching.iter().map(|card| card.id).collect();
        let is_in_front =
            |card: &&CardView| self.is_split || card.newest.is_none_or(|newest| !ids.contains(&newest));
        let mut offered = matching.into_iter().filter(is_in_front);
        let batch = if words.is_empty() { self.batch } else { usize::MAX };
        self.cards = offered.by_ref().take(batch).cloned().collect();
        self.remaining = offered.count();
        self.select(self.selected)
    }

    fn select(&mut self, index: usize) -> Result<()> {
        self.selected = index.min(self.cards.len().saturating_sub(1));
        self.scroll = 0;
        self.preview = None;
        self.detail = self.current().map(|id| self.client.show(id)).transpose()?;
        let Some(detail) = &self.detail else { return Ok(()) };
        let home = self.client.home();
        self.project = Projects::new(home).of_card(&detail.card).filter(|_| !detail.card.is_general);
        self.trials = trials(home, &detail.suggested_guards, detail.stated, self.project.as_ref());
        // Words typed into a session have not left this station, so what would is shown at once.
        if detail.card.is_from_transcript() && !home.is_private() { self.toggle_preview() } else { Ok(()) }
    }

    fn current(&self) -> Option<String> {
        self.cards.get(self.selected).map(|card| card.id.to_string())
    }

    /// Whether the card's wording, scope and guards have been settled, so that one key keeps them all.
    pub(super) fn is_finished(&self) -> bool {
        self.detail.as_ref().is_some_and(|detail| detail.card.sort.is_some())
    }

    /// The standing rules that a reader has found in documents.
    pub(super) fn standing_rules(&self) -> impl Iterator<Item = &CardView> {
        self.queue.iter().filter(|card| {
            card.sort == Some(Sort::Rule) && card.sources.iter().all(|source| source.commit.is_some())
        })
    }

    fn keep_standing_rules(&mut self) -> Result<()> {
        let ids: Vec<Id> = self.standing_rules().map(|card| card.id).collect();
        let wording = Box::new(Wording { suggested: true, ..Wording::default() });
        record(
            self.client,
            Intent::Promote { ids: ids.iter().map(Id::to_string).collect(), wording },
            false,
        )?;
        self.message = format!("promoted: {}", count(ids.len(), "standing rule"));
        self.has_recorded = true;
        self.queue.retain(|card| !ids.contains(&card.id));
        self.given.push(ids);
        self.narrow()
    }

    fn toggle_preview(&mut self) -> Result<()> {
        if self.preview.take().is_none()
            && let Some(id) = self.current()
        {
            let wording = Box::new(Wording { suggested: self.is_finished(), ..Wording::default() });
            let plan = record(self.client, Intent::Promote { ids: vec![id], wording }, true)?;
            self.preview = plan.outcomes.into_iter().find_map(|outcome| outcome.publishes);
        }
        self.scroll = 0;
        Ok(())
    }

    /// Whether the card is about a command or a path. Retiring that word would refuse every text that mentions it.
    pub(super) fn has_apter_guard(&self) -> bool {
        let mut suggested = self.detail.iter().flat_map(|detail| &detail.suggested_guards);
        suggested.any(|guard| guard.phrase.is_none())
    }

    /// A card's wrong form, if it is short enough to be a phrase.
    pub(super) fn wrong_form(&self) -> Option<&str> {
        let card = &self.detail.as_ref().filter(|_| !self.has_apter_guard())?.card;
        card.retire.as_deref().or(card.wrong.as_deref()).filter(|wrong| wrong.split_whitespace().count() <= 4)
    }

    fn rule(&mut self, intent: impl FnOnce(Vec<String>) -> Intent) -> Result<()> {
        let Some(card) = self.detail.as_ref().map(|detail| &detail.card) else { return Ok(()) };
        let earlier = card.earlier.iter().map(|earlier| earlier.id).filter(|_| !self.is_split);
        let ids: Vec<Id> = earlier.chain([card.id]).collect();
        let plan = record(self.client, intent(ids.iter().map(Id::to_string).collect()), false)?;
        self.message = plan
            .outcomes
            .last()
            .map(|outcome| format!("{}: {}", outcome.result, outcome.title))
            .unwrap_or_default();
        self.given.extend(plan.file.map(|_| plan.outcomes.iter().map(|outcome| outcome.id).collect()));
        self.has_recorded = true;
        self.queue.retain(|card| !ids.contains(&card.id));
        self.batch -= usize::from(self.words.is_empty());
        self.narrow()
    }

    fn promote(&mut self, change: impl FnOnce(&mut Wording)) -> Result<()> {
        let mut wording = Box::<Wording>::default();
        change(&mut wording);
        let Some(detail) = &self.detail else { return Ok(()) };
        self.go_on(Questions::about(detail, wording, self.client.home()))
    }

    fn go_on(&mut self, progress: Progress) -> Result<()> {
        match progress {
            Progress::Asking(questions) => self.questions = Some(questions),
            Progress::Answered(mut wording) => self.rule(|mut ids| {
                wording.settles_subject = ids.len() > 1;
                Intent::Promote { ids: ids.split_off(ids.len() - 1), wording }
            })?,
            Progress::Cancelled => {}
        }
        Ok(())
    }

    pub(super) fn edit_and_promote(&mut self) {
        let reworded = self.current().map(|id| editor::reword(self.client, &id, Wording::default()));
        if let Some(Err(error)) =
            reworded.map(|reworded| reworded.and_then(|reworded| self.promote(|wording| *wording = reworded)))
        {
            self.message = error.message;
        }
    }

    fn undo(&mut self) -> Result<()> {
        let Some(ids) = self.given.pop() else {
            self.message = "Nothing to undo here; `automap undo` goes further back.".into();
            return Ok(());
        };
        // By card, since this station's last operation may be another shell's.
        for id in &ids {
            let plan = record(self.client, Intent::Undo { id: Some(id.to_string()) }, false)?;
            self.message = plan
                .outcomes
                .last()
                .map(|outcome| format!("{}: {}", outcome.result, outcome.title))
                .unwrap_or_default();
        }
        self.queue = self.client.list(self.filter.clone(), None)?.cards;
        self.batch += 1;
        self.narrow()?;
        self.select(self.cards.iter().position(|card| ids.contains(&card.id)).unwrap_or(self.selected))
    }

    fn type_key(&mut self, prompt: Prompt, mut text: String, key: KeyCode) -> Result<()> {
        match key {
            KeyCode::Char(c) => text.push(c),
            KeyCode::Backspace => drop(text.pop()),
            KeyCode::Esc => text.clear(),
            _ => {}
        }
        self.input = (!matches!(key, KeyCode::Enter | KeyCode::Esc)).then(|| (prompt, text.clone()));
        match prompt {
            Prompt::Filter => {
                self.words = text;
                self.selected = 0;
                self.narrow()
            }
            Prompt::Retire if key == KeyCode::Enter && !text.trim().is_empty() => {
                self.promote(|wording| wording.guards = vec![Guard::short(Shorthand::Retire, &text)])
            }
            Prompt::Retire => Ok(()),
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Next {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return if key.code == KeyCode::Char('c') { Next::Quit } else { Next::Stay };
        }
        self.message.clear();
        if let Some((questions, detail)) = self.questions.take().zip(self.detail.as_ref()) {
            let answered = self.go_on(questions.answer(key.code, detail, self.client.home()));
            answered.err().into_iter().for_each(|error| self.message = format!("{error}; {}", error.remedy));
            return Next::Stay;
        }
        let related = self
            .detail
            .as_ref()
            .and_then(|detail| detail.related.first())
            .map(|related| related.id.to_string());
        let suggested = self.detail.as_ref().and_then(|detail| detail.card.wording.clone());
        let is_finished = self.is_finished();
        let result = match (self.input.take(), key.code) {
            (Some((prompt, text)), code) => self.type_key(prompt, text, code),
            (None, KeyCode::Esc) if !self.words.is_empty() => {
                self.type_key(Prompt::Filter, String::new(), KeyCode::Esc)
            }
            (None, KeyCode::Char('q') | KeyCode::Esc) => return Next::Quit,
            (None, KeyCode::Char('e')) => return Next::Edit,
            (None, KeyCode::Char('j') | KeyCode::Down) => self.select(self.selected + 1),
            (None, KeyCode::Char('k') | KeyCode::Up) => self.select(self.selected.saturating_sub(1)),
            (None, KeyCode::Char('g') | KeyCode::Home) => self.select(0),
            (None, KeyCode::Char('G') | KeyCode::End) => self.select(usize::MAX),
            (None, KeyCode::Char('p')) => self.promote(|wording| wording.suggested = is_finished),
            (None, KeyCode::Char('A')) if self.standing_rules().next().is_some() => {
                self.keep_standing_rules()
            }
            (None, KeyCode::Char('w')) if suggested.is_some() || is_finished => self.promote(|wording| {
                wording.title.clone_from(&suggested);
                wording.text = suggested;
            }),
            (None, KeyCode::Char('S')) if related.is_some() => self.promote(|wording| {
                wording.suggested = is_finished;
                wording.supersedes.extend(related);
            }),
            (None, KeyCode::Char('r')) => self.rule(|ids| Intent::Reject { ids }),
            (None, KeyCode::Char('s')) => when(SKIP_FOR, Direction::Future)
                .and_then(|until| self.rule(|ids| Intent::Skip { ids, topic: None, until, why: None })),
            (None, KeyCode::Char('u')) => self.undo(),
            (None, KeyCode::Char('m')) => {
                self.batch += FIRST_CARDS;
                self.narrow()
            }
            (None, KeyCode::Char('o')) => {
                self.is_split = !self.is_split;
                self.narrow()
            }
            (None, KeyCode::Char('v')) => self.toggle_preview(),
            (None, code) => {
                match code {
                    KeyCode::Char('x') if self.detail.is_some() => {
                        self.input = Some((Prompt::Retire, self.wrong_form().unwrap_or("").to_owned()))
                    }
                    KeyCode::Char('/') => self.input = Some((Prompt::Filter, self.words.clone())),
                    KeyCode::Char(' ') | KeyCode::PageDown => {
                        self.scroll = self.scroll.saturating_add(SCROLL_LINES)
                    }
                    KeyCode::Char('b') | KeyCode::PageUp => {
                        self.scroll = self.scroll.saturating_sub(SCROLL_LINES)
                    }
                    _ => {}
                }
                Ok(())
            }
        };
        if let Err(error) = result {
            self.message = format!("{error}; {}", error.remedy);
        }
        Next::Stay
    }
}
