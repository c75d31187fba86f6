//! The settings of the user's own: their file, the environment and the flags.

use std::fs;
use std::path::{Path, PathBuf};

use cartographer_core::base::text::unicode;
use cartographer_core::base::{Explain, Result, Settings};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

/// `AUTOMAP__MAP__SCHEDULE` sets `[map] schedule`.
const SETTING_PREFIX: &str = "AUTOMAP__";

/// What the flags, or their environment variables, say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `--bridge`.
    pub bridge: Option<PathBuf>,
    /// `--config`.
    pub config: Option<PathBuf>,
    /// `--state-dir`.
    pub state_dir: Option<PathBuf>,
    /// `--station`.
    pub station: Option<String>,
}

pub(crate) fn directories() -> Result<Xdg> {
    Xdg::new().explain("cannot find the home folder", "set HOME")
}

/// `~` is the home folder; any other relative path starts from `base`.
fn expand(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), etcetera::home_dir()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => base.join(path),
    }
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    expand(path, &std::env::current_dir().unwrap_or_default())
}

impl Options {
    /// The user's settings file, whether or not it exists.
    pub fn config_path(&self) -> Result<PathBuf> {
        self.config
            .as_deref()
            .map(absolute)
            .map_or_else(|| Ok(directories()?.config_dir().join("automap/config.toml")), Ok)
    }

    /// Where `setup` makes a bridge for somebody who has none.
    pub fn private_bridge() -> Result<PathBuf> {
        Ok(directories()?.data_dir().join("automap/bridge"))
    }

    /// The bridge that the flags or the user's settings name.
    pub fn named_bridge(&self) -> Result<Option<PathBuf>> {
        Ok(self
            .bridge
            .as_deref()
            .map(absolute)
            .or(self.over(&Settings::default(), &self.user_text()?)?.bridge))
    }

    pub(crate) fn user_text(&self) -> Result<String> {
        let Ok(path) = self.config_path() else { return Ok(String::new()) };
        match fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && self.config.is_none() => {
                Ok(String::new())
            }
            bytes => settings_text(
                &bytes.explain(
                    format!("cannot read the settings {}", path.display()),
                    "check the path given to --config",
                )?,
                &path.display().to_string(),
            ),
        }
    }

    /// These options with the bridge and the state folder that the settings name, even if the rest of those is broken.
    pub(crate) fn with_salvaged_places(&self) -> Self {
        let text = self.user_text().unwrap_or_default();
        let config = self.config_path().unwrap_or_default();
        let place = |flag: &Option<PathBuf>, key: &str| {
            let in_file = || {
                let mut top = text.lines().take_while(|line| !line.trim_start().starts_with('['));
                top.find_map(|line| Some(line.parse::<toml::Table>().ok()?.get(key)?.as_str()?.to_owned()))
            };
            let set =
                || std::env::var(format!("{SETTING_PREFIX}{}", key.to_uppercase())).ok().or_else(in_file);
            flag.as_deref().map(absolute).or_else(|| Some(expand(set()?.as_ref(), config.parent()?)))
        };
        Self {
            bridge: place(&self.bridge, "bridge"),
            state_dir: place(&self.state_dir, "state_dir"),
            ..self.clone()
        }
    }

    /// The user's file and the environment, over `base`.
    pub(crate) fn over(&self, base: &Settings, user_text: &str) -> Result<Settings> {
        let path = self.config_path().unwrap_or_default();
        let mut settings = base.with(user_text, &path.display().to_string())?;
        for (name, value) in std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        {
            let Some(key) = name.strip_prefix(SETTING_PREFIX) else { continue };
            let value = value.parse::<toml::Value>().unwrap_or(toml::Value::String(value));
            settings = settings.with(
                &format!("{} = {value}", key.to_lowercase().replace("__", ".")),
                &format!("the variable {name}"),
            )?;
        }
        if let Some(station) = &self.station {
            settings =
                settings.with(&format!("station = {}", toml::Value::from(station.as_str())), "--station")?;
        }
        let folder = path.parent().unwrap_or(Path::new("/"));
        let sessions = &mut settings.sessions;
        for path in sessions
            .paths
            .iter_mut()
            .chain(&mut sessions.projects)
            .chain(&mut settings.bridge)
            .chain(&mut settings.state_dir)
        {
            *path = expand(path, folder);
        }
        sessions.crew_by_folder =
            sessions.crew_by_folder.iter().map(|(path, crew)| (expand(path, folder), crew.clone())).collect();
        Ok(settings)
    }
}

/// A settings file may hold a token, which must not be masked as a document's would be.
pub(crate) fn settings_text(bytes: &[u8], origin: &str) -> Result<String> {
    unicode(bytes).map(String::from).map_err(|cause| cause.about(origin))
}
