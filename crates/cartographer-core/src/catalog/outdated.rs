//! Finds what an earlier extractor quoted at a place, so that reading it anew makes no second card.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Origin, Sighting, Source, Table};
use crate::base::Id;
use crate::base::kind::Kind;
use crate::model::signal::Lines;
use crate::read::extract::EXTRACTOR;

/// The sightings that the present extractor has neither found again nor succeeded, by where they stood.
pub(super) struct Outdated(FxHashMap<Id, Vec<(Id, Kind, Lines)>>);

/// A version of a document, a commit message or a record of a transcript.
fn text_of(source: &Source) -> Id {
    let blob = source.blob.map(|blob| blob.to_string());
    Id::of(&source.origin.to_string(), &[blob.as_deref().unwrap_or(&source.key)])
}

impl Outdated {
    pub(super) fn among(sightings: &Table<Id, Sighting>) -> Self {
        let succeeded: FxHashSet<Id> = sightings.values().filter_map(|sighting| sighting.succeeds).collect();
        let mut places: FxHashMap<Id, Vec<_>> = FxHashMap::default();
        for old in
            sightings.values().filter(|old| old.extractor() < EXTRACTOR && !succeeded.contains(&old.id))
        {
            for source in
                old.sources.iter().filter(|source| source.is_in_bridge() || source.origin == Origin::Session)
            {
                places.entry(text_of(source)).or_default().push((old.id, old.signal.kind, source.lines));
            }
        }
        Self(places)
    }

    /// The outdated sighting at `source`. Each is given out once.
    pub(super) fn claim(&mut self, kind: Kind, source: &Source) -> Option<Id> {
        if self.0.is_empty() {
            return None;
        }
        let here = self.0.get_mut(&text_of(source))?;
        let is_alike =
            |old: Kind| old == kind || (source.is_in_bridge() && old.is_durable() && kind.is_durable());
        let lines = source.extent.unwrap_or(source.lines);
        let position =
            here.iter().position(|(_, old, old_lines)| is_alike(*old) && old_lines.overlaps(lines))?;
        Some(here.remove(position).0)
    }
}
