//! What each command does.

mod audit;
mod briefings;
mod cards;
mod continuity;
mod daemon;
mod extraction;
mod fleet;
mod history;
mod import;
mod memory;
mod once;
mod page;
mod projects;
mod queue;
mod reader;
mod reader_tasks;
mod relapse;
pub(crate) mod repeats;
mod review;
mod search;
mod stations;
mod verdicts;
mod wording;
mod workspaces;
