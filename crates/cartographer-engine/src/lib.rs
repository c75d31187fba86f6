//! Git, transcripts, sled, the ledger and search, and the one [`Service`] over them.
//!
//! A [`Client`] reaches that service in the daemon, or runs it in its own process. The service is
//! made of parts, each in a module whose first lines say what it owns, reads and writes.

mod announcer;
mod check;
mod client;
mod clock;
mod commit;
mod configuration;
mod extract;
mod faults;
pub mod files;
mod history;
mod home;
mod hook;
mod last_home;
mod library;
mod map;
mod memory_folder;
mod notifier;
mod once;
mod options;
mod panics;
mod places;
mod process;
mod progress;
mod projects;
pub mod protocol;
mod queries;
mod reader;
mod remote;
mod renders;
mod repo;
mod schedule;
mod search;
mod service;
mod socket;
mod store;
mod transcripts;
mod trial;
mod verdicts;

pub use check::{Checker, Slip};
pub use client::{Client, Committed, Patience, Synced, Waiting, answer_hook, report_hook_failure};
pub use clock::now;
pub use extract::{Extracted, extract_file};
pub use home::Home;
pub use hook::{HookCall, HookReply, Limits};
pub use memory_folder::{Breach, Compaction};
pub use once::{Claim, KeyName, Once, Run, Standing, fetch_and_deliver};
pub use options::Options;
pub use process::cancel_running_programs;
pub use progress::Progress;
pub use projects::Projects;
pub use queries::{NewCard, Selection};
pub use reader::{READER_VARIABLE, Reading, StartedBy, reader_offer, save_reader_logins, sift};
pub use remote::{Contact, fetch, publish};
pub use repo::{create_private_repository, create_repository};
pub use schedule::Schedule;
pub use search::{Hit, HitType, Query};
pub use service::{Hint, Service};
pub use socket::{DaemonLock, DaemonLock as Post, is_daemon_running};
pub use store::{LogPosition, SessionLog};
pub use transcripts::usual_places;
pub use trial::{Trial, try_guards};
pub use verdicts::rulebook;
