//! Tails the transcripts in the folders that the settings name, and no others.
//!
//! Owns the offsets and the queue of files that have grown. Reads those files and writes none: it
//! puts sessions, signals and relapses into the catalog.

mod database;
mod ending;
mod lines;
mod listing;
mod machine;
mod records;
mod tail;
mod trouble;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Instant;

use cartographer_core::base::text::clean_line;
use cartographer_core::base::{Id, Result};
use cartographer_core::catalog::{Catalog, Table};
use cartographer_core::features::intake::BreachFinder;
use cartographer_core::guards::watchlist::Watchlist;
use cartographer_core::model::alert::Alert;
use cartographer_core::read::extract::EXTRACTOR;
use cartographer_core::read::transcript::Session;
use listing::is_transcript;
use tail::{Tail, Turn};

use crate::os::home::Home;
use crate::parts::actions::ActionIndex;
use crate::parts::configuration::Configuration;
use crate::parts::projects::Projects;
use crate::store::{NamedTable, OneRow};

pub(crate) use database::Database;
pub(crate) use ending::TranscriptEnd;
pub(crate) use lines::Lines;
pub(crate) use listing::Listing;
pub(crate) use machine::Machine;
pub use machine::usual_places;
pub(crate) use records::{Position, RecordReader};

/// How the catalog knows the transcript at `path`.
pub(crate) fn key(path: &Path) -> String {
    clean_line(&path.to_string_lossy())
}

/// How much one call has read.
#[derive(Default)]
pub(crate) struct Yield {
    pub(crate) files: usize,
    pub(crate) signals: usize,
}

pub(crate) struct Transcripts {
    tails: Table<String, Tail>,
    /// The extractor and the settings that the tails were read under.
    recipe: OneRow<Id>,
    queue: VecDeque<PathBuf>,
    must_list: bool,
    /// Why some folders could not be listed.
    unlisted: Vec<String>,
}

impl Transcripts {
    pub(crate) fn new() -> Self {
        Self {
            tails: Table::default(),
            recipe: OneRow::default(),
            queue: VecDeque::new(),
            must_list: true,
            unlisted: Vec::new(),
        }
    }

    pub(crate) fn tables(&mut self) -> [NamedTable<'_>; 2] {
        [("tail", &mut self.tails), ("hearing", &mut self.recipe)]
    }

    pub(crate) fn left(&self) -> usize {
        self.queue.len()
    }

    pub(crate) fn list_again(&mut self) {
        self.must_list = true;
    }

    pub(crate) fn queue(&mut self, home: &Home, path: PathBuf) {
        let path =
            path.to_str().and_then(|path| path.strip_suffix("-wal")).map_or(path.clone(), PathBuf::from);
        if path.is_dir() {
            self.list_again();
        } else if is_transcript(home, &path) && !self.queue.contains(&path) {
            self.queue.push_front(path);
        }
    }

    pub(crate) fn read(
        &mut self,
        configuration: &Configuration,
        watchlist: &Watchlist,
        catalog: &mut Catalog,
        deadline: Instant,
    ) -> Result<Yield> {
        let home = &configuration.home;
        if std::mem::take(&mut self.must_list) {
            self.list(home, catalog);
        }
        let mut read = Yield::default();
        if self.queue.is_empty() {
            return Ok(read);
        }
        let rules = configuration.rules()?;
        let projects = Projects::in_hindsight(home, Some(rules));
        let breaches = BreachFinder::new(watchlist, &projects, &home.settings);
        while let Some(path) = self.queue.pop_front() {
            let key = key(&path);
            let mut tail = self.tails.remove(&key).unwrap_or_default();
            let settings = &home.settings;
            let signals = &mut read.signals;
            let has_reached_end = tail.follow(&mut Turn {
                path: &path,
                key: &key,
                rules,
                settings,
                breaches,
                projects: &projects,
                actions: ActionIndex::of(home),
                steps: Vec::new(),
                catalog,
                deadline,
                signals,
            });
            read.files += 1;
            if has_reached_end.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
                catalog.transcripts.sessions.remove(&key);
                continue;
            }
            tail.problem = has_reached_end.as_ref().err().map(ToString::to_string);

            self.tails.insert(key, tail);
            if matches!(has_reached_end, Ok(false)) {
                self.queue.push_back(path);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(read)
    }

    fn list(&mut self, home: &Home, catalog: &mut Catalog) {
        let projects = format!("{:?}", home.settings.sessions.projects);
        let recipe = Id::of("hearing", &[&EXTRACTOR.to_string(), &home.settings.hearing_recipe(), &projects]);
        if *self.recipe != recipe {
            *self.recipe = recipe;
            self.tails.retain(|_, _| false);
            catalog.transcripts.sessions.retain(|_, _| false);
            catalog.transcripts.keep_prompts_of(|_| false);
        }
        let Listing { mut files, problems } = Listing::of(home);
        self.unlisted = problems;
        let present: BTreeSet<String> = files.iter().map(|(path, _)| key(path)).collect();
        self.tails.retain(|path, _| present.contains(path));
        catalog.transcripts.keep_prompts_of(|path| present.contains(path));
        catalog.transcripts.sessions.retain(|key, _| {
            present.contains(key) || key.rsplit_once('#').is_some_and(|(path, _)| present.contains(path))
        });
        ActionIndex::of(home).keep_only(catalog.transcripts.sessions.iter().map(|(key, _)| key));
        files.retain(|(path, stamp)| {
            self.tails.get(&key(path)).is_none_or(|tail| !tail.is_excluded && tail.seen != Some(*stamp))
        });
        // Live sessions first.
        files.sort_by_key(|(_, (_, modified))| std::cmp::Reverse(*modified));
        self.queue = files.into_iter().map(|(path, _)| path).collect();
    }

    pub(crate) fn alerts(&self, sessions: &Table<String, Session>) -> impl Iterator<Item = Alert> {
        trouble::of_files(&self.tails, &self.unlisted)
            .into_iter()
            .chain(trouble::of_formats(sessions, &self.tails))
    }
}
