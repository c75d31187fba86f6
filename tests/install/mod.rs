//! Setting up, and the packages.

mod init;
mod packages;
mod setup;
