//! Writes that are whole or absent, and that stay where they were aimed.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use cartographer_core::base::text::Undecodable;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::read::document::{MAX_DOCUMENT_BYTES, Refusal};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) const DISK_REMEDY: &str = "check the folder's permissions and the free disk space";
const TEMPORARY_PREFIX: &str = ".automap-tmp";

pub(crate) fn private_folder(path: &Path) -> Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .explain(format!("cannot create {}", path.display()), DISK_REMEDY)
}

/// Replaces a file atomically, and syncs its content first. A link at `path` is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .explain(format!("cannot write {}", path.display()), DISK_REMEDY)?;
    put(path, bytes, true)
}

/// [`replace`] for what is redrawn anyway if the power fails. It never creates `root`, which
/// would stand in the way of a bridge that has been moved and is coming back.
pub(crate) fn redraw(root: &Path, relative: &str, bytes: &[u8]) -> Result<()> {
    relative.match_indices('/').for_each(|(slash, _)| drop(fs::create_dir(root.join(&relative[..slash]))));
    let path = &root.join(relative);
    put(path, bytes, false)
}

fn put(path: &Path, bytes: &[u8], synced: bool) -> Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|old| !old.is_file() && !old.is_symlink()) {
        return Err(Error::new(
            format!("{} is not a regular file, so it is not replaced", path.display()),
            "name an ordinary file",
        ));
    }
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));

        let permissions = fs::symlink_metadata(path)
            .ok()
            .filter(fs::Metadata::is_file)
            .map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
        let mut file =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).permissions(permissions).tempfile_in(folder)?;
        file.as_file_mut().write_all(bytes)?;
        if synced {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if synced { File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().explain(format!("cannot write {}", path.display()), DISK_REMEDY)
}

/// Deletes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.explain(format!("cannot remove {}", path.display()), DISK_REMEDY),
    }
}

/// Removes what a killed run left half written. Only for folders that nobody else is writing.
pub(crate) fn sweep(folder: &Path) {
    list(folder)
        .iter()
        .filter(|path| name(path).starts_with(TEMPORARY_PREFIX))
        .for_each(|path| drop(fs::remove_file(path)));
}

/// `root/relative`, provided that no folder on the way is a link out of `root`.
pub fn inside(root: &Path, relative: &str) -> Result<PathBuf> {
    let refuse = |path: &Path| {
        Error::new(
            format!("{} leads out of the bridge, so nothing is written there", path.display()),
            "replace the link with a real folder",
        )
    };
    let target = root.join(relative);
    if !Path::new(relative).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(refuse(&target));
    }
    let root = root.canonicalize().explain(
        format!("cannot reach {}", root.display()),
        "put the bridge back, or name its new place with --bridge",
    )?;
    for folder in Path::new(relative)
        .ancestors()
        .skip(1)
        .map(|folder| root.join(folder))
        .filter(|folder| folder.is_symlink())
    {
        if !folder
            .canonicalize()
            .is_ok_and(|real| real.starts_with(&root) && !real.starts_with(root.join(".git")))
        {
            return Err(refuse(&folder));
        }
    }
    Ok(target)
}

/// The entries of a folder in order; none if it is not there.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The bytes of a regular file within the size limit of documents. A link is not followed.
pub(crate) fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let is_fit = |metadata: &fs::Metadata| metadata.is_file() && metadata.len() <= MAX_DOCUMENT_BYTES as u64;
    fs::symlink_metadata(path).ok().filter(is_fit).and_then(|_| fs::read(path).ok())
}

pub(crate) fn unreadable<T>(result: std::io::Result<T>, path: &Path) -> Result<T> {
    result.explain(
        format!("cannot read {}", path.display()),
        "check that the path names a file that you may read",
    )
}

pub(crate) fn refused(path: &Path, reason: Refusal) -> Error {
    Error::new(format!("{} is skipped: {reason}", path.display()), "split the file")
}

/// The bytes of a file or pipe that the user has named, within the size limit of documents.
pub(crate) fn read_limited(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    unreadable(
        File::open(path).and_then(|file| file.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)),
        path,
    )?;
    if bytes.len() > MAX_DOCUMENT_BYTES { Err(refused(path, Refusal::TooLarge)) } else { Ok(bytes) }
}

/// Whether a path's ending, or its lack of one, is that of a text document.
pub(crate) fn is_named_as_text(path: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["md", "markdown", "mdx", "txt", "text", "log", "rst", "org"];
    cartographer_core::base::text::file_name(path).rsplit_once('.').is_none_or(|(stem, extension)| {
        !stem.is_empty() && EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Whether a file that does not decode is a picture or a program, which nobody expects to be read.
pub(crate) fn is_plainly_binary(path: &str, cause: Undecodable) -> bool {
    cause == Undecodable::Binary
        && !(is_named_as_text(path) && cartographer_core::base::text::file_name(path).contains('.'))
}

/// Whether a bridge path is inside `folder`, in any letter case.
pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    path.get(..folder.len()).is_some_and(|start| start.eq_ignore_ascii_case(folder))
        && path[folder.len()..].starts_with('/')
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(crate) fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(
        path,
        &serde_json::to_vec(value)
            .explain(format!("cannot write {}", path.display()), "report this as a bug")?,
    )
}

/// [`save`] for what can be worked out again.
pub(crate) fn cache(root: &Path, relative: &str, value: &impl Serialize) -> Result<()> {
    redraw(
        root,
        relative,
        &serde_json::to_vec(value)
            .explain(format!("cannot write {relative}"), "use paths that are valid UTF-8")?,
    )
}

/// Takes a lock that ends with its process, waiting up to `patience`; `None` if it stays taken.
pub fn lock(path: &Path, patience: Duration) -> Result<Option<File>> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .explain(format!("cannot open {}", path.display()), DISK_REMEDY)?;
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(fs::TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(10))
            }
            Err(fs::TryLockError::WouldBlock) => return Ok(None),
            Err(fs::TryLockError::Error(cause)) => {
                return Err(cause).explain(
                    format!("cannot lock {}", path.display()),
                    "keep the state folder on a local disk",
                );
            }
        }
    }
}
