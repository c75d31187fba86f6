//! Reads the commits that are new, and keeps the documents in step with the tips.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::{BRIDGE_SETTINGS_FILE, Id, ObjectId, Result};
use git2::Oid;

use super::Service;
use super::intake::{Intake, Scope};
use super::read_ahead::ReadAhead;
use crate::home::LAST_GOOD_FILE;
use crate::repo::{Repo, Tips, object_id, oid};
use crate::verdicts::{Fingerprint, Verdicts};
use crate::{clock, files};

/// Raised whenever the same text would be read differently.
const EXTRACTOR: u32 = 1;
/// From this many commits on, reading ahead pays.
const LONG_WALK: usize = 8;

/// Commits that are waiting to be read, parents first.
pub(super) struct Walk {
    tips: Tips,
    commits: VecDeque<Oid>,
    ahead: Option<ReadAhead>,
}

impl Walk {
    pub(super) fn left(&self) -> usize {
        self.commits.len().max(1)
    }
}

fn names(tips: &Tips) -> Vec<ObjectId> {
    tips.all().map(object_id).collect()
}

impl Service {
    pub(super) fn read_history(&mut self, deadline: Instant) -> Result<()> {
        let repo = Repo::open(&self.home)?;
        self.follow_bridge_settings(&repo);
        let tips = repo.tips(&self.home);
        self.follow_ledger(&repo, &tips)?;
        if self.walk.is_none() {
            self.walk = self.plan_walk(&repo, tips)?;
        }
        let Some(mut walk) = self.walk.take() else { return self.search_for_new_phrases(&repo) };
        let mut intake = Intake::new(&repo, self.rules()?, self.watchlist());
        while let Some(commit) = walk.commits.pop_front() {
            let parents = intake.take(
                self,
                commit,
                Scope::Everything(walk.ahead.as_mut().and_then(ReadAhead::next)),
            )?;
            for parent in parents {
                self.marks.now.read.remove(&object_id(parent));
            }
            self.marks.now.read.insert(object_id(commit));
            if Instant::now() >= deadline && !walk.commits.is_empty() {
                self.search.note_backlog(self.atlas.documents.values().len());
                self.walk = Some(walk);
                return Ok(());
            }
        }
        self.reconcile(&repo, &walk.tips, &mut intake)?;
        self.follow_ledger(&repo, &repo.tips(&self.home))?;
        self.marks.now.read = names(&walk.tips).into_iter().collect();
        (self.marks.now.tips, self.marks.now.last_scan) = (Some(names(&walk.tips)), Some(clock::now()));
        (self.stale.map, self.stale.search) = (true, true);
        // Most commits leave memory alone, and checking it is a third of a redraw.
        let trees: Vec<_> = walk.tips.all().map(|tip| repo.entry_at(tip, "MEMORY")).collect();
        self.stale.memory |= trees != self.survey.memory_trees
            || self.marks.touches.values().len() > 0
            || !self.breaches.is_empty();
        self.survey.memory_trees = trees;
        self.walk = self.plan_walk(&repo, repo.tips(&self.home))?;
        self.search_for_new_phrases(&repo)
    }

    fn follow_bridge_settings(&mut self, repo: &Repo) {
        let text = repo.bridge_settings();
        let digest = Id::of(BRIDGE_SETTINGS_FILE, &[&String::from_utf8_lossy(&text)]);
        let known = self.survey.bridge_settings.replace(digest);
        if known != Some(digest) {
            if known.is_some() || self.is_daemon {
                self.reload(self.home.with_bridge_file_reread());
            }
            let last_good = self.home.state.join(LAST_GOOD_FILE);
            if self.home.bridge_file_error.is_none() && std::fs::read(&last_good).unwrap_or_default() != text
            {
                let _ = files::redraw(&self.home.state, LAST_GOOD_FILE, &text);
            }
        }
    }

    pub(super) fn follow_ledger(&mut self, repo: &Repo, tips: &Tips) -> Result<()> {
        let outbox = self.outbox();
        let originals = || {
            let touches = self.marks.touches.iter();
            touches
                .filter_map(|(path, touch)| {
                    Some((cartographer_core::text::file_name(path).to_owned(), oid(touch.original?)))
                })
                .collect()
        };
        let fingerprint = Fingerprint::take(repo, tips, &outbox, originals());
        if fingerprint == self.verdicts.fingerprint && self.survey.has_read_ledger {
            return Ok(());
        }
        let mut verdicts = Verdicts::gather(repo, tips, &outbox, fingerprint.clone());
        let settled = repo.upstream().filter(|_| tips.upstream.is_some()).map_or(Ok(()), |upstream| {
            outbox.settle(&upstream.to_string(), |name| verdicts.upstream.contains(name))
        });
        let settled = settled.and_then(|()| outbox.discard(|name| verdicts.ledger.is_dropped(name)));
        let after = Fingerprint::take(repo, tips, &outbox, originals());
        if after != fingerprint {
            verdicts = Verdicts::gather(repo, tips, &outbox, after);
        }
        self.stale.map |= self.survey.has_read_ledger;
        (self.verdicts, self.survey.has_read_ledger, self.stale.memory, self.stale.search) =
            (verdicts, true, true, true);
        self.watchlist.take();
        self.derived.take();
        self.watch_over(AlertKind::Storage, "The outbox cannot be tidied", settled);
        Ok(())
    }

