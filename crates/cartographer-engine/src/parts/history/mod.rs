//! Reads the commits that are new, and keeps the documents in step with the tips.
//!
//! Owns the cursors, the walk and its read-ahead. Reads the repository, and writes no file: it puts
//! what it finds into the catalog, and shows each commit to the memory folder's audit.

mod commit_work;
mod intake;
mod read_ahead;
mod sources;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use cartographer_core::base::text::count;
use cartographer_core::base::{Id, ObjectId, Result};
use cartographer_core::catalog::Catalog;
use cartographer_core::guards::watchlist::Retired;
use cartographer_core::model::alert::{Alert, AlertKind, some_of};
use cartographer_core::read::extract::EXTRACTOR;
use commit_work::CommitWork;
use git2::Oid;
use intake::{Intake, Scope};
use jiff::Timestamp;
use read_ahead::ReadAhead;
use serde::{Deserialize, Serialize};

use crate::os::clock;
use crate::os::git::{DAMAGE_REMEDY, Repo, Tips, Unread, object_id, oid};
use crate::parts::memory_folder::Audit;
use crate::store::{NamedTable, OneRow};

pub(crate) use sources::Sources;

/// From this many commits on, reading ahead pays.
const LONG_WALK: usize = 8;

/// How far the history has been read.
#[derive(Default, Serialize, Deserialize)]
struct Cursors {
    /// The extractor, the settings and the depth of history that the commits were read under.
    recipe: Id,
    /// These commits and all their ancestors have been read.
    read: BTreeSet<ObjectId>,
    /// The tips that the documents were last reconciled with; `None` during a walk.
    tips: Option<Vec<ObjectId>>,
    upstream: Option<(String, ObjectId)>,
    /// For each object that was missing, the commit to read again when it is back.
    missing: BTreeMap<ObjectId, ObjectId>,
    /// The retired phrases that recent commits have been searched for.
    searched_phrases: BTreeSet<Id>,
    last_scan: Option<Timestamp>,
}

/// Commits that are waiting to be read, parents first.
struct Walk {
    tips: Tips,
    commits: VecDeque<Oid>,
    ahead: Option<ReadAhead>,
    /// The first of the commits, if it has been begun.
    begun: Option<CommitWork>,
}

/// What came of one step.
pub(crate) enum Step {
    Nothing,
    /// Nothing was new, but recent commits were searched for a newly retired phrase.
    SearchedAgain,
    /// Commits are left.
    Paused,
    /// The documents are now those of these tips.
    Finished(Tips),
}

pub(crate) struct History {
    cursors: OneRow<Cursors>,
    walk: Option<Walk>,
    must_look_for_missing: bool,
    rewrite: Option<Alert>,
}

fn object_ids(tips: &Tips) -> Vec<ObjectId> {
    tips.all().map(object_id).collect()
}

impl History {
    pub(crate) fn new() -> Self {
        Self { cursors: OneRow::default(), walk: None, must_look_for_missing: true, rewrite: None }
    }

