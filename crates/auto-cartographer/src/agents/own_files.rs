//! The files in an agent's folders that are wholly automap's: plugins, and the client's own commands.

use std::path::{Path, PathBuf};

use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::os::files;

use super::dialects::Dialect;
use crate::install::settings_file::DISK_REMEDY;

/// Stands in each of them. A file without it is the user's.
pub(super) const MARK: &str = "Written by `automap setup`";

fn is_ours(path: &Path) -> bool {
    std::fs::read_to_string(path).is_ok_and(|text| text.contains(MARK))
}

pub(crate) fn paths(dialect: &dyn Dialect) -> Vec<PathBuf> {
    dialect.own_files(&[]).into_iter().map(|(path, _)| path).collect()
}

pub(crate) fn write(dialect: &dyn Dialect, hook: &[String]) -> Result<()> {
    dialect.own_files(hook).iter().try_for_each(|(path, text)| {
        if path.exists() && !is_ours(path) {
            return Err(Error::new(
                format!("{} is a file of your own", path.display()),
                "rename it, then try again",
            ));
        }
        std::fs::create_dir_all(path.with_file_name(""))
            .explain(format!("cannot write {}", path.display()), DISK_REMEDY)?;
        files::replace(path, text.as_bytes())
    })
}

/// The words of the command that an installed plugin runs.
pub(crate) fn plugin_command(dialect: &dyn Dialect) -> Option<Vec<String>> {
    let command = |path: &PathBuf| {
        serde_json::from_str(
            std::fs::read_to_string(path).ok()?.split_once("const COMMAND = ")?.1.split_once(";\n")?.0,
        )
        .ok()
    };
    paths(dialect).iter().find_map(command)
}

/// Gives the files that there were.
pub(crate) fn remove(dialect: &dyn Dialect) -> Result<Vec<PathBuf>> {
    let ours: Vec<PathBuf> = paths(dialect).into_iter().filter(|path| is_ours(path)).collect();
    for path in &ours {
        files::remove(path)?;
        // This stops at the first folder that holds anything else.
        let _ = path
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != dialect.folder())
            .try_for_each(std::fs::remove_dir);
    }
    Ok(ours)
}
