//! What a search asks for, and what it gives.

use cartographer_core::base::Id;
use cartographer_core::base::kind::Kind;
use jiff::civil::Date;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// What a hit is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HitType {
    /// A fact.
    Memory,
    /// A current document.
    #[default]
    Document,
    /// A card that no document holds.
    Card,
}

impl std::str::FromStr for HitType {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}

/// What a search asks for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Query {
    /// Plain words.
    pub words: String,
    /// The most hits.
    pub limit: usize,
    /// None is all.
    pub types: Vec<HitType>,
    /// Only hits that hold this kind of signal.
    pub kind: Option<Kind>,
    /// Only what this crew member wrote.
    pub crew: Option<String>,
    /// Only what is in this folder of the bridge.
    pub folder: Option<String>,
    /// Only what is dated this day or later.
    pub since: Option<Date>,
    /// Also retired facts and rejected cards.
    pub all: bool,
    /// Leaves out the transcript cards that await the operator.
    pub is_for_agent: bool,
}

/// One fact, document or card that a search found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hit {
    /// Its path in the bridge, or words in brackets.
    pub path: String,
    /// Its title.
    pub title: String,
    /// The passage with most of the query's words.
    pub snippet: String,
    /// Which of the three it is.
    #[serde(rename = "type")]
    pub sort: HitType,
    /// Higher is better, within one search.
    pub score: f64,
    /// Who wrote it.
    pub crew: Option<String>,
    /// When it was written or confirmed.
    pub date: Option<Date>,
    /// The commit that brought it.
    pub commit: Option<String>,
    /// The fact, for a memory.
    pub fact: Option<Id>,
    /// The corrections and decisions in it.
    pub cards: Vec<Id>,
    /// Why not to take it at its word.
    pub caution: Option<String>,
    /// Documents that mention it.
    pub cited_by: Vec<String>,
    /// What replaces it.
    pub superseded_by: Vec<String>,
}
