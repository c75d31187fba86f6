//! What a search asks for, and what it gives.

use cartographer_core::Id;
use cartographer_core::signal::Kind;
use jiff::civil::Date;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HitType {
    Memory,
    #[default]
    Document,
    Card,
}

impl std::str::FromStr for HitType {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Query {
    pub words: String,
    pub limit: usize,
    /// None is all.
    pub types: Vec<HitType>,
    pub kind: Option<Kind>,
    pub crew: Option<String>,
    pub folder: Option<String>,
    pub since: Option<Date>,
    /// Also retired facts and rejected cards.
    pub all: bool,
    /// Leaves out the transcript cards that await the operator.
    pub is_for_agent: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    pub path: String,
    pub title: String,
    pub snippet: String,
    #[serde(rename = "type")]
    pub sort: HitType,
    pub score: f64,
    pub crew: Option<String>,
    pub date: Option<Date>,
    pub commit: Option<String>,
    /// The fact, for a memory.
    pub fact: Option<Id>,
    /// The corrections and decisions in it.
    pub cards: Vec<Id>,
    /// Why not to take it at its word.
    pub caution: Option<String>,
    pub cited_by: Vec<String>,
    pub superseded_by: Vec<String>,
}
