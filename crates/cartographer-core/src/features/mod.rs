//! What is made of the catalog and the ledger.

pub mod audit;
pub mod authors;
pub mod cards;
pub mod documents;
pub mod facts;
pub mod intake;
pub mod planner;
pub mod portrait;
pub mod reader;
pub mod reminders;
pub mod repeats;
pub mod replay;
pub(crate) mod reports;
pub(crate) mod roster;
pub mod rotations;
pub mod snapshot;
pub mod waiting_points;
pub(crate) mod work;
