//! How much is left to read.

use serde::{Deserialize, Serialize};

/// How much is left to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Commits that are waiting.
    pub commits: usize,
    /// Transcripts that have grown.
    pub transcripts: usize,
    /// Entries that an index has yet to take.
    pub to_index: usize,
}

impl Progress {
    /// Whether every source has been read. The search index may still be behind.
    pub fn is_read(self) -> bool {
        self.commits + self.transcripts == 0
    }
}
