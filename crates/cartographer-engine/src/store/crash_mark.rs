//! Damage can make sled abort the process, which only a mark on disk outlives.
//!
//! The abort itself leaves the mark. A process that is killed, or a hook that runs out of time, leaves none.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

use signal_hook::SigId;
use signal_hook::consts::SIGABRT;
use signal_hook::low_level::{pipe, unregister};

use crate::os::files;

/// Until this is dropped, an abort is blamed on the catalog.
pub(super) struct CrashMark {
    path: PathBuf,
    handler: Option<SigId>,
}

impl CrashMark {
    /// Only a process's first opening is watched. What crashes a later one crashes the next process too.
    pub(super) fn set(state: &Path) -> Self {
        static FIRST: Once = Once::new();
        let mut mark = Self { path: state.join("catalog.crashed"), handler: None };
        FIRST.call_once(|| {
            let file = File::options().create(true).append(true).open(&mark.path);
            mark.handler = file.and_then(|file| pipe::register(SIGABRT, file)).ok();
            // A signal that has had a handler would otherwise be ignored, also when a watchdog sends it.
            let _ = signal_hook::flag::register_conditional_default(SIGABRT, Arc::new(AtomicBool::new(true)));
        });
        mark
    }

    /// Whether the opening before this one aborted.
    pub(super) fn has_crashed(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.len() > 0)
    }
}

impl Drop for CrashMark {
    fn drop(&mut self) {
        self.handler.map(unregister);
        let _ = files::remove(&self.path);
    }
}
