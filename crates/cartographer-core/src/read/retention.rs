//! How much of what mattered has survived into a summary or a handoff.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::Id;
use crate::language::gist::{Claim, Gist};

/// No summary repeats a whole memory, so only this many facts are looked for.
pub(crate) const FACTS_COUNTED: usize = 8;

/// What sort of thing had to survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Matter {
    /// A standing instruction that the human typed.
    Instruction,
    /// A step of the plan, or an open item of a handoff.
    OpenItem,
    /// A fact in force.
    Fact,
}

/// Something that did not survive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lost {
    /// What sort of thing it is.
    pub kind: Matter,
    /// Its words.
    pub text: String,
    /// The fact, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fact: Option<Id>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Retention {
    pub(crate) kept: usize,
    pub(crate) lost: Vec<Lost>,
}

impl Retention {
    pub(crate) fn count(&mut self, kind: Matter, text: &str, has_survived: bool) {
        if has_survived {
            self.kept += 1;
        } else {
            self.lost.push(Lost { kind, text: text.to_owned(), fact: None });
        }
    }

    /// A fact survives by its words, or by its id.
    pub(crate) fn count_fact(&mut self, id: Id, text: &str, gist: &Gist) {
        let sentences = text.split(". ").chain([text]);
        if sentences.chain([id.short().as_str()]).any(|words| gist.holds(&Claim::of(words))) {
            self.kept += 1;
        } else {
            self.lost.push(Lost { kind: Matter::Fact, text: text.to_owned(), fact: Some(id) });
        }
    }

    /// With nothing to keep there is no score.
    pub(crate) fn score(&self) -> Option<f64> {
        let all = self.kept + self.lost.len();
        (all > 0).then(|| (100.0 * self.kept as f64 / all as f64).round() / 100.0)
    }
}
