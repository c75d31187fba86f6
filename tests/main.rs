//! End-to-end tests: the real binaries on real repositories, each test in a home of its own.

mod agents;
mod commands;
mod faults;
mod install;
mod layers;
mod support;
