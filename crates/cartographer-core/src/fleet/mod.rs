//! The fleet map: who is doing what, and what needs the operator.

mod alerts;
mod conditions;
mod crew;
mod drift;
mod map;
mod render;
mod sessions;
mod stations;
mod survey;

pub use conditions::{BridgeState, Conditions, Coverage, HandoffCheck, Heartbeat, IndexCoverage, Remote};
pub use crew::{Activity, Member};
pub(crate) use drift::DriftKind;
pub use map::{FleetMap, Queue};
use map::{RelapseCount, records};
pub use sessions::SessionView;

/// Older commits do not count as activity.
const RECENT: i64 = 7 * crate::time::DAY;
