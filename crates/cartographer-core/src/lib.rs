//! Text in, values out: documents, signals, cards, verdicts and renders. No I/O, clock or terminal.
//!
//! Text becomes [`signal`]s in [`extract`] and [`transcript`]; the [`atlas`] collects them; an
//! [`Outlook`] lays the [`ledger`] over it to give [`cards`], [`memory`], the [`fleet`] map and
//! each [`briefing`].

pub mod alert;
pub mod atlas;
pub mod briefing;
pub mod cards;
pub mod document;
mod error;
pub mod extract;
pub mod fleet;
mod id;
pub mod ledger;
pub mod memory;
mod outlook;
pub mod relapse;
mod roster;
mod rules;
pub mod settings;
pub mod signal;
pub mod text;
pub mod time;
pub mod transcript;
mod word_enum;

pub use error::{Error, Explain, Result};
pub use id::{Id, ObjectId, short_commit};
pub use outlook::{Derived, DocumentView, Outlook};
pub use rules::Rules;
pub use settings::{BRIDGE_SETTINGS_FILE, DEFAULT_SETTINGS, Settings};
