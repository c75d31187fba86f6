//! What an agent is told at each beat of its session. Everything cites its source.

mod boot;
mod identity;
mod lace;
mod position;
mod sheet;
mod waking;

use std::marker::PhantomData;

use jiff::Timestamp;

pub use lace::{Check, Knot};
use position::Position;

use crate::fleet::FleetMap;
use crate::portrait::{Album, Identity};
use crate::project::Project;
use crate::shelf::Shelf;
pub use crate::story::{DEFAULT_BUDGET, Occasion, ShortStory, Skip, Story};
use crate::{Outlook, Result};

/// The story, the checks and the draft handoff of one crew member.
pub struct Briefing<'a, 'atlas> {
    position: Position<'a>,
    outlook: PhantomData<&'a Outlook<'atlas>>,
}

impl<'a, 'atlas> Briefing<'a, 'atlas> {
    /// `project` is the folder that the agent works in, if that is known.
    pub fn new(
        outlook: &'a Outlook<'atlas>,
        map: &'a FleetMap,
        crew: &str,
        project: Option<&'a str>,
    ) -> Self {
        Self::in_project(outlook, map, crew, project.map(Project::named), Shelf::EMPTY)
    }

    /// The same in a project that has been looked up.
    pub fn in_project(
        outlook: &'a Outlook<'atlas>,
        map: &'a FleetMap,
        crew: &str,
        project: Option<Project>,
        shelf: Shelf<'a>,
    ) -> Self {
        Self {
            position: Position::new(outlook.confirmed(), outlook.work(), map, crew, project, shelf),
            outlook: PhantomData,
        }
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
                format!("the crew is {}", crate::alert::some_of(&names, 12))
            };
            return Err(crate::Error::new(format!("{} is unknown to the bridge", member.name), remedy));
        }
        Ok(portrait.against(album.of(&member.name)))
    }

    /// What a waking agent reads before it works, in at most `budget` characters.
    pub fn story(&self, budget: usize) -> Result<Story> {
        self.story_on(Occasion::Start, budget)
    }

    /// The story for any occasion.
    pub fn story_on(&self, occasion: Occasion, budget: usize) -> Result<Story> {
        waking::story(&self.position, occasion, budget)
    }

    /// The fifteen checks. `map_stale_after` is that of the map on disk, if there is one.
    pub fn lace(&self, map_stale_after: Option<Timestamp>) -> Vec<Check> {
        lace::checks(&self.position, map_stale_after)
    }

    /// The stem of a file name for a draft handoff, and its text.
    pub fn sheet(&self) -> (String, String) {
        sheet::draft(&self.position)
    }
}
