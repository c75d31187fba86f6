//! Hooks, guards, MCP and transcripts, and the real agents.

mod clients;
mod dialects;
mod guards;
pub(crate) mod hearing;
mod hooks;
mod mcp;
mod orders;
mod reminders;
mod sessions;
mod transcripts;
