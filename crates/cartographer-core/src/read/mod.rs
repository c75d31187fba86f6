//! Turns documents and transcripts into signals, by rules.

pub mod discovery;
pub mod document;
pub mod extract;
pub(crate) mod growth;
pub mod instructions;
pub(crate) mod retention;
pub mod rules;
pub mod transcript;
