//! Where hooks keep their notes while the state folder takes no writes, or is not known.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cartographer_core::base::Id;

use crate::os::files;

fn root() -> PathBuf {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|folder| folder.is_dir());
    runtime
        .unwrap_or_else(std::env::temp_dir)
        .join(format!("automap-{}", rustix::process::geteuid().as_raw()))
}

/// The path that stands in for `path`, once there is a spare folder. One that others can reach is not used.
pub(super) fn existing(path: &Path) -> Option<PathBuf> {
    let root = root();
    let folder = root.symlink_metadata().ok()?;
    let is_own = folder.is_dir() && folder.uid() == rustix::process::geteuid().as_raw();
    (is_own && folder.mode() & 0o077 == 0)
        .then(|| root.join(Id::of("spare", &[&path.to_string_lossy()]).to_string()))
}

/// The same, after making that folder.
pub(super) fn prepared(path: &Path) -> Option<PathBuf> {
    files::private_folder(&root()).ok()?;
    existing(path)
}
