//! Text in, values out. No I/O, clock or terminal.
//!
//! The modules are layers, and each imports only those before it: [`base`], [`language`], [`model`],
//! [`read`], [`guards`], [`catalog`], [`features`], [`views`].

pub mod base;
pub mod catalog;
pub mod features;
pub mod guards;
pub mod language;
pub mod model;
pub mod read;
pub mod views;
