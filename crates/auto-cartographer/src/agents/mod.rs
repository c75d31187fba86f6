//! The ways to reach an agent without its having to remember: hooks and MCP.

pub(crate) mod dialects;
pub(crate) mod hook;
pub(crate) mod hook_install;
pub(crate) mod mcp;
mod mcp_tools;
pub(crate) mod wiring;
