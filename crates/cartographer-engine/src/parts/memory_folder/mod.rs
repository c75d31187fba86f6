//! Keeps the memory folder in step with the ledger, and notices what changes it otherwise.
//!
//! Owns the record of what was drawn, the commits that tampered, and the breaches. Writes
//! `MEMORY/permanent/`, its ignore rules and `memory-folder.json`, and in a repair the ledger's files,
//! the outbox and `set-aside/`. It never commits.

mod audit;
mod breach;
mod inspection;
mod proposal;
mod record;
pub(crate) mod repair;
mod surroundings;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use audit::Alterations;
use cartographer_core::base::text::file_name;
use cartographer_core::base::{Error, Result};
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_core::model::fact::{MEMORY_FOLDER, is_sealed};
use cartographer_core::model::ledger::Ledger;
use cartographer_core::views::memory_index::{self, INDEX_FILE, Layout};
use git2::Oid;
use inspection::{Findings, Inspection};
use record::Record;
use serde::{Deserialize, Serialize};

use crate::os::files;
use crate::os::git::{Repo, Tips, oid};
use crate::os::home::Home;
use crate::parts::commit::{CommitLock, Proposed};
use crate::parts::renders::{RenderFolder, Renders};
use crate::store::NamedTable;

pub(crate) use audit::Audit;
pub use breach::Breach;
pub(crate) use surroundings::Surroundings;

/// A lock that stands longer than this is stale, and must not hide anything.
const LONGEST_UNSTEADY: Duration = Duration::from_secs(5);

/// What `memory compact` did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compaction {
    /// How many facts are in force.
    pub facts: usize,
    /// How many of them `MEMORY.md` listed before.
    pub hot_before: usize,
    /// How many it lists now.
    pub hot: usize,
    /// The most characters after a title there.
    pub hook_chars: usize,
}

/// Committed fact files change only on the curator's command, so they can fall behind the ledger.
#[derive(Clone, Copy, Default, PartialEq)]
enum Lag {
    #[default]
    None,
    UntilSyncHere,
    /// Only another station or another branch can mend it.
    UntilSyncElsewhere,
    /// They are committed, and there is no curator.
    ForGood,
}

#[derive(Default)]
pub(crate) struct MemoryFolder {
    record: Record,
    alterations: Alterations,
    breaches: Vec<Breach>,
    lag: Lag,
    /// Since when git has seemed too busy for the folder to be judged.
    unsteady_since: Option<Instant>,
    /// `MEMORY` at each tip, after the last walk.
    trees: Vec<Option<Oid>>,
    facts_in_force: usize,
}

impl MemoryFolder {
    pub(crate) fn open(home: &Home) -> Self {
        Self { record: Record::load(home), ..Self::default() }
    }

