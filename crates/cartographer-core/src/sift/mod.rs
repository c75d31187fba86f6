//! Lets a reader, usually the operator's own agent, say which prompts hold something that lasts.

mod answer;
mod attempts;
mod batch;
mod presets;
mod search;

pub use answer::{Answer, Finding, Receipt, Sifter};
pub(crate) use attempts::Attempts;
pub use attempts::{Attempt, is_due};
pub use batch::{Batch, BatchPrompt, Known};
pub use presets::{Preset, ReaderCommand};
