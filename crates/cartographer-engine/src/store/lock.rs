//! The lock that admits one process to the catalog.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use cartographer_core::base::Result;

use crate::os::files;

type Signature = [u8; 16];

/// Each holder signs the file, so that one that has let go can tell whether another has been there since.
pub(crate) struct CatalogLock {
    file: File,
    signature: Signature,
}

impl CatalogLock {
    /// `None` while another process has it.
    pub(crate) fn take(state: &Path) -> Result<Option<Self>> {
        let Some(file) = files::lock(&state.join("catalog.lock"), Duration::ZERO)? else { return Ok(None) };
        let signature = jiff::Timestamp::now().as_nanosecond().to_le_bytes();
        // Unsigned, it merely cannot be taken back.
        let _ = file.write_all_at(&signature, 0);
        Ok(Some(Self { file, signature }))
    }

    /// `false` if it is still held.
    pub(crate) fn let_go(&self) -> bool {
        self.file.unlock().is_ok()
    }

    /// `false` if another process has it, or has had it meanwhile. Then this is to be dropped.
    pub(crate) fn take_back(&self) -> bool {
        let mut last = Signature::default();
        self.file.try_lock().is_ok()
            && self.file.read_exact_at(&mut last, 0).is_ok()
            && last == self.signature
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_taken_back_only_if_nobody_else_has_had_it() {
        let state = tempfile::tempdir().unwrap();
        let first = CatalogLock::take(state.path()).unwrap().unwrap();
        assert!(first.let_go() && first.take_back());
        assert!(CatalogLock::take(state.path()).unwrap().is_none());

        assert!(first.let_go());
        assert!(CatalogLock::take(state.path()).unwrap().unwrap().let_go());
        assert!(!first.take_back());
    }
}
