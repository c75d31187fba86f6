//! How each preset's client is run, so that only the batch reaches the model and nothing keeps it.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod ollama;
mod opencode;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use cartographer_core::base::preset::Preset;
use cartographer_core::base::settings::ReaderSettings;
use cartographer_core::base::text::unicode;
use cartographer_core::base::{Error, Explain, Result};
use serde_json::Value;

use crate::os::files::{self, DISK_REMEDY};

/// Environment variables, by name.
pub(super) type Variables = BTreeMap<String, String>;

const SYSTEM_PROMPT: &str = "Answer as the message says, with JSON alone.";

pub(super) trait Program {
    /// How the names of the client's environment variables begin.
    fn variables(&self) -> &'static [&'static str];

    /// How those begin that choose its login, server or model.
    fn login_variables(&self) -> &'static [&'static str];

    /// The keys that it would bill in place of a stored login.
    fn api_keys(&self) -> &'static [&'static str] {
        &[]
    }

    /// The variables from which its own settings tell it to take a key.
    fn named_keys(&self, _: &Variables) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// In words, the login that it has without the environment's.
    fn stored_login(&self, variables: &Variables) -> Result<Option<String>>;

    /// How the user stores a key with the client, where the daemon finds it too.
    fn how_to_store(&self) -> &'static str;

    /// The characters that make it attach a file, beyond those that are escaped for every reader.
    fn further_signs(&self) -> &'static [char] {
        &[]
    }

    /// Adds the arguments, and fills `home`, a private folder that lasts for one run.
    fn isolate(
        &self,
        command: &mut Command,
        home: &Path,
        variables: &Variables,
        settings: &ReaderSettings,
    ) -> Result<()>;
}

pub(super) fn program(preset: Preset) -> &'static dyn Program {
    match preset {
        Preset::Claude => &claude::Claude,
        Preset::Codex => &codex::Codex,
        Preset::Gemini => &gemini::Gemini,
        Preset::Copilot => &copilot::Copilot,
        Preset::Opencode => &opencode::OpenCode,
        Preset::Ollama => &ollama::Ollama,
    }
}

/// The folder that `variable` names, or else `usual` in the user's home.
fn place(variables: &Variables, variable: &str, usual: &str) -> PathBuf {
    variables
        .get(variable)
        .map_or_else(|| std::env::home_dir().unwrap_or_default().join(usual), PathBuf::from)
}

/// A client's settings file, parsed. A missing one is empty.
fn read_settings<T: Default, E>(path: &Path, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T> {
    let Some(bytes) = files::read_regular(path) else { return Ok(T::default()) };
    let text = unicode(&bytes).map_err(|cause| cause.about(path.display()))?;
    // The parser's own words may quote a line that holds a key.
    parse(&text).map_err(|_| Error::new(format!("{} has a syntax error", path.display()), "mend that file"))
}

fn read_json(path: &Path) -> Result<Value> {
    read_settings(path, |text| jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()))
}

fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).explain(format!("cannot write {}", path.display()), DISK_REMEDY)
}

/// Links, so that no secret is copied, and a token that the client renews reaches the user's file.
fn link_those_present(names: &[&str], from: &Path, into: &Path) -> Result<()> {
    names.iter().filter(|name| from.join(name).exists()).try_for_each(|name| {
        std::os::unix::fs::symlink(from.join(name), into.join(name))
            .explain(format!("cannot link {name} into {}", into.display()), DISK_REMEDY)
    })
}
