//! Looks for the paths that facts name, in the bridge and in the projects that this station has seen.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use cartographer_core::base::text::{decode, file_name};
use cartographer_core::features::audit::Places;
use cartographer_core::guards::Ground;
use cartographer_core::model::fact::{Fact, Written};
use cartographer_core::model::project::Project;
use cartographer_core::read::instructions::{remembered_correction, rules_in};

use crate::os::git::Git;
use crate::os::home::Home;
use crate::os::options::absolute;
use crate::parts::projects::Projects;

const PATIENCE: Duration = Duration::from_secs(3);

/// A work tree, whose lists git is asked for only when a path is not where it should be.
struct Tree {
    top: PathBuf,
    present: OnceCell<String>,
    deleted: OnceCell<String>,
}

impl Tree {
    fn lists(&self, list: &OnceCell<String>, arguments: &[&str], path: &str) -> bool {
        let list = list.get_or_init(|| {
            let names = Git::new(&self.top, PATIENCE).args(arguments).run().unwrap_or_default();
            String::from_utf8_lossy(&names).split(['\0', '\n']).map(|name| format!("/{name}/\n")).collect()
        });
        // A fact may give a path from any folder on.
        list.contains(&format!("/{}/", path.trim_end_matches('/')))
    }

    fn has(&self, path: &str) -> bool {
        let is_tracked = || self.lists(&self.present, &["ls-tree", "-r", "-z", "--name-only", "HEAD"], path);
        self.top.join(path).symlink_metadata().is_ok() || is_tracked()
    }

    fn had(&self, path: &str) -> bool {
        self.lists(
            &self.deleted,
            &["log", "-z", "--max-count=2000", "--no-renames", "--diff-filter=D", "--name-only", "--format="],
            path,
        )
    }
}

pub(crate) struct Station<'a> {
    home: &'a Home,
    projects: Projects<'a>,
    seen: OnceCell<Vec<Rc<Project>>>,
    trees: RefCell<HashMap<PathBuf, Rc<Tree>>>,
}

impl<'a> Station<'a> {
    pub(crate) fn new(home: &'a Home) -> Self {
        Self { home, projects: Projects::new(home), seen: OnceCell::new(), trees: RefCell::default() }
    }

    fn tree(&self, top: &Path) -> Rc<Tree> {
        let new =
            || Rc::new(Tree { top: top.to_owned(), present: OnceCell::new(), deleted: OnceCell::new() });
        self.trees.borrow_mut().entry(top.to_owned()).or_insert_with(new).clone()
    }

    /// The projects that the fact was said in, or is for.
    fn own_trees(&self, fact: &Fact, said_in: &[&str]) -> Vec<Rc<Tree>> {
        let folders =
            said_in.iter().map(Path::new).chain(fact.project_id.as_ref().and_then(|id| id.folder()));
        let spoken = folders.filter(|folder| folder.is_dir()).map(|folder| self.projects.project_of(folder));
        let scoped =
            fact.project.iter().flat_map(|_| self.seen.get_or_init(|| self.projects.seen())).cloned();
        spoken
            .chain(scoped)
            .filter(|project| fact.holds_in(project))
            .map(|project| self.tree(project.top()))
            .collect()
    }
}

impl Places for Station<'_> {
    fn is_struck_out(&self, written: &Written, fact: &Fact) -> bool {
        let folders = || self.own_trees(fact, &[]).iter().map(|tree| tree.top.clone()).collect();
        let is_own = written.file.starts_with(['~', '/']);
        let is_here = fact
            .source
            .station
            .as_ref()
            .is_none_or(|station| station.eq_ignore_ascii_case(&self.home.station));
        let paths: Vec<PathBuf> = if is_own {
            vec![absolute(written.file.as_ref())]
        } else {
            Vec::into_iter(folders()).map(|top: PathBuf| top.join(&written.file)).collect()
        };
        let has_it = |path: &PathBuf| {
            let text =
                crate::os::files::read_regular(path).and_then(|bytes| decode(&bytes)).unwrap_or_default();
            rules_in(&text)
                .into_iter()
                .chain(remembered_correction(&text))
                .any(|rule| rule.text == written.text)
        };
        (is_here || !is_own) && !paths.is_empty() && !paths.iter().any(has_it)
    }

    fn has_gone(&self, path: &str, fact: &Fact, said_in: &[&str]) -> bool {
        // "and/or" and "Node.js" look like paths too, and count only if history had them.
        let is_plainly_a_path = path.contains('/') && (path.ends_with('/') || file_name(path).contains('.'));
        if path.starts_with(['/', '~']) {
            let is_here = fact
                .source
                .station
                .as_ref()
                .is_some_and(|station| station.eq_ignore_ascii_case(&self.home.station));
            let path = absolute(path.as_ref());
            // The start of "/api/v2/users.json" is on no disk.
            let is_on_disk = path.ancestors().any(|start| start.components().count() > 2 && start.exists());
            return is_here && is_on_disk && matches!(path.try_exists(), Ok(false));
        }
        let own = self.own_trees(fact, said_in);
        let bridge = self.tree(&self.home.bridge);
        if fact.project.is_some() && own.is_empty() || own.iter().chain([&bridge]).any(|tree| tree.has(path))
        {
            return false;
        }
        let first = path.split('/').next().unwrap_or(path);
        let is_placed = |tree: &Rc<Tree>| is_plainly_a_path && tree.top.join(first).is_dir();
        let is_the_bridges =
            is_plainly_a_path && self.home.settings.folders.iter().any(|folder| folder == first);
        is_the_bridges
            || own
                .iter()
                .chain(fact.project.is_none().then_some(&bridge))
                .any(|tree| is_placed(tree) || tree.had(path))
    }
}
