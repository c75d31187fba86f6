//! Tails the transcripts in the folders that the settings name, and no others.
//!
//! Owns the offsets and the queue of files that have grown. Reads those files and writes none: it
//! puts sessions, signals and relapses into the atlas.

mod lines;
mod reader;
mod tail;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Instant;

use cartographer_core::Result;
use cartographer_core::alert::{Alert, AlertKind};
use cartographer_core::atlas::{Atlas, Table};
use cartographer_core::relapse::Watchlist;
use cartographer_core::text::clean_line;
use cartographer_core::time::{DAY, age};
use cartographer_core::transcript::{FileKind, Session};

pub(crate) use lines::Lines;
pub(crate) use reader::{Position, Reader};
use tail::{Tail, session_for};

use crate::configuration::Configuration;
use crate::home::Home;
use crate::store::{NamedTable, OneRow};
use crate::{clock, files};

/// The end of a transcript in which to look for its last token count.
const LOOK_BACK_BYTES: u64 = 4 << 20;

/// How the atlas knows the transcript at `path`.
pub(crate) fn key(path: &Path) -> String {
    clean_line(&path.to_string_lossy())
}

/// How much one call has read.
#[derive(Default)]
pub(crate) struct Yield {
    pub(crate) files: usize,
    pub(crate) signals: usize,
}

pub(crate) struct SessionState {
    pub(crate) session: Session,
    /// It is of the whole transcript, and not only of its end.
    pub(crate) is_whole: bool,
}

pub(crate) struct Transcripts {
    tails: Table<String, Tail>,
    /// The setting `projects` that the tails were read under.
    projects: OneRow<Vec<PathBuf>>,
    queue: VecDeque<PathBuf>,
    must_list: bool,
    /// Why some folders could not be listed.
    unlisted: Vec<String>,
}

impl Transcripts {
    pub(crate) fn new() -> Self {
        Self {
            tails: Table::default(),
            projects: OneRow::default(),
            queue: VecDeque::new(),
            must_list: true,
            unlisted: Vec::new(),
        }
    }

    pub(crate) fn tables(&mut self) -> [NamedTable<'_>; 2] {
        [("tail", &mut self.tails), ("projects", &mut self.projects)]
    }

    pub(crate) fn left(&self) -> usize {
        self.queue.len()
    }

    pub(crate) fn list_again(&mut self) {
        self.must_list = true;
    }

    pub(crate) fn queue(&mut self, home: &Home, path: PathBuf) {
        if path.is_dir() {
            self.list_again();
        } else if is_transcript(home, &path) && !self.queue.contains(&path) {
            self.queue.push_front(path);
        }
    }

    pub(crate) fn read(
        &mut self,
        configuration: &Configuration,
        watchlist: &Watchlist,
        atlas: &mut Atlas,
        deadline: Instant,
    ) -> Result<Yield> {
        let home = &configuration.home;
        if std::mem::take(&mut self.must_list) {
            self.list(home, atlas);
        }
        let mut read = Yield::default();
        while let Some(path) = self.queue.pop_front() {
            let rules = configuration.rules()?;
            let key = key(&path);
            let mut tail = self.tails.remove(&key).unwrap_or_default();
            let mut session = atlas.sessions.remove(&key).unwrap_or_else(|| session_for(&path));
            let has_reached_end =
                tail.follow(&path, &mut session, rules, &home.settings, deadline, |session, heard, at| {
                    read.signals += heard.signals.len();
                    atlas.take_heard(rules, watchlist, &key, session, heard, at);
                });
            read.files += 1;
            if has_reached_end.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
                continue;
            }
            tail.problem = has_reached_end.as_ref().err().map(ToString::to_string);
            if !tail.is_excluded {
                atlas.sessions.insert(key.clone(), session);
            }
            self.tails.insert(key, tail);
            if matches!(has_reached_end, Ok(false)) {
                self.queue.push_back(path);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(read)
    }

    fn list(&mut self, home: &Home, atlas: &mut Atlas) {
        let settings = &home.settings.sessions;
        if *self.projects != settings.projects {
            self.projects.clone_from(&settings.projects);
            self.tails.retain(|_, _| false);
            atlas.sessions.retain(|_, _| false);
        }
        let mut present = BTreeSet::new();
        let mut changed = Vec::new();
        self.unlisted.clear();
        for entry in settings.paths.iter().flat_map(|folder| walkdir::WalkDir::new(folder).max_depth(8)) {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() && is_transcript(home, &path) => {
                    let modified = clock::modified(&metadata);
                    present.insert(key(&path));
                    if self
                        .tails
                        .get(&key(&path))
                        .is_none_or(|tail| !tail.is_excluded && tail.seen != Some((metadata.len(), modified)))
                    {
                        changed.push((modified, path));
                    }
                }
                Ok(_) => {}
                Err(error) => self.unlisted.push(clean_line(&error.to_string())),
            }
        }
        self.tails.retain(|path, _| present.contains(path));
        atlas.sessions.retain(|path, _| present.contains(path));
        // Live sessions first.
        changed.sort();
        self.queue = changed.into_iter().rev().map(|(_, path)| path).collect();
    }

