//! Reads commits, trees and blobs.

use std::path::Path;

use cartographer_core::document::MAX_DOCUMENT_BYTES;
use cartographer_core::text::decode;
use cartographer_core::{Explain, ObjectId, Result};
use git2::{Commit, Oid};

use super::{DAMAGE_REMEDY, Repo};

pub(crate) fn oid(id: ObjectId) -> Oid {
    Oid::from_bytes(&id.bytes()).unwrap_or(Oid::ZERO_SHA1)
}

pub(crate) fn object_id(id: Oid) -> ObjectId {
    ObjectId::new(id.as_bytes().try_into().unwrap_or_default())
}

/// Sets libgit2 up for long walks in little memory. It must come before a repository is opened.
pub(super) fn tune_libgit2() {
    static TUNED: std::sync::Once = std::sync::Once::new();
    TUNED.call_once(|| {
        // Hashing every object again doubles a first scan, and zlib's checksum catches damage.
        git2::opts::strict_hash_verification(false);
        git2::opts::enable_caching(false);
        #[expect(unsafe_code, reason = "git2 has no safe way to keep a whole pack from staying mapped")]
        // SAFETY: they write globals that only an open repository reads, and none is open yet.
        unsafe {
            let _ = git2::opts::set_mwindow_size(1 << 20);
            let _ = git2::opts::set_mwindow_mapped_limit(8 << 20);
        }
    });
}

impl Repo {
    pub(crate) fn commit(&self, id: Oid) -> Result<Commit<'_>> {
        self.git.find_commit(id).explain(format_args!("cannot read commit {id}"), DAMAGE_REMEDY)
    }

    pub(crate) fn entry_at(&self, commit: Oid, path: &str) -> Option<Oid> {
        Some(self.commit(commit).ok()?.tree().ok()?.get_path(Path::new(path)).ok()?.id())
    }

    pub(crate) fn bytes(&self, blob: Oid) -> Option<Vec<u8>> {
        Some(self.git.find_blob(blob).ok()?.content().to_vec())
    }

    pub(crate) fn file_at(&self, commit: Oid, path: &str) -> Option<Vec<u8>> {
        self.bytes(self.entry_at(commit, path)?)
    }

    pub(crate) fn file_in_head(&self, path: &str) -> Option<Vec<u8>> {
        self.file_at(self.head()?, path)
    }

    /// Whether HEAD has `content` at `path`; with `None`, whether it has nothing there.
    pub(crate) fn is_committed(&self, path: &str, content: Option<&str>) -> bool {
        self.file_in_head(path).as_deref() == content.map(str::as_bytes)
    }

    /// The decoded text of a blob.
    pub(crate) fn text(&self, blob: Oid) -> Option<String> {
        let odb = self.git.odb().ok()?;
        (odb.read_header(blob).ok()?.0 <= MAX_DOCUMENT_BYTES).then(|| decode(odb.read(blob).ok()?.data()))?
    }

    /// The names and blobs directly in `folder`.
    pub(crate) fn folder_at(&self, commit: Option<Oid>, folder: &str) -> Vec<(String, Oid)> {
        let tree = commit.and_then(|commit| self.git.find_tree(self.entry_at(commit, folder)?).ok());
        let blobs = tree.iter().flatten().filter(|entry| entry.kind() == Some(git2::ObjectType::Blob));
        blobs.map(|entry| (String::from_utf8_lossy(entry.name_bytes()).into_owned(), entry.id())).collect()
    }
}
