//! Reads the documents of a long walk on other threads, a little ahead of the service.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, mpsc};

use cartographer_core::features::intake::Draft;
use cartographer_core::read::rules::Rules;
use git2::Oid;

use crate::os::git::{Changed, Repo};
use crate::os::home::Home;

/// A file above this size may be a journal, of which only the end has to be read when it grows.
pub(super) const JOURNAL_BYTES: usize = 16 << 10;
/// More would only wait for the service and the indexer.
const MOST_THREADS: usize = 2;
/// These two bound the memory that waits. What does not fit is left to the service.
const COMMITS_AHEAD: usize = 256;
const BYTES_PER_COMMIT: usize = 64 << 10;

/// Documents with their bytes, by path and blob: two paths can be cleaned to the same.
pub(super) type Drafts = BTreeMap<(String, Oid), (Vec<u8>, Draft)>;

/// What can be worked out from one commit alone.
pub(super) struct Prepared {
    pub(super) changed: Vec<Changed>,
    pub(super) drafts: Drafts,
}

/// The threads take commits in turn, and end when this is dropped.
pub(super) struct ReadAhead(VecDeque<mpsc::Receiver<Option<Prepared>>>);

impl ReadAhead {
    pub(super) fn start(home: &Home, rules: &Arc<Rules>, commits: &VecDeque<Oid>) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let start = |first| {
            let share: Vec<Oid> = commits.iter().copied().skip(first).step_by(threads).collect();
            let home = home.clone();
            let rules = rules.clone();
            let (sender, prepared) = mpsc::sync_channel(COMMITS_AHEAD / threads);
            std::thread::spawn(move || {
                let repo = home.repo().ok()?;
                share.into_iter().try_for_each(|id| sender.send(prepare(&repo, &home, &rules, id)).ok())
            });
            prepared
        };
        Self((0..threads).map(start).collect())
    }

    /// The next commit. After any failure it is `None`, and the service finds and reports the cause.
    pub(super) fn next(&mut self) -> Option<Prepared> {
        let prepared = self.0.front()?.recv();
        self.0.rotate_left(1);
        prepared.ok()?
    }
}

fn prepare(repo: &Repo, home: &Home, rules: &Rules, id: Oid) -> Option<Prepared> {
    let commit = repo.commit(id).ok()?;
    let odb = repo.git.odb().ok()?;
    let changed = repo.changes(&commit).ok()?;
    let subject = Repo::describe(&commit, &[]).0.subject;
    let mut room = BYTES_PER_COMMIT;
    let draft = |change: &Changed| {
        let size = odb.read_header(change.new?).ok()?.0;
        // Of a journal that has grown, the service reads only the end.
        room = room.checked_sub(size).filter(|_| change.old.is_none() || size <= JOURNAL_BYTES)?;
        // A file in LFS is larger than its blob.
        let bytes = repo.document_bytes(change.new?).filter(|bytes| bytes.len() == size)?;
        let draft = Draft::read(rules, &change.path, &bytes, &subject);
        Some(((change.path.clone(), change.new?), (bytes, draft)))
    };
    let drafts = changed.iter().filter(|change| home.is_document(&change.path)).filter_map(draft).collect();
    Some(Prepared { changed, drafts })
}
