//! The records that the map is made of. They are its JSON too.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::records::records;
use super::{Activity, BridgeState, Coverage, Heartbeat, Member, SessionView};
use crate::base::Id;
use crate::base::kind::{Kind, Phase};
use crate::features::cards::{CardView, Cards, Status};
use crate::features::facts::TrackRecord;
use crate::model::alert::Alert;
use crate::model::guard::Guard;

const SHOWN_CARDS: usize = 8;

records! {
    /// Who is doing what, and what needs the operator.
    FleetMap {
        /// When it was made.
        drawn: Timestamp,
        /// When a running daemon would have drawn it again, twice over.
        stale_after: Timestamp,
        /// Where its Markdown is drawn.
        path: String,
        /// The station that made it.
        station: String,
        /// Who is waiting on the operator, the most pressing first.
        waiting: Vec<super::Wait>,
        /// Those that have been dismissed.
        dismissed: Vec<super::Wait>,
        /// What keeps coming back in the journals.
        recurring: Vec<super::recurring::Topic>,
        /// Ranked, and without those that are silenced.
        alerts: Vec<Alert>,
        /// How often something was said again in each of the last eight weeks, the latest last.
        repeats_per_week: Vec<usize>,
        /// The person who runs the fleet, where the settings or the documents say.
        operator: Option<String>,
        /// The alerts that are acknowledged or snoozed.
        silenced: Vec<Alert>,
        /// The cards that wait for the operator.
        queue: Queue,
        /// Proposals that no settled document answers.
        awaiting_ruling: Vec<Proposal>,
        /// The crew, the latest seen first.
        crew: Vec<Member>,
        /// The stations, this one first.
        stations: Vec<Station>,
        /// The sessions here and on other stations.
        sessions: Vec<SessionView>,
        /// The state of this clone.
        bridge: BridgeState,
        /// Commits of the last week, by top folder.
        activity: BTreeMap<String, usize>,
        /// Newest first, phases included.
        timeline: Vec<Moment>,
        /// Who writes to whom, most often first.
        mail: Vec<Correspondence>,
        /// How often the guards of each fact were broken.
        relapses: Vec<RelapseCount>,
        /// How each fact in force has fared, the worst first.
        track_records: Vec<FactRecord>,
        /// How many facts are in force.
        facts: usize,
        /// The context fill, in percent, at which the SHEET is due.
        threshold: f64,
        /// How much has been read and indexed.
        coverage: Coverage,
        /// Where each crew member stands in each cycle that they have begun on this station.
        cycles: Vec<crate::model::cycle::CycleView>,
        /// The actions done once that are unsettled, then those of the last days.
        once: Vec<crate::model::once::Record>,
        /// How well each crew member's latest forgettings went.
        rotations: Vec<crate::features::rotations::Trend>,
        /// What the last audit of memory found.
        audit: Vec<crate::features::audit::Finding>,
        /// The file with each crew member's latest snapshot.
        identities: BTreeMap<String, String>,
    }
    /// The cards that wait for the operator.
    Queue {
        /// How many there are.
        staged: usize,
        /// How many of them are corrections.
        corrections: usize,
        /// How many are decisions.
        decisions: usize,
        /// How many are about a filling context.
        compression: usize,
        /// How many more the stations disagree about.
        contested: usize,
        /// The most worthwhile.
        top: Vec<CardView>,
    }
    Proposal {
        title: String,
        path: String,
        crew: Option<String>,
        since: Timestamp,
    }
    Station {
        name: String,
        is_here: bool,
        crew: Vec<String>,
        /// `None` for a station that is known only from documents.
        heartbeat: Option<Timestamp>,
        is_overdue: bool,
        unpushed_commits: usize,
        unpushed_verdicts: usize,
        uncommitted_files: usize,
        staged: usize,
        alerts: usize,
    }
    Correspondence {
        from: String,
        to: String,
        count: usize,
    }
    FactRecord {
        fact: Id,
        title: String,
        path: String,
        quote: String,
        source: String,
        guards: Vec<Guard>,
        guards_in_words: Vec<String>,
        #[serde(flatten)]
        record: TrackRecord,
    }

    RelapseCount { fact: Id,
        title: String,
        path: String,
        phrases: Vec<String>,
        count: usize,
        last: Option<Timestamp>,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moment {
    pub at: Timestamp,
    pub kind: Kind,
    pub phase: Option<Phase>,
    pub title: String,
    pub crew: Option<String>,
    /// The bridge document, if it was seen in one.
    pub path: Option<String>,
    /// Its words were typed into a session, and have not been promoted.
    pub is_private: bool,
}

impl Queue {
    pub(crate) fn of(cards: Cards<'_>) -> Self {
        let staged = || cards.grouping.with_status(Status::Staged);
        let of = |kind| staged().filter(|card| card.kind == kind).count();
        Self {
            staged: staged().count(),
            corrections: of(Kind::Correction),
            decisions: of(Kind::Decision),
            compression: of(Kind::Compression),
            contested: cards.grouping.with_status(Status::Contested).count(),
            top: staged()
                .filter(|card| card.newest.is_none())
                .take(SHOWN_CARDS)
                .map(|card| CardView::of(card, cards).without_transcript_text())
                .collect(),
        }
    }
}

impl FleetMap {
    /// Adds the work tree's uncommitted paths, which git is slower to give than the rest.
    pub fn set_uncommitted(&mut self, paths: Option<Vec<String>>) {
        let here = self.stations.iter_mut().filter(|station| station.is_here);
        here.for_each(|station| station.uncommitted_files = paths.as_ref().map_or(0, Vec::len));
        self.bridge.uncommitted = paths;
    }

    /// All that can be notified of and dismissed, whether it has been or not.
    pub fn all_alerts(&self) -> impl Iterator<Item = Alert> {
        let waiting = self.waiting.iter().map(|wait| wait.alert(self.drawn));
        let dismissed = self.dismissed.iter().map(|wait| Alert { silenced: true, ..wait.alert(self.drawn) });
        self.alerts.iter().chain(&self.silenced).cloned().chain(waiting).chain(dismissed)
    }

    /// What this station tells the others about itself.
    pub fn heartbeat(&self) -> Heartbeat {
        let live = self
            .sessions
            .iter()
            .filter(|session| session.station == self.station && session.activity != Activity::Silent);
        Heartbeat {
            version: 1,
            station: self.station.clone(),
            at: self.drawn,
            stale_after: self.stale_after,
            daemon: self.coverage.daemon.is_some(),
            unpushed_commits: self.bridge.ahead,
            unpushed_verdicts: self.bridge.verdicts_unpushed,
            uncommitted_files: self.bridge.uncommitted.as_ref().map_or(0, Vec::len),
            staged: self.queue.staged,
            alerts: self.alerts.len(),
            sessions: live.take(20).cloned().collect(),
        }
    }

    /// The map without the words of transcript cards that await the operator.
    pub fn for_agents(mut self) -> Self {
        self.queue.top.retain(|card| !card.is_from_transcript());
        self.timeline.retain(|moment| !moment.is_private);
        self
    }
}
