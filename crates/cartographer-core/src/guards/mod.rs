//! Holds what agents do against the guards of the facts in force.

mod action;
mod command;
mod duties;
mod effects;
mod history;
mod inspector;
mod known_commands;
mod offence;
mod paths;
pub(crate) mod phrase;
mod rulebook;
mod shell;
mod site;
mod suggest;
mod text;
mod variables;
pub mod watchlist;

pub use action::Action;
pub use command::Reach;
pub use duties::{Duties, Effects};
pub use history::{Follower, Step};
pub use inspector::{Ground, Inspector};
pub use offence::Offence;
pub use rulebook::{ActiveFact, Rulebook};
pub use suggest::suggest;
