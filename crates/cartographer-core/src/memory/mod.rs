//! Permanent memory: one fact a file, and the indexes over them.

mod fact;
mod file;
mod index;
mod view;

pub use fact::{Fact, FactType, Provenance, Wording};
pub use file::{MEMORY_FOLDER, is_sealed};
pub use index::{INDEX_FILE, Layout};
pub use view::{FactView, Related, Relation};
