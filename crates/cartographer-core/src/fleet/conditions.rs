//! What only the repository and the machine can tell the map.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::SessionView;
use crate::alert::Alert;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Conditions {
    pub bridge: BridgeState,
    pub coverage: Coverage,
    pub faults: Vec<Alert>,
    pub heartbeats: Vec<Heartbeat>,
    /// By the path of the handoff.
    pub handoffs: BTreeMap<String, HandoffCheck>,
    /// When a running daemon would have drawn the map again, twice over.
    pub stale_after: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BridgeState {
    pub path: String,
    pub branch: Option<String>,
    pub head: Option<String>,
    pub upstream: Option<String>,
    pub ahead: usize,
    pub behind: usize,
    /// `None` where there is no work tree, or it could not be read.
    pub uncommitted: Option<Vec<String>>,
    /// A merge or rebase that is under way.
    pub in_progress: Option<String>,
    pub remote: Remote,
    pub verdicts_uncommitted: usize,
    pub verdicts_unpushed: usize,
}

/// How the last fetch went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remote {
    pub last_reached: Option<Timestamp>,
    /// Why the last try failed, if it did.
    pub offline: Option<String>,
    /// The failure will not pass by itself, or has cost the whole time limit.
    pub needs_attention: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The daemon's process, if one drew this.
    pub daemon: Option<u32>,
    pub commits_to_read: usize,
    pub documents: usize,
    pub documents_unread: usize,
    pub transcripts: usize,
    pub last_scan: Option<Timestamp>,
    pub indexes: Vec<IndexCoverage>,
    /// Limits of what can be seen, such as a shallow clone.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IndexCoverage {
    pub kind: String,
    pub indexed: usize,
    pub total: usize,
}

impl IndexCoverage {
    pub fn new(kind: &str, indexed: usize, total: usize) -> Self {
        Self { kind: kind.to_owned(), indexed, total }
    }
}

/// A handoff, held against the repository.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HandoffCheck {
    pub missing: Vec<String>,
    /// How far HEAD is past the commit that it states; `None` if that is unknown here.
    pub commits_behind: Option<usize>,
}

/// What a station publishes about itself. It holds no transcript text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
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
    pub fn parse(json: &str) -> Option<Self> {
        let mut heartbeat: Self = crate::text::clean_json(json).ok()?;
        heartbeat.station = crate::text::shorten(&heartbeat.station, 64);
        heartbeat.sessions.truncate(20);
        Some(heartbeat).filter(|heartbeat| !heartbeat.station.is_empty())
    }
}
