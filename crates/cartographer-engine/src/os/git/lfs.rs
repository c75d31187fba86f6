//! Files in Git LFS, of which the repository holds only a pointer.

use std::path::{Path, PathBuf};

use super::Repo;

const FIRST_LINE: &[u8] = b"version https://git-lfs.github.com/spec/";
const LONGEST_POINTER: usize = 1024;

pub(super) struct Pointer {
    sha256: String,
    pub(super) size: usize,
}

impl Pointer {
    pub(super) fn parse(blob: &[u8]) -> Option<Self> {
        let is_pointer = blob.len() <= LONGEST_POINTER && blob.starts_with(FIRST_LINE);
        let text = str::from_utf8(is_pointer.then_some(blob)?).ok()?;
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
        // It becomes a path.
        let is_hash = |hash: &&str| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(Self {
            sha256: field("oid sha256:").filter(is_hash)?.to_owned(),
            size: field("size ")?.parse().ok()?,
        })
    }

    /// The content, if the clone's own store has all of it.
    pub(super) fn content(&self, repo: &Repo) -> Option<Vec<u8>> {
        let store = repo.git.config().and_then(|config| config.get_path("lfs.storage"));
        let store = repo.git.commondir().join(store.unwrap_or_else(|_| PathBuf::from("lfs")));
        let name = Path::new(&self.sha256[..2]).join(&self.sha256[2..4]).join(&self.sha256);
        crate::os::files::read_regular(&store.join("objects").join(name))
            .filter(|bytes| bytes.len() == self.size)
    }
}
