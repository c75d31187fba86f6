//! Copilot CLI saves every session and runs the user's hooks, and so gets a home with only the login.

use std::path::Path;
use std::process::Command;

use cartographer_core::base::Result;
use cartographer_core::base::settings::ReaderSettings;
use serde_json::Value;

use super::{Program, Variables, place, read_json, write};

const HOME: &str = "COPILOT_HOME";
/// A setting with one of these in its name chooses the login or the model.
const KEPT: [&str; 3] = ["logged", "token", "model"];

pub(super) struct Copilot;

fn kept(variables: &Variables, file: &str) -> Result<serde_json::Map<String, Value>> {
    let Value::Object(mut settings) = read_json(&place(variables, HOME, ".copilot").join(file))? else {
        return Ok(Default::default());
    };
    settings.retain(|name, _| KEPT.iter().any(|word| name.to_lowercase().contains(word)));
    Ok(settings)
}

impl Program for Copilot {
    fn variables(&self) -> &'static [&'static str] {
        &["COPILOT_", "OTEL_"]
    }

    fn login_variables(&self) -> &'static [&'static str] {
        &[
            HOME,
            "COPILOT_GITHUB_TOKEN",
            "GH_TOKEN",
            "GITHUB_TOKEN",
            "GH_HOST",
            "COPILOT_GH_HOST",
            "COPILOT_PROVIDER_",
            "COPILOT_MODEL",
            "COPILOT_OFFLINE",
        ]
    }

    fn api_keys(&self) -> &'static [&'static str] {
        &["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"]
    }

    fn stored_login(&self, variables: &Variables) -> Result<Option<String>> {
        let is_logged_in =
            kept(variables, "config.json")?.keys().any(|name| name.to_lowercase().contains("logged"));
        Ok(is_logged_in.then(|| "the GitHub account that it is logged in to".into()))
    }

    fn how_to_store(&self) -> &'static str {
        "run `copilot login`"
    }

    fn isolate(
        &self,
        command: &mut Command,
        home: &Path,
        variables: &Variables,
        _: &ReaderSettings,
    ) -> Result<()> {
        for file in ["config.json", "settings.json"] {
            write(&home.join(file), &Value::Object(kept(variables, file)?).to_string())?;
        }
        // An empty list of tools would mean all of them.
        command.args([
            "--silent",
            "--no-custom-instructions",
            "--disable-builtin-mcps",
            "--no-ask-user",
            "--no-remote-export",
            "--available-tools=none",
        ]);
        command.env(HOME, home).env("COPILOT_AUTO_UPDATE", "false");
        Ok(())
    }
}
