//! A language model reads, and the product checks. Each task is a file: what waits for it, what the
//! model is shown, and what is made of its answer, which is never trusted.

mod documents;
mod findings;
mod gather;
mod guard;
mod notice;
mod queue;
mod review;
mod roster;
mod search;
mod shown;
mod vetting;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::documents::Library;
use super::replay::Trial;
use super::snapshot::Snapshot;
use crate::base::Id;
use crate::catalog::Event;
use crate::guards::Ground;
use crate::model::guard::Guard;
use crate::model::project::Project;

pub use findings::{Finding, Sifter};
pub use queue::{Backlog, check};

/// Claude Code and Gemini CLI attach the file behind `@path`, and Codex the skill behind `$name`.
const ATTACHING_SIGNS: [char; 2] = ['@', '$'];

/// What a reader is asked to do. Each builds on those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    /// Find the prompts that last.
    Notice,
    /// Make one rule of each point.
    Gather,
    /// Write guards for rules.
    Guard,
    /// Judge what a guard would have stopped.
    Review,
    /// Sort the cards of the bridge's documents.
    Documents,
    /// Propose who the crew and the stations are.
    Roster,
}

impl Task {
    fn job(self) -> &'static dyn Job {
        match self {
            Self::Notice => &notice::Notice,
            Self::Gather => &gather::Gather,
            Self::Guard => &guard::WriteGuards,
            Self::Review => &review::Review,
            Self::Documents => &documents::SortDocuments,
            Self::Roster => &roster::ProposeRoster,
        }
    }
}

/// One thing that waits for a task.
#[derive(Clone, Debug)]
struct Item {
    /// Says that it has been asked about.
    id: Id,
    /// The prompt or the sighting.
    subject: Id,
    /// A batch is of one project, and of the agent that its text came from, if any.
    project: Id,
    agent: String,
    at: Timestamp,
    bytes: usize,
}

/// What the tasks read.
#[derive(Clone, Copy)]
pub struct Desk<'a> {
    /// The catalog, the ledger and the settings.
    pub snapshot: &'a Snapshot<'a>,
    /// The texts of documents.
    pub library: &'a dyn Library,
    /// This station's past actions.
    pub past: &'a dyn Past,
}

/// What agents have done on this station.
pub trait Past {
    /// Tries a guard on the sessions of `project`, or on all.
    fn replay(&self, guard: &Guard, stated: Option<Timestamp>, project: Option<&Project>) -> Trial;
    /// The machine that they worked on.
    fn ground(&self) -> &dyn Ground;
}

trait Job: Sync {
    fn instructions(&self) -> String;
    /// The name of the list in an answer.
    fn key(&self) -> &'static str;
    fn most_items(&self) -> usize;
    /// Also those that have been asked about.
    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item>;
    /// With `agents`, no text from another agent's transcripts may be shown.
    fn show(&self, desk: Desk<'_>, items: &[Item], agents: &[String], batch: &mut Batch);
    fn check(&self, desk: Desk<'_>, items: &[Item], entries: &[Value], checked: &mut Checked);
}

/// Which batch is wanted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wanted {
    /// If any are named, only text from these agents' transcripts.
    pub agents: Vec<String>,
    /// The batches that are being answered.
    pub busy: Vec<String>,
    /// No further prompts, so that what has been noticed gets finished.
    pub is_finishing: bool,
}

/// One question to a reader.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    /// Names it in the answer.
    pub batch: String,
    /// `None` when nothing is left.
    pub task: Option<Task>,
    /// What the reader is asked to do.
    pub instructions: String,
    /// For `notice`, oldest first.
    pub prompts: Vec<Value>,
    /// The rules and facts that may be said again.
    pub known: Vec<Value>,
    /// The agent that its text came from.
    pub agent: String,
    /// How many more items wait for this task.
    pub left: usize,
    /// What the other tasks are shown.
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

impl Batch {
    /// What a reader's command gets on its standard input. The signs that make a client attach something, and
    /// `further_signs`, are written as JSON escapes.
    pub fn as_text(&self, further_signs: &[char]) -> String {
        let signs = ATTACHING_SIGNS.iter().chain(further_signs);
        let json = signs.fold(serde_json::json!(self).to_string(), |json, sign| {
            json.replace(*sign, &format!("\\u{:04x}", u32::from(*sign)))
        });
        format!("Do as the `instructions` in this batch say.\n\n{json}\n")
    }
}

/// What a reader says about a batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The batch's name.
    #[serde(default)]
    pub batch: String,
    #[serde(flatten)]
    lists: Map<String, Value>,
}

/// What came of an answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// The batch's task.
    pub task: Option<Task>,
    /// How many prompts are now read.
    pub prompts: usize,
    /// How many items of any task are.
    pub items: usize,
    /// The sightings that were taken. Each id names its card.
    pub accepted: Vec<Id>,
    /// Why the other entries were not.
    pub refused: Vec<String>,
}

impl Receipt {
    /// Why the answer changed nothing, if every entry was refused.
    pub fn unusable(&self) -> Option<String> {
        let first = self.refused.first().filter(|_| self.items == 0)?;
        Some(format!("no part of the answer could be used ({first})"))
    }
}

/// An answer that has been checked, and is yet to be recorded by [`Sifter::record`].
#[derive(Default)]
pub struct Checked {
    receipt: Receipt,
    /// Quotes from prompts, each with the sighting or fact that it says again.
    findings: Vec<(Id, Finding, Option<Id>)>,
    /// Each prompt with another that makes its point.
    twins: Vec<(usize, Id)>,
    joined: Vec<(Id, Id)>,
    events: Vec<Event>,
    /// The prompts that have not been passed over.
    lasting: Vec<Id>,
    asked: Vec<Id>,
    /// It was answered well, though its entries may all have failed their checks.
    is_usable: bool,
}

impl Checked {
    fn refuse(&mut self, number: usize, reason: impl std::fmt::Display) {
        let noun = if self.receipt.task == Some(Task::Notice) { "signal" } else { "entry" };
        self.receipt.refused.push(format!("{noun} {}: {reason}", number + 1));
    }

    fn suggest(&mut self, id: Id, suggestion: crate::catalog::Suggestion) {
        self.events.push(Event::Suggested { id, suggestion: Box::new(suggestion) });
    }
}
