//! Text in, values out: documents, signals, cards, verdicts and renders. No I/O, clock or terminal.
//!
//! Text becomes [`signal`]s in [`extract`] and [`transcript`], and the [`atlas`] collects them.
//! With the [`ledger`] laid over it, that gives [`cards`], [`memory`], the [`fleet`] map and each
//! [`briefing`]. An [`Outlook`] hands each of those what it reads.

pub mod alert;
pub mod atlas;
pub mod audit;
mod authors;
pub mod briefing;
pub mod cards;
pub mod cycle;
mod deck;
pub mod discovery;
pub mod document;
mod error;
pub mod export;
pub mod extract;
mod fact;
pub mod fleet;
mod gist;
mod globs;
mod growth;
pub mod guard;
mod id;
pub mod ledger;
pub mod memory;
pub mod once;
mod outlook;
mod pack;
mod phrase;
mod planner;
pub mod portrait;
pub mod project;
pub mod recall;
pub mod relapse;
mod reports;
mod retention;
mod roster;
pub mod rotations;
mod rules;
pub mod settings;
pub mod shelf;
pub mod sift;
pub mod signal;
mod statement;
mod story;
mod subject;
pub mod terms;
pub mod text;
pub mod time;
pub mod transcript;
mod word_enum;
mod work;

pub use authors::DocumentView;
pub use error::{Error, Explain, Result};
pub use globs::Globs;
pub use id::{Id, ObjectId, short_commit};
pub use outlook::{Derived, Outlook};
pub use rules::{ExampleReport, FailedExample, Rules};
pub use settings::{BRIDGE_SETTINGS_FILE, DEFAULT_SETTINGS, Settings};
