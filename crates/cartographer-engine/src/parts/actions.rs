//! The index of past actions: what agents have done here, in a form that a guard can be tried on at once.
//!
//! Owns `actions/` in the state folder, with a file of JSON Lines for each session. It is made from the
//! transcripts, and each file goes when its transcript does.

use std::collections::BTreeSet;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use cartographer_core::base::Id;
use cartographer_core::features::reader::Past;
use cartographer_core::features::replay::Trial;
use cartographer_core::guards::{Action, Ground, Inspector, Rulebook, Step};
use cartographer_core::model::guard::Guard;
use cartographer_core::model::project::Project;
use cartographer_core::read::transcript::Session;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::os::home::Home;
use crate::os::{clock, files};
use crate::parts::projects::Projects;

/// The first line of a file.
#[derive(Serialize, Deserialize)]
struct Header {
    session: String,
    agent: String,
    folder: PathBuf,
}

/// This station's past actions.
#[derive(Clone, Copy)]
pub struct ActionIndex<'a> {
    home: &'a Home,
}

impl<'a> ActionIndex<'a> {
    /// Those in the state folder of `home`.
    pub fn of(home: &'a Home) -> Self {
        Self { home }
    }

    fn folder(self) -> PathBuf {
        self.home.state.join("actions")
    }

    fn name(key: &str) -> String {
        Id::of("actions", &[key]).to_string()
    }

    /// Writes `steps` after the first `length` bytes of the file of the session that the catalog knows by `key`,
    /// and gives its new length. What stood beyond them was written before a crash, and is being read again.
    pub(crate) fn extend(self, key: &str, length: u64, session: &Session, steps: &[Step]) -> io::Result<u64> {
        files::private_folder(&self.folder()).map_err(io::Error::other)?;
        let mut file = std::fs::File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(self.folder().join(Self::name(key)))?;
        let length = length.min(file.metadata()?.len());
        let mut text = String::new();
        if length == 0 && !steps.is_empty() {
            let folder = session.project.as_deref().unwrap_or("/").into();
            text = serde_json::to_string(&Header {
                session: session.id.clone(),
                agent: session.agent_name().to_owned(),
                folder,
            })? + "\n";
        }
        text.extend(steps.iter().filter_map(|step| Some(serde_json::to_string(step).ok()? + "\n")));
        file.set_len(length)?;
        file.seek(io::SeekFrom::End(0))?;
        file.write_all(text.as_bytes()).map(|()| length + text.len() as u64)
    }

    /// Deletes the files of all sessions but those with `keys`.
    pub(crate) fn keep_only<'k>(self, keys: impl Iterator<Item = &'k String>) {
        let kept: BTreeSet<String> = keys.map(|key| Self::name(key)).collect();
        files::list(&self.folder())
            .iter()
            .filter(|path| !kept.contains(&*files::name(path)))
            .for_each(|path| drop(files::remove(path)));
    }

    fn read(path: &Path, is_wanted: impl Fn(&Header) -> bool) -> Option<(Header, Vec<Step>)> {
        let mut lines =
            io::BufRead::lines(io::BufReader::new(std::fs::File::open(path).ok()?)).map_while(Result::ok);
        let header = serde_json::from_str(&lines.next()?).ok().filter(is_wanted)?;
        Some((header, lines.filter_map(|line| serde_json::from_str(&line).ok()).collect()))
    }

    /// Tries each guard on the sessions of `project`, or on all. With each goes the time when its rule was stated.
    pub fn replay(self, guards: &[(Guard, Option<Timestamp>)], project: Option<&Project>) -> Vec<Trial> {
        let projects = Projects::in_hindsight(self.home, None);
        let rulebooks: Vec<Rulebook> =
            guards.iter().map(|(guard, _)| Rulebook::on_trial(guard, project)).collect();
        let inspector =
            |rulebook| Inspector::new(rulebook, &projects, None, &self.home.settings, clock::now());
        let inspectors: Vec<Inspector<'_>> = rulebooks.iter().map(inspector).collect();
        let mut trials: Vec<Trial> =
            guards.iter().map(|(guard, stated)| Trial::new(guard, *stated)).collect();
        let is_wanted = |header: &Header| {
            project.is_none_or(|project| projects.project_of(&header.folder).is_within(project))
        };
        let paths = if guards.is_empty() { Vec::new() } else { files::list(&self.folder()) };
        for (header, steps) in paths.iter().filter_map(|path| Self::read(path, is_wanted)) {
            for (trial, inspector) in trials.iter_mut().zip(&inspectors) {
                trial.take_session(
                    &header.session,
                    &header.agent,
                    &steps,
                    inspector,
                    &Action::at(&header.folder),
                );
            }
        }
        trials.into_iter().map(Trial::counted).collect()
    }
}

/// The index, for a reader's guards.
pub(crate) struct PastActions<'a>(ActionIndex<'a>, Projects<'a>);

impl<'a> PastActions<'a> {
    pub(crate) fn of(home: &'a Home) -> Self {
        Self(ActionIndex::of(home), Projects::in_hindsight(home, None))
    }
}

impl Past for PastActions<'_> {
    fn replay(&self, guard: &Guard, stated: Option<Timestamp>, project: Option<&Project>) -> Trial {
        self.0.replay(&[(guard.clone(), stated)], project).pop().unwrap_or_default()
    }

    fn ground(&self) -> &dyn Ground {
        &self.1
    }
}
