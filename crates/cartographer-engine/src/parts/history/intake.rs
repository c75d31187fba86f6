//! Hands one commit's documents to the catalog.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Instant;

use cartographer_core::base::{ObjectId, Result};
use cartographer_core::catalog::{Catalog, CommitFacts};
use cartographer_core::features::intake::{
    self, Change, CommitIntake, DocumentIntake, Draft, Version, Watch,
};
use cartographer_core::guards::watchlist::{Retired, Watchlist};
use cartographer_core::model::fact::MEMORY_FOLDER;
use cartographer_core::model::ledger::LEDGER_FOLDER;
use cartographer_core::read::rules::Rules;
use git2::Oid;

use super::commit_work::{CommitWork, origins};
use super::read_ahead::{Drafts, JOURNAL_BYTES, Prepared};
use super::sources::Sources;
use crate::os::files::is_under;
use crate::os::git::{Changed, Repo, Tips, Unread, object_id};
use crate::os::home::Home;
use crate::parts::memory_folder::Audit;
use crate::parts::projects::Projects;

pub(super) const MAX_MISSING: usize = 1000;
const FILES_COMPARED: usize = 50;
/// An ordinary commit is never seen half read.
const FEWEST_IN_A_STEP: usize = 200;
/// The last version of this many journals is kept at hand.
const KEPT_JOURNALS: usize = 8;

pub(super) enum Scope<'a> {
    Everything,
    /// These versions, each of which is struck off when it is found.
    Only(&'a mut BTreeMap<String, Oid>),
    Relapses,
}

