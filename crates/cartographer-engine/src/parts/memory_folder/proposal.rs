//! Works out what the CLI should commit.

use std::collections::BTreeMap;

use cartographer_core::base::text::file_name;
use cartographer_core::model::fact::{MEMORY_FOLDER, is_sealed};
use cartographer_core::model::ledger::LedgerFile;

use super::audit::Alterations;
use super::breach::Breach;
use super::record::Record;
use super::surroundings::Surroundings;
use crate::os::files;
use crate::parts::commit::Proposed;

/// The verdicts that HEAD lacks, the curator's folder, and what has been put right. Mended files that
/// HEAD already has are struck from the record.
pub(super) fn propose(
    around: &Surroundings<'_>,
    record: &mut Record,
    alterations: &Alterations,
    breaches: &[Breach],
) -> Proposed {
    let repo = around.repo;
    let is_due =
        |file: &&LedgerFile| alterations.get(&file.path()).is_none() || record.mended.contains(&file.path());
    let verdicts: Vec<&LedgerFile> = around.verdicts.uncommitted().filter(is_due).collect();
    let mut wanted: BTreeMap<String, Option<String>> = BTreeMap::new();
    if around.may_commit_files() {
        let drawn = repo
            .folder_at(repo.head(), MEMORY_FOLDER)
            .into_iter()
            .map(|(name, blob)| (format!("{MEMORY_FOLDER}/{name}"), blob));
        wanted.extend(
            drawn
                .filter(|(path, blob)| repo.bytes(*blob).is_some_and(|bytes| is_sealed(path, &bytes)))
                .map(|(path, _)| (path, None)),
        );
        wanted.extend(
            record.wanted_files(&around.snapshot).into_iter().map(|(path, content)| (path, Some(content))),
        );
        wanted.retain(|path, _| !breaches.iter().any(|breach| breach.path == *path));
    }
    for path in &record.mended {
        let content = files::read_regular(&around.home.bridge.join(path))
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        // Only what is still as it was put: the operator has seen nothing later.
        if content.as_ref().is_none_or(|content| {
            is_sealed(path, content.as_bytes())
                || LedgerFile::new(file_name(path), content.as_bytes()).is_intact()
        }) {
            wanted.insert(path.clone(), content);
        }
    }
    wanted.extend(verdicts.iter().map(|file| (file.path(), Some(file.content.clone()))));
    wanted.retain(|path, content| !repo.is_committed(path, content.as_deref()));
    record.mended.retain(|path| wanted.contains_key(path));

    let message = if record.mended.is_empty() {
        Proposed::of_verdicts(&verdicts).message
    } else {
        Proposed::message("put memory right", &verdicts)
    };
    // The hot index last, so that it never links to a page that is not there yet.
    let mut files: Vec<_> = wanted.into_iter().collect();
    files.sort_by_key(|(path, content)| {
        (content.is_none(), file_name(path) == cartographer_core::views::memory_index::INDEX_FILE)
    });
    Proposed { files, message, verdicts: verdicts.len() }
}