    pub(crate) fn table(&mut self) -> NamedTable<'_> {
        ("alteration", &mut self.alterations)
    }

    pub(crate) fn save_record(&self, home: &Home) -> Result<()> {
        self.record.save(home)
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.record.layout
    }

    pub(crate) fn breaches(&self) -> &[Breach] {
        &self.breaches
    }

    pub(crate) fn audit<'a>(&'a mut self, ledger: &'a Ledger) -> Audit<'a> {
        Audit { alterations: &mut self.alterations, record: &mut self.record, ledger }
    }

    /// The names and blobs of the ledger files that a commit changed or removed, as they were before.
    pub(crate) fn altered_originals(&self) -> Vec<(String, Oid)> {
        self.alterations
            .iter()
            .filter_map(|(path, alteration)| Some((file_name(path).to_owned(), oid(alteration.original?))))
            .collect()
    }

    /// Whether the walk that ended at `tips` matters here. Most do not, and an inspection is a third of a redraw.
    pub(crate) fn is_affected_by(&mut self, repo: &Repo, tips: &Tips) -> bool {
        let trees = tips.all().map(|tip| repo.entry_at(tip, "MEMORY")).collect();
        std::mem::replace(&mut self.trees, trees) != self.trees
            || self.alterations.values().len() > 0
            || !self.breaches.is_empty()
    }

    /// Whether their number has changed. A new document can make a fact contested, by joining its card to a rejected one.
    pub(crate) fn recount_facts(&mut self, around: &Surroundings<'_>) -> bool {
        std::mem::replace(&mut self.facts_in_force, around.snapshot.memory().in_force().count())
            != self.facts_in_force
    }

    pub(crate) fn inspect(&mut self, around: &Surroundings<'_>) {
        self.take(self.findings(around));
    }

    /// Inspects, unless git is rewriting the work tree and would be caught half way.
    pub(crate) fn inspect_if_steady(&mut self, around: &Surroundings<'_>) -> bool {
        let is_busy =
            || around.home.git_dir.join("index.lock").exists() || CommitLock::journal(around.home).exists();
        let head = around.repo.head();
        let was_busy = is_busy();
        let findings = self.findings(around);
        let is_doubtful =
            (was_busy || is_busy() || head != around.repo.head()) && findings.breaches != self.breaches;
        if is_doubtful && self.unsteady_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_UNSTEADY {
            return false;
        }
        self.take(findings);
        true
    }

    fn findings(&self, around: &Surroundings<'_>) -> Findings {
        Inspection { around, record: &self.record, alterations: &self.alterations }.findings()
    }

    fn take(&mut self, findings: Findings) {
        self.unsteady_since = None;
        self.record.foreign.extend(findings.foreign);
        self.breaches = findings.breaches;
    }

    /// Redraws all in the folder that is not evidence.
    pub(crate) fn draw(&mut self, around: &Surroundings<'_>) -> Result<()> {
        let Surroundings { home, repo, snapshot, .. } = around;
        self.lag = self.find_lag(around);
        if snapshot.ledger.is_empty() && self.record.written.is_empty() {
            return self.record.save(home);
        }
        let folder =
            files::inside(home.render_root(), &format!("{MEMORY_FOLDER}/{INDEX_FILE}"))?.with_file_name("");
        let renders = Renders::new(home, repo, RenderFolder::MEMORY)?;
        let has_curator = home.settings.curator.is_some();
        let is_evidence = |path: &str| self.breaches.iter().any(|breach| breach.path == path);
        // With a curator, the folder changes only in that station's commits.
        let wanted = if has_curator { Vec::new() } else { self.record.wanted_files(snapshot) };
        let mut written: BTreeSet<String> =
            self.record.written.iter().filter(|path| is_evidence(path)).cloned().collect();
        for (path, content) in wanted.iter().filter(|(path, _)| !is_evidence(path)) {
            written.insert(renders.write(path, content)?);
        }
        let present = files::list(&folder)
            .into_iter()
            .filter(|_| !has_curator)
            .map(|path| format!("{MEMORY_FOLDER}/{}", files::name(&path)));
        let is_left_over = |path: &String| {
            !written.contains(path)
                && !renders.is_tracked(path)
                && files::read_regular(&home.render_root().join(path))
                    .is_some_and(|bytes| is_sealed(path, &bytes))
        };
        let left_over: BTreeSet<String> =
            present.chain(self.record.written.iter().cloned()).filter(is_left_over).collect();
        // Struck off before they are removed, or a crash in between would look like tampering.
        self.record.written = written;
        self.record.save(home)?;
        if !CommitLock::journal(home).exists() {
            files::sweep(&folder);
        }
        left_over.iter().try_for_each(|path| files::remove(&home.render_root().join(path)))
    }

    fn find_lag(&self, around: &Surroundings<'_>) -> Lag {
        let committed = around.committed_files();
        let has_curator = around.home.settings.curator.is_some();
        if !has_curator && committed.is_empty()
            || !self.breaches.is_empty()
            || around.verdicts.awaits_commit()
        {
            return Lag::None;
        }
        let in_force: BTreeSet<String> =
            around.snapshot.memory().in_force().map(|kept| kept.fact.path()).collect();
        let is_wrong = |path: String| {
            if committed.contains(&path) {
                !in_force.contains(&path)
            } else {
                has_curator && in_force.contains(&path)
            }
        };
        match () {
            () if !around.snapshot.ledger.facts().any(|kept| is_wrong(kept.fact.path())) => Lag::None,
            () if !has_curator => Lag::ForGood,
            () if around.may_commit_files() => Lag::UntilSyncHere,
            () => Lag::UntilSyncElsewhere,
        }
    }

    pub(crate) fn compact(&mut self, around: &Surroundings<'_>) -> Result<Compaction> {
        let Surroundings { home, snapshot, .. } = around;
        if let Some(curator) = home.settings.curator.as_ref().filter(|_| !home.is_curator()) {
            return Err(Error::new(
                format!("only the curator station {curator} writes the indexes"),
                format!("run `automap memory compact` on {curator}"),
            ));
        }
        let layout = memory_index::compact_layout(snapshot.memory());
        let compaction = Compaction {
            facts: snapshot.memory().in_force().count(),
            hot_before: memory_index::facts_on_first_page(snapshot.memory(), &self.record.layout),
            hot: memory_index::facts_on_first_page(snapshot.memory(), &layout),
            hook_chars: layout.hook_chars.unwrap_or_default(),
        };
        self.record.layout = layout;
        self.inspect(around);
        self.draw(around).map(|()| compaction)
    }

    pub(crate) fn propose_commit(&mut self, around: &Surroundings<'_>) -> Result<Proposed> {
        // Only the curator commits memory files, among which there must be no evidence.
        if around.may_commit_files() {
            self.inspect(around);
        }
        let proposed = proposal::propose(around, &mut self.record, &self.alterations, &self.breaches);
        self.record.save(around.home).map(|()| proposed)
    }

    pub(crate) fn set_aside(&self, around: &Surroundings<'_>, breach: &Breach) -> Result<Option<Vec<u8>>> {
        repair::set_aside(around, breach, self.alterations.get(&breach.path))
    }

    pub(crate) fn put_right(&mut self, around: &Surroundings<'_>, path: &str) -> Result<()> {
        repair::put_right(around, &mut self.record, path, self.alterations.get(path))
    }

    pub(crate) fn alerts(&self) -> Vec<Alert> {
        let mut alerts = breach::alerts(&self.breaches);
        let remedy = match self.lag {
            Lag::UntilSyncHere => "run `automap sync`",
            Lag::ForGood => "with no curator they belong outside git: `git rm --cached` them",
            Lag::None | Lag::UntilSyncElsewhere => return alerts,
        };
        let mut alert = Alert::new(
            AlertKind::Outbox,
            "lag",
            format!("The committed files in {MEMORY_FOLDER} are behind the ledger"),
            remedy,
        );
        alert.quiet = true;
        alerts.push(alert);
        alerts
    }

    /// What the map should say about the folder, short of an alert.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        let lag = (self.lag == Lag::UntilSyncElsewhere).then(|| "The memory files lag the ledger until the curator's next sync on the main branch; briefings and search are current.".to_owned());
        let outside =
            self.record.written.iter().find(|path| path.starts_with('/') && path.ends_with(INDEX_FILE));
        lag.into_iter().chain(outside.map(|index| format!("A .gitignore in {MEMORY_FOLDER} would let git pick the memory files up, so they are drawn beside {index}.")))
    }
}
