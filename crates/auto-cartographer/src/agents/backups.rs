//! Converts the notes of version 0.1.0, and clears away the backups that it left beside the agents' settings.
//!
//! They hold whatever tokens the settings did, under a name that no `.gitignore` knows.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use cartographer_core::base::{Explain, Id, Result};
use cartographer_engine::Options;
use cartographer_engine::os::files;

use crate::agents::wiring;
use crate::install::settings_file::journal::{Journal, OldNotes};
use crate::install::settings_file::{DISK_REMEDY, UserFile, hide_from_git};
use crate::ui::output::Output;

/// The file that `path` is a backup of, if it is named `NAME.before-automap.bak` or `NAME.before-automap-2.bak`.
fn original_of(path: &Path) -> Option<PathBuf> {
    let (name, number) = path.file_name()?.to_str()?.strip_suffix(".bak")?.rsplit_once(".before-automap")?;
    let is_numbered = number.strip_prefix('-').is_some_and(|number| number.parse::<u32>().is_ok());
    (number.is_empty() || is_numbered).then(|| path.with_file_name(name))
}

/// The backups beside the agents' usual files and beside `noted`.
pub(crate) fn find(noted: Vec<PathBuf>) -> Vec<PathBuf> {
    let beside = |file: PathBuf| {
        let entries =
            file.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(move |path| original_of(path).as_ref() == Some(&file))
    };
    let mut found: Vec<PathBuf> = wiring::usual_files().chain(noted).flat_map(beside).collect();
    found.sort();
    found.dedup();
    found
}

fn convert_notes(journal: &mut Journal, config: &Path) -> Result<()> {
    let old = journal.old.clone();
    for (path, backup) in &old.files {
        let before = backup.as_deref().map(UserFile::read).transpose()?.map(|backup| backup.text);
        let file = UserFile::read(path)?;
        // That version's undo, when killed, left the file empty.
        if let Some(before) = before.as_ref().filter(|_| file.exists() && file.text.is_empty()) {
            file.write(before)?;
        }
        let name = backup.as_deref().and_then(original_of).unwrap_or_else(|| path.clone());
        journal.adopt(&name, &UserFile::read(path)?, before.as_deref())?;
    }
    for (list, words) in [("/sessions/paths", &old.sessions), ("/reader/presets", &old.presets)] {
        if !words.is_empty() {
            journal.adopt_words(config, list, words)?;
        }
    }
    journal.old = OldNotes::default();
    journal.save()
}

/// Copies a backup to a folder that only the user can read, and that git passes over.
fn keep(backup: &Path) -> Result<PathBuf> {
    let folder = Options::private_bridge()?.with_file_name("backups");
    let doing = format!("cannot move {} to {}", backup.display(), folder.display());
    let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    let bytes = made
        .and_then(|()| hide_from_git(&folder))
        .and_then(|()| fs::read(backup))
        .explain(doing, DISK_REMEDY)?;
    let id = Id::of("backup", &[&String::from_utf8_lossy(&bytes)]);
    let kept = folder.join(format!("{}-{}", id.short(), backup.file_name().unwrap_or_default().display()));
    files::replace(&kept, &bytes).map(|()| kept)
}

/// Deletes each backup that says nothing new, and moves the others. Gives their new places.
pub(crate) fn clear_away(journal: &mut Journal, config: &Path, out: Output) -> Result<Vec<PathBuf>> {
    convert_notes(journal, config)?;
    let mut moved = Vec::new();
    // Two of the paths may lead to one backup.
    for backup in find(journal.files()).into_iter().filter(|backup| backup.exists()) {
        let own = original_of(&backup).and_then(|file| journal.own_text(&file).ok());
        let is_needless = UserFile::read(&backup).is_ok_and(|backup| Some(backup.text) == own);
        let kept = (!is_needless).then(|| keep(&backup)).transpose()?;
        fs::remove_file(&backup).explain(format!("cannot remove {}", backup.display()), DISK_REMEDY)?;
        let fate = kept.as_ref().map_or("is deleted".into(), |kept| format!("is now {}", kept.display()));
        out.tell(&format!("The old backup {} {fate}, so that git cannot pick it up.", backup.display()));
        moved.extend(kept);
    }
    Ok(moved)
}
