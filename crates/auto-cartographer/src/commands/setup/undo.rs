//! `automap setup --undo`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cartographer_core::base::Result;
use serde_json::json;

use crate::agents::{backups, dialects, own_files, wiring};
use crate::install::service;
use crate::install::settings_file::journal::Journal;
use crate::install::settings_file::{UserFile, real};
use crate::ui::output::{Exit, Output, report_error, say};

/// Says whether the file held anything of automap's.
fn clear(journal: &mut Journal, file: &Path, is_noted: bool) -> Result<bool> {
    // A broken file that was never added to is no concern of ours.
    if !is_noted && UserFile::read(file).is_ok_and(|file| !file.text.contains("automap")) {
        return Ok(false);
    }
    journal.take_out(file, wiring::remove_everything)
}

pub(super) fn run(config: &Path, out: Output) -> Result<Exit> {
    let mut journal = wiring::open_journal()?;
    let backups = backups::clear_away(&mut journal, config, out)?;
    let mut changed: Vec<PathBuf> = Vec::new();
    let mut has_problem = false;
    let mut settle = |file: &Path, result: Result<bool>| match result {
        Ok(has_changed) => changed.extend(has_changed.then(|| file.to_owned())),
        Err(error) => {
            report_error(&error);
            has_problem = true;
        }
    };
    for file in journal.services().into_iter().chain([service::NATIVE.file()]).collect::<BTreeSet<_>>() {
        settle(&file, service::uninstall(&file, out));
    }
    let noted = journal.files().into_iter().map(|file| (file, true));
    let mut seen = BTreeSet::new();
    for (file, is_noted) in noted.chain(wiring::usual_files().map(|file| (file, false))) {
        if seen.insert(real(&file)) {
            let cleared = clear(&mut journal, &file, is_noted);
            let left = if cleared.is_ok() { wiring::check_no_hook_is_left(&file) } else { Ok(()) };
            settle(&file, cleared);
            settle(&file, left.map(|()| false));
        }
    }
    for dialect in dialects::ALL {
        match own_files::remove(dialect) {
            Ok(files) => files.iter().for_each(|file| settle(file, Ok(true))),
            Err(error) => settle(&dialect.folder(), Err(error)),
        }
    }
    if !has_problem {
        journal.close()?;
    }
    let texts = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>();
    out.report(&json!({"changed": texts(&changed), "backups": texts(&backups)}), |_| {
        if !changed.is_empty() {
            say!("Took out what automap had put in:");
            changed.iter().for_each(|file| _ = say!("  {}", file.display()));
        }
        say!(
            "{}",
            match () {
                () if has_problem =>
                    "The rest is still in place. See to the errors above, then run this again.",
                () if changed.is_empty() => "Found no hooks, MCP server or service of automap's to take out.",
                () => "Your facts stay, and `automap memory list` shows them.",
            }
        );
    });
    Ok(Exit::failure_if(has_problem))
}
