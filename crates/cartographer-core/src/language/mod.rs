//! Words and sentences: how they are split, and how two statements relate.

pub(crate) mod gist;
pub mod keywords;
pub(crate) mod label;
pub mod names;
pub(crate) mod negation;
pub(crate) mod normal;
pub mod order;
pub(crate) mod relation;
pub(crate) mod statement;
pub(crate) mod subject;
pub mod terms;
pub(crate) mod tokens;

pub(crate) use normal::normalise;
pub use tokens::is_unspaced;
