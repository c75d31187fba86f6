//! Agents' transcripts, a line at a time.

mod carry;
mod format;
mod formats;
mod gauge;
mod hearing;
mod kind;
mod listener;
mod plan;
mod session;
mod storage;
mod tally;
mod thread;
mod tool;
mod trail;
mod wrappers;

pub use carry::{Gap, carry_on};
pub use formats::{Agent, agents, format_names, is_chat};
pub use gauge::Fill;
pub use hearing::Hearing;
pub use kind::FileKind;
pub(crate) use listener::Said;
pub use session::{Heard, Session};
pub use storage::{Storage, Surroundings, Tables, UsualPlace};
pub use tally::AgentCoverage;
pub(crate) use thread::Summary;
pub use tool::Outcome;
pub(crate) use tool::{Call, ToolCall};
pub(crate) use wrappers::own_words;

/// A longer line is skipped.
pub const MAX_LINE_BYTES: usize = 32 << 20;
