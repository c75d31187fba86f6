//! Gathers what only the repository and the machine can tell the map.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cartographer_core::alert::Alert;
use cartographer_core::atlas::DocumentFacts;
use cartographer_core::fleet::{Conditions, Coverage, FleetMap, HandoffCheck, IndexCoverage};
use cartographer_core::text::count;
use cartographer_core::{Id, Outlook};
use git2::Oid;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::Service;
use super::memory::Folder;
use crate::Home;
use crate::repo::{Repo, Tips, oid};

pub(super) const MAP_FILES: [&str; 2] = ["STATUS/AUTOMAP.md", "STATUS/AUTOMAP.html"];

/// What one survey keeps for the next.
#[derive(Default)]
pub(super) struct Memo {
    pub(super) folder: Folder,
    pub(super) bridge_settings: Option<Id>,
    pub(super) has_read_ledger: bool,
    /// How many there were at the last drawing.
    pub(super) facts_in_force: usize,
    /// `MEMORY` at each tip, after the last walk.
    pub(super) memory_trees: Vec<Option<Oid>>,
    /// Tracked memory files are behind the ledger.
    pub(super) memory_lag: Option<Alert>,
    /// The same, where only another station can mend it.
    pub(super) lags_elsewhere: bool,
    /// Since when git has seemed too busy for the memory folder to be judged.
    pub(super) unsteady_since: Option<std::time::Instant>,
    /// Why some transcript folders could not be listed.
    pub(super) unlisted: Vec<String>,
    /// For a commit that a handoff states: a HEAD, and how far behind that it is.
    distances: RefCell<BTreeMap<Oid, (Oid, usize)>>,
    /// Where the map went, if not to its usual place.
    pub(super) diverted: Vec<String>,
}

impl Memo {
    pub(super) fn new(home: &Home) -> Self {
        Self { folder: Folder::load(home), ..Self::default() }
    }
}

impl Service {
    /// The map as of now, but for the uncommitted files.
    pub(super) fn survey(&self, outlook: &Outlook<'_>) -> FleetMap {
        let mut conditions = Conditions::default();
        let repo = Repo::open(&self.home).ok();
        if let Some(repo) = &repo {
            let tips = repo.tips(&self.home);
            conditions.bridge = repo.state(&tips);
            conditions.heartbeats = repo.heartbeats();
            conditions.handoffs.extend(
                outlook
                    .latest_handoffs()
                    .into_iter()
                    .map(|(path, facts)| (path.to_owned(), self.check_handoff(repo, &tips, facts))),
            );
        }
        conditions.bridge.remote = self.marks.now.remote.clone();
        conditions.bridge.verdicts_uncommitted = self.verdicts.uncommitted().count();
        conditions.bridge.verdicts_unpushed = self.verdicts.unpushed().count();
        conditions.coverage = self.coverage(outlook, repo.as_ref());
        conditions.faults = self.fault_alerts(repo.as_ref());
        let next = |after| self.home.schedule.next_after(after, &TimeZone::system());
        conditions.stale_after = next(outlook.now)
            .and_then(next)
            .and_then(|tick| tick.checked_add(SignedDuration::from_secs(30)).ok())
            .unwrap_or(Timestamp::MAX);
        let mut map = outlook.survey(&conditions);
        map.path = self
            .survey
            .diverted
            .iter()
            .find(|path| path.ends_with(".md"))
            .map_or(MAP_FILES[0], String::as_str)
            .to_owned();

        map
    }

