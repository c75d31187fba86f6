//! Redraws the memory folder and the map, and briefs agents from it.

use cartographer_core::base::Result;
use cartographer_core::features::documents::Documents;
use cartographer_core::features::rotations::Scorer;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::model::alert::AlertKind;
use cartographer_core::model::project::Project;
use cartographer_core::views::briefing::Briefing;
use cartographer_core::views::map::FleetMap;

use super::parts::Parts;
use super::stale::Change;
use crate::os::git::Repo;
use crate::parts::hook::Ready;
use crate::parts::map::identities;
use crate::parts::memory_folder::MemoryFolder;
use crate::parts::places::Station;

pub(super) struct Drawing<'a> {
    pub(super) parts: &'a mut Parts,
}

impl Drawing<'_> {
    /// Checks the memory folder, then redraws all in it that is not evidence.
    pub(super) fn refresh_memory(&mut self, repo: &Repo) {
        if self.parts.with_memory(repo, MemoryFolder::recount_facts) {
            self.parts.note(Change::Memory);
        }
        if self.parts.stale.memory
            && self.parts.history.commits_left() == 0
            && self.parts.with_memory(repo, MemoryFolder::inspect_if_steady)
        {
            self.parts.stale.memory = false;
            let drawn = self.parts.with_memory(repo, MemoryFolder::draw);
            self.parts.watch_over(AlertKind::Render, "The memory folder is not up to date", drawn);
            let saved = self.parts.verdicts.save_snapshot(&self.parts.snapshot(), self.parts.home());
            self.parts.watch_over(AlertKind::Storage, "Hooks have to read the whole ledger", saved);
            let exported = crate::parts::exports::refresh(self.parts.home());
            self.parts.watch_over(AlertKind::Render, "An export is not up to date", exported);
        }
    }

    pub(super) fn audit_memory(&mut self) -> Vec<cartographer_core::features::audit::Finding> {
        let findings = cartographer_core::features::audit::findings(
            &self.parts.snapshot(),
            &Station::new(self.parts.home()),
        );
        self.parts.map.show_audit(findings.clone());
        self.parts.stale.audit = false;
        findings
    }

    fn survey(&self, snapshot: &Snapshot<'_>, documents: Documents<'_>) -> FleetMap {
        let parts = crate::parts::map::Surveyed {
            home: self.parts.home(),
            is_daemon: self.parts.is_daemon,
            history: &self.parts.history,
            transcripts: &self.parts.transcripts,
            verdicts: &self.parts.verdicts,
            memory: &self.parts.memory,
            faults: &self.parts.faults,
            search: self.parts.search.report(snapshot, !self.parts.stale.search),
        };
        let mut map = self.parts.map.survey(snapshot, &parts, documents);
        // Nobody writes handoffs into a private bridge.
        if self.parts.home().is_private() {
            map.alerts.retain(|alert| alert.kind != AlertKind::Context);
        }
        map
    }

    fn look_again(&mut self) {
        if self.parts.stale.memory
            && let Ok(repo) = self.parts.home().repo()
        {
            self.parts.with_memory(&repo, MemoryFolder::inspect_if_steady);
        }
        self.parts.map.refresh_once(&self.parts.configuration.home);
    }

    pub(super) fn prepare_hooks(&mut self, crew: &str) -> Result<()> {
        self.look_again();
        let is_read = self.parts.progress().is_read();
        self.parts.with_documents(|snapshot, documents| {
            Ready::of(self.parts.home()).prepare(
                snapshot,
                &self.survey(snapshot, documents),
                documents,
                Some(crew),
                is_read,
            )
        })
    }

    pub(super) fn brief<T>(
        &mut self,
        crew: &str,
        project: Option<Project>,
        tell: impl FnOnce(&Briefing<'_>) -> T,
    ) -> T {
        self.look_again();
        self.parts.with_documents(|snapshot, documents| {
            tell(&Briefing::new(snapshot, &self.survey(snapshot, documents), crew, project, documents))
        })
    }

    /// Redraws the memory folder and the map.
    pub(super) fn draw(&mut self) -> FleetMap {
        self.draw_waiting(!self.parts.is_daemon)
    }

    /// With `must_wait`, it also waits to hear which files are uncommitted.
    pub(super) fn draw_waiting(&mut self, must_wait: bool) -> FleetMap {
        let home = self.parts.home().clone();
        self.parts.map.ask_for_uncommitted(&home, must_wait);
        let repo = home.repo().ok();
        repo.iter().for_each(|repo| self.refresh_memory(repo));
        self.parts.map.refresh_once(&home);
        if self.parts.stale.audit && self.parts.progress().is_read() {
            self.audit_memory();
        }
        self.parts.stale.map = false;
        let mut map = self.draw_once(repo.as_ref(), must_wait);
        // A failure to draw, or a recovery from one, belongs on the map that is returned.
        if self.parts.stale.map {
            map = self.draw_once(repo.as_ref(), must_wait);
        }
        crate::parts::hook::Waiting(map.queue.corrections + map.queue.decisions).save(&home);
        let is_all_read = self.parts.progress().is_read();
        let prepared = self.parts.with_documents(|snapshot, documents| {
            Ready::of(&home).prepare(snapshot, &map, documents, None, is_all_read)
        });
        self.parts.watch_over(AlertKind::Storage, "Hooks cannot be given their files", prepared);
        if let Some(sent) = self.parts.announcer.announce(
            &map,
            is_all_read,
            &home.settings.alerts.command,
            &mut self.parts.store.catalog,
        ) {
            self.parts.watch_over(AlertKind::Notifier, "The alert command failed", sent);
        }
        self.parts.save_or_alert();
        let is_memory_due =
            self.parts.stale.memory && self.parts.history.commits_left() == 0 && repo.is_some();
        self.parts.stale.map = is_memory_due || self.parts.map.awaits_uncommitted();
        map
    }

    fn draw_once(&mut self, repo: Option<&Repo>, must_wait: bool) -> FleetMap {
        let mut map = self.parts.with_documents(|snapshot, documents| {
            let mut map = self.survey(snapshot, documents);
            map.rotations = Scorer::new(snapshot, documents).trends();
            map
        });
        map.set_uncommitted(self.parts.map.uncommitted(must_wait));
        // With the bridge gone, writing would only make a new folder in its place.
        if let Some(repo) = repo {
            let has_moved = self.parts.map.write(&self.parts.configuration.home, repo, &map);
            if self.parts.watch_over(AlertKind::Render, "The map cannot be written", has_moved) == Some(true)
            {
                self.parts.note(Change::Status);
            }
            if self.parts.progress().is_read() {
                self.refresh_identities(&map, repo);
            }
        }
        map
    }

    fn refresh_identities(&mut self, map: &FleetMap, repo: &Repo) {
        let taken = self.parts.with_documents(|snapshot, documents| {
            identities::refresh(map, snapshot, documents, self.parts.home(), repo)
        });
        if self.parts.watch_over(AlertKind::Render, "The identities cannot be written", taken) == Some(true) {
            self.parts.note(Change::Status);
        }
    }
}
