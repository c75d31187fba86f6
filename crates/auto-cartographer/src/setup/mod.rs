//! Getting started and staying well: `setup`, `init`, the user service, `doctor` and `demo`.

mod backups;
pub(crate) mod demo;
mod demo_forgetting;
pub(crate) mod doctor;
pub(crate) mod init;
mod launchd;
mod offers;
mod plan;
mod sample;
mod service;
mod systemd;
mod undo;
pub(crate) mod wizard;
