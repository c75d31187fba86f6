//! Takes a snapshot of each crew member's identity when one is due, and draws it beside the map.

use cartographer_core::atlas::Event;
use cartographer_core::briefing::Briefing;
use cartographer_core::fleet::FleetMap;
use cartographer_core::shelf::Shelf;
use cartographer_core::text::slug;
use cartographer_core::{Id, Outlook, Result};

use crate::home::Home;
use crate::renders::{RenderFolder, Renders};
use crate::repo::Repo;

const MOST_CREW: usize = 50;

/// Git ignores every name that begins so.
pub(super) fn path_of(crew: &str) -> String {
    let plain = Some(slug(crew, 40)).filter(|slug| slug.eq_ignore_ascii_case(crew));
    format!("STATUS/AUTOMAP.local.identity.{}.md", plain.unwrap_or_else(|| Id::of("crew", &[crew]).short()))
}

/// Gives the snapshots for the session log.
pub(crate) fn refresh(
    map: &FleetMap,
    outlook: &Outlook<'_>,
    shelf: Shelf<'_>,
    home: &Home,
    repo: &Repo,
) -> Result<Vec<Event>> {
    let mut snapshots = Vec::new();
    for name in map
        .crew
        .iter()
        .take(MOST_CREW)
        .map(|member| &member.name)
        .filter(|name| outlook.is_portrait_due(name))
    {
        let identity = Briefing::in_project(outlook, map, name, None, shelf).identity()?;
        Renders::new(home, repo, RenderFolder::STATUS)?.write(&path_of(name), &identity.markdown())?;
        snapshots.push(Event::Identity(Box::new(identity.portrait)));
    }
    Ok(snapshots)
}
