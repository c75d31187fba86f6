//! The kinds of signal, which settings and rule packs name too.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// What sort of thing a signal is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Kind {
    /// Something believed or done was put right.
    Correction,
    /// Something was settled, and binds later work.
    Decision,
    /// A context window is filling, or was compacted.
    Compression,
    /// A session reached one of its four beats.
    Phase,
}

impl Kind {
    /// Whether it stays true after the session in which it was said.
    pub fn is_durable(self) -> bool {
        matches!(self, Self::Correction | Self::Decision)
    }
}

/// The four beats of an agent's session.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Phase {
    /// It has started.
    Contact,
    /// The agent has caught up.
    Story,
    /// The agent is at work.
    Telling,
    /// It is closing.
    Sheet,
}

impl Phase {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Contact => "CONTACT",
            Self::Story => "STORY",
            Self::Telling => "TELL-ING",
            Self::Sheet => "SHEET",
        }
    }
}
