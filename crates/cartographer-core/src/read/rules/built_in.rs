//! The rules that come with the product.

use super::REMEDY;
use crate::base::kind::Kind;
use crate::base::pack::Pack;
use crate::base::{Error, Explain, Result};

const PACKS: [&str; 12] = [
    include_str!("../../../config/rules/terms.toml"),
    include_str!("../../../config/rules/structure.toml"),
    include_str!("../../../config/rules/corrections.toml"),
    include_str!("../../../config/rules/decisions.toml"),
    include_str!("../../../config/rules/sessions.toml"),
    include_str!("../../../config/rules/prompts.toml"),
    include_str!("../../../config/rules/european.toml"),
    include_str!("../../../config/rules/chinese.toml"),
    include_str!("../../../config/rules/japanese.toml"),
    include_str!("../../../config/rules/korean.toml"),
    include_str!("../../../config/rules/doubts.toml"),
    include_str!("../../../config/rules/history.toml"),
];

/// A rule that rests on a document's layout or a session's course, and so is code in the extractor rather than a pattern.
#[derive(Clone, Copy)]
pub(crate) struct LayoutRule {
    pub(crate) id: &'static str,
    pub(crate) kind: Kind,
    pub(crate) weight: f64,
}

impl LayoutRule {
    pub(crate) const WRONG_RIGHT: Self =
        Self { id: "layout.wrong-right", kind: Kind::Correction, weight: 0.8 };
    /// Old and new is as often a change as a correction.
    pub(crate) const OLD_NEW: Self = Self { id: "layout.old-new", kind: Kind::Correction, weight: 0.45 };
    pub(crate) const HANDOFF: Self = Self { id: "layout.handoff", kind: Kind::Phase, weight: 0.85 };
    /// A row under a "Decision" or "Lesson" column.
    pub(crate) const COLUMN: Self = Self { id: "layout.column", kind: Kind::Decision, weight: 0.7 };
    /// An entry of a doubtful list that is worded as advice, or stands in a retrospective.
    pub(crate) const ADVICE: Self = Self { id: "layout.advice", kind: Kind::Correction, weight: 0.35 };
    /// A document with a symptom, a cause and a fix, kept so that it is not met again.
    pub(crate) const LESSON: Self = Self { id: "layout.lesson", kind: Kind::Correction, weight: 0.8 };
    /// The operator stopped the agent, or rejected a tool call, to say it.
    pub(crate) const INTERRUPTION: Self =
        Self { id: "prompt.interruption", kind: Kind::Correction, weight: 0.15 };
    /// The agent answered that the operator is right.
    pub(crate) const ADMISSION: Self = Self { id: "prompt.admission", kind: Kind::Correction, weight: 0.52 };
    /// The agent answered that it has taken note.
    pub(crate) const ASSENT: Self = Self { id: "prompt.assent", kind: Kind::Decision, weight: 0.22 };
    /// The same point was made in another session.
    pub(crate) const REPEAT: Self = Self { id: "prompt.repeat", kind: Kind::Correction, weight: 0.75 };
    pub(super) const ALL: [Self; 10] = [
        Self::WRONG_RIGHT,
        Self::OLD_NEW,
        Self::HANDOFF,
        Self::COLUMN,
        Self::ADVICE,
        Self::LESSON,
        Self::INTERRUPTION,
        Self::ADMISSION,
        Self::ASSENT,
        Self::REPEAT,
    ];
}

/// The built-in packs with the user's own.
pub(super) fn merged_with(own: &Pack) -> Result<Pack> {
    let mut all = Pack::default();
    let built_in = PACKS.iter().map(|text| toml::from_str(text).explain("a built-in rule pack", REMEDY));
    for pack in built_in.chain([Ok(own.clone())]) {
        let pack: Pack = pack?;
        for (name, entries) in pack.terms {
            all.terms.entry(name).or_default().extend(entries);
        }
        all.rule.extend(pack.rule);
    }
    let is_rule = |id: &str| {
        LayoutRule::ALL.iter().any(|rule| rule.id == id) || all.rule.iter().any(|rule| rule.id == id)
    };
    match own.off.iter().find(|id| !is_rule(id)) {
        Some(id) => Err(Error::new(format!("`[rules] off` names `{id}`, which is not a rule"), REMEDY)),
        None => Ok(all),
    }
}