    pub(crate) fn table(&mut self) -> NamedTable<'_> {
        ("history", &mut self.cursors)
    }

    pub(crate) fn commits_left(&self) -> usize {
        self.walk.as_ref().map_or(0, |walk| walk.commits.len().max(1))
    }

    /// The next step plans anew, from the commits that have been read.
    pub(crate) fn abandon_walk(&mut self) {
        self.walk = None;
    }

    pub(crate) fn look_for_missing_objects(&mut self) {
        self.must_look_for_missing = true;
    }

    /// The incident of a rewritten history, once.
    pub(crate) fn take_rewrite(&mut self) -> Option<Alert> {
        self.rewrite.take()
    }

    /// When the documents were last known to be those of the tips.
    pub(crate) fn last_scan(&self, is_bridge_readable: bool, now: Timestamp) -> Option<Timestamp> {
        if self.cursors.tips.is_some() && is_bridge_readable { Some(now) } else { self.cursors.last_scan }
    }

    /// How many objects are missing, and the commits that need them.
    pub(crate) fn what_is_missing(&self) -> String {
        let commits: BTreeSet<String> = self.cursors.missing.values().map(|commit| commit.short()).collect();
        let more = if self.cursors.missing.len() >= intake::MAX_MISSING { " or more" } else { "" };
        format!(
            "{}{more} missing, so these commits are not fully read: {}",
            count(self.cursors.missing.len(), "git object"),
            some_of(&Vec::from_iter(commits), 3)
        )
    }

    pub(crate) fn lacks_objects(&self) -> bool {
        !self.cursors.missing.is_empty()
    }

    pub(crate) fn missing_objects_alert(&self) -> Option<Alert> {
        self.lacks_objects()
            .then(|| Alert::new(AlertKind::Unread, "missing", self.what_is_missing(), DAMAGE_REMEDY))
    }

    /// Finds what is new, and reads it until `deadline`. Without one, it only finds it.
    pub(crate) fn step(
        &mut self,
        sources: Sources<'_>,
        tips: Tips,
        deadline: Option<Instant>,
        catalog: &mut Catalog,
        mut audit: Audit<'_>,
    ) -> Result<Step> {
        if self.walk.is_none() {
            self.walk = self.plan_walk(sources, tips, catalog, &mut audit)?;
        }
        let cursors = &mut *self.cursors;
        let Some(walk) = &mut self.walk else {
            return search_for_new_phrases(sources, cursors, catalog, audit);
        };
        let Some(deadline) = deadline else { return Ok(Step::Paused) };
        let mut intake = Intake::new(sources, catalog, audit, &mut cursors.missing)?;
        while let Some(&commit) = walk.commits.front() {
            if walk.begun.is_none() {
                walk.begun = intake.begin(
                    commit,
                    &Scope::Everything,
                    walk.ahead.as_mut().and_then(ReadAhead::next),
                )?;
            }
            if walk
                .begun
                .as_mut()
                .is_some_and(|work| !intake.proceed(work, &mut Scope::Everything, Some(deadline)))
            {
                return Ok(Step::Paused);
            }
            walk.begun = None;
            walk.commits.pop_front();
            for parent in sources.repo.commit(commit)?.parent_ids() {
                cursors.read.remove(&object_id(parent));
            }
            cursors.read.insert(object_id(commit));
            if Instant::now() >= deadline && !walk.commits.is_empty() {
                return Ok(Step::Paused);
            }
        }
        let tips = walk.tips.clone();
        intake.reconcile(&tips)?;
        cursors.read = object_ids(&tips).into_iter().collect();
        cursors.tips = Some(object_ids(&tips));
        cursors.last_scan = Some(clock::now());
        self.walk = None;
        Ok(Step::Finished(tips))
    }

    fn plan_walk(
        &mut self,
        sources: Sources<'_>,
        tips: Tips,
        catalog: &mut Catalog,
        audit: &mut Audit<'_>,
    ) -> Result<Option<Walk>> {
        let repo = sources.repo;
        let home = &sources.configuration.home;
        let shallow = std::fs::read_to_string(home.common_dir.join("shallow")).unwrap_or_default();
        let recipe = Id::of("recipe/2", &[&EXTRACTOR.to_string(), &home.settings.recipe(), &shallow]);
        if self.must_look_for_missing && forget_fetched_from_lfs(repo, catalog) {
            self.cursors.tips = None;
        }
        let again = self.commits_whose_objects_are_back(repo);
        let cursors = &mut *self.cursors;
        if cursors.recipe == recipe && cursors.tips.as_ref() == Some(&object_ids(&tips)) && again.is_empty() {
            return Ok(None);
        }
        let mut known: Vec<Oid> = cursors.read.iter().copied().map(oid).collect();
        // Reading a commit twice changes nothing, so any doubt is settled by reading them all.
        if cursors.recipe != recipe || known.iter().any(|commit| repo.git.find_commit(*commit).is_err()) {
            cursors.recipe = recipe;
            cursors.read.clear();
            cursors.missing.clear();
            known.clear();
            catalog.bridge.commits.retain(|_, _| false);
            catalog.bridge.documents.retain(|_, _| false);
            audit.forget_commits(|_| true);
        }
        cursors.tips = None;
        let abandoned: BTreeSet<ObjectId> =
            repo.commits(known.iter().copied(), tips.all())?.into_iter().map(object_id).collect();
        if !abandoned.is_empty() {
            catalog.bridge.commits.retain(|commit, _| !abandoned.contains(commit));
            audit.forget_commits(|commit| abandoned.contains(&commit));
        }
        self.notice_rewrite(repo, &tips, &known);
        let commits: VecDeque<Oid> = again.into_iter().chain(repo.commits(tips.all(), known)?).collect();
        tracing::debug!(commits = commits.len(), "reading");
        let rules = (commits.len() >= LONG_WALK).then(|| sources.configuration.rules()).transpose()?;
        let ahead = rules.map(|rules| ReadAhead::start(home, rules, &commits));
        Ok(Some(Walk { tips, commits, ahead, begun: None }))
    }

    fn commits_whose_objects_are_back(&mut self, repo: &Repo) -> BTreeSet<Oid> {
        let mut again = BTreeSet::new();
        if std::mem::take(&mut self.must_look_for_missing)
            && let Ok(odb) = repo.git.odb()
        {
            self.cursors.missing.retain(|object, commit| {
                let object = oid(*object);
                let commit = oid(*commit);
                let is_back = if object == commit {
                    repo.git.find_commit(commit).is_ok_and(|commit| repo.changes(&commit).is_ok())
                } else {
                    odb.exists(object)
                };
                again.extend(is_back.then_some(commit).filter(|commit| odb.exists(*commit)));
                !is_back && odb.exists(commit)
            });
        }
        again
    }

    /// An amend or a rebase is daily work. A forced push, or a history with a new root, is not.
    fn notice_rewrite(&mut self, repo: &Repo, tips: &Tips, known: &[Oid]) {
        let upstream = repo.upstream().map(|upstream| upstream.to_string()).zip(tips.upstream);
        let before = std::mem::replace(
            &mut self.cursors.upstream,
            upstream.clone().map(|(name, tip)| (name, object_id(tip))),
        );
        let was_forced = before
            .zip(upstream)
            .is_some_and(|((was, old), (name, tip))| was == name && !repo.contains(tip, oid(old)));
        let is_unrelated = !known.is_empty()
            && tips.head.is_some_and(|head| known.iter().all(|old| repo.git.merge_base(head, *old).is_err()));
        if was_forced || is_unrelated {
            let what = if was_forced { "the upstream" } else { "the bridge" };
            let message = format!(
                "The history of {what} was rewritten; its cards and this station's verdicts are kept"
            );
            self.rewrite = Some(Alert::new(
                AlertKind::History,
                "rewritten",
                message,
                "if that was not meant, `git reflog` has the old commits",
            ));
        }
    }
}

