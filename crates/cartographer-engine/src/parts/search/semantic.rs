//! Passage embeddings, computed in the background and cached by content hash.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cartographer_core::base::{Error, Id, Result};
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::views::map::IndexCoverage;

use super::embedder::Embedder;
use super::entries::{Content, Subjects};
use super::passages::passages;
use crate::os::files;
use crate::os::git::Repo;
use crate::os::home::Home;

/// Cosines lie close together, so the prior counts for less here than on BM25's scores.
pub(super) const PRIOR_POWER: f64 = 0.4;
/// What the best match by words adds to its cosine.
const WORDS_SHARE: f64 = 0.2;
const MAX_PASSAGES: usize = 400;
/// Below this, a passage is merely the least unlike the query.
const LEAST_COSINE: f32 = 0.15;
/// Vectors are stored as bytes: unit vectors of this size have no part above 0.4.
const SCALE: f32 = 320.0;
const HASH_BYTES: usize = 8;

/// What the service and the worker share.
#[derive(Default)]
struct Shared {
    embedder: OnceLock<Embedder>,
    left: AtomicUsize,
    stop: AtomicBool,
}

pub(super) struct Semantic {
    /// One file for each entry, named by its key. It holds each passage's hash and vector.
    folder: PathBuf,
    model: String,
    shared: Arc<Shared>,
    job: Option<Receiver<Result<()>>>,
    is_due: bool,
    failure: Option<Error>,
}

fn file(folder: &Path, key: u64) -> PathBuf {
    folder.join(format!("{key:016x}"))
}

impl Semantic {
    pub(super) fn new(home: &Home) -> Self {
        let model = home.settings.search.model.clone();
        let folder = home.state.join("embeddings").join(Id::of("model", &[&model]).short());
        Self { folder, model, shared: Arc::default(), job: None, is_due: false, failure: None }
    }

    pub(super) fn verify_soon(&mut self) {
        self.failure = None;
        self.is_due = true;
    }

    fn embedded(&self) -> HashSet<u64> {
        files::list(&self.folder)
            .iter()
            .filter_map(|path| u64::from_str_radix(&files::name(path), 16).ok())
            .collect()
    }

