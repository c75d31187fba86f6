//! `automap check`: relapses on demand, from the ledger alone.

use std::cell::{LazyCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::base::text::{clean_line, decode, is_render, shorten, try_decode};
use cartographer_core::base::{Error, Explain, Id, Result};
use cartographer_core::guards::Ground;
use cartographer_core::guards::watchlist::{Found, Retired, Watchlist};
use cartographer_core::model::fact::MEMORY_FOLDER;
use cartographer_core::model::ledger::LEDGER_FOLDER;
use cartographer_core::read::extract::read_document;
use cartographer_core::read::rules::Rules;
use git2::Oid;
use serde::Serialize;

use crate::os::clock;
use crate::os::files::{self, is_under};
use crate::os::git::{Repo, work_tree};
use crate::os::home::Home;
use crate::parts::projects::Projects;
use crate::parts::verdicts::Verdicts;

/// A retired phrase in use.
#[derive(Clone, Debug, Serialize)]
pub struct Slip {
    /// The file.
    pub path: String,
    /// The line's number.
    pub line: usize,
    /// The phrase.
    pub phrase: String,
    /// The line's text.
    pub text: String,
    /// The correction that retired the phrase.
    pub fact: Id,
    /// That correction's title.
    pub title: String,
    /// That correction's file.
    pub fact_path: String,
}

/// Finds retired phrases in files, drafts and staged changes.
pub struct Checker<'a> {
    home: &'a Home,
    repo: Repo,
    rules: Rules,
    watchlist: Watchlist,
    projects: Projects<'a>,
    blobs: RefCell<HashMap<Oid, HashSet<Oid>>>,
    unread: RefCell<Vec<Error>>,
}

impl<'a> Checker<'a> {
    /// Reads the ledger of `home`, and needs neither the catalog nor the daemon.
    pub fn new(home: &'a Home) -> Result<Self> {
        let repo = home.repo()?;
        let watchlist = Watchlist::new(Verdicts::read(&repo, home).ledger(), clock::now());
        Ok(Self {
            home,
            repo,
            rules: Rules::new(&home.settings)?,
            watchlist,
            projects: Projects::new(home),
            blobs: RefCell::default(),
            unread: RefCell::default(),
        })
    }

    /// Why some of the files that were met could not be checked.
    pub fn unread(&self) -> Vec<Error> {
        self.unread.borrow().clone()
    }

    /// The text of a file that was met on the way. One that does not decode is noted, and the work goes on.
    fn text_of(&self, path: &str, bytes: &[u8]) -> String {
        try_decode(bytes).unwrap_or_else(|cause| {
            self.unread
                .borrow_mut()
                .extend((!files::is_plainly_binary(path, cause)).then(|| cause.about(path)));
            String::new()
        })
    }

    /// The lines that the next commit in `committing` adds. That may be some project, and not the bridge.
    pub fn staged(&self, committing: &Home) -> Result<Vec<Slip>> {
        let index = std::env::var_os("GIT_INDEX_FILE")
            .and_then(|index| std::fs::canonicalize(index).ok())
            .filter(|index| index.starts_with(&committing.git_dir));
        let repo = committing.repo()?;
        let text = |blob: Option<Oid>| blob.and_then(|blob| repo.text(blob)).unwrap_or_default();
        let changes = work_tree::staged(&committing.bridge, index.as_deref())?;
        Ok(changes
            .iter()
            .flat_map(|change| {
                let new = change.new.and_then(|blob| repo.document_bytes(blob)).unwrap_or_default();
                let inside =
                    Some(change.path.as_str()).filter(|_| committing.common_dir == self.home.common_dir);
                self.find(inside, &committing.bridge, &self.text_of(&change.path, &new), &text(change.old))
                    .into_iter()
                    .map(|found| slip(&change.path, found))
            })
            .collect())
    }

    /// A draft that is not in any file yet, for the project around the current folder.
    pub fn draft(&self, text: &str) -> Vec<Slip> {
        self.find(None, Path::new("."), &cartographer_core::base::text::masked(text), "")
            .into_iter()
            .map(|found| slip("(text)", found))
            .collect()
    }

