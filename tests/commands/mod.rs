//! What each command does.

mod audit;
mod briefings;
mod cards;
mod continuity;
mod daemon;
mod extraction;
mod history;
mod memory;
mod once;
mod projects;
mod queue;
mod reader;
mod relapse;
pub(crate) mod repeats;
mod review;
mod search;
mod stations;
mod verdicts;
mod wording;
mod workspaces;