    pub(super) fn update(
        &mut self,
        snapshot: &Snapshot<'_>,
        home: &Home,
        subjects: &Subjects,
        has_changed: bool,
    ) -> Result<()> {
        if self.model != home.settings.search.model {
            *self = Self::new(home);
        }
        self.wait(Duration::ZERO);
        self.is_due |= has_changed;
        if self.job.is_none()
            && self.failure.is_none()
            && !self.model.is_empty()
            && std::mem::take(&mut self.is_due)
        {
            let embedded = self.embedded();
            let stale: Vec<u64> =
                embedded.iter().copied().filter(|key| !subjects.contains_key(key)).collect();
            let missing = subjects.iter().filter(|(key, _)| !embedded.contains(key));
            let work: Vec<(u64, Content)> =
                missing.filter_map(|(key, subject)| Some((*key, subject.content(snapshot)?))).collect();
            if !work.is_empty() {
                let repo = home.repo()?;
                let folder = self.folder.clone();
                let model = self.model.clone();
                let shared = self.shared.clone();
                let (sender, job) = mpsc::channel();
                shared.left.store(work.len(), Ordering::Relaxed);
                std::thread::spawn(move || {
                    sender.send(embed_all(&shared, &model, &repo, &folder, work, &stale))
                });
                self.job = Some(job);
            }
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(super) fn wait(&mut self, patience: Duration) {
        match self.job.as_ref().map(|job| job.recv_timeout(patience)) {
            Some(Err(RecvTimeoutError::Timeout)) | None => {}
            Some(ended) => {
                self.job = None;
                self.failure = ended.ok().and_then(Result::err);
            }
        }
    }

    pub(super) fn backlog(&self) -> usize {
        self.job.as_ref().map_or(0, |_| self.shared.left.load(Ordering::Relaxed).max(1))
    }

    pub(super) fn report(&self, keys: &[u64]) -> Option<IndexCoverage> {
        let embedded = self.embedded();
        (!self.model.is_empty()).then(|| {
            IndexCoverage::new(
                "semantic",
                keys.iter().filter(|key| embedded.contains(key)).count(),
                keys.len(),
            )
        })
    }

    /// The closest entries, the best first.
    pub(super) fn search(&self, query: &str, subjects: &Subjects, limit: usize) -> Vec<(u64, f32)> {
        let mut ranking = self.cosines(query, subjects);
        ranking.retain(|(_, cosine)| *cosine >= LEAST_COSINE);
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking.truncate(limit);
        ranking
    }

    /// Entries by their best passage. Empty until there is a model and something embedded.
    pub(super) fn cosines(&self, query: &str, subjects: &Subjects) -> Vec<(u64, f32)> {
        let embedded: Vec<u64> =
            self.embedded().into_iter().filter(|key| subjects.contains_key(key)).collect();
        let embedder =
            (!embedded.is_empty()).then(|| self.shared.embedder(&self.model, false).ok()).flatten();
        let Some(asked) = embedder.and_then(|embedder| embedder.embed(query).ok()) else { return Vec::new() };
        let cosine = |passage: &[u8]| {
            passage[HASH_BYTES..]
                .iter()
                .zip(&asked)
                .map(|(stored, part)| f32::from(stored.cast_signed()) * part)
                .sum::<f32>()
                / SCALE
        };
        let best = |key: u64| {
            std::fs::read(file(&self.folder, key))
                .ok()?
                .chunks_exact(HASH_BYTES + asked.len())
                .map(cosine)
                .reduce(f32::max)
        };
        embedded.into_iter().filter_map(|key| Some((key, best(key)?))).collect()
    }
}

impl Drop for Semantic {
    fn drop(&mut self) {
        self.shared.stop.store(true, Ordering::Relaxed);
    }
}

impl Shared {
    fn embedder(&self, model: &str, may_download: bool) -> Result<&Embedder> {
        match self.embedder.get() {
            Some(embedder) => Ok(embedder),
            None => Embedder::load(model, may_download).map(|loaded| self.embedder.get_or_init(|| loaded)),
        }
    }
}

/// An edited or renamed document takes its unchanged passages from the `stale` files.
fn embed_all(
    shared: &Shared,
    model: &str,
    repo: &Repo,
    folder: &Path,
    work: Vec<(u64, Content)>,
    stale: &[u64],
) -> Result<()> {
    let embedder = shared.embedder(model, true)?;
    let size = HASH_BYTES + embedder.embed("")?.len();
    let earlier: Vec<u8> = stale
        .iter()
        .filter_map(|key| std::fs::read(file(folder, *key)).ok())
        .filter(|bytes| bytes.len() % size == 0)
        .flatten()
        .collect();
    let known: HashMap<&[u8], &[u8]> =
        earlier.chunks_exact(size).map(|passage| (&passage[..HASH_BYTES], passage)).collect();
    for (key, content) in work {
        let mut stored = Vec::new();
        let title = content.title.lines().next().unwrap_or("");
        for passage in passages(&content.body(repo).unwrap_or_default()).into_iter().take(MAX_PASSAGES) {
            let text = format!("{title}. {passage}");
            let hash = Id::of("passage", &[&text]).number().to_le_bytes();
            match known.get(&hash[..]) {
                _ if shared.stop.load(Ordering::Relaxed) => return Ok(()),
                Some(passage) => stored.extend_from_slice(passage),
                None => stored.extend(
                    hash.into_iter().chain(
                        embedder
                            .embed(&text)?
                            .into_iter()
                            .map(|part| ((part * SCALE).round() as i8).cast_unsigned()),
                    ),
                ),
            }
        }
        files::replace(&file(folder, key), &stored)?;
        shared.left.fetch_sub(1, Ordering::Relaxed);
    }
    stale.iter().try_for_each(|key| files::remove(&file(folder, *key)))
}

/// Both rankings have their best first.
pub(super) fn fuse(by_words: Vec<(u64, f64)>, by_meaning: Vec<(u64, f64)>) -> Vec<(u64, f64)> {
    if by_meaning.is_empty() {
        return by_words;
    }
    let best = by_words.first().map_or(1.0, |(_, score)| *score);
    let mut scores: HashMap<u64, f64> = by_meaning.into_iter().collect();
    for (key, score) in by_words {
        *scores.entry(key).or_insert(f64::from(LEAST_COSINE)) += WORDS_SHARE * score / best;
    }
    let mut fused: Vec<(u64, f64)> = scores.into_iter().collect();
    fused.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    fused
}
