//! End-to-end tests: the real binaries on real repositories, each test in a home of its own.

mod briefings;
mod cards;
mod crashes;
mod daemon;
mod delivery;
mod extraction;
mod faults;
mod formats;
mod history;
mod hooks;
mod hostile;
mod installation;
mod integrity;
mod mcp;
mod memory;
mod queue;
mod relapse;
mod review;
mod search;
mod sessions;
mod setup;
mod stations;
mod support;
mod verdicts;
mod wording;
mod workspaces;
