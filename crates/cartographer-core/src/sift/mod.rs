//! Lets a reader, usually the operator's own agent, say which prompts hold something that lasts.

mod answer;
mod batch;
mod presets;

pub use answer::{Answer, Finding, Receipt, Sifter};
pub use batch::{Batch, BatchPrompt, Known};
pub use presets::{Preset, ReaderCommand};
