//! Git, transcripts, sled, the ledger and search, and the one [`Service`] over them.
//!
//! A [`Client`] reaches that service in the daemon, or runs it in its own process. The service is
//! made of parts, each in a module whose first lines say what it owns, reads and writes.

mod client;
pub mod os;
mod parts;
pub mod service;
mod store;

pub use client::reader::{
    Bounds, READER_VARIABLE, Reading, StartedBy, reader_logins, save_reader_logins, sift,
};
pub use client::{
    Client, Committed, Patience, Routine, Synced, Waiting, answer_hook, keep, report_hook_failure,
};
pub use os::clock::now;
pub use os::git::{create_private_repository, create_repository};
pub use os::home::Home;
pub use os::options::Options;
pub use os::process::cancel_running_programs;
pub use os::progress::Progress;
pub use os::schedule::Schedule;
pub use os::socket::{DaemonLock, is_daemon_running};
pub use parts::actions::ActionIndex;
pub use parts::check::{Checker, Slip};
pub use parts::extract::{Extracted, extract_file};
pub use parts::hook::{
    Beginning, Decision, HookCall, HookEvent, HookReply, Limits, Offer, Waiting as CardsWaiting,
    allow_last_refusal, read_hook_input,
};
pub use parts::instructions::{own_written_rules, written_rules};
pub use parts::memory_folder::{Breach, Compaction};
pub use parts::once::{Claim, KeyName, Once, Run, Standing, fetch_and_deliver};
pub use parts::projects::Projects;
pub use parts::queries::{NewCard, Selection};
pub use parts::remote::{Contact, fetch, publish};
pub use parts::search::{Hit, HitType, Query};
pub use parts::transcripts::usual_places;
pub use parts::verdicts::rulebook;
pub use service::{Hint, Service};
pub use store::{LogPosition, SessionLog};

pub use parts::exports::Export;