pub(super) struct Intake<'a> {
    home: &'a Home,
    repo: &'a Repo,
    rules: &'a Rules,
    watchlist: &'a Watchlist,
    catalog: &'a mut Catalog,
    audit: Audit<'a>,
    /// For each object that is missing, the commit that needs it.
    missing: &'a mut BTreeMap<ObjectId, ObjectId>,
    recent: Vec<(Oid, Rc<[u8]>)>,
    drafts: Drafts,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        sources: Sources<'a>,
        catalog: &'a mut Catalog,
        audit: Audit<'a>,
        missing: &'a mut BTreeMap<ObjectId, ObjectId>,
    ) -> Result<Self> {
        let Sources { configuration, repo, watchlist } = sources;
        Ok(Self {
            home: &configuration.home,
            repo,
            rules: configuration.rules()?,
            watchlist,
            catalog,
            audit,
            missing,
            recent: Vec::new(),
            drafts: BTreeMap::new(),
        })
    }

    /// Drops the documents that are gone, and reads those that a switch or a reset brought back.
    pub(super) fn reconcile(&mut self, tips: &Tips) -> Result<()> {
        let mut view = self.repo.view(tips)?;
        view.retain(|path, _| self.is_source(path));
        self.catalog.bridge.documents.retain(|path, _| view.contains_key(path));
        view.retain(|path, blob| {
            self.catalog.bridge.documents.get(path).is_none_or(|facts| facts.blob != object_id(*blob))
        });
        if !view.is_empty() {
            for commit in self.repo.commits(tips.all(), [])?.into_iter().rev() {
                self.take(commit, Scope::Only(&mut view))?;
                if view.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }

    pub(super) fn take(&mut self, id: Oid, mut scope: Scope<'_>) -> Result<()> {
        if let Some(mut work) = self.begin(id, &scope, None)? {
            self.proceed(&mut work, &mut scope, None);
        }
        Ok(())
    }

    /// None for a commit whose trees are missing.
    pub(super) fn begin(
        &mut self,
        id: Oid,
        scope: &Scope<'_>,
        prepared: Option<Prepared>,
    ) -> Result<Option<CommitWork>> {
        let commit = self.repo.commit(id)?;
        let (changes, drafts) = match prepared {
            Some(Prepared { changed, drafts }) => (Ok(changed), drafts),
            None => (self.repo.changes(&commit), BTreeMap::new()),
        };
        self.drafts = drafts;
        let Ok(mut documents) = changes else {
            self.note_missing(id, object_id(id));
            return Ok(None);
        };
        let (facts, message) = Repo::describe(&commit, &documents);
        if matches!(scope, Scope::Everything) {
            self.audit.see_commit(self.repo, &commit, &facts, &documents);
        }
        let is_after_a_fact = |since| {
            facts.at.as_second() >= jiff::Timestamp::as_second(since)
                || self.repo.entry_at(id, LEDGER_FOLDER).is_some()
        };
        let is_watched = !matches!(scope, Scope::Only(_))
            && !facts.is_own
            && self.watchlist.since().is_some_and(is_after_a_fact);
        documents.retain(|change| {
            self.is_source(&change.path) || (is_watched && self.home.is_watched(&change.path))
        });
        let is_original = commit.time().seconds() == facts.at.as_second();
        Ok(Some(CommitWork {
            id,
            facts,
            message,
            is_original,
            is_watched,
            origins: origins(&documents),
            documents,
            read: 0,
        }))
    }

    /// Says whether it got to the end before the deadline.
    pub(super) fn proceed(
        &mut self,
        work: &mut CommitWork,
        scope: &mut Scope<'_>,
        deadline: Option<Instant>,
    ) -> bool {
        let Self { home, repo, rules, watchlist, .. } = *self;
        let (id, is_original, authored) = (work.id, work.is_original, work.facts.at.as_second());
        // A rebase puts older work after a verdict, but leaves its author's time as it was.
        let is_in_force = |retired: &Retired| {
            let since = retired.since.as_second();
            let has_verdict =
                || repo.entry_at(id, &format!("{LEDGER_FOLDER}/{}", retired.ledger_file)).is_some();
            let is_later = authored > since || ((is_original || authored == since) && has_verdict());
            is_later && retired.holds_in_bridge(|| Box::new(Projects::new(home).around(&home.bridge)))
        };
        let watch = work.is_watched.then(|| Watch::new(rules, watchlist, &is_in_force));
        let first = work.read;
        while let Some(change) = work.documents.get(work.read) {
            if work.read >= first + FEWEST_IN_A_STEP
                && deadline.is_some_and(|deadline| Instant::now() >= deadline)
            {
                return false;
            }
            let moved = work.origins[work.read].map(|origin| &work.documents[origin]);
            work.read += 1;
            if let Scope::Only(wanted) = scope
                && (wanted.get(&change.path) != change.new.as_ref() || wanted.remove(&change.path).is_none())
            {
                continue;
            }
            let is_read = !matches!(scope, Scope::Relapses) && self.is_source(&change.path);
            self.take_change(&work.facts, change, moved, is_read, watch);
        }
        if let Some(watch) = watch {
            work.removed().for_each(|gone| self.catalog.facts.note_mended(&gone.path, ""));
            let said = watchlist.find(rules, "", &work.message, "");
            let phrases = said.iter().map(|found| found.retired.phrase.to_lowercase()).collect();
            // A commit that changes uses of a phrase, to mend them or not, is judged by those alone.
            if !self.changes_uses_of_all(phrases, &work.documents) {
                intake::watch_message(self.catalog, watch, &work.facts, &work.message);
            }
        }
        if matches!(scope, Scope::Everything) {
            work.removed().for_each(|gone| drop(self.catalog.bridge.documents.remove(&gone.path)));
            let added: Vec<&str> = work
                .documents
                .iter()
                .filter(|change| change.old.is_none())
                .map(|change| change.path.as_str())
                .collect();
            CommitIntake::new(self.catalog).take_commit(
                self.rules,
                std::mem::take(&mut work.facts),
                &work.message,
                &added,
            );
        }
        true
    }

    fn changes_uses_of_all(&self, mut phrases: BTreeSet<String>, changes: &[Changed]) -> bool {
        let mut changes = changes.iter().take(FILES_COMPARED);
        while let Some(change) = changes.next().filter(|_| !phrases.is_empty()) {
            let [old, new] = [change.old, change.new]
                .map(|blob| blob.and_then(|blob| self.repo.text(blob)).unwrap_or_default().to_lowercase());
            phrases.retain(|phrase| old.matches(phrase).count() == new.matches(phrase).count());
        }
        phrases.is_empty()
    }

    fn take_change(
        &mut self,

        facts: &CommitFacts,
        changed: &Changed,
        moved: Option<&Changed>,
        is_read: bool,
        watch: Option<Watch<'_>>,
    ) {
        let Some(new) = changed.new else { return };
        let old = moved
            .map_or(changed.old, |moved| moved.old)
            .and_then(|old| Some((object_id(old), self.bytes(old).ok()?)));
        let blob = object_id(new);
        let (bytes, draft) = self.drafts.remove(&(changed.path.clone(), new)).unzip();
        let bytes = match bytes.map_or_else(|| self.bytes(new), |bytes| Ok(bytes.into())) {
            Ok(bytes) => bytes,
            Err(_) if !is_read => return,
            Err(cause) => {
                if cause == Unread::Missing {
                    self.note_missing(new, facts.id);
                }
                return DocumentIntake::new(self.catalog).leave_unread(facts, &changed.path, blob, &cause);
            }
        };
        let mut change = Change::new(
            facts,
            &changed.path,
            Version::new(blob, &bytes),
            old.as_ref().map(|(blob, bytes)| Version::new(*blob, bytes)),
        );
        change.moved_from = moved.map(|moved| moved.path.as_str());
        if is_read {
            let declarations = || Draft::of_team_file(self.rules, &changed.path, &bytes);
            let draft = draft.or_else(|| (!self.home.is_document(&changed.path)).then(declarations));
            DocumentIntake::new(self.catalog).take_document(self.rules, change, draft);
        }
        if let Some(watch) = watch {
            intake::watch_change(self.catalog, watch, change);
        }
    }

    fn bytes(&mut self, blob: Oid) -> Result<Rc<[u8]>, Unread> {
        if let Some(at) = self.recent.iter().position(|(known, _)| *known == blob) {
            return Ok(self.recent.remove(at).1);
        }
        let bytes: Rc<[u8]> = self.repo.document(blob)?.into();
        if bytes.len() > JOURNAL_BYTES {
            self.recent.truncate(KEPT_JOURNALS);
            self.recent.insert(0, (blob, bytes.clone()));
        }
        Ok(bytes)
    }

    /// The ledger and the memory files are the product's own, but what was there before is a source.
    fn is_source(&self, path: &str) -> bool {
        let is_own = is_under(path, LEDGER_FOLDER) && path.ends_with(".json")
            || is_under(path, MEMORY_FOLDER) && !self.audit.is_users_own(path);
        (self.home.is_document(path) || self.home.is_team_file(path)) && !is_own
    }

    fn note_missing(&mut self, object: Oid, commit: ObjectId) {
        if self.missing.len() < MAX_MISSING {
            self.missing.insert(object_id(object), commit);
        }
    }
}
