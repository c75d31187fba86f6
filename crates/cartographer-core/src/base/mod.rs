//! Ids, errors, time, text and settings.

pub(crate) mod error;
pub(crate) mod globs;
pub(crate) mod id;
pub mod kind;
pub(crate) mod pack;
pub mod preset;
pub mod settings;
pub mod text;
pub mod time;

pub use error::{Error, Explain, Result};
pub use globs::Globs;
pub use id::{Id, ObjectId, short_commit};
pub use settings::Settings;
