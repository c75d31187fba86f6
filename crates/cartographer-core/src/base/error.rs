//! The one error that stops a command. What the service can work around is an [`Alert`] instead.
//!
//! [`Alert`]: crate::model::alert::Alert

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The result of anything that can stop a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What failed and why, with what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What failed, and why.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The command line is at fault, rather than the world.
    pub usage: bool,
    /// The same command would work from the operator's own terminal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_operator: bool,
}

impl Error {
    /// An error that the world is at fault for.
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: remedy.into(), usage: false, needs_operator: false }
    }

    /// An error that the command line is at fault for.
    pub fn usage(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { usage: true, ..Self::new(message, remedy) }
    }

    /// The refusal of a command from an agent's shell that would have this `effect`.
    pub fn for_operator(effect: &str) -> Self {
        let message =
            format!("nothing was changed: this is an agent's shell, and the command would {effect}");
        let remedy = "only the operator may do that, so ask them to run it in a terminal of their own";
        Self { needs_operator: true, ..Self::new(message, remedy) }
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
