//! Reads commits, trees and blobs.

use std::path::Path;

use cartographer_core::base::text::{decode, file_name};
use cartographer_core::base::{Explain, ObjectId, Result};
use cartographer_core::model::ledger::{LEDGER_FOLDER, LedgerFile};
use cartographer_core::read::document::{MAX_DOCUMENT_BYTES, Refusal};
use git2::{Commit, Oid};

use super::lfs::Pointer;
use super::{DAMAGE_REMEDY, Repo};
use crate::os::files::is_under;

/// Why a document's bytes cannot be had.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unread {
    Missing,
    TooLarge,
    InLfs,
}

impl std::fmt::Display for Unread {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => out.write_str("its object is missing from the repository"),
            Self::TooLarge => write!(out, "{}", Refusal::TooLarge),
            Self::InLfs => out.write_str("it is in Git LFS; run `git lfs fetch`"),
        }
    }
}

pub(crate) fn oid(id: ObjectId) -> Oid {
    Oid::from_bytes(&id.bytes()).unwrap_or(Oid::ZERO_SHA1)
}

pub(crate) fn object_id(id: Oid) -> ObjectId {
    ObjectId::new(id.as_bytes().try_into().unwrap_or_default())
}

/// Sets libgit2 up for long walks.
pub(super) fn tune_libgit2() {
    static TUNED: std::sync::Once = std::sync::Once::new();
    TUNED.call_once(|| {
        // Hashing every object again doubles a first scan, and zlib's checksum catches damage.
        git2::opts::strict_hash_verification(false);
        git2::opts::enable_caching(false);
        // libgit2 refuses a repository with an extension that it is not told of. This one only says that objects may be missing.
        #[expect(unsafe_code, reason = "git2 has no safe way to set it")]
        // SAFETY: every repository is opened after this `Once`, so no other thread is reading the list.
        let _ = unsafe { git2::opts::set_extensions(&["partialclone"]) };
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
        let is_reformatted = |bytes: &[u8]| {
            is_under(path, LEDGER_FOLDER)
                && Some(LedgerFile::new(file_name(path), bytes).content.as_str()) == content
        };
        let committed = self.file_in_head(path);
        committed.as_deref() == content.map(str::as_bytes) || committed.as_deref().is_some_and(is_reformatted)
    }

    /// The bytes that a blob holds or points to in LFS, within the size limit of documents.
    pub(crate) fn document(&self, blob: Oid) -> Result<Vec<u8>, Unread> {
        let odb = self.git.odb().map_err(|_| Unread::Missing)?;
        if odb.read_header(blob).map_err(|_| Unread::Missing)?.0 > MAX_DOCUMENT_BYTES {
            return Err(Unread::TooLarge);
        }
        let object = odb.read(blob).map_err(|_| Unread::Missing)?;
        match Pointer::parse(object.data()) {
            Some(pointer) if pointer.size > MAX_DOCUMENT_BYTES => Err(Unread::TooLarge),
            Some(pointer) => pointer.content(self).ok_or(Unread::InLfs),
            None => Ok(object.data().to_vec()),
        }
    }

    /// [`Self::document`], for when the cause does not matter.
    pub(crate) fn document_bytes(&self, blob: Oid) -> Option<Vec<u8>> {
        self.document(blob).ok()
    }

    /// The decoded text of a blob.
    pub(crate) fn text(&self, blob: Oid) -> Option<String> {
        decode(&self.document_bytes(blob)?)
    }

    /// The names and blobs directly in `folder`.
    pub(crate) fn folder_at(&self, commit: Option<Oid>, folder: &str) -> Vec<(String, Oid)> {
        let tree = commit.and_then(|commit| self.git.find_tree(self.entry_at(commit, folder)?).ok());
        let blobs = tree.iter().flatten().filter(|entry| entry.kind() == Some(git2::ObjectType::Blob));
        blobs.map(|entry| (String::from_utf8_lossy(entry.name_bytes()).into_owned(), entry.id())).collect()
    }
}
