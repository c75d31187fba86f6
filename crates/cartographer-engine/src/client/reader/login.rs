//! The login that a preset uses, which is the same from a shell and from the daemon.
//!
//! A command in the user's shell settles it, tells them, and writes it to the state folder. The
//! daemon follows that record. A secret is never written, so the daemon must have the same one
//! in its own environment, or it does not read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use cartographer_core::base::preset::{Preset, ReaderCommand};
use cartographer_core::base::text::clean_line;
use cartographer_core::base::{Error, Id, Result};
use serde::{Deserialize, Serialize};

use super::StartedBy;
use super::presets::{self, Program, Variables};
use crate::os::files;
use crate::os::home::Home;

pub(super) struct Login {
    pub(super) preset: Preset,
    pub(super) program: &'static dyn Program,
    /// Those of the client's variables that it is given.
    pub(super) variables: Variables,
    /// The login that the client has stored, in words.
    stored: Option<String>,
    /// The API keys that it is not given.
    withheld: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    variables: Variables,
    /// A digest of each variable that holds a secret.
    secrets: BTreeMap<String, Id>,
}

fn is_secret(name: &str, value: &str) -> bool {
    let has_password = value.contains("://") && value.contains(['@', '?']);
    has_password || ["KEY", "TOKEN", "SECRET", "HEADERS"].iter().any(|word| name.contains(word))
}

fn digest(secret: &str) -> Id {
    Id::of("login", &[secret])
}

fn environment() -> Variables {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

fn record_file(preset: Preset, home: &Home) -> PathBuf {
    home.state.join(format!("reader/{preset}-login.json"))
}

impl Login {
    pub(super) fn find(preset: Preset, home: &Home, started_by: StartedBy) -> Result<Self> {
        let path = record_file(preset, home);
        if started_by == StartedBy::User {
            let login = Self::among(preset, environment())?;
            home.prepare_state()?;
            files::private_folder(&home.state.join("reader"))?;
            return files::save(&path, &login.record()?).map(|()| login);
        }
        let own = environment();
        let Some(Record { mut variables, secrets }) = files::load(&path) else {
            let login = Self::among(preset, own)?;
            return match login.record()?.secrets.keys().next() {
                None => Ok(login),
                Some(name) => Err(Error::new(
                    format!("{preset} would bill the key in {name}"),
                    "run `automap sift` once, in a shell that has the login you want",
                )),
            };
        };
        for (name, expected) in secrets {
            let value = own.get(&name).filter(|value| digest(value) == expected).ok_or_else(|| {
                Error::new(
                    format!("{preset} logs in with your shell's {name}, which the daemon does not have"),
                    format!("{}, then run `automap sift`", presets::program(preset).how_to_store()),
                )
            })?;
            variables.insert(name, value.clone());
        }
        Self::among(preset, variables)
    }

    /// A login that the client has stored comes before an API key that happens to be in the environment.
    fn among(preset: Preset, mut variables: Variables) -> Result<Self> {
        let program = presets::program(preset);
        let named = program.named_keys(&variables)?;
        variables.retain(|name, _| {
            named.contains(name) || program.login_variables().iter().any(|start| name.starts_with(start))
        });
        let stored = program.stored_login(&variables)?;
        let unwanted =
            program.api_keys().iter().filter(|key| stored.is_some() && !named.iter().any(|it| it == *key));
        let withheld = unwanted.filter_map(|key| Some(variables.remove_entry(*key)?.0)).collect();
        Ok(Self { preset, program, variables, stored, withheld })
    }

    fn record(&self) -> Result<Record> {
        let named = self.program.named_keys(&self.variables)?;
        let mut record = Record::default();
        for (name, value) in &self.variables {
            if named.contains(name) || is_secret(name, value) {
                record.secrets.insert(name.clone(), digest(value));
            } else {
                record.variables.insert(name.clone(), value.clone());
            }
        }
        Ok(record)
    }

    /// The client, with none of its own variables but the login's. The others switch on such things as an editor's context.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(self.preset.to_string());
        let own = || self.program.variables().iter().chain(self.program.login_variables());
        for (name, _) in std::env::vars_os() {
            if own().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.envs(&self.variables);
        command
    }

    pub(super) fn describe(&self) -> String {
        let Record { variables, secrets } = self.record().unwrap_or_default();
        let keys = secrets.into_keys().collect::<Vec<_>>().join(" and ");
        let login = match &self.stored {
            _ if !keys.is_empty() => format!("your shell's {keys}, which may be billed for each batch"),
            Some(stored) => stored.clone(),
            None => "the login that it has stored".to_owned(),
        };
        let mut text = format!("{} reads with {login}", self.preset.agent().unwrap_or("Ollama"));
        if !variables.is_empty() {
            let all: Vec<String> = variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
            text += &format!(" ({})", clean_line(&all.join(", ")));
        }
        text += ".";
        if !self.withheld.is_empty() {
            text += &format!(" Your shell's {} is not used.", self.withheld.join(" or "));
        }
        if !keys.is_empty() {
            text += &format!(" If the daemon lacks that key, {}.", self.program.how_to_store());
        }
        text
    }
}

/// Under which login each of `presets` would read, a line each.
pub fn reader_logins(presets: impl IntoIterator<Item = Preset>) -> Vec<String> {
    let line = |preset| {
        Login::among(preset, environment())
            .map_or_else(|error| format!("{}.", error.message), |login| login.describe())
    };
    presets.into_iter().map(line).collect()
}

/// Has the daemon's presets use the logins of this shell, and names each in a sentence.
pub fn save_reader_logins(home: &Home) -> Vec<Result<String>> {
    let presets = ReaderCommand::all(&home.settings.reader).into_iter().filter_map(|reader| reader.preset);
    presets.map(|preset| Ok(Login::find(preset, home, StartedBy::User)?.describe())).collect()
}
