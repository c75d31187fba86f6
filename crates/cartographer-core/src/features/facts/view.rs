//! Facts as they are shown.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::Id;
use crate::model::ledger::Kept;

/// A fact with its use and its warnings.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// How often its guards were broken.
    pub relapses: usize,
    /// How it has fared here.
    #[serde(flatten)]
    pub record: TrackRecord,
    /// Why the operator might retire it.
    pub retire_hint: Option<String>,
}

/// How a fact has fared on this station.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrackRecord {
    /// To how many sessions a hook gave it.
    pub told: u32,
    /// How often a guard of its stopped an agent.
    pub stopped: u32,
    /// How often the operator then let the call through.
    pub allowed: u32,
    /// How often one was broken all the same.
    pub broken: usize,
    /// How often the operator had to say it again.
    pub repeated: usize,
}

impl std::fmt::Display for TrackRecord {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { told, stopped, allowed, broken, repeated } = self;
        let allowed = if *allowed > 0 { format!(" (allowed {allowed})") } else { String::new() };
        write!(out, "told {told}, stopped {stopped}{allowed}, broken {broken}, repeated {repeated}")
    }
}

/// What a card would be to a kept fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Relation {
    /// It is about the same thing, and says something else.
    Variant,
    /// It says the same.
    Duplicate,
    /// The two cannot both be followed.
    Reversal,
    /// Its document says that it supersedes the fact's.
    Replacement,
}

/// A kept fact that a card may repeat or overturn.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