    /// The session at `path`. Of one that is not tailed, or not yet to its end, only the end is read, and nothing is kept.
    pub(crate) fn session_at(
        &self,
        path: &Path,
        configuration: &Configuration,
        atlas: &Atlas,
    ) -> Result<SessionState> {
        if let Some(session) =
            atlas.sessions.get(&key(path)).filter(|_| self.queue.iter().all(|queued| queued != path))
        {
            return Ok(SessionState { session: session.clone(), is_whole: true });
        }
        let rules = configuration.rules()?;
        let mut session = Session::default();
        let mut read_end = |kind| -> std::io::Result<()> {
            let mut lines = Lines::open(path)?;
            let offset = lines.length()?.saturating_sub(LOOK_BACK_BYTES);
            lines.go_to(offset)?;
            let position = Position { offset, is_mid_line: offset > 0 };
            let mut reader = Reader {
                lines,
                kind,
                rules,
                settings: &configuration.home.settings,
                position,
                is_at_rest: true,
            };
            while reader.next(&mut session)?.is_some() {}
            Ok(())
        };
        // A transcript that cannot be read has no fill, and the agent goes on.
        let _ = FileKind::of(path).filter(|_| path.is_file()).map(&mut read_end);
        Ok(SessionState { session, is_whole: false })
    }

    pub(crate) fn alerts(&self, sessions: &Table<String, Session>) -> impl Iterator<Item = Alert> {
        let recent = |fits: &dyn Fn(&String, &Tail) -> bool| -> Vec<String> {
            let is_recent =
                |tail: &Tail| tail.seen.is_none_or(|(_, modified)| age(modified, clock::now()) < 7 * DAY);
            self.tails
                .iter()
                .filter(|(path, tail)| is_recent(tail) && fits(path, tail))
                .map(|(path, _)| path.clone())
                .collect()
        };
        let yields_nothing = |session: &Session| {
            (!session.is_main && session.unknown_lines >= 10)
                || session.unknown_lines.max(session.barren_lines) >= 200
        };
        let unreadable =
            self.tails.iter().filter_map(|(path, tail)| Some(format!("{path} ({})", tail.problem.as_ref()?)));
        let causes = [
            (
                self.unlisted.iter().cloned().chain(unreadable).collect(),
                "cannot be read",
                "mend `[sessions] paths`, or the permissions",
            ),
            (
                recent(&|_, tail| tail.long_lines > 0),
                "had a line above the limit of 32 MiB skipped",
                "the other lines were read; `automap ack` this alert",
            ),
            (
                recent(&|_, tail| tail.undecodable_lines > 0),
                "had lines that are not valid UTF-8 skipped",
                "save it as UTF-8, and it is read again",
            ),
            (
                recent(&|path, _| sessions.get(path).is_some_and(yields_nothing)),
                "grew and yielded nothing",
                "the format may have changed: upgrade automap, or narrow `[sessions] paths`",
            ),
        ];
        causes.into_iter().filter_map(|(paths, what, remedy): (Vec<String>, _, _)| {
            Alert::gathering(AlertKind::Transcript, "transcript", what, &paths, remedy)
        })
    }
}

fn is_transcript(home: &Home, path: &Path) -> bool {
    let Some(inside) = home.settings.sessions.paths.iter().find_map(|folder| path.strip_prefix(folder).ok())
    else {
        return false;
    };
    let is_apart = inside
        .iter()
        .any(|part| part == ".." || part == ".git" || FileKind::is_side_file(&part.to_string_lossy()));
    let is_render = path.starts_with(&home.state)
        || path.starts_with(home.bridge.join("MEMORY"))
        || files::name(path).starts_with("AUTOMAP.");
    !is_apart && !is_render && FileKind::of(path).is_some()
}
