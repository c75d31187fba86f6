//! Takes what the sources give into the catalog.

mod breaches;
mod by_hand;
mod commits;
mod documents;
mod relapses;
mod transcripts;
mod written;

pub use breaches::BreachFinder;
pub(crate) use by_hand::HAND_PATH;
pub use by_hand::add_card;
pub use commits::CommitIntake;
pub use documents::{Change, DocumentIntake, Draft, Version};
pub use relapses::{Watch, watch_change, watch_message};
pub use transcripts::{phase_event, take_heard};
pub(crate) use written::WRITTEN;
pub use written::{WrittenRule, take_written};
