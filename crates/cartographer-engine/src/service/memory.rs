//! Keeps the memory folder in step with the ledger.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::memory::{Layout, MEMORY_FOLDER, is_sealed};
use cartographer_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Service;
use crate::Home;
use crate::files;
use crate::repo::{Renders, Repo};

/// What this station knows of its memory folder. It is evidence, so it is kept outside the catalog.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Folder {
    pub(super) written: BTreeSet<String>,
    /// Files that were there before the ledger.
    pub(super) foreign: BTreeSet<String>,
    /// Tracked files that the operator has put right, until that is committed.
    pub(super) mended: BTreeSet<String>,
    pub(super) layout: Layout,
}

impl Folder {
    fn path(home: &Home) -> PathBuf {
        home.state.join("memory-folder.json")
    }

    pub(super) fn load(home: &Home) -> Self {
        files::load(&Self::path(home)).unwrap_or_default()
    }

    pub(super) fn save(&self, home: &Home) -> Result<()> {
        if *self == Self::load(home) { Ok(()) } else { files::save(&Self::path(home), self) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compaction {
    pub facts: usize,
    pub hot_before: usize,
    pub hot: usize,
    pub hook_chars: usize,
}

impl Service {
    pub(super) fn wanted_files(&self) -> Vec<(String, String)> {
        let mut wanted = self.outlook().memory_files(&self.survey.folder.layout);
        for (path, _) in wanted.iter_mut().filter(|(path, _)| self.survey.folder.foreign.contains(path)) {
            *path = path.replace(".md", ".local.md");
        }
        wanted
    }

    /// Checks the folder, then redraws all in it that is not evidence.
    pub(super) fn tend_memory(&mut self, repo: &Repo) {
        // A new document can make a fact contested, by joining its card to a rejected one.
        let in_force = self.outlook().facts_in_force().count();
        self.stale.memory |= std::mem::replace(&mut self.survey.facts_in_force, in_force) != in_force;
        if self.stale.memory && self.walk.is_none() && self.inspect(repo, false) {
            self.stale.memory = false;
            let drawn = self.draw_memory(repo);
            self.watch_over(AlertKind::Render, "The memory folder is not up to date", drawn);
            self.notice_lag(repo);
        }
    }

    /// Committed fact files change only on the curator's command, so they can fall behind.
    fn notice_lag(&mut self, repo: &Repo) {
        let committed: BTreeSet<String> = repo
            .folder_at(repo.head(), MEMORY_FOLDER)
            .into_iter()
            .map(|(name, _)| format!("{MEMORY_FOLDER}/{name}"))
            .collect();
        let has_curator = self.home.settings.curator.is_some();
        let outlook = self.outlook();
        let in_force: BTreeSet<_> = outlook
            .facts_in_force()
            .filter(|_| has_curator || !committed.is_empty())
            .map(|kept| kept.fact.path())
            .collect();
        let is_wrong = |path: String| match (in_force.contains(&path), committed.contains(&path)) {
            (true, false) => has_curator,
            (is_wanted, is_there) => is_there && !is_wanted,
        };
        let lags = self.breaches.is_empty()
            && self.being_committed.is_empty()
            && outlook.ledger.facts().any(|kept| is_wrong(kept.fact.path()));
        let remedy = if has_curator {
            "run `automap sync`"
        } else {
            "with no curator they belong outside git: `git rm --cached` them"
        };
        let mut alert = Alert::new(
            AlertKind::Outbox,
            "lag",
            format!("The committed files in {MEMORY_FOLDER} are behind the ledger"),
            remedy,
        );
        alert.quiet = true;
        self.survey.lags_elsewhere = lags && has_curator && !self.home.is_curator();
        self.survey.memory_lag = (lags && !self.survey.lags_elsewhere).then_some(alert);
    }

    fn draw_memory(&mut self, repo: &Repo) -> Result<()> {
        let home = &self.home;
        if self.verdicts.ledger.is_empty() && self.survey.folder.written.is_empty() {
            return self.survey.folder.save(home);
        }
        let renders = Renders::new(home, repo)?;
        let folder = files::inside(home.render_root(), &format!("{MEMORY_FOLDER}/x"))?.with_file_name("");
        let is_evidence = |path: &str| self.breaches.iter().any(|breach| breach.path == path);
        // With a curator, the folder changes only in that station's commits.
        let wanted = if home.settings.curator.is_none() { self.wanted_files() } else { Vec::new() };
        let mut written: BTreeSet<String> =
            self.survey.folder.written.iter().filter(|path| is_evidence(path)).cloned().collect();
        for (path, content) in wanted.iter().filter(|(path, _)| !is_evidence(path)) {
            written.insert(renders.write(path, content)?);
        }
        let is_left_over = |path: &String| {
            let is_ours = home.settings.curator.is_none() || self.survey.folder.written.contains(path);
            is_ours
                && !written.contains(path)
                && !renders.is_tracked(path)
                && files::read_regular(&home.render_root().join(path))
                    .is_some_and(|bytes| is_sealed(path, &bytes))
        };
        let left_over: Vec<String> = files::list(&folder)
            .iter()
            .map(|path| format!("{MEMORY_FOLDER}/{}", files::name(path)))
            .filter(is_left_over)
            .collect();
        // Struck off before they are removed, or a crash in between would look like tampering.
        self.survey.folder.written = written;
        self.survey.folder.save(home)?;
        if !crate::repo::CommitLock::journal(home).exists() {
            files::sweep(&folder);
        }
        left_over.iter().try_for_each(|path| files::remove(&home.render_root().join(path)))
    }

    pub(crate) fn compact(&mut self) -> Result<Compaction> {
        if let Some(curator) = self.home.settings.curator.as_ref().filter(|_| !self.home.is_curator()) {
            return Err(Error::new(
                format!("only the curator station {curator} writes the indexes"),
                format!("run `automap memory compact` on {curator}"),
            ));
        }
        let outlook = self.outlook();
        let layout = outlook.compact_layout();
        let (hot_before, hot) = (outlook.hot_facts(&self.survey.folder.layout), outlook.hot_facts(&layout));
        let compaction = Compaction {
            facts: outlook.facts_in_force().count(),
            hot_before,
            hot,
            hook_chars: layout.hook_chars.unwrap_or_default(),
        };
        self.survey.folder.layout = layout;
        let repo = Repo::open(&self.home)?;
        self.inspect(&repo, true);
        self.draw_memory(&repo).map(|()| compaction)
    }
}
