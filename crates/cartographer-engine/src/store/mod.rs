//! The catalog, which can be rebuilt, and the session log, which cannot.

mod catalog;
mod crash_mark;
mod database;
mod lock;
mod one_row;
mod rows;
mod session_log;

pub(crate) use catalog::CatalogStore;
pub(crate) use database::Damage;
pub(crate) use lock::CatalogLock;
pub(crate) use one_row::OneRow;
pub(crate) use rows::NamedTable;
pub use session_log::{LogPosition, SessionLog};
