//! Which project a folder belongs to, and whom a fact holds for.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::text::{clean_line, file_name};

/// What a project is known by on every station. With nothing in it, a project goes by its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectId {
    #[serde(skip_serializing_if = "Option::is_none")]
    remote: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root_commit: Option<String>,
    /// For one that has neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<PathBuf>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl ProjectId {
    /// The folder that is the project, for one outside git.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }
    /// Two remotes settle it, since a fork or a template shares its root commit.
    fn includes(&self, other: &Self) -> bool {
        match (self.remote.as_ref().zip(other.remote.as_ref()), &self.folder, &other.folder) {
            (Some((ours, theirs)), ..) => ours == theirs,
            (None, Some(ours), Some(theirs)) => theirs.starts_with(ours),
            _ => self.root_commit.is_some() && self.root_commit == other.root_commit,
        }
    }
}

/// The project around one folder of this station.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    id: ProjectId,
    /// The first is the one to show.
    names: Vec<String>,
    /// The top of the work tree; outside git, the folder itself.
    top: PathBuf,
    folder: PathBuf,
    is_repository: bool,
}

impl Project {
    /// One of which only a name is known, or a path that cannot be looked at.
    pub fn named(name: &str) -> Self {
        let names = name.rsplit('/').filter(|part| !part.is_empty()).map(clean_line).collect();
        Self { names, folder: name.into(), ..Self::default() }
    }

    /// A folder outside git.
    pub fn plain(folder: &Path) -> Self {
        let id = ProjectId { folder: Some(folder.to_owned()), ..ProjectId::default() };
        Self { id, top: folder.to_owned(), ..Self::named(&folder.to_string_lossy()) }
    }

    /// The repository with the work tree `top`. `origin` is the main work tree of the first clone here.
    pub fn repository(top: &Path, origin: &Path, url: Option<&str>, root: Option<String>) -> Self {
        let remote = url.and_then(normalised_remote);
        let paths = [origin, top].map(|path| path.to_string_lossy().into_owned());
        let names =
            paths.iter().chain(&remote).map(|path| clean_line(file_name(path).trim_end_matches(".git")));
        Self {
            names: names.collect(),
            id: ProjectId {
                folder: (remote.is_none() && root.is_none()).then(|| origin.to_owned()),
                remote,
                root_commit: root,
                ..ProjectId::default()
            },
            top: top.to_owned(),
            folder: top.to_owned(),
            is_repository: true,
        }
    }

    /// The same project, as seen from a folder in it.
    pub fn at(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    /// The same project, in another of its work trees.
    pub fn in_tree(&self, top: &Path) -> Self {
        Self { top: top.to_owned(), ..self.at(top) }
    }

    /// What people call it.
    pub fn name(&self) -> &str {
        self.names.first().map_or("/", String::as_str)
    }

    /// What other stations know it by.
    pub fn id(&self) -> &ProjectId {
        &self.id
    }

    /// Names it on this station, whichever of its folders it is seen from.
    pub fn key(&self) -> crate::base::Id {
        let ProjectId { remote, root_commit, folder, .. } = &self.id;
        let place = folder.as_ref().unwrap_or(&self.top).to_string_lossy();
        crate::base::Id::of("project", &[remote.as_deref().or(root_commit.as_deref()).unwrap_or(&place)])
    }

    /// The top of its work tree here, or its folder.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Whether git keeps it.
    pub fn is_repository(&self) -> bool {
        self.is_repository
    }

    /// Whether the two are one project.
    pub fn is_same(&self, other: &Self) -> bool {
        self.id.includes(&other.id) && other.id.includes(&self.id)
    }

    /// Whether a fact that is limited to `scope` holds here.
    pub fn is_within(&self, scope: &Self) -> bool {
        self.answers_to(scope.name(), Some(scope.id()))
    }

    /// Whether its folder, its first clone or its remote has this name.
    pub fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Whether it is the project that a fact names.
    pub(crate) fn answers_to(&self, name: &str, id: Option<&ProjectId>) -> bool {
        let name = file_name(name.trim_end_matches('/'));
        let is_known =
            |id: &ProjectId| id.remote.is_some() || id.root_commit.is_some() || id.folder.is_some();
        match id {
            // The first release kept only a name, and took any folder on the way for it.
            None => self.is_called(name) || self.folder.iter().any(|part| part.eq_ignore_ascii_case(name)),
            Some(id) if is_known(id) && is_known(&self.id) => {
                // The scope may date from before the folder had a commit.
                id.includes(&self.id) || id.folder.as_ref() == Some(&self.top)
            }
            Some(_) => self.is_called(name),
        }
    }
}

/// `host/owner/name`, whichever protocol and login the URL has. `None` for a local path.
pub fn normalised_remote(url: &str) -> Option<String> {
    let (authority, path) = match url.trim().split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        None => url.trim().split_once(':').filter(|(host, _)| !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    Some(clean_line(&format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_remote_has_one_spelling_and_no_login() {
        for url in [
            "git@forge.example:Harbour/tides.git",
            "https://ines:hunter2@forge.example/harbour/tides/",
            "ssh://git@forge.example:2222/harbour/tides.git",
        ] {
            assert_eq!(normalised_remote(url).as_deref(), Some("forge.example/harbour/tides"), "{url}");
        }
        for url in ["/srv/git/tides.git", "../tides", "file:///srv/tides", "./odd:name"] {
            assert_eq!(normalised_remote(url), None, "{url}");
        }
    }
}
