//! Facts as they are shown.

use serde::{Deserialize, Serialize};

use crate::Id;
use crate::ledger::Kept;
use crate::word_enum::word_enum;

/// A fact with its use and its warnings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FactView {
    /// The fact and its history.
    #[serde(flatten)]
    pub kept: Kept,
    /// The path of its file in the bridge.
    pub path: String,
    /// Whom it holds for, in words.
    pub scope: String,
    /// Whether agents get it.
    pub in_force: bool,
    /// A warning about its age.
    pub caution: Option<String>,
    /// How often it was put before an agent here.
    pub surfaced: u32,
    /// How often one used it.
    pub used: u32,
    /// How often its retired phrases were used.
    pub relapses: usize,
    /// Why the operator might retire it.
    pub retire_hint: Option<String>,
}

word_enum! {
    /// What a card would be to a kept fact.
    Relation {
        /// It says the same.
        Duplicate = "duplicate",
        /// It differs in a number, a name or a negation.
        Reversal = "reversal",
        /// Its document says that it supersedes the fact's.
        Replacement = "replacement",
    }
}

/// A kept fact that a card may repeat or overturn.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Related {
    /// The fact's id.
    pub id: Id,
    /// What the card would be to it.
    pub relation: Relation,
    /// The fact's title.
    pub title: String,
    /// The fact's text.
    pub text: String,
    /// A warning about its age.
    pub caution: Option<String>,
}
