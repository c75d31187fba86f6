//! A short name for one state of the ledger, which any station can find again.

use std::collections::BTreeSet;

use super::{Ledger, Operation};
use crate::base::{Error, Id, Result};

type Entry<'a> = (&'a Id, &'a Operation);

fn digest(entries: &[Entry<'_>]) -> u64 {
    entries.iter().fold(0, |digest, (id, _)| digest ^ id.number()) >> 44
}

impl Ledger {
    /// The time of the last operation, their number, and a digest of them.
    pub(crate) fn stamp(&self) -> String {
        let entries: Vec<Entry<'_>> = self.operations.iter().collect();
        let last =
            entries.iter().map(|(_, operation)| operation.at.as_millisecond()).max().unwrap_or(0).max(0);
        format!("s{last:x}-{}-{:05x}", entries.len(), digest(&entries))
    }

    /// The ledger as it was at `stamp`, or `None` if this station cannot tell.
    pub(crate) fn at_stamp(&self, stamp: &str) -> Result<Option<Self>> {
        let parse = || {
            let mut parts = stamp.trim().strip_prefix('s')?.split('-');
            Some((
                i64::from_str_radix(parts.next()?, 16).ok()?,
                parts.next()?.parse::<usize>().ok()?,
                u64::from_str_radix(parts.next()?, 16).ok()?,
            ))
        };
        let (last, count, expected) = parse().ok_or_else(|| {
            Error::usage(format!("`{stamp}` is not a stamp"), "copy it from the last line of a story")
        })?;
        let mut entries: Vec<Entry<'_>> =
            self.operations.iter().filter(|(_, operation)| operation.at.as_millisecond() <= last).collect();
        entries.sort_by_key(|(id, operation)| (operation.at, **id));
        // A station that was apart delivers its last few operations late, though they are older.
        let late = entries.len().saturating_sub(count);
        let stations: BTreeSet<Option<&str>> =
            entries.iter().map(|(_, operation)| Some(operation.station.as_str())).chain([None]).collect();
        let without_late = |station: Option<&str>| {
            let theirs = entries
                .iter()
                .rev()
                .filter(|(_, operation)| station.is_none_or(|name| name == operation.station));
            let missed: BTreeSet<&Id> = theirs.take(late).map(|(id, _)| *id).collect();
            entries.iter().filter(|(id, _)| !missed.contains(id)).copied().collect::<Vec<_>>()
        };
        let known = stations
            .into_iter()
            .map(without_late)
            .find(|known| known.len() == count && digest(known) == expected);
        Ok(known.map(|known| {
            Self::of(known.into_iter().map(|(id, operation)| (*id, operation.clone())).collect())
        }))
    }
}