/// Drops the skipped documents that LFS has by now, so that the next walk reads them. Says if there were any.
fn forget_fetched_from_lfs(repo: &Repo, catalog: &mut Catalog) -> bool {
    let reason = Unread::InLfs.to_string();
    let mut is_any = false;
    catalog.bridge.documents.retain(|_, facts| {
        let is_fetched = facts.unread.as_ref() == Some(&reason) && repo.document(oid(facts.blob)).is_ok();
        is_any |= is_fetched;
        !is_fetched
    });
    is_any
}

/// A phrase that another station retired can arrive after commits that use it.
fn search_for_new_phrases(
    sources: Sources<'_>,
    cursors: &mut Cursors,
    catalog: &mut Catalog,
    audit: Audit<'_>,
) -> Result<Step> {
    let retired = sources.watchlist.retired();
    let key = |retired: &Retired| Id::of(&retired.ledger_file, &[&retired.phrase]);
    let unsearched = retired.iter().filter(|retired| !cursors.searched_phrases.contains(&key(retired)));
    let since = unsearched.map(|retired| retired.since.as_second()).min();
    let later = catalog
        .bridge
        .commits
        .values()
        .filter(|commit| since.is_some_and(|since| commit.at.as_second() >= since));
    let later: Vec<Oid> = later.map(|commit| oid(commit.id)).collect();
    if !later.is_empty() {
        let mut intake = Intake::new(sources, catalog, audit, &mut cursors.missing)?;
        later.iter().try_for_each(|commit| intake.take(*commit, Scope::Relapses))?;
    }
    cursors.searched_phrases = retired.iter().map(key).collect();
    Ok(if later.is_empty() { Step::Nothing } else { Step::SearchedAgain })
}
