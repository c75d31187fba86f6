//! What the operator can ask for, and what they are told it does.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::LedgerFile;
use crate::Id;
use crate::memory::Wording;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Intent {
    Promote {
        ids: Vec<String>,
        wording: Box<Wording>,
    },
    Reject {
        ids: Vec<String>,
    },
    Skip {
        ids: Vec<String>,
        topic: Option<String>,
        until: Timestamp,
        why: Option<String>,
    },
    Undo {
        id: Option<String>,
    },
    Retire {
        ids: Vec<String>,
        why: Option<String>,
    },
    Confirm {
        ids: Vec<String>,
    },
    Pin {
        ids: Vec<String>,
        pinned: bool,
    },
    /// Takes a fact file's present text as the fact: a new one, if `id` is none.
    Adopt {
        id: Option<Id>,
        file: String,
        content: String,
    },
    /// Gives up a ledger file, keeping the rulings of what replaced it, if anything did.
    Drop {
        file: String,
        replacement: Option<LedgerFile>,
    },
}

/// What an operation does to one card.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    pub id: Id,
    pub title: String,
    /// Such as "promoted" or "already rejected".
    pub result: String,
    pub path: Option<String>,
    /// The whole fact file that a promotion publishes.
    pub publishes: Option<String>,
    /// The instruction in it.
    pub text: Option<String>,
    /// The retired phrases that end with its fact.
    pub releases: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// `None` if nothing would change.
    pub file: Option<LedgerFile>,
    pub action: String,
    pub outcomes: Vec<Outcome>,
}

impl Outcome {
    pub(super) fn without_fact(id: Id, title: &str, result: &str) -> Self {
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
