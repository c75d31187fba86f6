//! Where a hook leaves what the session log should get, so that it need not wait for the catalog.

use std::path::PathBuf;

use cartographer_core::base::Id;
use cartographer_core::catalog::Event;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spare;
use crate::os::files;
use crate::os::home::Home;

#[derive(Serialize, Deserialize)]
pub(crate) enum Letter {
    Events(Vec<Event>),
    /// Why a guard was not checked.
    Trouble(String),
}

pub(crate) struct Spool {
    folder: PathBuf,
}

impl Spool {
    pub(crate) fn of(home: &Home) -> Self {
        Self { folder: home.spool() }
    }

    /// A letter that cannot be left costs a count, and must not cost the agent its answer.
    pub(crate) fn post(&self, letter: &Letter) {
        let now = Timestamp::now().as_nanosecond();
        let name = format!("{now}-{}.json", Id::of("letter", &[&std::process::id().to_string()]).short());
        let leave = |folder: &PathBuf| {
            files::private_folder(folder).and_then(|()| files::cache(folder, &name, letter))
        };
        if leave(&self.folder).is_err() {
            spare::prepared(&self.folder).as_ref().map(leave);
        }
    }

    /// The oldest first, each with the file to remove once it has been saved.
    pub(crate) fn letters(&self) -> Vec<(PathBuf, Option<Letter>)> {
        let folders = spare::existing(&self.folder).into_iter().chain([self.folder.clone()]);
        let paths = folders
            .flat_map(|folder| files::list(&folder))
            .filter(|path| files::name(path).ends_with(".json"));
        paths.map(|path| (path.clone(), files::load(&path))).collect()
    }
}
