//! Asks the other parts what they have to tell the map.

use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::base::text::count;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::model::alert::{Alert, AlertKind, some_of};
use cartographer_core::read::discovery::why_nothing_was_read;
use cartographer_core::read::transcript::AgentCoverage;
use cartographer_core::views::map::{Coverage, IndexCoverage};
use cartographer_core::views::memory_index;

use crate::os::git::Repo;
use crate::os::home::Home;
use crate::parts::faults::Faults;
use crate::parts::history::History;
use crate::parts::memory_folder::MemoryFolder;
use crate::parts::transcripts::Transcripts;
use crate::parts::verdicts::Verdicts;

/// The parts that the map reports on. None can be changed through this.
pub(crate) struct Surveyed<'a> {
    pub(crate) home: &'a Home,
    pub(crate) is_daemon: bool,
    pub(crate) history: &'a History,
    pub(crate) transcripts: &'a Transcripts,
    pub(crate) verdicts: &'a Verdicts,
    pub(crate) memory: &'a MemoryFolder,
    pub(crate) faults: &'a Faults,
    pub(crate) search: Vec<IndexCoverage>,
}

impl Surveyed<'_> {
    pub(super) fn alerts(&self, snapshot: &Snapshot<'_>, repo: Option<&Repo>) -> Vec<Alert> {
        let mut alerts: Vec<Alert> = self.faults.alerts().collect();
        alerts.extend(self.memory.alerts());
        alerts.extend(self.transcripts.alerts(&snapshot.catalog.transcripts.sessions));
        alerts.extend(self.history.missing_objects_alert().filter(|_| !repo.is_some_and(Repo::is_partial)));
        alerts.extend(self.settings_alerts());
        alerts.extend(self.verdicts.alerts(self.home.is_bare));
        alerts
    }

    fn settings_alerts(&self) -> impl Iterator<Item = Alert> {
        let broken = self.home.bridge_file_error.as_ref().map(|error| {
            Alert::new(
                AlertKind::Settings,
                "broken",
                format!("The bridge's last good settings stay in force: {error}"),
                &error.remedy,
            )
        });
        let ignored = (!self.home.ignored_keys.is_empty()).then(|| {
            let keys = some_of(&self.home.ignored_keys, 5);
            let message =
                format!("{BRIDGE_SETTINGS_FILE} may only describe content, so these are ignored: {keys}");
            Alert::new(AlertKind::Settings, &keys, message, "move them to your own settings file")
        });
        broken.into_iter().chain(ignored).map(|alert| alert.at(BRIDGE_SETTINGS_FILE))
    }

    pub(super) fn coverage(&self, snapshot: &Snapshot<'_>, repo: Option<&Repo>) -> Coverage {
        let home = self.home;
        let documents = || snapshot.catalog.bridge.documents.values().filter(|facts| !facts.passed_over);
        let mut coverage = Coverage {
            daemon: self.is_daemon.then(std::process::id),
            commits_to_read: self.history.commits_left(),
            documents: documents().count(),
            documents_unread: documents().filter(|facts| facts.unread.is_some()).count(),
            transcripts: snapshot.catalog.transcripts.sessions.values().len(),
            agents: AgentCoverage::of(snapshot.catalog.transcripts.sessions.values()),
            last_scan: self.history.last_scan(repo.is_some(), snapshot.now),
            ..Coverage::default()
        };
        coverage.indexes.clone_from(&self.search);
        coverage.indexes.push(IndexCoverage::new(
            "hot memory",
            memory_index::facts_on_first_page(snapshot.memory(), self.memory.layout()),
            snapshot.memory().in_force().count(),
        ));
        let notes = &mut coverage.notes;
        if let Some(repo) =
            repo.filter(|_| coverage.documents + coverage.commits_to_read + coverage.transcripts == 0)
        {
            notes.push(why_nothing_was_read(&repo.paths_in_head(), &home.settings));
        }
        if repo.is_some_and(|repo| repo.git.is_shallow()) {
            notes.push("This clone is shallow, so older history is not read.".into());
        }
        if repo.is_some_and(Repo::is_partial) && self.history.lacks_objects() {
            notes.push(format!(
                "This clone is partial, with {}. `git fetch --refetch --no-filter` brings them.",
                self.history.what_is_missing()
            ));
        }
        if !self.is_daemon && self.search.first().is_some_and(|text| text.indexed < text.total) {
            notes.push("The search index is behind; the next search brings it up to date first.".into());
        }
        notes.extend(self.memory.notes());
        if home.is_bare {
            notes.push(format!(
                "The bridge is bare, so the map and memory are drawn in {}.",
                home.state.display()
            ));
        }
        if self.transcripts.left() > 0 {
            notes.push(format!("{} still being read.", count(self.transcripts.left(), "transcript")));
        }
        coverage
    }
}
