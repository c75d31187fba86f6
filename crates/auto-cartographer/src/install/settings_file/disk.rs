//! Reads and replaces a file that is the user's, and keeps its links, mode and encoding.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use cartographer_core::base::text::unicode;
use cartographer_core::base::{Error, Explain, Result};

pub(crate) const DISK_REMEDY: &str = "check the folder's permissions and the free disk space";
const DRAFT_PREFIX: &str = ".automap-draft";
/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// Where `path` leads, even if nothing is there yet. Settings are often a link into a dotfiles repository.
pub(crate) fn real(path: &Path) -> PathBuf {
    fn follow(path: &Path, links: usize) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| {
            let Some((folder, name)) = path.parent().zip(path.file_name()) else { return path.to_owned() };
            let folder = follow(folder, links);
            match fs::read_link(folder.join(name)) {
                Ok(target) if links < MAX_LINKS => follow(&folder.join(target), links + 1),
                _ => folder.join(name),
            }
        })
    }
    follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), 0)
}

/// Has git pass over everything in `folder`, in whichever repository it lies.
pub(crate) fn hide_from_git(folder: &Path) -> std::io::Result<()> {
    fs::write(folder.join(".gitignore"), "*\n")
}

/// A file as it was when it was read.
pub(crate) struct UserFile {
    /// With every link followed.
    pub(crate) path: PathBuf,
    /// Empty if there is no such file.
    pub(crate) text: String,
    bytes: Option<Vec<u8>>,
}

fn bytes_of(path: &Path) -> Result<Option<Vec<u8>>> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(Error::new(format!("{} is not a regular file", path.display()), "name an ordinary file"));
    }
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        bytes => bytes.map(Some).explain(format!("cannot read {}", path.display()), "check its permissions"),
    }
}

impl UserFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = bytes_of(path)?;
        let text =
            unicode(bytes.as_deref().unwrap_or_default()).map_err(|cause| cause.about(path.display()))?;
        Ok(Self { path: real(path), text: text.into_owned(), bytes })
    }

    pub(crate) fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self.bytes.as_deref().unwrap_or_default() {
            [0xef, 0xbb, 0xbf, ..] => marked.into_bytes(),
            [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    }

    /// Removes the drafts that a killed run left beside it.
    pub(crate) fn sweep(&self) {
        let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
        drafts.for_each(|draft| _ = fs::remove_dir_all(draft.path()));
    }

    /// Whole or not at all. The draft has a folder of its own, so that git cannot pick up one that a kill leaves.
    pub(crate) fn write(&self, text: &str) -> Result<()> {
        self.sweep();
        if self.exists() && self.text == text {
            return Ok(());
        }
        let doing = format!("cannot write {}", self.path.display());
        let draft = || -> std::io::Result<_> {
            fs::create_dir_all(self.folder())?;
            let folder = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(self.folder())?;
            hide_from_git(folder.path())?;
            let path = folder.path().join("draft");
            let mut file = File::create_new(&path)?;
            if let Ok(old) = fs::metadata(&self.path) {
                // Only root may give a file away, and the folder's owner may replace it all the same.
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
                file.set_permissions(old.permissions())?;
            }
            file.write_all(&self.encode(text))?;
            file.sync_all().map(|()| (folder, path))
        };
        let (_folder, draft) = draft().explain(&doing, DISK_REMEDY)?;
        self.check_unchanged()?;
        fs::rename(draft, &self.path)
            .and_then(|()| File::open(self.folder())?.sync_all())
            .explain(doing, DISK_REMEDY)
    }

    /// A link that led to it stays.
    pub(crate) fn remove(&self) -> Result<()> {
        self.sweep();
        self.check_unchanged()?;
        fs::remove_file(&self.path).explain(format!("cannot remove {}", self.path.display()), DISK_REMEDY)
    }

    /// A running agent rewrites its own settings at any time.
    fn check_unchanged(&self) -> Result<()> {
        if bytes_of(&self.path)? == self.bytes {
            return Ok(());
        }
        let message =
            format!("another program has just changed {}, so it is left alone", self.path.display());
        Err(Error::new(message, "run this again"))
    }
}
