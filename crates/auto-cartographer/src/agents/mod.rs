//! Each agent's hooks and settings.

pub(crate) mod backups;
pub(crate) mod dialects;
pub(crate) mod own_files;
mod wire;
pub(crate) mod wiring;