    /// The given files and folders, or with none every document in the work tree.
    pub fn files(&self, paths: &[PathBuf]) -> Result<Vec<Slip>> {
        let mut slips = Vec::new();
        for root in paths.iter().chain(paths.is_empty().then_some(&self.home.bridge)) {
            for entry in walkdir::WalkDir::new(root)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(|entry| entry.file_name() != ".git")
            {
                let entry = entry
                    .map_err(|error| error.io_error().map_or(error.to_string(), ToString::to_string))
                    .explain(format!("cannot read {}", root.display()), "check the path")?;
                let inside = self.bridge_path(entry.path());
                let bytes = match entry.depth() {
                    _ if entry.path().is_dir() => continue,
                    0 => files::read_limited(entry.path())?,
                    _ if paths.is_empty()
                        && !inside.as_ref().is_some_and(|path| self.home.is_watched(path)) =>
                    {
                        continue;
                    }
                    _ => files::read_regular(entry.path()).unwrap_or_default(),
                };
                let shown = inside
                    .clone()
                    .filter(|_| paths.is_empty())
                    .unwrap_or_else(|| clean_line(&entry.path().to_string_lossy()));
                let found = self.relapses_in(inside.as_deref(), entry.path(), &self.text_of(&shown, &bytes));
                slips.extend(found.into_iter().map(|found| slip(&shown, found)));
            }
        }
        Ok(slips)
    }

    fn bridge_path(&self, path: &Path) -> Option<String> {
        Some(clean_line(&path.canonicalize().ok()?.strip_prefix(&self.home.bridge).ok()?.to_string_lossy()))
    }

    /// `inside` is the file's path in the bridge, if it is there. `place` is where it lies on this machine.
    fn find(&self, inside: Option<&str>, place: &Path, text: &str, old: &str) -> Vec<Found<'_>> {
        let is_own = |path| {
            is_under(path, LEDGER_FOLDER) || is_under(path, MEMORY_FOLDER) || path == BRIDGE_SETTINGS_FILE
        };
        if inside.is_some_and(is_own) || is_render(text) {
            return Vec::new();
        }
        let project = LazyCell::new(|| self.projects.project_of(place));
        let mut found = self.watchlist.find(&self.rules, inside.unwrap_or(""), text, old);
        found.retain(|it| {
            if inside.is_some() {
                it.retired.holds_in_bridge(|| project.clone())
            } else {
                it.retired.holds_in(&project)
            }
        });
        found
    }

    /// A line is no relapse if it is older than its correction: by its document's own date, or failing that by history.
    fn relapses_in(&self, inside: Option<&str>, place: &Path, text: &str) -> Vec<Found<'_>> {
        // In the correction's own file, only what has been added since can be a relapse.
        let correction =
            self.watchlist.retired().iter().filter(|retired| Some(&*retired.source_path) == inside);
        let as_corrected = correction
            .filter_map(|retired| decode(&self.repo.file_at(retired.head.as_ref()?.parse().ok()?, inside?)?))
            .next();
        let mut found = self.find(inside, place, text, &as_corrected.unwrap_or_default());
        let name = inside.map_or_else(|| files::name(place), str::to_owned);
        let written = LazyCell::new(|| {
            read_document(&self.rules, &name, text, "", false).ok().and_then(|reading| reading.byline.date)
        });
        let mut versions: HashMap<Option<String>, HashSet<String>> = HashMap::new();
        let mut was_in = |commit: &Option<String>, line: &str| {
            versions
                .entry(commit.clone())
                .or_insert_with(|| self.lines_at(commit.as_deref(), inside).unwrap_or_default())
                .contains(line)
        };
        found.retain(
            |Found { retired: Retired { corrected_on, head, baseline, .. }, text, .. }| match written
                .zip(*corrected_on)
            {
                Some((written, corrected)) if inside.is_some() => written > corrected || !was_in(head, text),
                Some((written, corrected)) => written >= corrected,
                None => !was_in(baseline, text),
            },
        );
        found
    }

    /// Whether `blob` stood anywhere in `commit`.
    fn had(&self, commit: Oid, blob: Oid) -> bool {
        let list = || {
            let files = self.repo.tree_id(commit).and_then(|tree| self.repo.difference(None, Some(tree)));
            files.into_iter().flatten().filter_map(|file| file.new).collect()
        };
        self.blobs.borrow_mut().entry(commit).or_insert_with(list).contains(&blob)
    }

    /// The lines that a file of the bridge had in `commit`, under this path or another.
    fn lines_at(&self, commit: Option<&str>, path: Option<&str>) -> Option<HashSet<String>> {
        let (commit, path) = (commit?.parse().ok()?, path?);
        let moved = || self.repo.entry_at(self.repo.head()?, path).filter(|blob| self.had(commit, *blob));
        let old = self.repo.text(self.repo.entry_at(commit, path).or_else(moved)?)?;
        Some(old.lines().map(|line| line.trim().to_owned()).collect())
    }
}

fn slip(path: &str, found: Found<'_>) -> Slip {
    let retired = found.retired;
    Slip {
        path: path.to_owned(),
        line: found.line,
        phrase: retired.phrase.clone(),
        text: shorten(&found.text, 200),
        fact: retired.fact,
        title: retired.title.clone(),
        fact_path: retired.fact_path.clone(),
    }
}
