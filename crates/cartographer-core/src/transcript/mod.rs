//! Agents' transcripts, a line at a time.

mod format;
mod formats;
mod kind;
mod session;

pub use formats::{format_names, is_chat};
pub use kind::FileKind;
pub use session::{Fill, Heard, Session};

/// A longer line is skipped.
pub const MAX_LINE_BYTES: usize = 32 << 20;
