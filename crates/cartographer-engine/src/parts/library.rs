//! Gives the views the text of the bridge's documents.

use std::cell::OnceCell;

use cartographer_core::base::ObjectId;
use cartographer_core::features::documents::Library;
use cartographer_core::read::rules::Rules;
use jiff::Timestamp;

use crate::os::clock;
use crate::os::git::{Repo, oid};
use crate::parts::configuration::Configuration;

pub(crate) struct BridgeLibrary<'a> {
    configuration: &'a Configuration,
    repo: OnceCell<Option<Repo>>,
}

impl<'a> BridgeLibrary<'a> {
    pub(crate) fn new(configuration: &'a Configuration) -> Self {
        Self { configuration, repo: OnceCell::new() }
    }

    fn repo(&self) -> Option<&Repo> {
        self.repo.get_or_init(|| self.configuration.home.repo().ok()).as_ref()
    }
}

impl Library for BridgeLibrary<'_> {
    fn text(&self, blob: ObjectId) -> Option<String> {
        self.repo()?.text(oid(blob))
    }

    fn file(&self, path: &str) -> Option<(u64, Timestamp)> {
        let home = &self.configuration.home;
        let on_disk = home.render_root().join(path).metadata().ok().filter(std::fs::Metadata::is_file);
        let committed =
            || Some((self.repo().filter(|_| home.is_bare)?.file_in_head(path)?.len() as u64, clock::now()));
        on_disk.map(|file| (file.len(), clock::modified(&file))).or_else(committed)
    }

    fn rules(&self) -> Option<&Rules> {
        self.configuration.rules().ok().map(|rules| &**rules)
    }
}
