//! The map, the briefings and the memory files. Each is a function of a snapshot.

pub mod briefing;
pub mod export;
pub mod imported;
pub mod map;
pub mod memory_index;
pub mod overview;
