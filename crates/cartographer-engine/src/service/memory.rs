//! Keeps the memory folder in step with the ledger, and works out what there is to commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::ledger::{Intent, LEDGER_FOLDER, LedgerFile, Via};
use cartographer_core::memory::{Layout, MEMORY_FOLDER, is_sealed};
use cartographer_core::text::{count, decode, file_name};
use cartographer_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::integrity::Tampering;
use super::{Breach, Service};
use crate::files::{self, is_under};
use crate::repo::{Proposed, Renders, Repo, TRAILER};
use crate::{Home, clock};

/// What this station knows of its memory folder. It is evidence, so it is kept outside the catalog.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Folder {
    pub(super) written: BTreeSet<String>,
    /// Files that were there before the ledger.
    pub(super) foreign: BTreeSet<String>,
    /// Tracked files that the operator has put right, until that is committed.
    mended: BTreeSet<String>,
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
    fn wanted_files(&self) -> Vec<(String, String)> {
        let mut wanted = self.outlook().memory_files(&self.survey.folder.layout);
        for (path, _) in wanted.iter_mut().filter(|(path, _)| self.survey.folder.foreign.contains(path)) {
            *path = path.replace(".md", ".local.md");
        }
        wanted
    }

    /// Checks the folder, then redraws all in it that is not evidence.
    pub(super) fn tend_memory(&mut self, repo: &Repo) {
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

    pub(crate) fn verify(&mut self) -> Result<Vec<Breach>> {
        self.require_history()?;
        self.inspect(&Repo::open(&self.home)?, true);
        (self.stale.memory, self.stale.map) = (true, true);
        Ok(self.breaches.clone())
    }

    /// Ends the breaches that `names` pick, or all, by accepting or by restoring each.
    pub(crate) fn repair(
        &mut self,
        names: Vec<String>,
        accept: bool,
        station: String,
        via: Via,
    ) -> Result<Vec<Breach>> {
        let is_named = |breach: &Breach, name: &str| {
            name.ends_with(&breach.path)
                || file_name(&breach.path) == name
                || breach.fact.is_some_and(|fact| fact.to_string().starts_with(name))
        };
        let mut breaches = self.verify()?;
        if let Some(name) = names.iter().find(|name| !breaches.iter().any(|breach| is_named(breach, name))) {
            return Err(Error::new(
                format!("nothing is wrong with `{name}`"),
                "`automap verify` lists what is",
            ));
        }
        breaches.retain(|breach| names.is_empty() || names.iter().any(|name| is_named(breach, name)));
        let repo = Repo::open(&self.home)?;
        let is_pulled = |commit: &String| {
            commit.parse().ok().zip(repo.head()).is_some_and(|(commit, head)| repo.contains(head, commit))
        };
        if let Some(breach) = breaches.iter().find(|breach| !breach.commit.iter().all(is_pulled)) {
            return Err(Error::new(
                format!("{breach}, which this clone has not pulled"),
                "run `git pull --rebase` first",
            ));
        }
        for breach in &breaches {
            let committed = || {
                Some(
                    repo.git
                        .find_blob(self.marks.touches.get(&breach.path)?.blob.as_ref()?.parse().ok()?)
                        .ok()?
                        .content()
                        .to_vec(),
                )
            };
            let altered = files::read_regular(&self.home.render_root().join(&breach.path))
                .filter(|bytes| !is_sealed(&breach.path, bytes))
                .or_else(committed);
            if let Some(bytes) = &altered {
                let name = format!("{}-{}", clock::now().as_second(), file_name(&breach.path));
                files::replace(
                    &self.home.state.join("set-aside").join(name),
                    decode(bytes).unwrap_or_default().as_bytes(),
                )?;
            }
            if let Some(intent) = acceptance(breach, altered.as_deref()).filter(|_| accept) {
                self.record(intent, station.clone(), via, false)?;
            }
            self.put_right(&repo, &breach.path)?;
        }
        self.survey.folder.save(&self.home)?;
        self.follow_ledger(&repo, &repo.tips(&self.home))?;
        self.stale.memory = true;
        Ok(breaches)
    }

    fn put_right(&mut self, repo: &Repo, path: &str) -> Result<()> {
        let in_head = repo.head().and_then(|head| repo.file_at(head, path));
        let content = if is_under(path, LEDGER_FOLDER) {
            let original = self.marks.touches.get(path).and_then(|touch| {
                Some(repo.git.find_blob(touch.original.as_ref()?.parse().ok()?).ok()?.content().to_vec())
            });
            let file = original.or(in_head.clone()).map(|bytes| LedgerFile::new(file_name(path), &bytes));
            let file = file.filter(|file| file.is_intact() && !self.verdicts.ledger.is_dropped(&file.name));
            file.as_ref()
                .filter(|_| self.marks.touches.get(path).is_some())
                .map(|file| self.outbox().put(file))
                .transpose()?;
            file.map(|file| file.content)
        } else {
            let is_sound = |bytes: &Vec<u8>| is_sealed(path, bytes) && !self.home.is_curator();
            let lagging =
                in_head.clone().filter(is_sound).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            lagging.or_else(|| {
                self.wanted_files().into_iter().find(|(wanted, _)| wanted == path).map(|(_, content)| content)
            })
        };
        let target = files::inside(self.home.render_root(), path)?;
        content
            .as_ref()
            .map_or_else(|| files::remove(&target), |content| files::replace(&target, content.as_bytes()))?;
        if self.marks.touches.get(path).is_some() || (in_head.is_some() && content.is_none()) {
            self.survey.folder.mended.insert(path.to_owned());
        }
        Ok(())
    }

    /// The verdicts that HEAD lacks, the curator's folder, and what has been put right.
    pub(crate) fn propose_commit(&mut self) -> Result<Proposed> {
        let repo = Repo::open(&self.home)?;
        self.inspect(&repo, true);
        let outbox = self.outbox();
        let is_mended =
            |name: &&String| self.survey.folder.mended.contains(&format!("{LEDGER_FOLDER}/{name}"));
        let is_due = |name: &&String| {
            self.marks.touches.get(&format!("{LEDGER_FOLDER}/{name}")).is_none() || is_mended(name)
        };
        let verdicts: Vec<LedgerFile> = self
            .verdicts
            .uncommitted()
            .filter(is_due)
            .filter_map(|name| outbox.get(name))
            .filter(LedgerFile::is_intact)
            .collect();
        let mut wanted: BTreeMap<String, Option<String>> = BTreeMap::new();
        if self.home.is_curator() {
            let drawn = repo
                .folder_at(repo.head(), MEMORY_FOLDER)
                .into_iter()
                .map(|(name, blob)| (format!("{MEMORY_FOLDER}/{name}"), blob));
            wanted.extend(
                drawn
                    .filter(|(path, blob)| {
                        repo.git.find_blob(*blob).is_ok_and(|blob| is_sealed(path, blob.content()))
                    })
                    .map(|(path, _)| (path, None)),
            );
            wanted.extend(self.wanted_files().into_iter().map(|(path, content)| (path, Some(content))));
            wanted.retain(|path, _| !self.breaches.iter().any(|breach| breach.path == *path));
        }
        for path in &self.survey.folder.mended {
            let content = files::read_regular(&self.home.bridge.join(path))
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            // Only what is still as it was put: the operator has seen nothing later.
            if content.as_ref().is_none_or(|content| {
                is_sealed(path, content.as_bytes())
                    || LedgerFile::new(file_name(path), content.as_bytes()).is_intact()
            }) {
                wanted.insert(path.clone(), content);
            }
        }
        wanted.extend(verdicts.iter().map(|file| (file.path(), Some(file.content.clone()))));
        wanted.retain(|path, content| {
            repo.head().and_then(|head| repo.file_at(head, path)).as_deref()
                != content.as_deref().map(str::as_bytes)
        });
        self.survey.folder.mended.retain(|path| wanted.contains_key(path));
        self.survey.folder.save(&self.home)?;

        let subject = match (&verdicts[..], self.survey.folder.mended.is_empty()) {
            (_, false) => "put memory right".to_owned(),
            ([], true) => "redraw permanent memory".to_owned(),
            ([only], true) => only.operation().map(|operation| operation.summary()).unwrap_or_default(),
            (several, true) => format!("record {}", count(several.len(), "verdict")),
        };
        let trailers: Vec<String> = verdicts.iter().map(|file| format!("{TRAILER} {}", file.id())).collect();
        let message = format!(
            "automap: {subject}\n\n{}",
            if trailers.is_empty() { format!("{TRAILER} none") } else { trailers.join("\n") }
        );
        // The hot index last, so that it never links to a page that is not there yet.
        let mut files: Vec<_> = wanted.into_iter().collect();
        files.sort_by_key(|(path, content)| {
            (content.is_none(), file_name(path) == cartographer_core::memory::INDEX_FILE)
        });
        Ok(Proposed { files, message, verdicts: verdicts.len() })
    }
}

/// The operation that makes a breach the truth. An index is only ever redrawn.
fn acceptance(breach: &Breach, altered: Option<&[u8]>) -> Option<Intent> {
    let (file, content) = (breach.path.clone(), altered.and_then(decode));
    match (breach.change, breach.fact) {
        _ if is_under(&file, LEDGER_FOLDER) => Some(Intent::Drop {
            replacement: altered.map(|bytes| LedgerFile::new(file_name(&file), bytes)),
            file: file_name(&file).to_owned(),
        }),
        (Tampering::Removed, Some(fact)) => {
            Some(Intent::Retire { ids: vec![fact.to_string()], why: Some("its file was removed".into()) })
        }
        (Tampering::Edited, Some(fact)) => Some(Intent::Adopt { id: Some(fact), file, content: content? }),
        (Tampering::Added, _) => {
            Some(Intent::Adopt { id: None, file, content: content.filter(|text| !text.trim().is_empty())? })
        }
        _ => None,
    }
}
