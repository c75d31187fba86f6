//! How lately a crew member or a session was seen.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Settings;
use crate::base::time::{HOUR, MINUTE, age};

/// How lately a crew member or a session was seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// Within `[map] idle_minutes`.
    Active,
    /// Within `[map] silent_hours`.
    Idle,
    /// Longer ago, or never.
    #[default]
    Silent,
}

impl Activity {
    pub(super) fn since(last: Option<Timestamp>, settings: &Settings, now: Timestamp) -> Self {
        match last.map(|last| age(last, now)) {
            Some(quiet) if quiet <= i64::from(settings.map.idle_minutes) * MINUTE => Self::Active,
            Some(quiet) if quiet <= i64::from(settings.map.silent_hours) * HOUR => Self::Idle,
            _ => Self::Silent,
        }
    }
}
