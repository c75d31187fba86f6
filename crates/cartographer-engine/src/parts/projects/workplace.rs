//! What is known of a folder that an agent has worked in, for when the folder is gone.
//!
//! Work trees are made for one task and removed after it, while what was said there lasts.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use cartographer_core::base::Id;
use cartographer_core::model::project::Project;
use serde::{Deserialize, Serialize};

use super::git_folder::GitFolder;
use crate::os::files;

/// Many repositories have these, so they tell none apart.
const COMMON_BRANCHES: [&str; 5] = ["main", "master", "develop", "trunk", "HEAD"];

#[derive(Serialize, Deserialize)]
pub(super) enum Workplace {
    /// It was looked at while it was there.
    Settled(Project),
    /// It was gone by the time its transcript was read, which named this branch.
    Unseen { branch: Option<String> },
}

fn file(folder: &Path) -> String {
    format!("workplaces/{}", Id::of("workplace", &[&folder.to_string_lossy()]))
}

impl Workplace {
    pub(super) fn load(state: &Path, folder: &Path) -> Option<Self> {
        files::load(&state.join(file(folder)))
    }

    /// A failure only costs the operator a question later.
    pub(super) fn save(&self, state: &Path, folder: &Path) {
        let _ = files::cache(state, &file(folder), self);
    }

    /// The project of `folder`, which is gone. `repositories` are those that are still there.
    pub(super) fn project(
        self,
        folder: &Path,
        repositories: impl FnOnce() -> Vec<Rc<Project>>,
    ) -> Option<Project> {
        let branch = match self {
            Self::Settled(project) => return Some(project),
            Self::Unseen { branch } => branch.filter(|branch| !COMMON_BRANCHES.contains(&branch.as_str())),
        };
        let repositories: Vec<(Rc<Project>, GitFolder)> = repositories()
            .into_iter()
            .filter_map(|it| Some((it.clone(), GitFolder::of(it.top())?)))
            .collect();
        let by_record = repositories.iter().find_map(|(project, git)| {
            let top: PathBuf = git.linked_trees().find(|top| folder.starts_with(top))?;
            Some(project.in_tree(&top))
        });
        by_record.or_else(|| {
            let mut owners =
                repositories.iter().filter(|(_, git)| branch.as_ref().is_some_and(|it| git.has_branch(it)));
            let (first, _) = owners.next()?;
            owners.all(|(other, _)| other.is_same(first)).then(|| first.in_tree(folder))
        })
    }
}
