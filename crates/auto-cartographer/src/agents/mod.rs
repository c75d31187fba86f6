//! The ways to reach an agent without its having to remember: hooks and MCP.

pub(crate) mod hook;
mod hook_settings;
pub(crate) mod mcp;
