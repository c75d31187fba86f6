//! Identifiers that are the same on every station.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::{Error, Explain};

/// A 64-bit content hash, written as 16 hexadecimal digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u64);

impl Id {
    /// Hashes `parts` under `domain`. Stored ids depend on this, so it is frozen.
    pub fn of(domain: &str, parts: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(domain.as_bytes());
        for part in parts {
            hasher.update(&[0]).update(part.as_bytes());
        }
        let mut head = [0; 8];
        head.copy_from_slice(&hasher.finalize().as_bytes()[..8]);
        Self(u64::from_be_bytes(head))
    }

    /// The form that people type.
    pub fn short(self) -> String {
        format!("{:08x}", self.0 >> 32)
    }

    /// The hash as a number.
    pub fn number(self) -> u64 {
        self.0
    }

    pub(crate) fn has_prefix(self, prefix: &str) -> bool {
        (1..=16).contains(&prefix.len())
            && prefix.bytes().all(|byte| byte.is_ascii_hexdigit())
            && u64::from_str_radix(prefix, 16) == Ok(self.0 >> (64 - 4 * prefix.len()))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for Id {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        parsed(input)
    }
}

/// A string as stored ids hash it: in double quotes, with backslash escapes.
pub(crate) fn frozen_string(text: &str) -> String {
    let parts: Vec<String> =
        text.split('\'').map(|part| part.chars().flat_map(char::escape_debug).collect()).collect();
    format!("\"{}\"", parts.join("'"))
}

/// An optional value as stored ids hash it.
pub(crate) fn frozen_option(value: Option<impl fmt::Display>) -> String {
    value.map_or_else(|| "None".to_owned(), |value| format!("Some({value})"))
}

/// The SHA-1 of a git commit or blob.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId([u8; 20]);

impl ObjectId {
    /// The id with these bytes.
    pub fn new(bytes: [u8; 20]) -> Self {
        Self(bytes)
    }

    /// Its bytes.
    pub fn bytes(self) -> [u8; 20] {
        self.0
    }

    /// The customary short form.
    pub fn short(self) -> String {
        short_commit(&self.to_string()).to_owned()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        hex::FromHex::from_hex(text).map(Self).explain("not a git object id", "give 40 hexadecimal digits")
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        parsed(input)
    }
}

fn parsed<'de, T: FromStr<Err: fmt::Display>, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
}

/// The customary short form of a git object id.
pub fn short_commit(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_match_in_either_case_and_nothing_else_does() {
        let id: Id = "00ab12cd34ef5678".parse().unwrap();
        assert!(id.has_prefix("0") && id.has_prefix("00AB1") && id.has_prefix("00ab12cd34ef5678"));
        assert!(!id.has_prefix("") && !id.has_prefix("ab") && !id.has_prefix("+0"));
    }
}
