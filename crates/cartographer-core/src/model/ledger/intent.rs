//! What the operator can ask for, and what they are told it does.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::LedgerFile;
use crate::base::Id;
use crate::model::fact::Wording;

/// What the operator asks for. Each `ids` holds card ids, or unique prefixes of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Intent {
    /// Keeps cards as facts.
    Promote {
        /// The cards.
        ids: Vec<String>,
        /// Changes to the facts that they would make.
        wording: Box<Wording>,
    },
    /// Keeps a rule that another project has already, as a fact of its own.
    KeepApart {
        /// The other project's card.
        id: String,
        /// The words, the scope and the guards.
        wording: Box<Wording>,
    },
    /// Takes cards out of the queue.
    Reject {
        /// The cards.
        ids: Vec<String>,
    },
    /// Puts cards or a topic off.
    Skip {
        /// The cards.
        ids: Vec<String>,
        /// Something decided against that has no card.
        topic: Option<String>,
        /// When the skip lapses.
        until: Timestamp,
        /// The reason, which agents are told.
        why: Option<String>,
    },
    /// Takes a verdict back.
    Undo {
        /// The card; with none, this station's last operation.
        id: Option<String>,
    },
    /// Takes facts out of memory.
    Retire {
        /// Their cards.
        ids: Vec<String>,
        /// The reason, for the record.
        why: Option<String>,
    },
    /// Says that facts still hold.
    Confirm {
        /// Their cards.
        ids: Vec<String>,
    },
    /// Keeps facts at the top, or stops doing so.
    Pin {
        /// Their cards.
        ids: Vec<String>,
        /// Which of the two.
        pinned: bool,
    },
    /// Takes a fact file's present text as the fact: a new one, if `id` is none.
    Adopt {
        /// The fact whose file was edited.
        id: Option<Id>,
        /// The file's path.
        file: String,
        /// Its text.
        content: String,
    },
    /// Gives up a ledger file, keeping the rulings of what replaced it, if anything did.
    Drop {
        /// The file's name.
        file: String,
        /// What the file holds now.
        replacement: Option<LedgerFile>,
    },
}

/// What an operation does to one card.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// The card's id.
    pub id: Id,
    /// The card's title.
    pub title: String,
    /// Such as "promoted" or "already rejected".
    pub result: String,
    /// The file of its fact.
    pub path: Option<String>,
    /// The whole fact file that a promotion publishes.
    pub publishes: Option<String>,
    /// The instruction in it.
    pub text: Option<String>,
    /// The retired phrases that end with its fact.
    pub releases: Vec<String>,
}

/// An operation, and what it does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// `None` if nothing would change.
    pub file: Option<LedgerFile>,
    /// The command that it is of.
    pub action: String,
    /// What it does to each card.
    pub outcomes: Vec<Outcome>,
}

impl Outcome {
    pub(crate) fn without_fact(id: Id, title: &str, result: &str) -> Self {
        Self {
            id,
            title: title.to_owned(),
            result: result.to_owned(),
            path: None,
            publishes: None,
            text: None,
            releases: Vec::new(),
        }
    }
}
