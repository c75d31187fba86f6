//! Finds ledger and memory files that changed without an operation.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::ledger::{LEDGER_FOLDER, LedgerFile};
use cartographer_core::memory::{INDEX_FILE, MEMORY_FOLDER, is_sealed};
use cartographer_core::text::{clean_line, count, file_name};
use cartographer_core::{Id, ObjectId};
use serde::{Deserialize, Serialize};

use super::Service;
use crate::files::{self, is_under};
use crate::repo::{CommitLock, Repo};

const LISTED_BREACHES: usize = 3;
/// A lock that stands longer than this is stale, and must not hide anything.
const LONGEST_UNSTEADY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tampering {
    Edited,
    Added,
    Removed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breach {
    pub path: String,
    pub(super) change: Tampering,
    /// `None` for a change that is only in the work tree.
    pub commit: Option<ObjectId>,
    pub author: Option<String>,
    pub fact: Option<Id>,
}

impl std::fmt::Display for Breach {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{} was {} without an operation, ",
            self.path,
            format!("{:?}", self.change).to_lowercase()
        )?;
        match self.commit.zip(self.author.as_deref()) {
            Some((commit, author)) => write!(out, "in commit {} by {author}", commit.short()),
            None => write!(out, "in the work tree"),
        }
    }
}

pub(super) fn is_ledger_file(path: &str) -> bool {
    path.strip_prefix(LEDGER_FOLDER).is_some_and(|rest| rest.rfind('/') == Some(0) && rest.ends_with(".json"))
}

pub(super) fn is_memory_file(path: &str) -> bool {
    is_under(path, MEMORY_FOLDER) && !file_name(path).starts_with('.')
}

impl Service {
    /// Looks again, unless git is rewriting the work tree and it would be caught half way.
    pub(super) fn inspect(&mut self, repo: &Repo, insist: bool) -> bool {
        let is_busy =
            || self.home.git_dir.join("index.lock").exists() || CommitLock::journal(&self.home).exists();
        let (head, was_busy) = (repo.head(), is_busy());
        let mut breaches = BTreeMap::new();
        self.inspect_ledger(repo, &mut breaches);
        let foreign = self.inspect_memory(repo, &mut breaches);
        let is_unsteady = was_busy || is_busy() || head != repo.head();
        let breaches: Vec<Breach> = breaches.into_values().collect();
        if is_unsteady
            && !insist
            && breaches != self.breaches
            && self.survey.unsteady_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_UNSTEADY
        {
            return false;
        }
        self.survey.unsteady_since = None;
        self.survey.folder.foreign.extend(foreign);
        self.breaches = breaches;
        true
    }

    fn breach(&self, path: &str, change: Tampering, fact: Option<Id>) -> (String, Breach) {
        let touch = self.marks.touches.get(path);
        let (commit, author) = touch.map(|touch| (touch.commit, touch.author.clone())).unzip();
        (path.to_owned(), Breach { path: clean_line(path), change, commit, author, fact })
    }

