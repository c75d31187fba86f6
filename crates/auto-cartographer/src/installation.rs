//! Where this program and other programs' settings are, for the commands that install something.

use std::path::{Path, PathBuf};

use cartographer_core::text::unicode;
use cartographer_core::{Explain, Result};
use cartographer_engine::Home;

pub(crate) fn own_program() -> Result<PathBuf> {
    std::env::current_exe().explain("cannot find this program's own path", "run it by its full path")
}

/// The text of a settings file that is about to be changed; `None` if there is none yet.
pub(crate) fn read_settings(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        bytes => {
            let bytes = bytes.explain(format!("cannot read {}", path.display()), "check its permissions")?;
            unicode(&bytes).map(|text| Some(text.into_owned())).map_err(|cause| cause.about(path.display()))
        }
    }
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

/// Changes a TOML file, keeping its comments and layout. A new one begins with `preamble`.
pub(crate) fn edit_toml(
    path: &Path,
    preamble: &str,
    change: impl FnOnce(&mut toml_edit::DocumentMut),
) -> Result<()> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let text = read_settings(path)?;
    let mut document = text
        .as_deref()
        .unwrap_or("")
        .parse()
        .explain(format!("{} is not valid TOML", path.display()), "mend it")?;
    change(&mut document);
    let changed = format!("{}{document}", if text.is_none() { preamble } else { "" });
    if text.as_ref() == Some(&changed) {
        Ok(())
    } else {
        cartographer_engine::files::replace(path, changed.as_bytes())
    }
}
