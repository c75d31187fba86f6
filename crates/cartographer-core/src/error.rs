//! The one error that stops a command. What the service can work around is an [`Alert`] instead.
//!
//! [`Alert`]: crate::alert::Alert

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The result of anything that can stop a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What failed and why, with what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// What failed, and why.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The command line is at fault, rather than the world.
    pub usage: bool,
}

impl Error {
    /// An error that the world is at fault for.
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: remedy.into(), usage: false }
    }

    /// An error that the command line is at fault for.
    pub fn usage(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { usage: true, ..Self::new(message, remedy) }
    }
}

/// Turns a library's error into one that says what was being done.
pub trait Explain<T> {
    /// The error reads `doing: cause`.
    fn explain(self, doing: impl Display, remedy: &str) -> Result<T>;
}

impl<T, E: Display> Explain<T> for Result<T, E> {
    fn explain(self, doing: impl Display, remedy: &str) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{doing}: {cause}"), remedy))
    }
}
