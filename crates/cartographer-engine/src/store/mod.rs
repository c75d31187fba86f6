//! What the state folder holds: the catalog, which can be rebuilt, and the log and outbox, which cannot.

mod catalog;
mod outbox;
mod rows;
mod session_log;

pub(crate) use catalog::{Catalog, Damage};
pub(crate) use outbox::Outbox;
pub use session_log::{LogPosition, SessionLog};
