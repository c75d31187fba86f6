//! One operation of the operator's, as its file in the ledger holds it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::Id;
use crate::base::text::{as_committed, count, shorten};
use crate::model::fact::Fact;
use crate::model::signal::Lines;

/// Where the operations are committed, in the bridge.
pub const LEDGER_FOLDER: &str = "MEMORY/ledger";
pub(crate) const VERSION: u32 = 1;

/// What sort of shell an operation came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Via {
    /// A person's terminal.
    Terminal,
    /// No terminal.
    Script,
    /// The shell of a coding agent.
    Agent,
}

/// One command of the operator's, with its rulings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub(crate) version: u32,
    /// The command, for people to read. Only the rulings have an effect.
    pub action: String,
    /// When it was given.
    pub at: Timestamp,
    /// On which station.
    pub station: String,
    /// From what sort of shell.
    pub via: Via,
    /// The bridge's commit at the time: text in it is older than the operation.
    pub(crate) head: Option<String>,
    pub(crate) rulings: Vec<Ruling>,
}

/// A verdict on one card. It states the card's whole new standing, so replay needs no order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ruling {
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    pub(crate) targets: Vec<Target>,
    /// Every earlier operation on these targets that the station had seen.
    pub(crate) overrides: Vec<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) undoes: Option<Id>,
    /// A hash of the id of the rule that staged the card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub(crate) enum Verdict {
    Promote {
        #[serde(with = "crate::model::fact::stored")]
        fact: Box<Fact>,
    },
    Reject,
    Skip {
        until: Timestamp,
        topic: Option<String>,
        why: Option<String>,
    },
    /// Back to no verdict.
    Stage,
    Retire {
        superseded_by: Option<Id>,
        why: Option<String>,
    },
    /// The operator accepts that a ledger file is gone.
    Drop {
        file: String,
    },
}

/// A sighting, and where it stood, so that a later extractor's quote of the place is covered too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) sighting: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) blob: String,
    pub(crate) lines: Lines,
    pub(crate) durable: bool,
}

impl Operation {
    fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("operations have string keys") + "\n"
    }

    /// For a commit message. It names no card, since a rejected card's text stays private.
    pub fn summary(&self) -> String {
        let promoted = self.rulings.iter().find_map(|ruling| {
            if let Verdict::Promote { fact } = &ruling.verdict { Some(fact) } else { None }
        });
        match promoted.filter(|_| self.rulings.len() == 1) {
            Some(fact) => format!("{} {}", self.action, shorten(&fact.title, 50)),
            None => format!("{} {}", self.action, count(self.rulings.len(), "card")),
        }
    }
}

impl Ruling {
    pub(crate) fn sightings(&self) -> impl Iterator<Item = Id> {
        self.targets.iter().map(|target| target.sighting)
    }

    pub(crate) fn shares_target(&self, other: &Self) -> bool {
        self.sightings().any(|id| other.sightings().any(|theirs| theirs == id))
    }
}

/// A ledger file. Its name ends in the hash of its content, so any change to it shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LedgerFile {
    /// Its time and id, and `.json`.
    pub name: String,
    /// The operation as JSON.
    pub content: String,
}

impl LedgerFile {
    /// Other line endings, and what a JSON formatter does, are undone here: they are not a change.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        let file = Self { name: name.to_owned(), content: as_committed(bytes) };
        if file.is_intact() { file } else { file.as_first_written().unwrap_or(file) }
    }

    /// The same JSON values in the product's own layout, if that is the text that the name hashes.
    fn as_first_written(&self) -> Option<Self> {
        let values = |json: &str| serde_json::from_str::<serde_json::Value>(json).ok();
        let given = values(&self.content)?;
        // Only the file itself still knows where another version put the fields that this one lacks.
        let in_given_order = format!("{given:#}\n");
        let in_own_order = serde_json::from_str::<Operation>(&self.content).ok().map(|it| it.json());
        let layouts = std::iter::once(in_given_order).chain(in_own_order);
        layouts
            .map(|content| Self { name: self.name.clone(), content })
            .find(|original| original.is_intact() && values(&original.content).as_ref() == Some(&given))
    }

    pub(crate) fn of(operation: &Operation) -> Self {
        let content = operation.json();
        let name = format!(
            "{}-{}.json",
            operation.at.strftime("%Y%m%dT%H%M%SZ"),
            Id::of("operation/1", &[&content])
        );
        Self { name, content }
    }

    /// The hash of its content.
    pub fn id(&self) -> Id {
        Id::of("operation/1", &[&self.content])
    }

    /// Whether its content is what its name says.
    pub fn is_intact(&self) -> bool {
        self.name.ends_with(&format!("-{}.json", self.id()))
    }

    /// Its path in the bridge.
    pub fn path(&self) -> String {
        format!("{LEDGER_FOLDER}/{}", self.name)
    }

    /// The format version, if it is one that this build does not know.
    pub fn newer_version(&self) -> Option<u64> {
        let value: serde_json::Value = serde_json::from_str(&self.content).ok()?;
        value["version"].as_u64().filter(|version| *version > u64::from(VERSION))
    }

    /// Anybody can commit a file here, so its text is cleaned like any other.
    pub fn operation(&self) -> Result<Operation, String> {
        let operation: Result<Operation, _> = crate::base::text::clean_json(&self.content);
        match operation {
            Ok(operation) if operation.version == VERSION => Ok(operation),
            other => Err(match (self.newer_version(), other) {
                (Some(version), _) => {
                    format!("it has format version {version}, and this build reads version {VERSION}")
                }
                (None, Err(cause)) => crate::base::text::clean_line(&cause.to_string()),
                (None, Ok(_)) => "its format version is unknown".into(),
            }),
        }
    }
}
