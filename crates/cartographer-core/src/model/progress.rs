//! How far a crew member has got. It follows them from station to station, and the latest word holds.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cycle::Round;
use crate::base::{Id, Settings};

/// `now`, unless a station with a faster clock made the change that this one builds on.
pub(crate) fn following(known: Timestamp, now: Timestamp) -> Timestamp {
    known.checked_add(jiff::SignedDuration::from_millis(1)).map_or(now, |next| next.max(now))
}

/// An agent's answers to its checks, and its story told back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Yield {
    /// Whose it is.
    pub crew: String,
    /// By the check's name.
    pub answers: BTreeMap<String, String>,
    /// Empty until it has yielded.
    pub synthesis: String,
    /// When it last answered or yielded.
    pub at: Timestamp,
    /// When the operator confirmed it.
    pub confirmed: Option<Timestamp>,
}

impl Yield {
    /// That of this crew member's yield.
    pub fn id_of(crew: &str) -> Id {
        Id::of("yield", &[&crew.to_lowercase()])
    }

    pub(crate) fn changed(&self) -> Timestamp {
        self.confirmed.unwrap_or(self.at)
    }

    /// Whether it stands until the operator confirms it.
    pub fn is_waiting(&self, settings: &Settings) -> bool {
        !self.synthesis.is_empty() && self.confirmed.is_none() && settings.upkeep.confirm_lace
    }
}

/// What is passed on between stations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    /// In a cycle.
    Round(Round),
    /// In the checks.
    Yield(Yield),
}

impl Progress {
    /// The same on every station.
    pub fn id(&self) -> Id {
        match self {
            Self::Round(round) => super::cycle::round_id(&round.cycle, &round.crew),
            Self::Yield(told) => Yield::id_of(&told.crew),
        }
    }

    pub(crate) fn changed(&self) -> Timestamp {
        match self {
            Self::Round(round) => round.changed,
            Self::Yield(told) => told.changed(),
        }
    }
}

impl std::fmt::Display for Progress {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Round(round) => write!(out, "{}'s {}, from another station", round.crew, round.cycle),
            Self::Yield(told) if told.confirmed.is_some() => {
                write!(out, "{}'s yield is confirmed", told.crew)
            }
            Self::Yield(told) => write!(out, "{}'s lace: {}", told.crew, told.synthesis),
        }
    }
}
