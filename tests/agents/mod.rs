//! Hooks, guards, MCP and transcripts, and the real agents.

mod clients;
mod guards;
pub(crate) mod hearing;
mod hooks;
mod mcp;
mod reminders;
mod sessions;
mod transcripts;
