//! The fleet map: who is doing what, and what needs the operator.

mod activity;
mod alerts;
mod conditions;
mod crew;
mod drift;
mod fleet_map;
mod records;
mod recurring;
mod render;
mod repeat_alerts;
mod sessions;
mod stations;
mod survey;
mod waiting;

pub use activity::Activity;
pub use conditions::{BridgeState, Conditions, Coverage, HandoffCheck, Heartbeat, IndexCoverage, Remote};
pub use crew::Member;
pub(crate) use drift::DriftKind;
pub use fleet_map::{FleetMap, Queue};
pub use sessions::SessionView;

/// Older commits do not count as activity.
const RECENT: i64 = 7 * crate::base::time::DAY;

pub use sessions::sheet_due;

pub use waiting::{Wait, WaitKind};
