//! Puts the map together, and writes it.
//!
//! Owns where and when it was last drawn, and which files are uncommitted. Reads the repository and
//! the other parts' reports. Writes the map's two files, and the rules that hide them from git.

mod conditions;
mod handoffs;
pub(crate) mod identities;
mod uncommitted;

use std::time::Duration;

use cartographer_core::base::Result;
use cartographer_core::features::audit::Finding;
use cartographer_core::features::documents::Documents;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::views::map::{Conditions, FleetMap};
use handoffs::HandoffChecker;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use uncommitted::Uncommitted;

use crate::os::files;
use crate::os::git::Repo;
use crate::os::home::Home;
use crate::parts::once::OnceDigest;
use crate::parts::remote;
use crate::parts::renders::{RenderFolder, Renders};
use crate::store::{NamedTable, OneRow};

pub(crate) use conditions::Surveyed;

const MARKDOWN_FILE: &str = "STATUS/AUTOMAP.md";
const HTML_FILE: &str = "STATUS/AUTOMAP.html";

#[derive(Default)]
pub(crate) struct MapWriter {
    /// That of the map on disk.
    stale_after: OneRow<Option<Timestamp>>,
    /// Where the map went, if not to its usual place.
    diverted: Vec<String>,
    uncommitted: Uncommitted,
    handoffs: HandoffChecker,
    once: OneRow<OnceDigest>,
    audit: OneRow<Vec<Finding>>,
}

impl MapWriter {
    pub(crate) fn tables(&mut self) -> [NamedTable<'_>; 3] {
        [("map", &mut self.stale_after), ("once", &mut self.once), ("audit", &mut self.audit)]
    }

    pub(crate) fn refresh_once(&mut self, home: &Home) {
        self.once.refresh(home);
    }

    pub(crate) fn show_audit(&mut self, findings: Vec<Finding>) {
        *self.audit = findings;
    }

    pub(crate) fn stale_after(&self) -> Option<Timestamp> {
        *self.stale_after
    }

    pub(crate) fn forget_uncommitted(&mut self) {
        self.uncommitted.is_due = true;
    }

    /// Starts git on that question if it is due, or with `must_be_fresh` in any case.
    pub(crate) fn ask_for_uncommitted(&mut self, home: &Home, must_be_fresh: bool) {
        if must_be_fresh {
            self.uncommitted.start_over();
        }
        self.uncommitted.ask(home);
    }

    pub(crate) fn uncommitted(&mut self, must_wait: bool) -> Option<Vec<String>> {
        self.uncommitted.paths(if must_wait { Duration::from_secs(15) } else { Duration::from_millis(5) })
    }

    pub(crate) fn awaits_uncommitted(&self) -> bool {
        self.uncommitted.is_pending()
    }

    /// The map as of now, but for the uncommitted files.
    pub(crate) fn survey(
        &self,
        snapshot: &Snapshot<'_>,
        parts: &Surveyed<'_>,
        documents: Documents<'_>,
    ) -> FleetMap {
        let home = parts.home;
        let repo = home.repo().ok();
        let mut conditions = Conditions::default();
        if let Some(repo) = &repo {
            let tips = home.tips(repo);
            conditions.bridge = repo.state(&tips);
            conditions.heartbeats = remote::heartbeats(repo);
            for (path, facts) in snapshot.latest_handoffs() {
                conditions
                    .handoffs
                    .insert(path.to_owned(), self.handoffs.check(facts, home, repo, &tips, snapshot.catalog));
            }
        }
        conditions.bridge.remote = parts.faults.remote().clone();
        conditions.bridge.verdicts_uncommitted = parts.verdicts.uncommitted().count();
        conditions.bridge.verdicts_unpushed = parts.verdicts.unpushed().count();
        conditions.faults = parts.alerts(snapshot, repo.as_ref());
        conditions.coverage = parts.coverage(snapshot, repo.as_ref());
        if !self.diverted.is_empty() {
            let note = format!(
                "The map's usual path is tracked or taken, or git would not ignore it, so it is drawn as {}.",
                self.diverted.join(" and ")
            );
            conditions.coverage.notes.push(note);
        }
        let next = |after| home.schedule.next_after(after, &TimeZone::system());
        let second_tick = next(snapshot.now).and_then(next);
        conditions.stale_after = second_tick
            .and_then(|tick| tick.checked_add(SignedDuration::from_secs(30)).ok())
            .unwrap_or(Timestamp::MAX);
        conditions.once = self.once.records();
        conditions.audit = self.audit.clone();
        let mut map = FleetMap::of(snapshot, &conditions, documents);
        let files = map.crew.iter().map(|member| (member.name.clone(), identities::path_of(&member.name)));
        map.identities = files.filter(|(_, path)| home.render_root().join(path).exists()).collect();
        map.path = self
            .diverted
            .iter()
            .find(|path| path.ends_with(".md"))
            .map_or(MARKDOWN_FILE, String::as_str)
            .to_owned();
        map
    }

    /// `true` if it went somewhere else than the last one, which the map itself then has to say.
    pub(crate) fn write(&mut self, home: &Home, repo: &Repo, map: &FleetMap) -> Result<bool> {
        files::sweep(&files::inside(home.render_root(), MARKDOWN_FILE)?.with_file_name(""));
        let renders = Renders::new(home, repo, RenderFolder::STATUS)?;
        let paths =
            [renders.write(MARKDOWN_FILE, &map.markdown()?)?, renders.write(HTML_FILE, &map.html()?)?];
        let diverted = paths.into_iter().filter(|path| path != MARKDOWN_FILE && path != HTML_FILE).collect();
        *self.stale_after = Some(map.stale_after);
        Ok(std::mem::replace(&mut self.diverted, diverted) != self.diverted)
    }
}
