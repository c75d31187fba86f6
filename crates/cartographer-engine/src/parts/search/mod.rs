//! Search over memories, cards and documents, and the upkeep of its indexes.
//!
//! Owns `search/` and `embeddings/` in the state folder, which are all that it writes. Reads an
//! snapshot, and the documents' text from the repository.

#[cfg(feature = "semantic")]
mod embedder;
mod entries;
mod hits;
mod index;
mod passages;
mod query;
#[cfg(feature = "semantic")]
mod semantic;
mod snippet;
mod stems;
mod succession;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::views::map::IndexCoverage;
use entries::{Content, Subject, Subjects};
use hits::Indexes;
use index::{Keys, TextIndex};

use crate::os::files::DISK_REMEDY;
use crate::os::home::Home;

pub use query::{Hit, HitType, Query};

/// The most entries in one job, which bounds the memory that their titles and quotes wait in.
const BATCH: usize = 4000;
/// During a long walk the documents are listed again once they have grown by this many, or this share.
const NEW_DOCUMENTS: usize = 600;
const NEW_SHARE: usize = 50;
/// An update of up to this many entries is worth waiting for.
const SMALL_JOB: usize = 200;

/// With more documents than this to index, a scan without the daemon leaves them to the first search.
const LARGE_BACKLOG: usize = 1000;

struct Job {
    size: usize,
    outcome: Receiver<Result<Keys>>,
}

pub(crate) struct Search {
    folder: PathBuf,
    subjects: Subjects,
    /// A long walk has brought documents that `subjects` lacks.
    has_new_documents: bool,
    /// How many of `subjects` are not in `indexed`.
    unindexed: usize,
    /// What is indexed; `None` until the index has been asked.
    indexed: Option<Keys>,
    /// Keys that were tried since the last verification, so that an unreadable blob is not tried forever.
    tried: Keys,
    must_verify: bool,
    job: Option<Job>,
    ended: Option<Result<Keys>>,
    failure: Option<Error>,
    #[cfg(feature = "semantic")]
    semantic: semantic::Semantic,
}

impl Search {
    pub(crate) fn new(home: &Home) -> Self {
        Self {
            folder: home.state.join("search"),
            subjects: Subjects::default(),
            has_new_documents: false,
            unindexed: 0,
            indexed: None,
            tried: Keys::default(),
            must_verify: false,
            job: None,
            ended: None,
            failure: None,
            #[cfg(feature = "semantic")]
            semantic: semantic::Semantic::new(home),
        }
    }

    /// Asks for the index to be checked against its checksums and the bridge.
    pub(crate) fn verify_soon(&mut self) {
        self.must_verify = true;
        self.failure = None;
        self.tried = Keys::default();
        #[cfg(feature = "semantic")]
        self.semantic.verify_soon();
    }

    /// Throws the index away, to be built again; `false` if it is being written.
    pub(crate) fn discard(&mut self) -> bool {
        if self.job.is_none() {
            let _ = std::fs::remove_dir_all(&self.folder);
            self.indexed = None;
            self.failure = None;
            self.tried = Keys::default();
        }
        self.job.is_none()
    }

    /// Lets the index keep pace with a walk that has come to this many documents.
    pub(crate) fn note_backlog(&mut self, documents: usize) {
        self.has_new_documents |= documents > self.subjects.len() + NEW_DOCUMENTS.max(documents / NEW_SHARE);
    }

    pub(crate) fn is_far_behind(&mut self, documents: usize) -> bool {
        if documents > LARGE_BACKLOG && self.indexed.is_none() && self.job.is_none() {
            self.indexed = TextIndex::keys_in(&self.folder, false);
        }
        documents > self.indexed.as_ref().map_or(0, Keys::len) + LARGE_BACKLOG
    }

