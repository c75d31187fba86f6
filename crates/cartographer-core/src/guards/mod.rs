//! Guards: the parts of a fact that can be checked without a model. They are matched, and never run.

mod action;
mod command;
mod inspector;
pub(crate) mod phrase;
mod rulebook;
mod shell;
mod suggest;
mod variables;
pub mod watchlist;
mod wrappers;

pub use action::Action;
pub use inspector::{Debt, Ground, Inspector, Offence};
pub use rulebook::{Rule, Rulebook};
pub use suggest::suggest;
