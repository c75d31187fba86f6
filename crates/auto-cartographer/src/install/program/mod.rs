//! Where this program and other programs' settings are, for the commands that install something.

mod program_path;

use std::path::PathBuf;

use cartographer_core::base::{Explain, Result};
use cartographer_engine::Home;

pub(crate) use program_path::{is_program, lasting_program};

pub(crate) fn own_program() -> Result<PathBuf> {
    std::env::current_exe().explain("cannot find this program's own path", "run it by its full path")
}

/// The folder that `variable` names, else `default` in the home folder.
pub(crate) fn folder(variable: &str, default: &str) -> PathBuf {
    std::env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map_or_else(|| std::env::home_dir().unwrap_or_default().join(default), PathBuf::from)
}

/// The options that lead another process, whatever its folder and environment, to the same bridge and state.
pub(crate) fn place_arguments(home: &Home) -> Vec<String> {
    let config = home.options.config_path().ok().filter(|path| path.exists());
    let paths = [
        ("--bridge", Some(home.bridge.as_path())),
        ("--config", config.as_deref()),
        ("--state-dir", home.state.parent()),
    ];
    let paths =
        paths.into_iter().filter_map(|(flag, path)| Some((flag, path?.to_string_lossy().into_owned())));
    paths
        .chain(home.options.station.clone().map(|name| ("--station", name)))
        .flat_map(|(flag, value)| [flag.to_owned(), value])
        .collect()
}
