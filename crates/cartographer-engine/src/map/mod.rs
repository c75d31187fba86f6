//! Puts the map together, and writes it.
//!
//! Owns where and when it was last drawn, and which files are uncommitted. Reads the repository and
//! the other parts' reports. Writes the map's two files, and the rules that hide them from git.

mod conditions;
mod handoffs;
mod uncommitted;

use std::time::Duration;

use cartographer_core::fleet::{Conditions, FleetMap};
use cartographer_core::{Outlook, Result};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub(crate) use conditions::Parts;
use handoffs::HandoffChecker;
use uncommitted::Uncommitted;

use crate::home::Home;
use crate::renders::{RenderFolder, Renders};
use crate::repo::Repo;
use crate::store::{NamedTable, OneRow};
use crate::{files, remote};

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
}

impl MapWriter {
    pub(crate) fn table(&mut self) -> NamedTable<'_> {
        ("map", &mut self.stale_after)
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
    pub(crate) fn survey(&self, outlook: &Outlook<'_>, parts: &Parts<'_>) -> FleetMap {
        let home = parts.home;
        let repo = home.repo().ok();
        let mut conditions = Conditions::default();
        if let Some(repo) = &repo {
            let tips = home.tips(repo);
            conditions.bridge = repo.state(&tips);
            conditions.heartbeats = remote::heartbeats(repo);
            for (path, facts) in outlook.latest_handoffs() {
                conditions
                    .handoffs
                    .insert(path.to_owned(), self.handoffs.check(facts, home, repo, &tips, outlook.atlas));
            }
        }
        conditions.bridge.remote = parts.faults.remote().clone();
        conditions.bridge.verdicts_uncommitted = parts.verdicts.uncommitted().count();
        conditions.bridge.verdicts_unpushed = parts.verdicts.unpushed().count();
        conditions.faults = parts.alerts(outlook, repo.as_ref());
        conditions.coverage = parts.coverage(outlook, repo.as_ref());
        if !self.diverted.is_empty() {
            let note = format!(
                "The map's usual path is tracked or taken, or git would not ignore it, so it is drawn as {}.",
                self.diverted.join(" and ")
            );
            conditions.coverage.notes.push(note);
        }
        let next = |after| home.schedule.next_after(after, &TimeZone::system());
        let second_tick = next(outlook.now).and_then(next);
        conditions.stale_after = second_tick
            .and_then(|tick| tick.checked_add(SignedDuration::from_secs(30)).ok())
            .unwrap_or(Timestamp::MAX);
        let mut map = outlook.survey(&conditions);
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
