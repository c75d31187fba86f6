//! This machine, as far as a transcript format may ask about it.

use std::path::{Path, PathBuf};

use cartographer_core::base::text::decode;
use cartographer_core::read::transcript::{Agent, Surroundings, UsualPlace};

use crate::os::files;

pub(crate) enum Machine {
    /// The files beside a transcript, and the agents' own settings.
    Whole,
    /// Only the first, so that a loose file reads the same for every user.
    Nearby,
}

impl Surroundings for Machine {
    fn read(&self, path: &Path) -> Option<String> {
        decode(&files::read_limited(Some(path).filter(|path| path.is_file())?).ok()?)
    }

    fn folders_in(&self, path: &Path) -> Vec<String> {
        files::list(path)
            .iter()
            .filter(|path| path.is_dir())
            .map(|path| files::name(path).to_string())
            .collect()
    }

    fn locate(&self, place: &UsualPlace) -> Option<PathBuf> {
        let variable =
            |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        std::env::home_dir().filter(|_| matches!(self, Self::Whole)).map(|home| place.path(&home, variable))
    }
}

/// Where `agent` would keep its transcripts for this user.
pub fn usual_places(agent: &Agent) -> Vec<PathBuf> {
    let mut places: Vec<PathBuf> =
        agent.places.iter().filter_map(|place| Machine::Whole.locate(place)).collect();
    places.dedup();
    places
}
