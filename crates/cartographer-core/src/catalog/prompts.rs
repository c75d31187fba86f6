//! The operator's prompts, kept while their transcripts exist, and an index of the points that have been made.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Sighting, Source, Table};
use crate::base::Id;
use crate::language::subject::{Stance, Subject};
use crate::read::transcript::Said;

/// A point is sought among this many of the latest that have each of its words, so the work for one prompt has a limit.
const LATEST_WITH_WORD: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Prompt {
    pub(crate) said: Said,
    pub(crate) source: Source,
    /// The name of the agent that it was typed to.
    pub(crate) agent: String,
    /// The same for every folder and work tree of one project.
    pub(crate) project: Id,
    /// What the agent then added to an instruction file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) wrote: String,
    /// Its sentences that made no card, and would if they were said again.
    pub(crate) remarks: Vec<(String, Subject)>,
    /// The signals that it has given.
    pub(crate) sightings: Vec<Id>,
}

impl Prompt {
    /// `identity` is that of its record.
    pub(crate) fn id_of(identity: &str) -> Id {
        Id::of("prompt", &[identity])
    }
}

/// Where a point was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Point {
    Sighting(Id),
    /// A prompt, and the position among its remarks.
    Remark(Id, usize),
}

#[derive(Default)]
pub(crate) struct Points(FxHashMap<u32, Vec<(Point, crate::language::subject::Signature)>>);

impl Points {
    pub(crate) fn among(sightings: &Table<Id, Sighting>, prompts: &Table<Id, Prompt>) -> Self {
        let remarks = prompts.iter().flat_map(|(id, prompt)| {
            let numbered = prompt.remarks.iter().enumerate();
            numbered.map(|(position, (_, subject))| (prompt.source.at, Point::Remark(*id, position), subject))
        });
        let durable = sightings.values().filter(|sighting| sighting.sketch.is_some());
        let mut all: Vec<_> =
            durable.map(|it| (it.first_seen(), Point::Sighting(it.id), &it.subject)).chain(remarks).collect();
        all.sort_by_key(|(at, ..)| *at);
        let mut points = Self::default();
        all.into_iter().for_each(|(_, point, subject)| points.add(point, subject));
        points
    }

    pub(crate) fn add(&mut self, point: Point, subject: &Subject) {
        subject
            .words()
            .iter()
            .for_each(|word| self.0.entry(*word).or_default().push((point, subject.signature())));
    }

    /// An earlier making of the same point, a sighting if there is one. `look_up` gives the subjects of those that count.
    pub(crate) fn same_as<'a>(
        &self,
        subject: &Subject,
        look_up: impl Fn(Point) -> Option<&'a Subject>,
    ) -> Option<Point> {
        let lists = subject.words().iter().filter_map(|word| self.0.get(word));
        let candidates = lists.flat_map(|points| points.iter().rev().take(LATEST_WITH_WORD));
        let candidates =
            candidates.filter(|(_, other)| subject.may_be_close_to(*other)).map(|(point, _)| *point);
        let same = candidates
            .filter(|point| look_up(*point).and_then(|other| subject.stance_to(other)) == Some(Stance::Same));
        same.min_by_key(|point| matches!(point, Point::Remark(..)))
    }
}
