//! `automap extract`: the signals of loose files, with no bridge or state.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use cartographer_core::document::{Byline, MAX_DOCUMENT_BYTES, Refusal};
use cartographer_core::extract::{Explanation, read_document};
use cartographer_core::signal::Signal;
use cartographer_core::text::{clean_line, decode};
use cartographer_core::transcript::{Session, is_chat};
use cartographer_core::{Error, Explain, Result, Rules, Settings};

use crate::lines::{Line, next_line};

#[derive(Default)]
#[non_exhaustive]
pub struct Extracted {
    pub signals: Vec<Signal>,
    pub byline: Byline,
    pub explanations: Vec<Explanation>,
    /// What was passed over, and why.
    pub remarks: Vec<String>,
}

fn refusal(path: &Path, reason: Refusal) -> Error {
    Error::new(format!("{} is skipped: {reason}", path.display()), "split the file")
}

fn unreadable<T>(result: std::io::Result<T>, path: &Path) -> Result<T> {
    result.explain(
        format!("cannot read {}", path.display()),
        "check that the path names a file that you may read",
    )
}

pub(crate) fn read_limited(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    unreadable(
        File::open(path).and_then(|file| file.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)),
        path,
    )?;
    if bytes.len() > MAX_DOCUMENT_BYTES { Err(refusal(path, Refusal::TooLarge)) } else { Ok(bytes) }
}

pub fn extract_file(path: &Path, rules: &Rules, settings: &Settings, explain: bool) -> Result<Extracted> {
    let mut session = Session::named(&path.file_stem().unwrap_or_default().to_string_lossy());
    let mut extracted = Extracted::default();
    let is_jsonl = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"));
    if is_jsonl && !crate::lines::is_utf16(path) {
        let mut reader = BufReader::new(unreadable(File::open(path), path)?);
        while let Some((line, _)) = unreadable(next_line(&mut reader), path)? {
            match line {
                Line::Whole(bytes) | Line::Unfinished(bytes) => extracted
                    .signals
                    .extend(session.hear_record(&String::from_utf8_lossy(&bytes), rules, settings).signals),
                Line::TooLong { .. } => {
                    session.skip_line();
                    extracted.remarks.push(format!(
                        "line {} is skipped: it is longer than the limit of 32 MiB",
                        session.lines
                    ));
                }
            }
        }
        if session.lines > 0 && session.unknown_lines == session.lines {
            extracted.remarks.push("no line is a Claude Code or Codex record".into());
        }
        return Ok(extracted);
    }
    match decode(&read_limited(path)?) {
        None => extracted.remarks.push("it is binary, and is passed over".into()),
        Some(text) if is_jsonl => extracted
            .signals
            .extend(text.lines().flat_map(|line| session.hear_record(line, rules, settings).signals)),
        Some(text) if is_chat(&text) => extracted
            .signals
            .extend(text.lines().flat_map(|line| session.hear_text(line, rules, settings).signals)),
        Some(text) => {
            let reading = read_document(rules, &clean_line(&path.to_string_lossy()), &text, "", explain)
                .map_err(|reason| refusal(path, reason))?;
            (extracted.signals, extracted.byline, extracted.explanations) =
                (reading.signals, reading.byline, reading.explanations);
        }
    }
    Ok(extracted)
}
