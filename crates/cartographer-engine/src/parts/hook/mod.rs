//! Answers an agent's hook. It needs only the rulebook and a few small files.

mod call;
mod carrying;
mod guarding;
mod input;
mod notes;
mod offers;
mod ready;
mod reminding;
mod scene;
mod session;
mod spare;
mod spool;

pub use call::{Beginning, Decision, HookCall, HookEvent, HookReply, Limits};
pub(crate) use carrying::work_to_carry;
pub(crate) use guarding::Guarding;
pub use guarding::allow_last_refusal;
pub use input::read_hook_input;
pub(crate) use notes::is_first_mention;
pub(crate) use offers::Offers;
pub use offers::{Offer, Waiting};
pub(crate) use ready::Ready;
pub(crate) use reminding::Reminding;
pub(crate) use scene::Scene;
pub(crate) use session::{note_session, nudge};
pub(crate) use spool::{Letter, Spool};
