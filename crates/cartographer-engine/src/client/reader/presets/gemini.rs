//! Gemini CLI saves every chat and always loads GEMINI.md, and so gets a home with only the login.

use std::path::{Path, PathBuf};
use std::process::Command;

use cartographer_core::base::Result;
use cartographer_core::base::settings::ReaderSettings;
use serde_json::json;

use super::{Program, SYSTEM_PROMPT, Variables, link_those_present, place, read_json, write};
use crate::os::files;

const HOME: &str = "GEMINI_CLI_HOME";
const LOGIN_FILES: [&str; 3] = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
/// The user's settings that choose the login and the model, by section.
const KEPT: [(&str, &str); 2] = [("security", "auth"), ("model", "name")];
const NO_TOOLS: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

pub(super) struct Gemini;

fn user_folder(variables: &Variables) -> PathBuf {
    place(variables, HOME, "").join(".gemini")
}

/// The folder whose `.env` Gemini CLI reads outside a project.
fn folder_with_env_file(variables: &Variables) -> Option<PathBuf> {
    [user_folder(variables), place(variables, HOME, "")]
        .into_iter()
        .find(|folder| folder.join(".env").exists())
}

impl Program for Gemini {
    fn variables(&self) -> &'static [&'static str] {
        &["GEMINI_", "OTEL_"]
    }

    fn login_variables(&self) -> &'static [&'static str] {
        &[
            HOME,
            "GEMINI_API_KEY",
            "GEMINI_MODEL",
            "GEMINI_FORCE_",
            "GOOGLE_API_KEY",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_CLOUD_",
            "GOOGLE_GENAI_",
            "GOOGLE_GEMINI_BASE_URL",
            "GOOGLE_VERTEX_BASE_URL",
        ]
    }

    fn api_keys(&self) -> &'static [&'static str] {
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"]
    }

    fn stored_login(&self, variables: &Variables) -> Result<Option<String>> {
        let settings = read_json(&user_folder(variables).join("settings.json"))?;
        let has_key = self.api_keys().iter().any(|key| variables.contains_key(*key));
        Ok(match settings["security"]["auth"]["selectedType"].as_str() {
            Some("oauth-personal") => Some("the Google account that it is logged in to".into()),
            _ if has_key => None,
            _ => Some(
                "the API key or cloud account that it has stored, which may be billed for each batch".into(),
            ),
        })
    }

    fn how_to_store(&self) -> &'static str {
        "log in to `gemini` with Google, or move the key from your shell to ~/.gemini/.env"
    }

    fn isolate(
        &self,
        command: &mut Command,
        home: &Path,
        variables: &Variables,
        _: &ReaderSettings,
    ) -> Result<()> {
        let (from, into) = (user_folder(variables), home.join(".gemini"));
        let theirs = read_json(&from.join("settings.json"))?;
        let mut settings = json!({
            "context": {"includeDirectoryTree": false, "memoryBoundaryMarkers": []},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "hooksConfig": {"enabled": false},
            // Many signals in a row look like a loop to it.
            "model": {"disableLoopDetection": true},
            "privacy": {"usageStatisticsEnabled": false},
            "skills": {"enabled": false},
        });
        for (section, key) in KEPT.into_iter().filter(|(section, key)| !theirs[section][key].is_null()) {
            settings[section][key] = theirs[section][key].clone();
        }
        files::private_folder(&into)?;
        write(&into.join("settings.json"), &settings.to_string())?;
        link_those_present(&LOGIN_FILES, &from, &into)?;
        match folder_with_env_file(variables) {
            Some(folder) => link_those_present(&[".env"], &folder, &into)?,
            // It would look in all the folders above.
            None => write(&into.join(".env"), "")?,
        }
        let (policy, instructions) = (home.join("no-tools.toml"), home.join("instructions.md"));
        write(&policy, NO_TOOLS)?;
        write(&instructions, SYSTEM_PROMPT)?;
        // A relative path, since it would split the whole one at a comma.
        command.args(["--policy", "../no-tools.toml", "--prompt", "Answer as it says."]);
        command
            .env(HOME, home)
            .env("GEMINI_SYSTEM_MD", instructions)
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        Ok(())
    }
}
