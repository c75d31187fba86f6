//! The parts that the service is made of. The first lines of each say what it owns, reads and writes.

pub(crate) mod actions;
pub(crate) mod announcer;
pub(crate) mod check;
pub(crate) mod commit;
pub(crate) mod configuration;
pub(crate) mod exports;
pub(crate) mod extract;
pub(crate) mod faults;
pub(crate) mod history;
pub(crate) mod hook;
pub(crate) mod instructions;
pub(crate) mod library;
pub(crate) mod map;
pub(crate) mod memory_folder;
pub(crate) mod once;
pub(crate) mod places;
pub(crate) mod projects;
pub(crate) mod queries;
pub(crate) mod relay;
pub(crate) mod remote;
pub(crate) mod renders;
pub(crate) mod search;
pub(crate) mod transcripts;
pub(crate) mod verdicts;
