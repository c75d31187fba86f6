//! Tails the transcripts in the folders that the settings name, and no others.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use cartographer_core::text::{clean_line, decode};
use cartographer_core::time::age;
use cartographer_core::transcript::Session;
use cartographer_core::{Result, Rules};
use jiff::Timestamp;

use super::Service;
use super::marks::Tail;
use crate::lines::{Line, is_utf16, next_line};
use crate::{clock, files};

/// Claude Code keeps these beside its transcripts; no human typed into them.
const NOT_TRANSCRIPTS: [&str; 4] = ["subagents", "tool-results", "memory", ".git"];
const FINGERPRINT_BYTES: u64 = 256;
/// A plain log's last line is taken without its line end once the file has been still this long.
const SETTLED_SECONDS: i64 = 10;

fn is_jsonl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

fn fingerprint(file: &File, offset: u64) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut bytes = vec![0; offset.min(FINGERPRINT_BYTES) as usize];
    for start in [0, offset - bytes.len() as u64] {
        hasher.update(file.read_exact_at(&mut bytes, start).map_or(b"short", |()| &bytes));
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

pub(super) fn key(path: &Path) -> String {
    clean_line(&path.to_string_lossy())
}

impl Service {
    pub(super) fn is_transcript(&self, path: &Path) -> bool {
        let Some(inside) =
            self.home.settings.sessions.paths.iter().find_map(|folder| path.strip_prefix(folder).ok())
        else {
            return false;
        };
        let is_plain = path.extension().is_some_and(|extension| {
            ["md", "txt", "log"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        });
        let is_apart =
            inside.iter().any(|part| part == ".." || NOT_TRANSCRIPTS.iter().any(|name| part == *name));
        let is_render = path.starts_with(&self.home.state)
            || path.starts_with(self.home.bridge.join("MEMORY"))
            || files::name(path).starts_with("AUTOMAP.");
        !is_apart && !is_render && (is_plain || (is_jsonl(path) && !files::name(path).starts_with("agent-")))
    }

    pub(super) fn queue_transcript(&mut self, path: PathBuf) {
        if path.is_dir() {
            self.stale.transcript_list = true;
        } else if self.is_transcript(&path) && !self.transcripts.contains(&path) {
            self.transcripts.push_front(path);
        }
    }

    pub(super) fn read_transcripts(&mut self, deadline: Instant) -> Result<()> {
        if std::mem::take(&mut self.stale.transcript_list) {
            self.list_transcripts();
        }
        while let Some(path) = self.transcripts.pop_front() {
            let rules = self.rules()?;
            let (key, is_new) = (key(&path), self.marks.tails.get(&key(&path)).is_none());
            let mut tail = self.marks.tails.remove(&key).unwrap_or_default();
            let mut session = self.atlas.sessions.remove(&key).unwrap_or_else(|| named(&path));
            let read = self.tail(&path, &mut tail, &mut session, &rules, is_new, deadline);
            self.stale.map = true;
            if read.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
                continue;
            }
            tail.problem = read.as_ref().err().map(ToString::to_string);
            if !tail.excluded {
                self.atlas.sessions.insert(key.clone(), session);
            }
            self.marks.tails.insert(key, tail);
            if matches!(read, Ok(false)) {
                self.transcripts.push_back(path);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    fn list_transcripts(&mut self) {
        let projects = format!("{:?}", self.home.settings.sessions.projects);
        if std::mem::replace(&mut self.marks.now.projects, projects.clone()) != projects {
            self.marks.tails.retain(|_, _| false);
            self.atlas.sessions.retain(|_, _| false);
        }
        let (mut present, mut changed) = (BTreeSet::new(), Vec::new());
        self.survey.unlisted.clear();
        for entry in self
            .home
            .settings
            .sessions
            .paths
            .iter()
            .flat_map(|folder| walkdir::WalkDir::new(folder).max_depth(8))
        {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() && self.is_transcript(&path) => {
                    let seen = Some((metadata.len(), clock::modified(&metadata)));
                    present.insert(key(&path));
                    changed.extend(
                        self.marks
                            .tails
                            .get(&key(&path))
                            .is_none_or(|tail| !tail.excluded && tail.seen != seen)
                            .then_some((clock::modified(&metadata), path)),
                    );
                }
                Ok(_) => {}
                Err(error) => self.survey.unlisted.push(clean_line(&error.to_string())),
            }
        }
        self.marks.tails.retain(|path, _| present.contains(path));
        self.atlas.sessions.retain(|path, _| present.contains(path));
        // Live sessions first.
        changed.sort();
        self.transcripts = changed.into_iter().rev().map(|(_, path)| path).collect();
    }

    /// Whether it reached the end of the file.
    fn tail(
        &mut self,
        path: &Path,
        tail: &mut Tail,
        session: &mut Session,
        rules: &Rules,
        is_new: bool,
        deadline: Instant,
    ) -> std::io::Result<bool> {
        let metadata = std::fs::metadata(path)?;
        if tail.excluded || !metadata.is_file() {
            return Ok(true);
        }
        let (file, modified) = (File::open(path)?, clock::modified(&metadata));
        if tail.offset > 0 && fingerprint(&file, tail.offset) != tail.fingerprint {
            (*tail, *session) = (Tail::default(), named(path));
        }
        let is_growing = !is_new && tail.seen.is_some();
        let mut hear = |service: &mut Self, tail: &mut Tail, line: Option<&str>| {
            service.hear(path, tail, session, rules, line, (modified, is_growing))
        };
        let mut reached_end = true;
        if is_utf16(path) {
            let text = crate::extract::read_limited(path)
                .map_err(std::io::Error::other)
                .map(|bytes| decode(&bytes).unwrap_or_default())?;
            *session = named(path);
            text.lines()
                .for_each(|line| self.hear(path, tail, session, rules, Some(line), (modified, is_growing)));
        } else {
            let mut reader = BufReader::with_capacity(64 << 10, &file);
            reader.seek(SeekFrom::Start(tail.offset))?;
            while !tail.excluded
                && let Some((line, length)) = next_line(&mut reader)?
            {
                let is_finished = matches!(line, Line::Whole(_) | Line::TooLong { is_finished: true });
                match line {
                    _ if tail.mid_line => {}
                    Line::Unfinished(bytes) if !is_complete(path, &bytes, modified) => {
                        tail.fingerprint = fingerprint(&file, tail.offset);
                        return Ok(true);
                    }
                    Line::Whole(bytes) | Line::Unfinished(bytes) if is_jsonl(path) => {
                        hear(self, tail, Some(&String::from_utf8_lossy(&bytes)))
                    }
                    Line::Whole(bytes) | Line::Unfinished(bytes) => {
                        hear(self, tail, Some(&decode(&bytes).unwrap_or_default()))
                    }
                    Line::TooLong { .. } => hear(self, tail, None),
                }
                (tail.offset, tail.mid_line) = (tail.offset + length, !is_finished);
                if Instant::now() >= deadline && !reader.fill_buf()?.is_empty() {
                    reached_end = false;
                    break;
                }
            }
            tail.fingerprint = fingerprint(&file, tail.offset);
        }
        tail.seen = Some((metadata.len(), modified)).filter(|_| reached_end);
        Ok(reached_end)
    }

    /// Takes one line; `None` is one that was too long.
    fn hear(
        &mut self,
        path: &Path,
        tail: &mut Tail,
        session: &mut Session,
        rules: &Rules,
        line: Option<&str>,
        (modified, is_growing): (Timestamp, bool),
    ) {
        let settings = &self.home.settings;
        let heard = match line {
            Some(line) if is_jsonl(path) => session.hear_record(line, rules, settings),
            Some(line) => session.hear_text(line, rules, settings),
            None => {
                tail.long_lines += 1;
                return session.skip_line();
            }
        };
        let projects = &settings.sessions.projects;
        if is_jsonl(path)
            && !projects.is_empty()
            && !session
                .project
                .as_ref()
                .is_some_and(|folder| projects.iter().any(|project| Path::new(folder).starts_with(project)))
        {
            tail.excluded = session.project.is_some();
            return;
        }
        if heard.is_activity && (is_growing || heard.at.is_none()) {
            session.grew_at = Some(modified);
        }
        self.stale.search |= !heard.signals.is_empty();
        if heard.is_activity {
            let watchlist = self.watchlist();
            self.atlas.take_heard(rules, &watchlist, &key(path), session, heard, modified);
        }
    }
}

fn named(path: &Path) -> Session {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    // Plain logs in two folders often share a name.
    let folder = path.parent().map(files::name).filter(|_| !is_jsonl(path));
    Session::named(&folder.map_or_else(|| stem.to_string(), |folder| format!("{folder}/{stem}")))
}

/// Whether a last line without a line end is all there.
fn is_complete(path: &Path, bytes: &[u8], modified: Timestamp) -> bool {
    if is_jsonl(path) {
        serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok()
    } else {
        age(modified, Timestamp::now()) >= SETTLED_SECONDS
    }
}
