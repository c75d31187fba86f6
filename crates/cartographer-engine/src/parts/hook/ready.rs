//! The small files that the service keeps ready, so that no hook depends on how much has been read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cartographer_core::base::time::{DAY, MINUTE, age};
use cartographer_core::base::{Id, Result};
use cartographer_core::features::documents::Documents;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::features::waiting_points::WaitingPoint;
use cartographer_core::read::transcript::Session;
use cartographer_core::views::briefing::{Briefing, StoryDraft};
use cartographer_core::views::map::FleetMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::os::home::Home;
use crate::os::{clock, files};
use crate::parts::projects::Projects;

const FOLDER: &str = "ready";
const POINTS: &str = "points.json";
const SESSIONS: &str = "sessions.json";
const MOST_SESSIONS: usize = 100;
/// After this long, unfinished work has been given up.
pub(super) const LONGEST_PAUSE: i64 = 3 * DAY;
/// Twice the time between the daemon's redraws.
const FRESH_FOR: i64 = 10 * MINUTE;

/// A session of the last days, whose work another may have to carry on.
#[derive(Serialize, Deserialize)]
pub(super) struct Recent {
    pub(super) transcript: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) crew: Option<String>,
}

/// The latest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sessions {
    pub(super) listed: Timestamp,
    pub(super) recent: Vec<Recent>,
}

#[derive(Serialize, Deserialize)]
struct SavedDraft {
    /// Of the bridge's tips and the settings. `None` while the sources are being read.
    basis: Option<Id>,
    made: Timestamp,
    draft: StoryDraft,
}

pub(crate) struct Ready<'a> {
    home: &'a Home,
    folder: PathBuf,
}

fn draft_file(crew: &str) -> String {
    format!("story-{}", hex::encode(crew))
}

fn sessions(snapshot: &Snapshot<'_>) -> Sessions {
    let is_recent = |session: &Session| {
        session.is_main && session.last_active().is_some_and(|last| age(last, snapshot.now) < LONGEST_PAUSE)
    };
    let mut all: Vec<_> =
        snapshot.catalog.transcripts.sessions.iter().filter(|(_, session)| is_recent(session)).collect();
    all.sort_by_key(|(_, session)| std::cmp::Reverse(session.last_active()));
    let recent = |(path, session): (&String, &Session)| {
        let crew = snapshot.authors().of_session(&session.id, Some(session)).map(str::to_owned);
        Some(Recent { transcript: path.into(), folder: session.project.as_deref()?.into(), crew })
    };
    Sessions {
        listed: snapshot.now,
        recent: all.into_iter().filter_map(recent).take(MOST_SESSIONS).collect(),
    }
}

impl<'a> Ready<'a> {
    pub(crate) fn of(home: &'a Home) -> Self {
        Self { home, folder: home.state.join(FOLDER) }
    }

    fn basis(&self) -> Option<Id> {
        let tips = self.home.tips(&self.home.repo().ok()?);
        Some(Id::of(env!("CARGO_PKG_VERSION"), &[&format!("{tips:?} {}", self.home.settings_digest)]))
    }

    /// The crew members whose hooks have asked for a story.
    fn listeners(&self) -> Vec<String> {
        let crew = |path: PathBuf| {
            String::from_utf8(hex::decode(files::name(&path).strip_prefix("story-")?).ok()?).ok()
        };
        files::list(&self.folder).into_iter().filter_map(crew).collect()
    }

    /// Writes all the files, and a story for `newcomer` too.
    pub(crate) fn prepare(
        &self,
        snapshot: &Snapshot<'_>,
        map: &FleetMap,
        documents: Documents<'_>,
        newcomer: Option<&str>,
        is_all_read: bool,
    ) -> Result<()> {
        files::private_folder(&self.folder)?;
        // No fact is scoped to the state folder, so the lines about the crew member name none of another project.
        let nowhere = Projects::new(self.home).around(&self.home.state);
        let basis = self.basis().filter(|_| is_all_read);
        let crews: BTreeSet<String> =
            self.listeners().into_iter().chain(["", newcomer.unwrap_or("")].map(str::to_owned)).collect();
        for crew in crews {
            let draft = Briefing::new(snapshot, map, &crew, Some(nowhere.clone()), documents).draft();
            files::cache(&self.folder, &draft_file(&crew), &SavedDraft { basis, made: snapshot.now, draft })?;
        }
        files::cache(&self.folder, POINTS, &WaitingPoint::all(snapshot))?;
        files::cache(&self.folder, SESSIONS, &sessions(snapshot))
    }

    /// The story for `crew`, if it is of the ledger with this stamp, and whether all else in it is current too.
    pub(crate) fn draft(&self, crew: &str, stamp: &str) -> Option<(StoryDraft, bool)> {
        let saved: SavedDraft = files::load(&self.folder.join(draft_file(crew)))?;
        let is_current = saved.basis.is_some()
            && saved.basis == self.basis()
            && (!saved.draft.ages() || age(saved.made, clock::now()) < FRESH_FOR);
        (saved.draft.stamp == stamp).then_some((saved.draft, is_current))
    }

    /// For a change that the service does not hear of.
    pub(crate) fn discard_drafts(&self) {
        self.listeners().iter().for_each(|crew| drop(files::remove(&self.folder.join(draft_file(crew)))));
    }

    pub(super) fn points(&self) -> Vec<WaitingPoint> {
        files::load(&self.folder.join(POINTS)).unwrap_or_default()
    }

    pub(super) fn sessions(&self) -> Option<Sessions> {
        files::load(&self.folder.join(SESSIONS))
    }

    /// Whether nothing has read the sources lately, and no other hook has just set that going.
    pub(crate) fn claim_catching_up(&self) -> bool {
        let now = clock::now();
        self.sessions().is_some_and(|sessions| age(sessions.listed, now) >= FRESH_FOR)
            && self.claim_first_reading()
    }

    /// Whether no other hook has just set the reading going.
    pub(crate) fn claim_first_reading(&self) -> bool {
        super::notes::is_first(
            &self.home.state,
            Id::of("catching up", &[&(clock::now().as_second() / FRESH_FOR).to_string()]),
        )
    }
}
