//! Git, transcripts, sled, the ledger and search, and the one [`Service`] over them.
//!
//! A [`Client`] reaches that service in the daemon, or runs it in its own process.

mod check;
mod client;
mod clock;
mod errands;
mod extract;
pub mod files;
mod home;
mod lines;
mod notifier;
mod options;
mod panics;
pub mod protocol;
mod repo;
mod schedule;
mod search;
mod service;
mod socket;
mod store;
mod verdicts;

pub use check::{Checker, Slip};
pub use client::{Client, Waiting};
pub use clock::now;
pub use errands::{Committed, Synced, story_from_ledger};
pub use extract::{Extracted, extract_file};
pub use home::Home;
pub use options::Options;
pub use repo::{Contact, cancel_running_git, create_repository, fetch, publish};
pub use schedule::Schedule;
pub use search::{Hit, HitType, Query};
pub use service::{Breach, Compaction, Hint, HookCall, NewCard, Progress, Selection, Service};
pub use socket::{Post, is_daemon_running};
pub use store::{LogPosition, SessionLog};
