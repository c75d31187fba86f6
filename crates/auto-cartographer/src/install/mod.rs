//! Changes to this machine: the user's settings files and the service.

pub(crate) mod launchd;
pub(crate) mod program;
pub(crate) mod service;
pub(crate) mod settings_file;
pub(crate) mod systemd;