    /// Takes in the last update and starts the next. `has_changed` says that the entries may have.
    pub(crate) fn update(&mut self, snapshot: &Snapshot<'_>, home: &Home, has_changed: bool) -> Result<()> {
        self.wait(Duration::ZERO);
        let has_ended = self.ended.is_some();
        match self.ended.take() {
            Some(Ok(keys)) => self.indexed = Some(keys),
            Some(Err(error)) => {
                self.indexed = None;
                self.failure = Some(error);
            }
            None => {}
        }
        let has_grown = self.job.is_none() && std::mem::take(&mut self.has_new_documents);
        if has_changed {
            self.subjects.clear();
            self.subjects.extend(entries::all(snapshot));
        } else if has_grown {
            // Listing the cards too would rank them all each time, so they wait for the walk's end.
            self.subjects.retain(|_, subject| !matches!(subject, Subject::Document(_)));
            self.subjects.extend(entries::documents(snapshot));
        }
        if has_changed || has_ended || has_grown {
            if self.job.is_none() && self.failure.is_none() {
                self.failure = self.start_job(snapshot, home).err();
            }
            let is_indexed = |key: &&u64| self.indexed.as_ref().is_some_and(|indexed| indexed.contains(key));
            self.unindexed = self.subjects.len() - self.subjects.keys().filter(is_indexed).count();
        }
        #[cfg(feature = "semantic")]
        if self.job.is_none() {
            self.semantic.update(snapshot, home, &self.subjects, has_changed || has_ended)?;
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn start_job(&mut self, snapshot: &Snapshot<'_>, home: &Home) -> Result<()> {
        if self.indexed.is_none() || self.must_verify {
            self.indexed = TextIndex::keys_in(&self.folder, std::mem::take(&mut self.must_verify));
            if self.indexed.is_none() {
                tracing::warn!("the search index is damaged, and is being rebuilt");
                self.discard();
            }
        }
        let indexed = self.indexed.get_or_insert_default();
        let remove: Vec<u64> =
            indexed.iter().copied().filter(|key| !self.subjects.contains_key(key)).collect();
        self.tried.retain(|key| !indexed.contains(key));
        let missing =
            self.subjects.iter().filter(|(key, _)| !indexed.contains(key) && self.tried.insert(**key));
        let add: Vec<(u64, Content)> = missing
            .take(BATCH)
            .filter_map(|(key, subject)| Some((*key, subject.content(snapshot)?)))
            .collect();
        if remove.is_empty() && add.is_empty() {
            self.tried.shrink_to_fit();
            return Ok(());
        }
        let repo = home.repo()?;
        let folder = self.folder.clone();
        let (sender, outcome) = mpsc::channel();
        self.job = Some(Job { size: add.len(), outcome });
        std::thread::spawn(move || {
            let texts = add.into_iter().filter_map(|(key, content)| Some((key, content.texts(&repo)?)));
            let updated = TextIndex::open(&folder)
                .and_then(|index| index.update(&remove, texts).and_then(|()| index.keys()));
            let _ = sender.send(updated.explain("cannot update the search index", DISK_REMEDY));
        });
        Ok(())
    }

    /// Waits up to `patience` for the work that is under way.
    pub(crate) fn wait(&mut self, patience: Duration) {
        match self.job.as_ref().map(|job| job.outcome.recv_timeout(patience)) {
            Some(Err(RecvTimeoutError::Timeout)) => {}
            Some(outcome) => {
                self.job = None;
                self.ended = Some(
                    outcome.unwrap_or_else(|_| Err(Error::new("the indexer stopped", "run `automap scan`"))),
                );
            }
            None => {
                #[cfg(feature = "semantic")]
                self.semantic.wait(patience);
            }
        }
    }

    pub(crate) fn find(&self, snapshot: &Snapshot<'_>, home: &Home, query: &Query) -> Result<Vec<Hit>> {
        let indexes = Indexes {
            text_folder: &self.folder,
            subjects: &self.subjects,
            #[cfg(feature = "semantic")]
            semantic: &self.semantic,
        };
        indexes.find(snapshot, home, query)
    }

    /// How close the model finds each fact to `prompt`.
    #[cfg(feature = "semantic")]
    pub(crate) fn closeness(
        &self,
        snapshot: &Snapshot<'_>,
        prompt: &str,
    ) -> Vec<(cartographer_core::base::Id, f32)> {
        let facts: Subjects = entries::facts(snapshot).collect();
        let fact =
            |(key, cosine)| if let Subject::Fact(id) = facts.get(&key)? { Some((*id, cosine)) } else { None };
        self.semantic.cosines(prompt, &facts).into_iter().filter_map(fact).collect()
    }

    pub(crate) fn is_working(&self) -> bool {
        self.job.is_some() || self.ended.is_some()
    }

    pub(crate) fn is_job_small(&self) -> bool {
        self.job.as_ref().is_none_or(|job| job.size <= SMALL_JOB)
    }

    /// Entries that work under way has yet to get to.
    pub(crate) fn backlog(&self) -> usize {
        let backlog = if self.is_working() { self.unindexed } else { 0 };
        #[cfg(feature = "semantic")]
        let backlog = backlog + self.semantic.backlog();
        backlog
    }

    pub(crate) fn report(&self, snapshot: &Snapshot<'_>, is_current: bool) -> Vec<IndexCoverage> {
        let listed: Vec<u64> = if is_current {
            self.subjects.keys().copied().collect()
        } else {
            entries::all(snapshot).map(|(key, _)| key).collect()
        };
        let asked =
            self.indexed.is_none().then(|| TextIndex::keys_in(&self.folder, false).unwrap_or_default());
        let indexed = self.indexed.as_ref().or(asked.as_ref());
        let text = IndexCoverage::new(
            "search",
            listed.iter().filter(|key| indexed.is_some_and(|indexed| indexed.contains(key))).count(),
            listed.len(),
        );
        let coverage = [text].into_iter();
        #[cfg(feature = "semantic")]
        let coverage = coverage.chain(self.semantic.report(&listed));
        coverage.collect()
    }
}

impl Drop for Search {
    /// The next process must find the index's lock free.
    fn drop(&mut self) {
        if self.job.is_some() {
            self.wait(Duration::from_secs(5));
        }
    }
}
