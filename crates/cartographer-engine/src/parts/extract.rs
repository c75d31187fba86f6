//! `automap extract`: the signals of loose files, with no bridge or state.

use std::path::Path;

use cartographer_core::base::text::{clean_line, try_decode};
use cartographer_core::base::{Result, Settings};
use cartographer_core::model::signal::Signal;
use cartographer_core::read::document::Byline;
use cartographer_core::read::extract::{Explanation, read_document};
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Hearing, Session, Storage, format_names};

use crate::os::files;
use crate::parts::transcripts::{Database, Lines, Machine, Position, RecordReader};

/// What one file gives.
#[derive(Default)]
pub struct Extracted {
    /// Its signals.
    pub signals: Vec<Signal>,
    /// Who wrote it, for a document.
    pub byline: Byline,
    /// Why each block passed or failed.
    pub explanations: Vec<Explanation>,
    /// What was passed over, and why.
    pub remarks: Vec<String>,
}

/// Reads a document or a transcript. With `explain`, it also says why each block passed or failed.
pub fn extract_file(path: &Path, rules: &Rules, settings: &Settings, explain: bool) -> Result<Extracted> {
    let read_transcript = |lines, kind| {
        let reader =
            RecordReader { lines, kind, rules, settings, position: Position::default(), is_at_rest: true };
        files::unreadable(extract_transcript(path, reader), path)
    };
    let kind = FileKind::of(path).unwrap_or(FileKind::PLAIN);
    if kind.storage() == Storage::Database {
        return files::unreadable(extract_database(path, kind, rules, settings), path);
    }
    if !kind.is_prose() {
        return read_transcript(files::unreadable(Lines::open(path), path)?, kind);
    }
    let name = clean_line(&path.to_string_lossy());
    match try_decode(&files::read_limited(path)?) {
        Err(cause) if files::is_plainly_binary(&name, cause) => {
            Ok(Extracted { remarks: vec!["it is binary, and is passed over".into()], ..Extracted::default() })
        }
        Err(cause) => Err(cause.about(name)),
        Ok(text) if kind.holds_transcript(&text) => read_transcript(Lines::of_text(text), kind),
        Ok(text) => {
            let reading = read_document(rules, &path_in_repository(path).unwrap_or(name), &text, "", explain)
                .map_err(|reason| files::refused(path, reason))?;
            Ok(Extracted {
                signals: reading.signals.into_iter().filter(|signal| rules.passes(signal)).collect(),
                byline: reading.byline,
                explanations: reading.explanations,
                remarks: Vec::new(),
            })
        }
    }
}

/// The folders above a repository say nothing about its documents.
fn path_in_repository(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let root = crate::parts::projects::work_tree_around(&path)?;
    Some(clean_line(&path.strip_prefix(root).ok()?.to_string_lossy()))
}

fn extract_database(
    path: &Path,
    kind: FileKind,
    rules: &Rules,
    settings: &Settings,
) -> std::io::Result<Extracted> {
    let database = Database::open(path)?;
    let mut extracted = Extracted::default();
    let sessions = database.sessions()?;
    extracted
        .remarks
        .extend(sessions.is_none().then(|| "it has the tables of no agent that is known".into()));
    for (id, stored) in sessions.iter().flatten() {
        let mut session = Session::named(id);
        let mut hearing = Hearing::default();
        database
            .records(id, stored)?
            .iter()
            .for_each(|line| hearing.take(session.read_line(kind, line, rules, settings)));
        extracted.signals.extend(hearing.signals());
    }
    Ok(extracted)
}

fn extract_transcript(path: &Path, mut reader: RecordReader<'_>) -> std::io::Result<Extracted> {
    let mut session = Session::at(path, &Machine::Nearby);
    let mut extracted = Extracted::default();
    let mut hearing = Hearing::default();
    while let Some(line) = reader.next(&mut session)? {
        match line {
            Ok(heard) => hearing.take(heard),
            Err(cause) => extracted.remarks.push(format!("line {} is skipped: {cause}", session.lines)),
        }
    }
    extracted.signals = hearing.signals();
    if session.lines > 0 && session.unknown_lines == session.lines {
        extracted.remarks.push(format!("no line is a {} record", format_names().join(" or ")));
    }
    Ok(extracted)
}