    fn plan_walk(&mut self, repo: &Repo, tips: Tips) -> Result<Option<Walk>> {
        let shallow = std::fs::read_to_string(self.home.common_dir.join("shallow")).unwrap_or_default();
        let recipe =
            Id::of("recipe", &[&EXTRACTOR.to_string(), &self.home.settings.recipe(), &shallow]).to_string();
        let again = self.commits_whose_objects_are_back(repo);
        let cursors = &mut self.marks.now;
        if cursors.recipe == recipe && cursors.tips.as_ref() == Some(&names(&tips)) && again.is_empty() {
            return Ok(None);
        }
        let mut known: Vec<Oid> = cursors.read.iter().copied().map(oid).collect();
        // Reading a commit twice changes nothing, so any doubt is settled by reading them all.
        if cursors.recipe != recipe || known.iter().any(|commit| repo.git.find_commit(*commit).is_err()) {
            (cursors.recipe, cursors.read, cursors.missing) = (recipe, BTreeSet::new(), BTreeMap::new());
            known.clear();
            self.atlas.commits.retain(|_, _| false);
            self.atlas.documents.retain(|_, _| false);
            self.marks.touches.retain(|_, _| false);
        }
        self.marks.now.tips = None;
        let abandoned: BTreeSet<ObjectId> =
            repo.commits(known.iter().copied(), tips.all())?.into_iter().map(object_id).collect();
        if !abandoned.is_empty() {
            self.atlas.commits.retain(|commit, _| !abandoned.contains(commit));
            self.marks.touches.retain(|_, touch| !abandoned.contains(&touch.commit));
        }
        self.notice_rewrite(repo, &tips, &known);
        let commits: VecDeque<Oid> = again.into_iter().chain(repo.commits(tips.all(), known)?).collect();
        tracing::debug!(commits = commits.len(), "reading");
        let rules = (commits.len() >= LONG_WALK).then(|| self.rules()).transpose()?;
        let ahead = rules.map(|rules| ReadAhead::start(&self.home, &rules, &commits));
        Ok(Some(Walk { tips, commits, ahead }))
    }

    fn commits_whose_objects_are_back(&mut self, repo: &Repo) -> BTreeSet<Oid> {
        let mut again = BTreeSet::new();
        if std::mem::take(&mut self.marks.retry_missing)
            && let Ok(odb) = repo.git.odb()
        {
            self.marks.now.missing.retain(|object, commit| {
                let (object, commit) = (oid(*object), oid(*commit));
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
            &mut self.marks.now.upstream,
            upstream.clone().map(|(name, tip)| (name, object_id(tip))),
        );
        let was_forced = before
            .zip(upstream)
            .is_some_and(|((was, old), (name, tip))| was == name && !repo.contains(tip, oid(old)));
        let is_unrelated = !known.is_empty()
            && tips.head.is_some_and(|head| known.iter().all(|old| repo.git.merge_base(head, *old).is_err()));
        if was_forced || is_unrelated {
            let message = format!(
                "The history of {} was rewritten; its cards and this station's verdicts are kept",
                if was_forced { "the upstream" } else { "the bridge" }
            );
            self.incident(Alert::new(
                AlertKind::History,
                "rewritten",
                message,
                "if that was not meant, `git reflog` has the old commits",
            ));
        }
    }

    /// Drops the documents that are gone, and reads those that a switch or a reset brought back.
    fn reconcile(&mut self, repo: &Repo, tips: &Tips, intake: &mut Intake<'_>) -> Result<()> {
        let mut view = repo.view(tips)?;
        view.retain(|path, _| self.is_source(path));
        self.atlas.documents.retain(|path, _| view.contains_key(path));
        view.retain(|path, blob| {
            self.atlas.documents.get(path).is_none_or(|facts| facts.blob != object_id(*blob))
        });
        if !view.is_empty() {
            for commit in repo.commits(tips.all(), [])?.into_iter().rev() {
                intake.take(self, commit, Scope::Only(&mut view))?;
                if view.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A phrase that another station retired can arrive after commits that use it.
    fn search_for_new_phrases(&mut self, repo: &Repo) -> Result<()> {
        let watchlist = self.watchlist();
        let key = |retired: &cartographer_core::relapse::Retired| {
            Id::of(&retired.ledger_file, &[&retired.phrase]).short()
        };
        let since = watchlist
            .retired()
            .iter()
            .filter(|retired| !self.marks.now.watched.contains(&key(retired)))
            .map(|retired| retired.since.as_second())
            .min();
        let later = self
            .atlas
            .commits
            .values()
            .filter(|commit| since.is_some_and(|since| commit.at.as_second() >= since));
        let later: Vec<Oid> = later.map(|commit| oid(commit.id)).collect();
        if !later.is_empty() {
            let mut intake = Intake::new(repo, self.rules()?, watchlist.clone());
            later.into_iter().try_for_each(|commit| intake.take(self, commit, Scope::Relapses).map(drop))?;
            self.stale.map = true;
        }
        self.marks.now.watched = watchlist.retired().iter().map(key).collect();
        Ok(())
    }
}
