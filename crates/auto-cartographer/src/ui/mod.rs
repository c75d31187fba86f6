//! What commands share: output, flags, the way to the service, and the review screen.

pub(crate) mod card_text;
pub(crate) mod connect;
pub(crate) mod crew;
pub(crate) mod editor;
pub(crate) mod filters;
pub(crate) mod guard_flags;
pub(crate) mod output;
pub(crate) mod progress;
pub(crate) mod reading;
pub(crate) mod recording;
pub(crate) mod review;
pub(crate) mod summary;
pub(crate) mod trials;
pub(crate) mod verdicts;
