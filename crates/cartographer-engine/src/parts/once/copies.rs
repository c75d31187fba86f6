//! Each key's latest record, in the state folder. It outlives whatever happens to refs and objects.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use cartographer_core::base::{ObjectId, Result};
use cartographer_core::model::once::Record;
use serde::{Deserialize, Serialize};

use crate::os::files;
use crate::os::home::Home;

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) commit: ObjectId,
    pub(super) record: Record,
}

pub(super) struct Copies {
    folder: PathBuf,
}

impl Copies {
    pub(super) fn of(home: &Home) -> Self {
        // Beside the outbox, which all work trees of a clone share.
        Self { folder: home.outbox.with_file_name("once") }
    }

    pub(super) fn lock(&self, id: &str, patience: Duration) -> Result<Option<File>> {
        files::private_folder(&self.folder)?;
        files::lock(&self.folder.join(id), patience)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = String> {
        let paths = files::list(&self.folder).into_iter();
        paths.filter_map(|path| Some(files::name(&path).strip_suffix(".json")?.to_owned()))
    }

    pub(super) fn load(&self, id: &str) -> Option<Saved> {
        files::load(&self.folder.join(format!("{id}.json")))
    }

    pub(super) fn save(&self, id: &str, saved: &Saved) -> Result<()> {
        files::save(&self.folder.join(format!("{id}.json")), saved)
    }
}
