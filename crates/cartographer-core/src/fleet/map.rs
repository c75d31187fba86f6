//! The records that the map is made of. They are its JSON too.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{BridgeState, Coverage, Member, SessionView};
use crate::Id;
use crate::alert::Alert;
use crate::cards::CardView;
use crate::signal::{Kind, Phase};

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct $name { $($(#[$about])* pub $field: $type,)* }
    )*};
}
pub(super) use records;

records! {
    FleetMap {
        drawn: Timestamp,
        stale_after: Timestamp,
        /// Where its Markdown is drawn.
        path: String,
        station: String,
        /// Ranked, and without those that are silenced.
        alerts: Vec<Alert>,
        silenced: Vec<Alert>,
        queue: Queue,
        awaiting_ruling: Vec<Proposal>,
        crew: Vec<Member>,
        stations: Vec<Station>,
        sessions: Vec<SessionView>,
        bridge: BridgeState,
        /// Commits of the last week, by top folder.
        activity: BTreeMap<String, usize>,
        /// Newest first, phases included.
        timeline: Vec<Moment>,
        mail: Vec<Correspondence>,
        relapses: Vec<RelapseCount>,
        facts: usize,
        /// The context fill, in percent, at which the SHEET is due.
        threshold: f64,
        coverage: Coverage,
    }
    Queue {
        staged: usize,
        corrections: usize,
        decisions: usize,
        compression: usize,
        contested: usize,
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
    RelapseCount {
        fact: Id,
        title: String,
        path: String,
        phrases: Vec<String>,
        count: usize,
        last: Option<Timestamp>,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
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

impl FleetMap {
    /// The map without the words of transcript cards that await the operator.
    pub fn for_agents(mut self) -> Self {
        self.queue.top.retain(|card| !card.is_from_transcript());
        self.timeline.retain(|moment| !moment.is_private);
        self
    }
}
