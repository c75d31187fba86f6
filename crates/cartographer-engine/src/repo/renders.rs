//! Writes renders into the work tree without ever dirtying it.

use std::cell::OnceCell;
use std::path::Path;

use cartographer_core::text::is_render;
use cartographer_core::{Error, Result};
use git2::{Index, Oid};

use super::Repo;
use crate::Home;
use crate::files;

/// Only the names that renders have, so that the user's own files beside them stay visible.
const EXCLUDED: [&str; 7] = [
    "/STATUS/AUTOMAP.md",
    "/STATUS/AUTOMAP.html",
    "/STATUS/AUTOMAP.local.*",
    "/MEMORY/permanent/MEMORY.md",
    "/MEMORY/permanent/*.local.md",
    "/MEMORY/permanent/*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].md",
    ".automap-tmp*",
];

pub(crate) struct Renders<'a> {
    home: &'a Home,
    repo: &'a Repo,
    head: Option<Oid>,
    index: OnceCell<Option<Index>>,
    index_bytes: OnceCell<Vec<u8>>,
}

impl<'a> Renders<'a> {
    pub(crate) fn new(home: &'a Home, repo: &'a Repo) -> Result<Self> {
        let path = home.common_dir.join("info/exclude");
        let mut listed = std::fs::read(&path).unwrap_or_default();
        let is_listed =
            |pattern: &str| String::from_utf8_lossy(&listed).lines().any(|line| line.trim() == pattern);
        let missing: String = EXCLUDED
            .iter()
            .filter(|pattern| !is_listed(pattern))
            .map(|pattern| format!("{pattern}\n"))
            .collect();
        if !missing.is_empty() && !home.is_bare {
            listed.extend(format!("\n# Drawn by automap\n{missing}").bytes());
            files::redraw(&home.common_dir, "info/exclude", &listed)?;
        }
        Ok(Self { home, repo, head: repo.head(), index: OnceCell::new(), index_bytes: OnceCell::new() })
    }

    pub(crate) fn is_tracked(&self, path: &str) -> bool {
        let in_index = || {
            let index = || self.index.get_or_init(|| self.repo.git.index().ok()).as_ref();
            self.may_be_indexed(path)
                && index().is_some_and(|index| index.get_path(Path::new(path), 0).is_some())
        };
        !self.home.is_bare
            && (self.head.is_some_and(|head| self.repo.entry_at(head, path).is_some()) || in_index())
    }

    /// Parsing a large index takes longer than drawing the map. Before version 4 it spells each path out.
    fn may_be_indexed(&self, path: &str) -> bool {
        let bytes = self
            .index_bytes
            .get_or_init(|| std::fs::read(self.home.git_dir.join("index")).unwrap_or_default());
        !matches!(bytes.get(..8), Some(b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03"))
            || memchr::memmem::find(bytes, path.as_bytes()).is_some()
    }

    /// Writes to `path`, or beside it if git tracks that or it is somebody's own file. Gives the path used.
    pub(crate) fn write(&self, path: &str, content: &str) -> Result<String> {
        let beside = path
            .rsplit_once('.')
            .map_or_else(|| format!("{path}.local"), |(stem, extension)| format!("{stem}.local.{extension}"));
        for candidate in [path, &beside] {
            let target = files::inside(self.home.render_root(), candidate)?;
            let present = files::read_regular(&target);
            if present.as_deref() == Some(content.as_bytes()) {
                return Ok(candidate.to_owned());
            }
            let is_foreign = present
                .is_some_and(|bytes| !bytes.is_empty() && !is_render(&String::from_utf8_lossy(&bytes)));
            if !is_foreign && !self.is_tracked(candidate) {
                return files::redraw(self.home.render_root(), candidate, content.as_bytes())
                    .map(|()| candidate.to_owned());
            }
        }
        Err(Error::new(
            format!("{path} and {beside} are both tracked or somebody's own"),
            format!("run `git rm --cached {beside}`"),
        ))
    }
}
