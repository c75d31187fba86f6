//! The everyday commands, each with its own flags.

pub(crate) mod briefings;
pub(crate) mod cards;
pub(crate) mod check;
pub(crate) mod continuity;
pub(crate) mod export;
pub(crate) mod extract;
pub(crate) mod fleet;
pub(crate) mod log;
pub(crate) mod memory;
pub(crate) mod once;
pub(crate) mod promote;
pub(crate) mod rules;
pub(crate) mod search;
pub(crate) mod settings;
pub(crate) mod sift;
pub(crate) mod verdicts;
