//! Collects the ledger's files from every place that counts, and keeps the outbox in step with them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cartographer_core::base::{Id, Result};
use cartographer_core::model::ledger::{LEDGER_FOLDER, Ledger, LedgerFile};
use git2::Oid;

use super::outbox::{self, Documents, Outbox};
use crate::os::files;
use crate::os::git::{Repo, Tips};

pub(super) type Names = BTreeSet<String>;

/// Which sound files each place has.
#[derive(Default)]
pub(super) struct Places {
    pub(super) head: Names,
    pub(super) upstream: Names,
    /// This station's own operations that the remote's main branch is not known to have.
    pub(super) waiting: BTreeMap<String, LedgerFile>,
    /// Why some files of the outbox, of which there is no other copy, do not count.
    pub(super) damage: Vec<String>,
}

/// The files that have been read from git, by name and blob.
pub(super) type Copies = BTreeMap<(String, Oid), LedgerFile>;

pub(super) struct Gathering {
    pub(super) copies: Copies,
    files: BTreeMap<String, LedgerFile>,
    pub(super) places: Places,
    /// What the remote's main branch has, if it is known. It does not count unless it is the upstream too.
    published: Option<Names>,
    sent: BTreeMap<String, PathBuf>,
    seen: BTreeMap<String, PathBuf>,
    /// Damaged files in the outbox that a copy elsewhere can replace.
    mendable: Names,
}

impl Gathering {
    /// `originals` are ledger files that a commit changed or removed, and that still count.
    pub(super) fn new(
        repo: &Repo,
        tips: &Tips,
        outbox: &Outbox,
        originals: &[(String, Oid)],
        earlier: Copies,
    ) -> Self {
        let mut blobs =
            Blobs { repo, earlier, copies: Copies::new(), known: BTreeMap::new(), files: BTreeMap::new() };
        blobs.take(originals.to_vec());
        let mut places = Places {
            head: blobs.take(repo.folder_at(tips.head, LEDGER_FOLDER)),
            upstream: blobs.take(repo.folder_at(tips.upstream, LEDGER_FOLDER)),
            ..Places::default()
        };
        let mut files = std::mem::take(&mut blobs.files);
        let published = tips.published.map(|tip| blobs.take(repo.folder_at(Some(tip), LEDGER_FOLDER)));

        // The waiting ones first: a file that another work tree moves on meanwhile is then found in `sent/`.
        let mut damaged = BTreeMap::new();
        for path in outbox.paths(Documents::Waiting) {
            match outbox::read(&path) {
                Some(Ok(file)) => drop(places.waiting.insert(file.name.clone(), file)),
                Some(Err(cause)) => drop(damaged.insert(files::name(&path), cause)),
                None => {}
            }
        }
        files.extend(places.waiting.clone());
        let [sent, seen] = [Documents::Sent, Documents::Seen].map(|documents| {
            BTreeMap::from_iter(outbox.paths(documents).into_iter().map(|path| (files::name(&path), path)))
        });
        for (name, path) in sent.iter().chain(&seen) {
            match (!files.contains_key(name)).then(|| outbox::read(path)).flatten() {
                Some(Ok(file)) => drop(files.insert(name.clone(), file)),
                Some(Err(cause)) => drop(damaged.insert(name.clone(), cause)),
                None => {}
            }
        }
        let mendable = damaged.keys().filter(|name| files.contains_key(*name)).cloned().collect();
        damaged.retain(|name, _| !files.contains_key(name));
        places.damage = damaged.into_values().chain(outbox.unlistable()).collect();
        Self { copies: blobs.copies, files, places, published, sent, seen, mendable }
    }

    /// The same for the same files, wherever they are.
    pub(super) fn digest(&self) -> Id {
        Id::of("ledger", &self.files.values().map(|file| file.content.as_str()).collect::<Vec<_>>())
    }

    pub(super) fn ledger(&self, earlier: Ledger) -> Ledger {
        earlier.replaced_by(self.files.values())
    }

    /// Moves on what has been published, takes back what a forced push has removed, copies what is new
    /// upstream, and removes what the operator has given up.
    pub(super) fn tidy(&mut self, outbox: &Outbox, ledger: &Ledger) -> Result<()> {
        let is_published = |name: &str| self.published.as_ref().map(|published| published.contains(name));
        for (name, file) in
            self.files.iter().filter(|(name, file)| !ledger.is_dropped(name) && file.is_intact())
        {
            let is_waiting = self.places.waiting.contains_key(name);
            let is_sent = self.sent.contains_key(name);
            if !is_waiting && (self.mendable.contains(name) || (is_sent && is_published(name) == Some(false)))
            {
                outbox.put(Documents::Waiting, file)?;
                self.places.waiting.insert(name.clone(), file.clone());
            } else if is_waiting && is_published(name) == Some(true) {
                outbox.put(Documents::Sent, file)?;
                outbox.remove_waiting(name)?;
                self.places.waiting.remove(name);
            } else if !is_waiting
                && !is_sent
                && self.places.upstream.contains(name)
                && !self.seen.contains_key(name)
            {
                outbox.put(Documents::Seen, file)?;
            }
        }
        let mut all = [Documents::Waiting, Documents::Sent, Documents::Seen]
            .into_iter()
            .flat_map(|documents| outbox.paths(documents));
        all.try_for_each(
            |path| if ledger.is_dropped(&files::name(&path)) { files::remove(&path) } else { Ok(()) },
        )
    }
}

/// Reads each blob once, however many trees have it.
struct Blobs<'a> {
    repo: &'a Repo,
    earlier: Copies,
    copies: Copies,
    /// Whether each is sound.
    known: BTreeMap<(String, Oid), bool>,
    files: BTreeMap<String, LedgerFile>,
}

impl Blobs<'_> {
    fn take(&mut self, entries: Vec<(String, Oid)>) -> Names {
        entries.into_iter().filter(|entry| self.is_sound(entry)).map(|(name, _)| name).collect()
    }

    fn is_sound(&mut self, entry @ (name, blob): &(String, Oid)) -> bool {
        *self.known.entry(entry.clone()).or_insert_with(|| {
            let read = || self.repo.bytes(*blob).map(|bytes| LedgerFile::new(name, &bytes));
            let file = self.earlier.remove(entry).or_else(read);
            self.copies.extend(file.clone().map(|file| (entry.clone(), file)));
            // A later format may name its files otherwise; it is reported, and never counted.
            let file = file.filter(|file| {
                file.is_intact() || (file.newer_version().is_some() && !self.files.contains_key(name))
            });
            file.map(|file| self.files.insert(name.clone(), file)).is_some()
        })
    }
}
