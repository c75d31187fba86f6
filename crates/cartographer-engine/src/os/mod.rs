//! Files, git, processes and the clock, and where the bridge and the state folder are.

pub(crate) mod clock;
pub mod files;
pub(crate) mod git;
pub(crate) mod home;
pub(crate) mod last_home;
pub(crate) mod notifier;
pub(crate) mod options;
pub(crate) mod panics;
pub(crate) mod process;
pub(crate) mod progress;
pub(crate) mod schedule;
pub(crate) mod socket;