    fn inspect_ledger(&self, repo: &Repo, breaches: &mut BTreeMap<String, Breach>) {
        let mut found = Vec::new();
        if !self.home.is_bare
            && (self.home.bridge.join(LEDGER_FOLDER).exists() || !repo.setting("core.sparseCheckout"))
        {
            let committed: Vec<String> = repo
                .folder_at(repo.head(), LEDGER_FOLDER)
                .into_iter()
                .map(|(name, _)| name)
                .filter(|name| self.verdicts.in_head.contains(name))
                .collect();
            let folder = self.home.bridge.join(LEDGER_FOLDER);
            found.extend(
                committed
                    .iter()
                    .filter(|name| !folder.join(name).exists())
                    .map(|name| (format!("{LEDGER_FOLDER}/{name}"), Tampering::Removed)),
            );
            for path in files::list(&folder) {
                let file =
                    LedgerFile::new(&files::name(&path), &files::read_regular(&path).unwrap_or_default());
                let is_known = self.verdicts.in_head.contains(&file.name);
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
            self.marks
                .touches
                .iter()
                .filter(|(path, _)| is_ledger_file(path))
                .map(|(path, touch)| (path.clone(), touch.tampering())),
        );
        found.retain(|(path, _)| !self.verdicts.ledger.is_dropped(file_name(path)));
        breaches.extend(found.into_iter().map(|(path, change)| self.breach(&path, change, None)));
    }

    /// Gives the files that turn out to be older than the ledger, and so somebody's own.
    fn inspect_memory(&self, repo: &Repo, breaches: &mut BTreeMap<String, Breach>) -> Vec<String> {
        let (ledger, folder, root) = (&self.verdicts.ledger, &self.survey.folder, self.home.render_root());
        let facts: BTreeMap<String, Id> =
            ledger.facts().map(|kept| (kept.fact.path(), kept.fact.id)).collect();
        let outlook = self.outlook();
        let in_force = std::cell::LazyCell::new(|| {
            outlook.facts_in_force().map(|kept| kept.fact.id).collect::<std::collections::BTreeSet<Id>>()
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
                || folder.foreign.contains(&path)
                || files::read_regular(entry.path()).is_some_and(|bytes| is_sealed(&path, &bytes))
            {
                continue;
            }
            let is_rendered = folder.written.contains(&path)
                || facts.contains_key(&path)
                || self.marks.touches.get(&path).is_some_and(|touch| !touch.was_added);
            // The inode's time, which no copy or `touch` can set back.
            let is_older = ledger
                .began()
                .is_none_or(|began| entry.metadata().is_ok_and(|file| file.ctime() < began.as_second()));
            if !is_rendered && is_older && self.marks.touches.get(&path).is_none() {
                foreign.push(path);
            } else {
                breaches.extend([self.breach(
                    &path,
                    if is_rendered { Tampering::Edited } else { Tampering::Added },
                    current(&path),
                )]);
            }
        }
        let committed = repo.folder_at(
            repo.head().filter(|_| !self.home.is_bare && !repo.setting("core.sparseCheckout")),
            MEMORY_FOLDER,
        );
        let drawn_here = folder.written.iter().filter(|_| self.home.settings.curator.is_none()).cloned();
        for path in committed
            .into_iter()
            .map(|(name, _)| format!("{MEMORY_FOLDER}/{name}"))
            .chain(drawn_here)
            .filter(|path| !root.join(path).exists())
        {
            breaches.extend(current(&path).map(|fact| self.breach(&path, Tampering::Removed, Some(fact))));
        }
        for (path, touch) in self
            .marks
            .touches
            .iter()
            .filter(|(path, _)| is_memory_file(path) && !folder.foreign.contains(*path))
        {
            // Without a curator the files belong outside git, so taking one out of it is no loss.
            if touch.blob.is_some() || (current(path).is_some() && self.home.settings.curator.is_some()) {
                let change = if touch.blob.is_some() && facts.contains_key(path) {
                    Tampering::Edited
                } else {
                    touch.tampering()
                };
                breaches.extend([self.breach(path, change, current(path))]);
            }
        }
        foreign
    }

    pub(super) fn integrity_alerts(&self) -> Vec<Alert> {
        const REMEDY: &str =
            "`automap memory restore` puts it back; `automap memory accept` makes it the truth";
        let (listed, rest) = self.breaches.split_at(self.breaches.len().min(LISTED_BREACHES));
        let mut alerts: Vec<Alert> = listed
            .iter()
            .map(|breach| {
                Alert::new(AlertKind::Integrity, &breach.to_string(), breach.to_string(), REMEDY)
                    .at(&breach.path)
            })
            .collect();
        alerts.extend((!rest.is_empty()).then(|| {
            Alert::new(
                AlertKind::Integrity,
                "more",
                format!("{} changed without an operation", count(rest.len(), "more file")),
                "`automap verify` lists them",
            )
        }));
        alerts
    }
}
