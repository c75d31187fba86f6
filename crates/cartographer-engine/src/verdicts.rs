//! Gathers the ledger from HEAD, the upstream and the outbox. It needs neither sled nor the daemon.

use std::collections::{BTreeMap, BTreeSet};

use cartographer_core::ledger::{LEDGER_FOLDER, Ledger, LedgerFile};
use git2::Oid;

use crate::repo::{Repo, Tips};
use crate::store::Outbox;

/// All that the ledger depends on, cheap to compare.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Fingerprint {
    trees: [Option<Oid>; 2],
    outbox: Vec<String>,
    originals: Vec<(String, Oid)>,
}

impl Fingerprint {
    /// `originals` are ledger files that a commit changed or removed, and that still count.
    pub(crate) fn take(repo: &Repo, tips: &Tips, outbox: &Outbox, originals: Vec<(String, Oid)>) -> Self {
        Self {
            trees: [tips.head, tips.upstream].map(|tip| repo.entry_at(tip?, LEDGER_FOLDER)),
            outbox: outbox.names(),
            originals,
        }
    }
}

#[derive(Default)]
pub(crate) struct Verdicts {
    pub(crate) ledger: Ledger,
    pub(crate) fingerprint: Fingerprint,
    /// The names of the intact files in each place.
    pub(crate) in_head: BTreeSet<String>,
    pub(crate) upstream: BTreeSet<String>,
}

impl Verdicts {
    pub(crate) fn gather(repo: &Repo, tips: &Tips, outbox: &Outbox, fingerprint: Fingerprint) -> Self {
        let mut files: BTreeMap<String, LedgerFile> = BTreeMap::new();
        let mut read: BTreeMap<(String, Oid), bool> = BTreeMap::new();
        let mut take = |entries: Vec<(String, Oid)>| {
            let mut counts = |entry: &(String, Oid)| {
                *read.entry(entry.clone()).or_insert_with(|| {
                    let file = repo.bytes(entry.1).map(|bytes| LedgerFile::new(&entry.0, &bytes));
                    // A later format may name its files otherwise; it is reported, and never counted.
                    let file = file.filter(|file| {
                        file.is_intact()
                            || (file.newer_version().is_some() && !files.contains_key(&file.name))
                    });
                    file.map(|file| files.insert(entry.0.clone(), file)).is_some()
                })
            };
            entries
                .into_iter()
                .filter(|entry| counts(entry))
                .map(|(name, _)| name)
                .collect::<BTreeSet<String>>()
        };
        take(fingerprint.originals.clone());
        let (in_head, upstream) = (
            take(repo.folder_at(tips.head, LEDGER_FOLDER)),
            take(repo.folder_at(tips.upstream, LEDGER_FOLDER)),
        );
        let waiting = fingerprint
            .outbox
            .iter()
            .filter(|name| !in_head.contains(*name))
            .filter_map(|name| outbox.get(name));
        files.extend(waiting.filter(LedgerFile::is_intact).map(|file| (file.name.clone(), file)));
        Self { ledger: Ledger::replay(files.values()), fingerprint, in_head, upstream }
    }

    pub(crate) fn read(repo: &Repo, home: &crate::Home) -> Self {
        let (tips, outbox) = (repo.tips(home), Outbox::of(home));
        Self::gather(repo, &tips, &outbox, Fingerprint::take(repo, &tips, &outbox, Vec::new()))
    }

    /// Operations in the outbox that the upstream lacks.
    pub(crate) fn unpushed(&self) -> impl Iterator<Item = &String> {
        self.fingerprint
            .outbox
            .iter()
            .filter(|name| !self.upstream.contains(*name) && !self.ledger.is_dropped(name))
    }

    pub(crate) fn uncommitted(&self) -> impl Iterator<Item = &String> {
        self.unpushed().filter(|name| !self.in_head.contains(*name))
    }
}
