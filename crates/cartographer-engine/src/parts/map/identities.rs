//! Takes a snapshot of each crew member's identity when one is due, and draws it beside the map.

use cartographer_core::base::text::slug;
use cartographer_core::base::{Id, Result};
use cartographer_core::features::documents::Documents;
use cartographer_core::features::portrait::Album;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::views::briefing::Briefing;
use cartographer_core::views::map::FleetMap;

use crate::os::files;
use crate::os::git::Repo;
use crate::os::home::Home;
use crate::parts::renders::{RenderFolder, Renders};

const MOST_CREW: usize = 50;
/// An earlier snapshot cannot be drawn again, so they are kept outside the catalog.
const ALBUM_FILE: &str = "identities.json";

pub(crate) fn album(home: &Home) -> Album {
    files::load(&home.state.join(ALBUM_FILE)).unwrap_or_default()
}

/// Git ignores every name that begins so.
pub(super) fn path_of(crew: &str) -> String {
    let plain = Some(slug(crew, 40)).filter(|slug| slug.eq_ignore_ascii_case(crew));
    format!("STATUS/AUTOMAP.local.identity.{}.md", plain.unwrap_or_else(|| Id::of("crew", &[crew]).short()))
}

/// Says whether any was due.
pub(crate) fn refresh(
    map: &FleetMap,
    snapshot: &Snapshot<'_>,
    documents: Documents<'_>,
    home: &Home,
    repo: &Repo,
) -> Result<bool> {
    let mut album = album(home);
    let names = map.crew.iter().take(MOST_CREW).map(|member| &member.name);
    let due: Vec<&String> = names.filter(|name| album.is_due(name, &home.settings, snapshot.now)).collect();
    for name in &due {
        let identity = Briefing::new(snapshot, map, name, None, documents).identity(&album)?;
        Renders::new(home, repo, RenderFolder::STATUS)?.write(&path_of(name), &identity.markdown())?;
        album.keep(identity.portrait);
    }
    if due.is_empty() { Ok(false) } else { files::cache(&home.state, ALBUM_FILE, &album).map(|()| true) }
}
