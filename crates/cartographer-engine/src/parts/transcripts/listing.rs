//! Finds the transcripts in the folders that the settings name.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use cartographer_core::base::text::clean_line;
use cartographer_core::read::transcript::{FileKind, agents};
use jiff::Timestamp;

use super::machine::usual_places;
use crate::os::home::Home;
use crate::os::{clock, files};

const DEEPEST: usize = 8;

/// A file's length and time, which change when it does.
pub(crate) type Stamp = (u64, Timestamp);

#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<(PathBuf, Stamp)>,
    /// Why some folders could not be listed.
    pub(super) problems: Vec<String>,
}

/// Where SQLite keeps the newest writes of the database at `path`.
pub(super) fn journal_of(path: &Path) -> PathBuf {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-wal");
    journal.into()
}

pub(super) fn stamp(path: &Path) -> io::Result<Stamp> {
    let own = std::fs::metadata(path)?;
    let journal = std::fs::metadata(journal_of(path)).ok();
    let parts = || [&own].into_iter().chain(&journal);
    Ok((parts().map(|part| part.len()).sum(), parts().map(clock::modified).max().unwrap_or_default()))
}

impl Listing {
    pub(crate) fn of(home: &Home) -> Self {
        let mut listing = Self::default();
        let mut real_paths = BTreeSet::new();
        // An agent makes its folder with its first session.
        let is_yet_to_come = |folder: &&PathBuf| {
            !folder.exists() && agents().flat_map(usual_places).any(|place| place == **folder)
        };
        for folder in home.settings.sessions.paths.iter().filter(|folder| !is_yet_to_come(folder)) {
            let walk =
                walkdir::WalkDir::new(folder).max_depth(DEEPEST).follow_links(true).sort_by_file_name();
            let is_wanted = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !is_apart(&entry.file_name().to_string_lossy())
            };
            for entry in walk.into_iter().filter_entry(is_wanted) {
                match entry {
                    Ok(entry) if entry.file_type().is_file() && is_transcript(home, entry.path()) => {
                        // Two links may lead to one file.
                        let is_new = entry.path().canonicalize().is_ok_and(|real| real_paths.insert(real));
                        listing.files.extend(
                            stamp(entry.path())
                                .ok()
                                .filter(|_| is_new)
                                .map(|stamp| (entry.into_path(), stamp)),
                        );
                    }
                    Err(error) if !leads_nowhere(&error) => {
                        listing.problems.push(clean_line(&error.to_string()))
                    }
                    _ => {}
                }
            }
        }
        listing
    }
}

/// A link that loops or dangles hides no transcript.
fn leads_nowhere(error: &walkdir::Error) -> bool {
    let is_gone = error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound);
    error.loop_ancestor().is_some() || is_gone && error.depth() > 0
}

fn is_apart(name: &str) -> bool {
    ["..", ".git", "node_modules"].contains(&name) || FileKind::is_side_file(name)
}

pub(super) fn is_transcript(home: &Home, path: &Path) -> bool {
    let inside = home.settings.sessions.paths.iter().find_map(|folder| path.strip_prefix(folder).ok());
    let Some((inside, kind)) = inside.zip(FileKind::of(path)) else { return false };
    let is_render = path.starts_with(&home.state)
        || path.starts_with(home.bridge.join("MEMORY"))
        || files::name(path).starts_with("AUTOMAP.");
    // Text in an agent's own folder is its plans, logs and tools' output.
    let is_agents_own = || agents().flat_map(usual_places).any(|place| path.starts_with(place));
    !(is_render
        || inside.iter().any(|part| is_apart(&part.to_string_lossy()))
        || kind.is_prose() && is_agents_own())
}
