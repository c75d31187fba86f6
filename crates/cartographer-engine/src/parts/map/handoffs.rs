//! Holds each crew member's handoff against the repository.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cartographer_core::catalog::{Catalog, DocumentFacts};
use cartographer_core::views::map::HandoffCheck;
use git2::Oid;

use crate::os::git::{Repo, Tips, oid};
use crate::os::home::Home;

const REMEMBERED: usize = 100;

#[derive(Default)]
pub(super) struct HandoffChecker {
    /// For a commit that a handoff states: a HEAD, and how far behind that it is.
    distances: RefCell<BTreeMap<Oid, (Oid, usize)>>,
}

impl HandoffChecker {
    pub(super) fn check(
        &self,
        facts: &DocumentFacts,
        home: &Home,
        repo: &Repo,
        tips: &Tips,
        catalog: &Catalog,
    ) -> HandoffCheck {
        let exists = |path: &str| {
            home.render_root().join(path).exists()
                || tips.all().any(|tip| repo.entry_at(tip, path).is_some())
                || catalog.bridge.documents.iter().any(|(known, _)| known.eq_ignore_ascii_case(path))
        };
        // `src/main.rs` is some project's file; `RELAY/PLAN.md` claims to be the bridge's.
        let is_bridge_path = |path: &str| {
            path.split_once('/').is_some_and(|(top, _)| {
                home.settings
                    .folders
                    .iter()
                    .any(|folder| folder.eq_ignore_ascii_case(top) || (folder == "." && exists(top)))
            })
        };
        let mut check = HandoffCheck {
            missing: facts
                .cites
                .iter()
                .filter(|path| is_bridge_path(path) && !exists(path))
                .cloned()
                .collect(),
            ..HandoffCheck::default()
        };
        let stated = facts
            .handoff
            .as_ref()
            .and_then(|handoff| repo.git.find_commit_by_prefix(handoff.commit.as_ref()?).ok());
        let behind = stated.zip(tips.head).and_then(|(stated, head)| {
            let behind = self.distance(repo, stated.id(), head)?;
            // The commit that brought the handoff is bound to be later than the one it states.
            Some(if behind == 1 && head == oid(facts.commit) { 0 } else { behind })
        });
        // A shallow clone cannot tell an unknown commit from an old one.
        check.commits_behind = behind.or(repo.git.is_shallow().then_some(0));
        check
    }

    fn distance(&self, repo: &Repo, stated: Oid, head: Oid) -> Option<usize> {
        let mut distances = self.distances.borrow_mut();
        let onward = distances.get(&stated).and_then(|(known, behind)| {
            let (ahead, _) = repo.git.graph_ahead_behind(head, *known).ok().filter(|(_, back)| *back == 0)?;
            Some(behind + ahead)
        });
        let behind = onward.or_else(|| Some(repo.git.graph_ahead_behind(head, stated).ok()?.0))?;
        if distances.len() > REMEMBERED {
            distances.clear();
        }
        distances.insert(stated, (head, behind));
        Some(behind)
    }
}
