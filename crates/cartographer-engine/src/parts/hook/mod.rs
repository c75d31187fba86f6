//! Answers an agent's hook. Guards and reminders need only the rulebook; the service has the rest.

mod call;
mod carrying;
mod input;
mod notes;
mod sentry;
mod session;
mod spare;
mod spool;

pub(crate) use call::{Briefed, HookEvent};
pub use call::{HookCall, HookReply, Limits};
pub(crate) use carrying::work_to_carry;
pub(crate) use notes::is_first_mention;
pub(crate) use sentry::GuardHook;
pub(crate) use session::{note_phase, note_session, nudge, repeat_notice};
pub(crate) use spool::{Letter, Spool};