    fn check_handoff(&self, repo: &Repo, tips: &Tips, facts: &DocumentFacts) -> HandoffCheck {
        let exists = |path: &str| {
            self.home.render_root().join(path).exists()
                || tips.all().any(|tip| repo.entry_at(tip, path).is_some())
                || self.atlas.documents.iter().any(|(known, _)| known.eq_ignore_ascii_case(path))
        };
        // `src/main.rs` is some project's file; `RELAY/PLAN.md` claims to be the bridge's.
        let is_bridge_path = |path: &str| {
            path.split_once('/').is_some_and(|(top, _)| {
                self.home
                    .settings
                    .folders
                    .iter()
                    .any(|folder| folder.eq_ignore_ascii_case(top) || (folder == "." && exists(top)))
            })
        };
        let mut check = HandoffCheck::default();
        check.missing =
            facts.cites.iter().filter(|path| is_bridge_path(path) && !exists(path)).cloned().collect();
        let stated = facts
            .handoff
            .as_ref()
            .and_then(|handoff| repo.git.find_commit_by_prefix(handoff.commit.as_ref()?).ok());
        check.commits_behind = stated.zip(tips.head).and_then(|(stated, head)| {
            let mut distances = self.survey.distances.borrow_mut();
            let onward = distances.get(&stated.id()).and_then(|(known, behind)| {
                Some(
                    behind + repo.git.graph_ahead_behind(head, *known).ok().filter(|(_, back)| *back == 0)?.0,
                )
            });
            let behind = onward.or_else(|| Some(repo.git.graph_ahead_behind(head, stated.id()).ok()?.0))?;
            if distances.len() > 100 {
                distances.clear();
            }
            distances.insert(stated.id(), (head, behind));
            // The commit that brought the handoff is bound to be later than the one it states.
            Some(behind.saturating_sub(usize::from(behind == 1 && head == oid(facts.commit))))
        });
        // A shallow clone cannot tell an unknown commit from an old one.
        check.commits_behind = check.commits_behind.or(repo.git.is_shallow().then_some(0));
        check
    }

    fn coverage(&self, outlook: &Outlook<'_>, repo: Option<&Repo>) -> Coverage {
        let mut coverage = Coverage::default();
        let documents = || self.atlas.documents.values().filter(|facts| !facts.passed_over);
        coverage.daemon = self.is_daemon.then(std::process::id);
        coverage.commits_to_read = self.progress().commits;
        (coverage.documents, coverage.documents_unread) =
            (documents().count(), documents().filter(|facts| facts.unread.is_some()).count());
        coverage.transcripts = self.atlas.sessions.values().len();
        coverage.last_scan = self
            .marks
            .now
            .tips
            .as_ref()
            .map(|_| outlook.now)
            .filter(|_| repo.is_some())
            .or(self.marks.now.last_scan);
        coverage.indexes = self.search.report(outlook, !self.stale.search);
        coverage.indexes.push(IndexCoverage::new(
            "hot memory",
            outlook.hot_facts(&self.survey.folder.layout),
            outlook.facts_in_force().count(),
        ));
        let mut note = |holds: bool, note: String| coverage.notes.extend(holds.then_some(note));
        note(
            coverage.documents + coverage.commits_to_read == 0 && repo.and_then(Repo::head).is_some(),
            format!(
                "No document is committed in {}; the setting \"folders\" names others.",
                self.home.settings.folders.join(", ")
            ),
        );
        note(
            repo.is_some_and(|repo| repo.git.is_shallow()),
            "This clone is shallow, so older history is not read.".into(),
        );
        note(
            repo.is_some_and(Repo::is_partial) && !self.marks.now.missing.is_empty(),
            "This clone is partial, so old versions that it lacks are not read.".into(),
        );
        note(self.survey.lags_elsewhere, "The memory files lag the ledger until the curator's next sync; briefings and search are current.".into());
        note(
            self.home.is_bare,
            format!("The bridge is bare, so the map and memory are drawn in {}.", self.home.state.display()),
        );
        note(
            !self.survey.diverted.is_empty(),
            format!(
                "The map's usual path is tracked or taken, so it is drawn as {}.",
                self.survey.diverted.join(" and ")
            ),
        );
        note(
            self.progress().transcripts > 0,
            format!("{} still being read.", count(self.progress().transcripts, "transcript")),
        );
        coverage
    }
}
