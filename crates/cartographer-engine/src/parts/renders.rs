//! Writes renders into the work tree without ever dirtying it.

use std::cell::OnceCell;
use std::path::Path;

use cartographer_core::base::text::is_render;
use cartographer_core::base::{Error, Result};
use git2::{Index, Oid};

use crate::os::files;
use crate::os::git::{Repo, work_tree};
use crate::os::home::Home;

const TEMPORARY_FILES: &str = ".automap-tmp*";
const OWN_HEADING: &str = "# Drawn by automap";

/// A folder of the bridge that renders go into.
#[derive(Clone, Copy)]
pub(crate) struct RenderFolder {
    path: &'static str,
    /// Only the names that renders have, so that the user's own files beside them stay visible.
    patterns: [&'static str; 3],
    /// A name for each pattern, to ask git about.
    samples: [&'static str; 3],
}

impl RenderFolder {
    pub(crate) const STATUS: Self = Self {
        path: "STATUS",
        patterns: ["AUTOMAP.md", "AUTOMAP.html", "AUTOMAP.local.*"],
        samples: ["AUTOMAP.md", "AUTOMAP.html", "AUTOMAP.local.md"],
    };
    pub(crate) const MEMORY: Self = Self {
        path: cartographer_core::model::fact::MEMORY_FOLDER,
        patterns: [
            "MEMORY.md",
            "*.local.md",
            "*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].md",
        ],
        samples: ["MEMORY.md", "MEMORY.local.md", "fact-00000000.md"],
    };

    fn list_all_as_excluded(home: &Home) -> Result<()> {
        let mut listed = std::fs::read(home.common_dir.join("info/exclude")).unwrap_or_default();
        let is_listed =
            |pattern: &str| String::from_utf8_lossy(&listed).lines().any(|line| line.trim() == pattern);
        let patterns = [Self::STATUS, Self::MEMORY]
            .into_iter()
            .flat_map(|folder| folder.patterns.map(|name| format!("/{}/{name}", folder.path)));
        let missing: String = patterns
            .chain([TEMPORARY_FILES.to_owned()])
            .filter(|pattern| !is_listed(pattern))
            .map(|pattern| format!("{pattern}\n"))
            .collect();
        if missing.is_empty() {
            return Ok(());
        }
        listed.extend(format!("\n{OWN_HEADING}\n{missing}").bytes());
        files::redraw(&home.common_dir, "info/exclude", &listed)
    }

    /// Makes git ignore the renders here; `false` if the user's own rules forbid that.
    ///
    /// A negation in any `.gitignore` outranks `info/exclude`, and only a deeper `.gitignore` outranks that.
    fn hide_from_git(self, home: &Home) -> Result<bool> {
        Self::list_all_as_excluded(home)?;
        let rules_in = |folder: &Path| files::read_regular(&home.bridge.join(folder).join(".gitignore"));
        let has_negation = |rules: Vec<u8>| rules.contains(&b'!');
        let own_rules = rules_in(Path::new(self.path));
        let samples =
            self.samples.into_iter().chain([".automap-tmp0"]).map(|name| format!("{}/{name}", self.path));
        if own_rules.as_ref().is_some_and(|rules| rules.starts_with(OWN_HEADING.as_bytes()))
            || !Path::new(self.path).ancestors().filter_map(rules_in).any(has_negation)
            || work_tree::are_ignored(&home.bridge, &samples.collect::<Vec<_>>())
        {
            return Ok(true);
        }
        let path = format!("{}/.gitignore", self.path);
        if files::inside(&home.bridge, &path)?.symlink_metadata().is_ok() {
            return Ok(false);
        }
        let rules: String = self
            .patterns
            .iter()
            .chain(&[TEMPORARY_FILES, ".gitignore"])
            .map(|name| format!("/{name}\n"))
            .collect();
        files::redraw(&home.bridge, &path, format!("{OWN_HEADING}\n{rules}").as_bytes()).map(|()| true)
    }
}

/// Writes the renders of one folder.
pub(crate) struct Renders<'a> {
    /// git would pick the renders up, so they go to the state folder.
    is_exposed: bool,
    home: &'a Home,
    repo: &'a Repo,
    head: Option<Oid>,
    index: OnceCell<Option<Index>>,
    index_bytes: OnceCell<Vec<u8>>,
}

impl<'a> Renders<'a> {
    pub(crate) fn new(home: &'a Home, repo: &'a Repo, folder: RenderFolder) -> Result<Self> {
        let is_exposed = !home.is_bare && !folder.hide_from_git(home)?;
        Ok(Self {
            is_exposed,
            home,
            repo,
            head: repo.head(),
            index: OnceCell::new(),
            index_bytes: OnceCell::new(),
        })
    }

    pub(crate) fn is_tracked(&self, path: &str) -> bool {
        let in_index = || {
            let index = || self.index.get_or_init(|| self.repo.git.index().ok()).as_ref();
            self.may_be_indexed(path)
                && index().is_some_and(|index| index.get_path(Path::new(path), 0).is_some())
        };
        let is_in_bridge = !self.home.is_bare && Path::new(path).is_relative();
        is_in_bridge && (self.head.is_some_and(|head| self.repo.entry_at(head, path).is_some()) || in_index())
    }

    /// Parsing a large index takes longer than drawing the map. Before version 4 it spells each path out.
    fn may_be_indexed(&self, path: &str) -> bool {
        let bytes = self
            .index_bytes
            .get_or_init(|| std::fs::read(self.home.git_dir.join("index")).unwrap_or_default());
        !matches!(bytes.get(..8), Some(b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03"))
            || memchr::memmem::find(bytes, path.as_bytes()).is_some()
    }

    /// Writes to `path`, or beside it if git tracks that or it is somebody's own file. Gives the path
    /// used, which is absolute if it is outside the bridge.
    pub(crate) fn write(&self, path: &str, content: &str) -> Result<String> {
        if self.is_exposed {
            let earlier = files::inside(&self.home.bridge, path)?;
            if !self.is_tracked(path)
                && files::read_regular(&earlier)
                    .is_some_and(|bytes| is_render(&String::from_utf8_lossy(&bytes)))
            {
                files::remove(&earlier)?;
            }
            files::redraw(&self.home.state, path, content.as_bytes())?;
            return Ok(self.home.state.join(path).display().to_string());
        }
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
            format!(
                "run `{}`",
                cartographer_core::base::text::CommandLine::new("git rm --cached").operand(&beside)
            ),
        ))
    }
}
