//! Rule packs as they are written in TOML.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::REMEDY;
use crate::extract::layout_rules;
use crate::signal::{Kind, Phase};
use crate::{Error, Explain, Result};

const BUILT_IN: [&str; 8] = [
    include_str!("../../config/rules/terms.toml"),
    include_str!("../../config/rules/structure.toml"),
    include_str!("../../config/rules/corrections.toml"),
    include_str!("../../config/rules/decisions.toml"),
    include_str!("../../config/rules/sessions.toml"),
    include_str!("../../config/rules/prompts.toml"),
    include_str!("../../config/rules/doubts.toml"),
    include_str!("../../config/rules/history.toml"),
];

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
    pub(super) id: String,
    /// A rule without a kind is a doubt: it lowers the confidence of the kinds in `against`.
    pub(super) kind: Option<Kind>,
    #[serde(default)]
    pub(super) against: Vec<Kind>,
    pub(super) phase: Option<Phase>,
    #[serde(default = "said_or_typed")]
    pub(super) on: Vec<Place>,
    #[serde(default = "enough_alone")]
    pub(super) weight: f64,
    #[serde(default)]
    pub(super) phrases: Vec<String>,
    #[serde(default)]
    pub(super) patterns: Vec<String>,
    /// One of these must follow, by the end of the sentence after next.
    #[serde(default)]
    pub(super) then: Vec<String>,
    /// One of these must stand somewhere in the block.
    #[serde(default)]
    pub(super) with: Vec<String>,
    /// None of these may stand in the sentence.
    #[serde(default)]
    pub(super) unless: Vec<String>,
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

pub(super) const PLACES: usize = 8;

/// The built-in packs with the user's own.
pub(super) fn merged(own: &Pack) -> Result<Pack> {
    let mut all = Pack::default();
    let built_in = BUILT_IN.iter().map(|text| toml::from_str(text).explain("a built-in rule pack", REMEDY));
    for pack in built_in.chain([Ok(own.clone())]) {
        let pack: Pack = pack?;
        for (name, entries) in pack.terms {
            all.terms.entry(name).or_default().extend(entries);
        }
        all.rule.extend(pack.rule);
    }
    match own.off.iter().find(|id| {
        layout_rules().iter().all(|(known, ..)| known != id) && !all.rule.iter().any(|rule| rule.id == **id)
    }) {
        Some(id) => Err(Error::new(format!("`[rules] off` names `{id}`, which is not a rule"), REMEDY)),
        None => Ok(all),
    }
}
