//! Tells which project a folder of this machine belongs to.
//!
//! Reads those repositories. Writes `projects/` in the state folder, since finding a root commit is
//! slow, and `workplaces/`, since work trees are removed.

mod git_folder;
mod workplace;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use cartographer_core::base::Id;
use cartographer_core::base::text::decode;
use cartographer_core::guards::Ground;
use cartographer_core::model::project::{Project, normalised_remote};
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::Session;
use git_folder::GitFolder;
use serde::{Deserialize, Serialize};
use workplace::Workplace;

use crate::os::files;
use crate::os::home::Home;
use crate::os::options::absolute;

pub(crate) use git_folder::work_tree_around;

const FOLDER: &str = "projects";
/// A repository with a remote is known by that, so its root is not worth a long walk.
const LONGEST_OPTIONAL_WALK: usize = 2000;

#[derive(Serialize, Deserialize)]
struct Seen {
    top: PathBuf,
    root: Option<String>,
}

/// The projects on this station.
pub struct Projects<'a> {
    home: &'a Home,
    /// By the top of the work tree.
    known: RefCell<HashMap<PathBuf, Project>>,
    vanished: RefCell<HashMap<PathBuf, Option<Project>>>,
    rules: OnceCell<Option<Rules>>,
    /// Set for calls that were made a while ago, when files held something else.
    past_rules: Option<&'a Rules>,
}

impl<'a> Projects<'a> {
    /// As they are now.
    pub fn new(home: &'a Home) -> Self {
        Self {
            home,
            known: RefCell::default(),
            vanished: RefCell::default(),
            rules: OnceCell::new(),
            past_rules: None,
        }
    }

    /// For judging what a transcript holds.
    pub(crate) fn in_hindsight(home: &'a Home, rules: &'a Rules) -> Self {
        Self { past_rules: Some(rules), ..Self::new(home) }
    }

    /// The project around a file or folder.
    pub fn around(&self, path: &Path) -> Project {
        Project::clone(&self.project_of(path))
    }

    /// Notes the project of the folder that `session` works in, or what may tell it later.
    pub(crate) fn settle(&self, session: &Session) {
        let Some(folder) = session.project.as_deref().map(|folder| self.real(Path::new(folder))) else {
            return;
        };
        let known = Workplace::load(&self.home.state, &folder);
        let project = match &session.remote {
            _ if folder.is_dir() => Some(self.around(&folder)),
            _ if known.is_some() => return,
            Some(url) => Some(Project::repository(&folder, &folder, Some(url), None)),
            None => None,
        };
        if !matches!(known, Some(Workplace::Settled(known)) if Some(&known) == project.as_ref()) {
            let unseen = || Workplace::Unseen { branch: session.branch.clone() };
            project.map_or_else(unseen, Workplace::Settled).save(&self.home.state, &folder);
        }
    }

    /// The project that something said in `folder` is about, unless the folder is gone without a trace.
    pub fn said_in(&self, folder: &Path) -> Option<Project> {
        Some(self.around(folder)).filter(|project| project.is_repository() || folder.is_dir())
    }

    /// The repository that a vanished folder around `path` was a work tree of.
    fn recover(&self, path: &Path) -> Option<Project> {
        path.ancestors().take_while(|folder| !folder.exists()).find_map(|folder| {
            if let Some(known) = self.vanished.borrow().get(folder) {
                return known.clone();
            }
            let project = Workplace::load(&self.home.state, folder).and_then(|workplace| {
                workplace.project(folder, || {
                    // A work tree is usually made beside its repository, which no session need have used.
                    let neighbours = files::list(folder.parent().unwrap_or(folder)).into_iter();
                    let neighbours =
                        neighbours.filter(|it| it.join(".git/HEAD").is_file()).map(|it| self.project_of(&it));
                    self.seen().into_iter().chain(neighbours).collect()
                })
            });
            let project = project.filter(Project::is_repository);
            self.vanished.borrow_mut().insert(folder.to_owned(), project.clone());
            project
        })
    }

    /// The project that the operator means by a path, or by a bare name.
    pub fn meant_by(&self, word: &str) -> Project {
        Self::path_in(word).map_or_else(|| Project::named(word), |path| self.around(&path))
    }

    /// The full path that `word` gives, unless it is a bare name.
    pub fn path_in(word: &str) -> Option<PathBuf> {
        (word.contains('/') || [".", "..", "~"].contains(&word)).then(|| absolute(word.as_ref()))
    }

    /// The names of the repositories seen here, unless `name` is one of them or the present folder's.
    pub fn known_instead_of(&self, name: &str) -> Vec<String> {
        let here = self.project_of(Path::new("."));
        let seen = self.seen();
        if seen.iter().chain([&here]).any(|project| project.is_called(name)) {
            return Vec::new();
        }
        let others = seen.iter().filter(|project| project.top() != self.home.bridge);
        let names: BTreeSet<&str> = others.map(|project| project.name()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// The repositories that have been looked up here, and are still there.
    pub(crate) fn seen(&self) -> Vec<Rc<Project>> {
        let seen = files::list(&self.home.state.join(FOLDER))
            .into_iter()
            .filter_map(|path| files::load::<Seen>(&path));
        seen.filter(|seen| seen.top.is_dir()).map(|seen| self.project_of(&seen.top)).collect()
    }

    fn repository(&self, top: &Path) -> Project {
        let Some(git) = GitFolder::of(top) else { return Project::plain(top) };
        let (origin, url) = git.origin();
        let has_remote = url.as_deref().and_then(normalised_remote).is_some();
        let file = format!("{FOLDER}/{}", Id::of("project", &[&git.path().to_string_lossy()]));
        let still_holds = |seen: &Seen| seen.root.as_ref().map_or(has_remote, |root| git.has_commit(root));
        let seen = files::load(&self.home.state.join(&file)).filter(still_holds).unwrap_or_else(|| {
            let root = git.root_commit(if has_remote { LONGEST_OPTIONAL_WALK } else { usize::MAX });
            let seen = Seen { top: git.main_tree().to_owned(), root };
            let _ = files::cache(&self.home.state, &file, &seen);
            seen
        });
        Project::repository(top, &origin, url.as_deref(), seen.root)
    }
}

impl Ground for Projects<'_> {
    fn real(&self, path: &Path) -> PathBuf {
        let path = absolute(path);
        let existing = path
            .ancestors()
            .find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
        let Some((mut real, rest)) = existing else { return path };
        for part in rest.components() {
            if part == Component::ParentDir {
                real.pop();
            } else {
                real.push(part);
            }
        }
        real
    }

    fn project_of(&self, path: &Path) -> Rc<Project> {
        let path = self.real(path);
        if let Some(project) = self.recover(&path) {
            return Rc::new(project.at(&path));
        }
        let Some(top) = work_tree_around(&path) else {
            return Rc::new(Project::plain(&path));
        };
        Rc::new(
            self.known.borrow_mut().entry(top.to_owned()).or_insert_with(|| self.repository(top)).at(&path),
        )
    }

    fn text_of(&self, path: &Path) -> Option<String> {
        decode(&self.past_rules.is_none().then(|| files::read_regular(path))??)
    }

    fn rules(&self) -> Option<&Rules> {
        self.past_rules.or_else(|| self.rules.get_or_init(|| Rules::new(&self.home.settings).ok()).as_ref())
    }
}
