//! What the product is about: signals, facts, guards and the ledger of verdicts.

pub mod alert;
pub mod cycle;
pub mod fact;
pub mod guard;
pub mod ledger;
pub mod once;
pub mod progress;
pub mod project;
pub mod signal;
