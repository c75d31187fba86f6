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
use cartographer_core::guards::{Ground, Reach};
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

#[derive(Default)]
struct Past {
    real: RefCell<HashMap<PathBuf, PathBuf>>,
    projects: RefCell<HashMap<PathBuf, Rc<Project>>>,
}

fn remembered<T: Clone>(
    known: Option<&RefCell<HashMap<PathBuf, T>>>,
    path: &Path,
    find: impl FnOnce() -> T,
) -> T {
    let Some(known) = known else { return find() };
    if let Some(found) = known.borrow().get(path) {
        return found.clone();
    }
    let found = find();
    known.borrow_mut().insert(path.to_owned(), found.clone());
    found
}

fn real(path: &Path) -> PathBuf {
    let path = absolute(path);
    let existing =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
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

/// The projects on this station.
pub struct Projects<'a> {
    home: &'a Home,
    /// By the top of the work tree.
    known: RefCell<HashMap<PathBuf, Project>>,
    vanished: RefCell<HashMap<PathBuf, Option<Project>>>,
    rules: OnceCell<Option<Rules>>,
    compiled: Option<&'a Rules>,
    /// Set for calls that were made a while ago, when files held something else. They name the same paths over and over.
    past: Option<Past>,
}

impl<'a> Projects<'a> {
    /// As they are now.
    pub fn new(home: &'a Home) -> Self {
        Self {
            home,
            known: RefCell::default(),
            vanished: RefCell::default(),
            rules: OnceCell::new(),
            compiled: None,
            past: None,
        }
    }

    /// For judging what a transcript holds.
    pub(crate) fn in_hindsight(home: &'a Home, compiled: Option<&'a Rules>) -> Self {
        Self { compiled, past: Some(Past::default()), ..Self::new(home) }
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
        self.past.iter().for_each(|past| past.projects.borrow_mut().clear());
        self.vanished.borrow_mut().remove(&folder);
        if !matches!(known, Some(Workplace::Settled(known)) if Some(&known) == project.as_ref()) {
            let unseen = || Workplace::Unseen { branch: session.branch.clone() };
            project.map_or_else(unseen, Workplace::Settled).save(&self.home.state, &folder);
        }
    }

    /// The project that something said in `folder` is about, unless the folder is gone without a trace.
    pub fn said_in(&self, folder: &Path) -> Option<Project> {
        Some(self.around(folder)).filter(|project| project.is_repository() || folder.is_dir())
    }

    /// The project that a card was said in. What was said in several is about none of them.
    pub fn of_card(&self, card: &cartographer_core::features::cards::CardView) -> Option<Project> {
        let mut places =
            card.sources.iter().filter_map(|source| self.said_in(source.project.as_deref()?.as_ref()));
        places.next().filter(|first| places.all(|other| other.is_same(first)))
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
        remembered(self.past.as_ref().map(|past| &past.real), path, || real(path))
    }

    fn project_of(&self, path: &Path) -> Rc<Project> {
        let path = self.real(path);
        remembered(self.past.as_ref().map(|past| &past.projects), &path, || {
            Rc::new(match (self.recover(&path), work_tree_around(&path)) {
                (Some(project), _) => project.at(&path),
                (None, Some(top)) => self
                    .known
                    .borrow_mut()
                    .entry(top.to_owned())
                    .or_insert_with(|| self.repository(top))
                    .at(&path),
                (None, None) => Project::plain(&path),
            })
        })
    }

    fn is_submodule(&self, top: &Path) -> bool {
        git_folder::own_folder(top)
            .is_some_and(|folder| folder.components().any(|part| part.as_os_str() == "modules"))
    }

    fn branch_of(&self, path: &Path) -> Option<String> {
        git_folder::branch_of(work_tree_around(path).filter(|_| self.past.is_none())?)
    }

    fn text_of(&self, path: &Path) -> Option<String> {
        decode(&self.past.is_none().then(|| files::read_regular(path))??)
    }

    fn unstaged(&self, folder: &Path, places: &[String], reach: Reach) -> Vec<String> {
        if self.past.is_some() { Vec::new() } else { git_folder::unstaged(folder, places, reach) }
    }

    fn rules(&self) -> Option<&Rules> {
        self.compiled.or_else(|| self.rules.get_or_init(|| Rules::new(&self.home.settings).ok()).as_ref())
    }
}
