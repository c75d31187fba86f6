//! What only the repository and the machine can tell the map.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::SessionView;
use crate::model::alert::Alert;

/// What only the repository and the machine can tell the map.
#[derive(Clone, Debug, Default)]
pub struct Conditions {
    /// The state of this clone.
    pub bridge: BridgeState,
    /// How much has been read.
    pub coverage: Coverage,
    /// The alerts about the product's own work.
    pub faults: Vec<Alert>,
    /// What the stations last published.
    pub heartbeats: Vec<Heartbeat>,
    /// By the path of the handoff.
    pub handoffs: BTreeMap<String, HandoffCheck>,
    /// When a running daemon would have drawn the map again, twice over.
    pub stale_after: Timestamp,
    /// The actions done once that are unsettled, then those of the last days.
    pub once: Vec<crate::model::once::Record>,
    /// What the last audit of memory found.
    pub audit: Vec<crate::features::audit::Finding>,
}

/// The state of this station's clone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BridgeState {
    /// Its folder.
    pub path: String,
    /// The current branch.
    pub branch: Option<String>,
    /// The current commit.
    pub head: Option<String>,
    /// The branch that it follows.
    pub upstream: Option<String>,
    /// Commits that the upstream lacks.
    pub ahead: usize,
    /// Commits of the upstream that it lacks.
    pub behind: usize,
    /// `None` where there is no work tree, or it could not be read.
    pub uncommitted: Option<Vec<String>>,
    /// A merge or rebase that is under way.
    pub in_progress: Option<String>,
    /// How the remote last answered.
    pub remote: Remote,
    /// This station's verdicts that neither HEAD nor the upstream has.
    pub verdicts_uncommitted: usize,
    /// This station's verdicts that the upstream lacks.
    pub verdicts_unpushed: usize,
}

/// How the last fetch went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Remote {
    /// When it last answered.
    pub last_reached: Option<Timestamp>,
    /// Why the last try failed, if it did.
    pub offline: Option<String>,
    /// The failure will not pass by itself, or has cost the whole time limit.
    pub needs_attention: bool,
}

impl Remote {
    /// How the last try failed, in words that follow "this station is".
    pub fn trouble(&self) -> Option<&'static str> {
        self.offline.as_ref().map(|_| if self.needs_attention { "failing to sync" } else { "offline" })
    }
}

/// How much has been read and indexed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// The daemon's process, if one drew this.
    pub daemon: Option<u32>,
    /// Commits that are waiting.
    pub commits_to_read: usize,
    /// Current documents.
    pub documents: usize,
    /// How many of those were skipped.
    pub documents_unread: usize,
    /// Transcripts that are tailed.
    pub transcripts: usize,
    /// What they have given, for each agent.
    #[serde(default)]
    pub agents: Vec<crate::read::transcript::AgentCoverage>,
    /// When the documents were last known to be current.
    pub last_scan: Option<Timestamp>,
    /// How complete each index is.
    pub indexes: Vec<IndexCoverage>,
    /// Limits of what can be seen, such as a shallow clone.
    pub notes: Vec<String>,
}

/// How complete an index is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexCoverage {
    /// Which index.
    pub kind: String,
    /// The entries that it has.
    pub indexed: usize,
    /// The entries that it should have.
    pub total: usize,
}

impl IndexCoverage {
    /// An index with `indexed` of `total` entries.
    pub fn new(kind: &str, indexed: usize, total: usize) -> Self {
        Self { kind: kind.to_owned(), indexed, total }
    }
}

/// A handoff, held against the repository.
#[derive(Clone, Debug, Default)]
pub struct HandoffCheck {
    /// The bridge files that it cites, and that are not there.
    pub missing: Vec<String>,
    /// How far HEAD is past the commit that it states; `None` if that is unknown here.
    pub commits_behind: Option<usize>,
}

/// What a station publishes about itself. It holds no transcript text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Heartbeat {
    pub(super) version: u32,
    pub(crate) station: String,
    pub(super) at: Timestamp,
    pub(super) stale_after: Timestamp,
    pub(super) daemon: bool,
    pub(super) unpushed_commits: usize,
    pub(super) unpushed_verdicts: usize,
    pub(super) uncommitted_files: usize,
    pub(super) staged: usize,
    pub(super) alerts: usize,
    pub(super) sessions: Vec<SessionView>,
}

impl Heartbeat {
    /// Reads what another station published; `None` if that is no heartbeat.
    pub fn parse(json: &str) -> Option<Self> {
        let mut heartbeat: Self = crate::base::text::clean_json(json).ok()?;
        heartbeat.station = crate::base::text::shorten(&heartbeat.station, 64);
        heartbeat.sessions.truncate(20);
        Some(heartbeat).filter(|heartbeat| !heartbeat.station.is_empty())
    }
}
