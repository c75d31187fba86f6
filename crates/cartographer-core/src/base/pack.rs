//! Rule packs as they are written in TOML.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::kind::{Kind, Phase};

/// A built-in pack, or the `[rules]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pack {
    pub(crate) off: Vec<String>,
    pub(crate) terms: BTreeMap<String, Vec<String>>,
    pub(crate) rule: Vec<RuleSource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleSource {
    pub(crate) id: String,
    /// A rule without a kind is a doubt: it lowers the confidence of the kinds in `against`.
    pub(crate) kind: Option<Kind>,
    #[serde(default)]
    pub(crate) against: Vec<Kind>,
    pub(crate) phase: Option<Phase>,
    #[serde(default = "said_or_typed")]
    pub(crate) on: Vec<Place>,
    #[serde(default = "enough_alone")]
    pub(crate) weight: f64,
    #[serde(default)]
    pub(crate) phrases: Vec<String>,
    #[serde(default)]
    pub(crate) patterns: Vec<String>,
    /// One of these must follow, by the end of the sentence after next.
    #[serde(default)]
    pub(crate) then: Vec<String>,
    /// One of these must stand somewhere in the block.
    #[serde(default)]
    pub(crate) with: Vec<String>,
    /// None of these may stand in the sentence.
    #[serde(default)]
    pub(crate) unless: Vec<String>,
    /// Examples in which the rule has to find something.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) must_match: Vec<String>,
    /// Look-alikes in which it must not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) must_not_match: Vec<String>,
}

fn said_or_typed() -> Vec<Place> {
    vec![Place::Sentence, Place::Prompt]
}

fn enough_alone() -> f64 {
    0.8
}

/// Where a rule looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Place {
    /// The name, title or type of a document that is one signal.
    Document,
    /// The same, of a document that lists several.
    Register,
    /// The type of a memory file, or the first word of its name.
    Memory,
    /// The words of a file's name.
    FileName,
    /// The name of any folder that a file lies in.
    Folder,
    /// A heading whose section is one signal.
    Heading,
    /// The same, in a log of what happened.
    LogHeading,
    /// A heading over several.
    Section,
    /// The start of a paragraph, item or row.
    Label,
    Sentence,
    /// A sentence that the operator typed to an agent.
    Prompt,
}

pub(crate) const PLACES: usize = 11;
