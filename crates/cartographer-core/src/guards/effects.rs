//! What a known command does to files, and what it publishes.

use std::path::Path;

use super::action::Act;
use super::command::Command;
use super::known_commands::{Pick, Reading};
use super::shell::resolve;
use crate::base::text::file_name;

/// What the `s/old/new/` of a script takes out and puts in.
fn substitution(reading: &Reading) -> (String, String) {
    let script = reading
        .values
        .first()
        .map(|(_, script)| script)
        .or(reading.operands.iter().find(|word| !word.is_empty()));
    let parts = script.and_then(|script| {
        let mut rest = script.strip_prefix('s')?.chars();
        let mark = rest.next().filter(char::is_ascii_punctuation)?;
        let mut parts = rest.as_str().split(mark).map(|part| part.replace('\\', ""));
        parts.next().zip(parts.next())
    });
    parts.unwrap_or_default()
}

/// `input` is what its standard input holds.
pub(super) fn file_acts(reading: &Reading, folder: &Path, input: &str) -> Vec<Act> {
    let entry = reading.entry;
    let is_writing =
        entry.writes_with.is_empty() || entry.writes_with.iter().any(|option| reading.has(option));
    let mut written: Vec<String> =
        reading.files(entry.writes.filter(|_| is_writing)).into_iter().map(str::to_owned).collect();
    let sources = reading.files(Some(Pick::ButLast));
    if let ([into], Some(Pick::Last)) = (&written[..], entry.writes)
        && (into.ends_with(['/', '.']) || sources.len() > 1)
    {
        written = sources
            .iter()
            .map(|source| format!("{into}/{}", file_name(source.trim_end_matches('/'))))
            .collect();
    }
    let (removed, added) = match reading.program() {
        "tee" => (String::new(), input.to_owned()),
        "sed" | "perl" => substitution(reading),
        _ => Default::default(),
    };
    let removed = Some(removed).filter(|_| reading.name != "tee" || reading.has("--append"));
    let write = |path: &String| Act::Write {
        path: resolve(folder, path),
        added: added.clone(),
        removed: removed.clone(),
    };
    let reads = reading
        .files(entry.reads.filter(|_| written.is_empty()))
        .into_iter()
        .map(|path| Act::Read(resolve(folder, path)));
    let removals = reading
        .files(entry.removes.filter(|_| !reading.has("--cached")))
        .into_iter()
        .map(|path| Act::Remove(resolve(folder, path)));
    reads.chain(removals).chain(written.iter().filter(|path| !path.starts_with("/dev/")).map(write)).collect()
}

/// `earlier` are the acts of the line so far, which may have written the message's file.
pub(super) fn message(reading: &Reading, command: &Command, input: &str, earlier: &[Act]) -> Option<Act> {
    let mut parts: Vec<&str> = reading.values_of(&reading.entry.message).collect();
    let mut files = Vec::new();
    // The parser drops a lone dash before a here-document.
    let options = &reading.entry.message_file;
    parts.extend(command.words.last().filter(|word| options.contains(word)).map(|_| input));
    for name in reading.values_of(&reading.entry.message_file) {
        let file = resolve(&command.folder, name);
        let written = earlier.iter().rev().find_map(|act| match act {
            Act::Write { path, added, .. } if *path == file => Some(added.as_str()),
            _ => None,
        });
        match written.or(["-", "/dev/stdin"].contains(&name).then_some(input)) {
            Some(text) => parts.push(text),
            None => files.push(file),
        }
    }
    (!parts.is_empty() || !files.is_empty()).then(|| Act::Publish {
        text: parts.join("\n\n"),
        files,
        by: command.clone(),
    })
}
