//! What an agent is told at each beat of its session. Everything cites its source.

mod boot;
mod budget;
mod draft;
mod identity;
mod lace;
mod position;
mod sheet;
mod story;
mod waking;

use jiff::Timestamp;
use position::Position;

use crate::base::Result;
use crate::features::documents::Documents;
use crate::features::portrait::{Album, Identity};
use crate::features::snapshot::Snapshot;
use crate::model::project::Project;
use crate::views::map::FleetMap;

pub use draft::{Listener, StoryDraft};
pub use lace::{Answers, Check, Knot};

pub use story::{DEFAULT_BUDGET, Occasion, Story, since as story_since};

/// The story, the checks and the draft handoff of one crew member.
pub struct Briefing<'a> {
    position: Position<'a>,
}

impl<'a> Briefing<'a> {
    /// `project` is the one that the agent works in, if that is known.
    pub fn new(
        snapshot: &'a Snapshot<'_>,
        map: &'a FleetMap,
        crew: &str,
        project: Option<Project>,
        documents: Documents<'a>,
    ) -> Self {
        Self { position: Position::new(snapshot.confirmed(), snapshot.work(), map, crew, project, documents) }
    }

    /// Who they are now, and what has changed since the last snapshot.
    pub fn identity(&self, album: &Album) -> Result<Identity> {
        let Position { confirmed, member, map, .. } = &self.position;
        let portrait = identity::portrait(&self.position);
        let is_addressed = confirmed
            .memory
            .in_force()
            .any(|kept| kept.fact.crew.as_ref().is_some_and(|crew| crew.eq_ignore_ascii_case(&member.name)));
        if !self.position.is_known && !is_addressed && portrait.relations.is_empty() {
            let names: Vec<&str> = map.crew.iter().map(|member| member.name.as_str()).collect();
            let remedy = if names.is_empty() {
                "name them under `[crew]` in the settings".into()
            } else {
                format!("the crew is {}", crate::model::alert::some_of(&names, 12))
            };
            return Err(crate::base::Error::new(format!("{} is unknown to the bridge", member.name), remedy));
        }
        Ok(portrait.against(album.of(&member.name)))
    }

    /// What a waking agent reads before it works, in at most `budget` characters.
    pub fn story(&self, budget: usize) -> Result<Story> {
        let Position { confirmed, member, project, now, .. } = &self.position;
        let here: rustc_hash::FxHashSet<_> =
            confirmed.facts_for(&member.name, project.as_ref()).iter().map(|fact| fact.id).collect();
        let listener = Listener {
            occasion: Occasion::Start,
            needs: &|id| here.contains(&id),
            is_in_project: project.is_some(),
        };
        self.draft().tell(listener, *now, budget)
    }

    /// The story with the facts of every project.
    pub fn draft(&self) -> StoryDraft {
        waking::draft(&self.position)
    }

    /// The fifteen checks. `map_stale_after` is that of the map on disk, if there is one.
    pub fn lace(&self, map_stale_after: Option<Timestamp>) -> Vec<Check> {
        lace::checks(&self.position, map_stale_after)
    }

    /// Their yield, with `given` taken in.
    pub fn answered(&self, given: &Answers) -> Result<crate::model::progress::Yield> {
        lace::answered(&self.position, given)
    }

    /// The stem of a file name for a draft handoff, and its text.
    pub fn sheet(&self) -> (String, String) {
        sheet::draft(&self.position)
    }
}
