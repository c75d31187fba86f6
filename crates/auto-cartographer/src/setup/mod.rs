//! Getting started and staying well: `init`, the user service, `doctor` and `demo`.

pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod init;
mod offers;
mod sample;
mod systemd;
