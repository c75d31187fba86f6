//! Finds ledger and memory files that changed without an operation.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use cartographer_core::base::Id;
use cartographer_core::base::text::{clean_line, file_name};
use cartographer_core::model::fact::{MEMORY_FOLDER, is_sealed};
use cartographer_core::model::ledger::{LEDGER_FOLDER, LedgerFile};
use cartographer_core::views::memory_index::INDEX_FILE;

use super::audit::Alterations;
use super::breach::{Breach, Tampering, is_ledger_file, is_memory_file};
use super::record::Record;
use super::surroundings::Surroundings;
use crate::os::files;
use crate::os::git::work_tree;

/// One look at the work tree. It changes nothing.
pub(super) struct Inspection<'a, 'snapshot> {
    pub(super) around: &'a Surroundings<'snapshot>,
    pub(super) record: &'a Record,
    pub(super) alterations: &'a Alterations,
}

pub(super) struct Findings {
    pub(super) breaches: Vec<Breach>,
    /// The files that turn out to be older than the ledger, and so somebody's own.
    pub(super) foreign: Vec<String>,
}

impl Inspection<'_, '_> {
    pub(super) fn findings(&self) -> Findings {
        let mut breaches = BTreeMap::new();
        let removed = self.removed_files();
        self.inspect_ledger(&removed, &mut breaches);
        let foreign = self.inspect_memory(removed, &mut breaches);
        Findings { breaches: breaches.into_values().collect(), foreign }
    }

    /// The ledger and memory files of HEAD that the work tree lacks.
    fn removed_files(&self) -> Vec<String> {
        let Surroundings { home, repo, .. } = self.around;
        if home.is_bare {
            return Vec::new();
        }
        if repo.is_sparse() {
            return work_tree::deleted(&home.bridge, "MEMORY");
        }
        let ledger = repo
            .folder_at(repo.head(), LEDGER_FOLDER)
            .into_iter()
            .map(|(name, _)| format!("{LEDGER_FOLDER}/{name}"));
        ledger.chain(self.around.committed_files()).filter(|path| !home.bridge.join(path).exists()).collect()
    }

    fn breach(&self, path: &str, change: Tampering, fact: Option<Id>) -> (String, Breach) {
        let alteration = self.alterations.get(path);
        let (commit, author) =
            alteration.map(|alteration| (alteration.commit, alteration.author.clone())).unzip();
        (path.to_owned(), Breach { path: clean_line(path), change, commit, author, fact })
    }

    fn inspect_ledger(&self, removed: &[String], breaches: &mut BTreeMap<String, Breach>) {
        let Surroundings { home, repo, verdicts, .. } = self.around;
        let removed =
            removed.iter().filter(|path| is_ledger_file(path) && verdicts.is_in_head(file_name(path)));
        let mut found: Vec<_> = removed.map(|path| (path.clone(), Tampering::Removed)).collect();
        if !home.is_bare {
            for path in files::list(&home.bridge.join(LEDGER_FOLDER)) {
                let file =
                    LedgerFile::new(&files::name(&path), &files::read_regular(&path).unwrap_or_default());
                let is_known = verdicts.is_in_head(&file.name);
                let is_later_format = || {
                    file.newer_version().is_some()
                        && repo
                            .file_in_head(&file.path())
                            .is_none_or(|bytes| LedgerFile::new(&file.name, &bytes) == file)
                };
                if is_ledger_file(&file.path()) && !file.is_intact() && !is_later_format() {
                    found.push((file.path(), if is_known { Tampering::Edited } else { Tampering::Added }));
                }
            }
        }
        found.extend(
            self.alterations
                .iter()
                .filter(|(path, _)| is_ledger_file(path))
                .map(|(path, alteration)| (path.clone(), alteration.tampering())),
        );
        found.retain(|(path, _)| !verdicts.ledger().is_dropped(file_name(path)));
        breaches.extend(found.into_iter().map(|(path, change)| self.breach(&path, change, None)));
    }

    /// Gives the files that turn out to be older than the ledger, and so somebody's own.
    fn inspect_memory(&self, removed: Vec<String>, breaches: &mut BTreeMap<String, Breach>) -> Vec<String> {
        let Surroundings { home, snapshot, .. } = self.around;
        let ledger = snapshot.ledger;
        let root = home.render_root();
        let facts: BTreeMap<String, Id> =
            ledger.facts().map(|kept| (kept.fact.path(), kept.fact.id)).collect();

        let in_force = std::cell::LazyCell::new(|| {
            snapshot.memory().in_force().map(|kept| kept.fact.id).collect::<std::collections::BTreeSet<Id>>()
        });
        let current = |path: &str| {
            facts.get(&path.replace(".local.", ".")).copied().filter(|fact| in_force.contains(fact))
        };
        let mut foreign = Vec::new();
        let entries = files::inside(root, &format!("{MEMORY_FOLDER}/{INDEX_FILE}"))
            .map(|_| walkdir::WalkDir::new(root.join(MEMORY_FOLDER)).min_depth(1).max_depth(4));
        for entry in entries.into_iter().flatten().flatten().filter(|entry| !entry.file_type().is_dir()) {
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy().into_owned();
            if !is_memory_file(&path)
                || self.record.foreign.contains(&path)
                || files::read_regular(entry.path()).is_some_and(|bytes| is_sealed(&path, &bytes))
            {
                continue;
            }
            let is_rendered = self.record.written.contains(&path)
                || facts.contains_key(&path)
                || self.alterations.get(&path).is_some_and(|alteration| !alteration.was_added);
            // The inode's time, which no copy or `touch` can set back.
            let is_older = ledger
                .began()
                .is_none_or(|began| entry.metadata().is_ok_and(|file| file.ctime() < began.as_second()));
            if !is_rendered && is_older && self.alterations.get(&path).is_none() {
                foreign.push(path);
            } else {
                breaches.extend([self.breach(
                    &path,
                    if is_rendered { Tampering::Edited } else { Tampering::Added },
                    current(&path),
                )]);
            }
        }
        let drawn_here = self.record.written.iter().filter(|_| home.settings.curator.is_none()).cloned();
        for path in drawn_here.filter(|path| !root.join(path).exists()).chain(removed) {
            breaches.extend(current(&path).map(|fact| self.breach(&path, Tampering::Removed, Some(fact))));
        }
        for (path, alteration) in self
            .alterations
            .iter()
            .filter(|(path, _)| is_memory_file(path) && !self.record.foreign.contains(*path))
        {
            // Without a curator the files belong outside git, so taking one out of it is no loss.
            if alteration.blob.is_some() || (current(path).is_some() && home.settings.curator.is_some()) {
                let change = if alteration.blob.is_some() && facts.contains_key(path) {
                    Tampering::Edited
                } else {
                    alteration.tampering()
                };
                breaches.extend([self.breach(path, change, current(path))]);
            }
        }
        foreign
    }
}
