//! A fact as the ledger holds it: with the fields that only other versions know.
//!
//! They are written nowhere else, since their names could clash with those beside a fact in a report.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Fact;

/// The fields of a JSON object that this version does not know, kept for the version that does.
pub(crate) type UnknownFields = BTreeMap<String, serde_json::Value>;

#[derive(Serialize, Deserialize)]
struct Stored<F, U> {
    #[serde(flatten)]
    known: F,
    #[serde(flatten)]
    unknown: U,
}

pub(crate) fn serialize<S: Serializer>(fact: &Fact, out: S) -> Result<S::Ok, S::Error> {
    Stored { known: fact, unknown: &fact.unknown }.serialize(out)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Box<Fact>, D::Error> {
    let Stored { known, unknown } = Stored::deserialize(input)?;
    Ok(Box::new(Fact { unknown, ..known }))
}

/// A list as it is, and anything else as a list of one.
pub(super) fn list<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<serde_json::Value>, D::Error> {
    Ok(match serde_json::Value::deserialize(input)? {
        serde_json::Value::Array(items) => items,
        other => vec![other],
    })
}
