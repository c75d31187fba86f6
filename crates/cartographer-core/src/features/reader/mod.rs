//! Lets a reader, usually the operator's own agent, say which prompts hold something that lasts.

mod answer;
mod batch;
mod search;

pub use answer::{Answer, Finding, Receipt, Sifter};
pub use batch::{Batch, BatchPrompt, Known};
