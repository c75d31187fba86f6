//! Tells a command that is about to commit its verdicts from one that was killed before it could.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::os::files;
use crate::os::home::Home;

/// A shared lock, which the system lets go of however its process ends.
pub(crate) struct CommitPromise {
    _lock: File,
}

impl CommitPromise {
    pub(super) fn path(home: &Home) -> PathBuf {
        home.state.join("verdicts.lock")
    }

    /// Without one the verdict is as safe, and only shows as uncommitted sooner.
    pub(crate) fn make(home: &Home) -> Option<Self> {
        home.prepare_state().ok()?;
        let lock = File::create(Self::path(home)).ok()?;
        lock.lock_shared().ok().map(|()| Self { _lock: lock })
    }

    pub(super) fn is_held(path: &Path) -> bool {
        matches!(files::lock(path, Duration::ZERO), Ok(None))
    }
}
