//! Where an act takes place: in which project, at which path there, and on which branch.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::action::Action;
use super::command::{Reach, Whereabouts};
use super::inspector::Ground;
use super::paths::{covers, is_listed, is_match};
use super::rulebook::ActiveFact;
use crate::model::project::Project;

/// The machine is asked only for what some guard needs.
pub(super) struct Site<'a> {
    ground: &'a dyn Ground,
    action: &'a Action,
    written: PathBuf,
    /// The branch that the shell line has switched to.
    switched: Option<&'a str>,
    found: OnceCell<Found>,
}

struct Found {
    path: PathBuf,
    /// The project around it, and for a submodule the agent's own too. Each has the path within it.
    projects: Vec<(Rc<Project>, Option<String>)>,
}

impl<'a> Site<'a> {
    pub(super) fn new(
        ground: &'a dyn Ground,
        action: &'a Action,
        path: &Path,
        switched: Option<&'a str>,
    ) -> Self {
        Self { ground, action, written: action.place_of(path), switched, found: OnceCell::new() }
    }

    /// A file belongs to the repository around it, or else to the folder that the agent began in.
    fn found(&self) -> &Found {
        self.found.get_or_init(|| {
            let path = self.ground.real(&self.written);
            let around = self.ground.project_of(&path);
            let own = self.agents_project();
            let is_in_own = path.starts_with(own.top());
            let projects = match around.is_repository() {
                true if is_in_own && self.ground.is_submodule(around.top()) => vec![around, own],
                true => vec![around],
                false if is_in_own => vec![own],
                false => return Found { path, projects: vec![(around, None)] },
            };
            let inside = |project: &Project| {
                Some(path.strip_prefix(project.top()).ok()?.to_string_lossy().into_owned())
            };
            Found {
                projects: projects.into_iter().map(|project| (project.clone(), inside(&project))).collect(),
                path,
            }
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.found().path
    }

    pub(super) fn is_in_project(&self) -> bool {
        self.found().projects[0].1.is_some()
    }

    /// Its path as a refusal shows it.
    pub(super) fn shown(&self) -> String {
        let inside = self.found().projects.last().and_then(|(_, inside)| inside.clone());
        inside.unwrap_or_else(|| self.path().display().to_string())
    }

    pub(super) fn is_in_scope_of(&self, fact: &ActiveFact) -> bool {
        !fact.is_scoped()
            || self.found().projects.iter().any(|(project, _)| fact.holds_in(|| project.clone()))
    }

    /// Whether an agent in the fact's project reaches out to a place in the home folder that `globs` name.
    pub(super) fn is_reached_from(&self, fact: &ActiveFact, globs: &[String]) -> bool {
        // Any other leading slash may mean the project's own root.
        let is_in_home = |glob: &str| {
            glob.starts_with('~')
                || glob.starts_with('/') && Path::new(glob).starts_with(self.ground.real("~".as_ref()))
        };
        globs.iter().any(|glob| is_in_home(glob) && self.has_full_path(glob))
            && fact.holds_in(|| self.agents_project())
    }

    fn agents_project(&self) -> Rc<Project> {
        self.ground.project_of(self.action.root.as_ref().unwrap_or(&self.action.folder))
    }

    /// A leading slash anchors a glob to the project, as in .gitignore, or begins a full path.
    fn has_full_path(&self, glob: &str) -> bool {
        glob.starts_with(['/', '~'])
            && is_match(
                &self.ground.real(glob.as_ref()).to_string_lossy(),
                self.path().to_string_lossy().trim_start_matches('/'),
            )
    }

    /// With `is_tree`, it stands for all that lies below it too.
    pub(super) fn is_among(&self, globs: &[String], is_tree: bool) -> bool {
        let matches = |glob: &str| {
            let mut insides = self.found().projects.iter().filter_map(|(_, inside)| inside.as_ref());
            insides.any(|inside| is_match(glob, inside) || covers(inside, glob, is_tree))
                || self.has_full_path(glob)
        };
        globs.is_empty() || is_listed(globs, matches)
    }
}

impl Whereabouts for Site<'_> {
    fn branch(&self) -> Option<String> {
        self.switched
            .or(self.action.branch.as_deref())
            .map(str::to_owned)
            .or_else(|| self.ground.branch_of(self.path()))
    }

    fn unstaged(&self, places: &[String], reach: Reach) -> Vec<String> {
        self.ground.unstaged(self.path(), places, reach)
    }

    fn in_project(&self, argument: &str) -> Option<String> {
        let site = Self::new(self.ground, self.action, &super::shell::resolve(&self.written, argument), None);
        site.found().projects[0].1.clone()
    }
}
