//! OpenCode saves every session and loads the user's instructions, and so gets folders with only the login.

use std::path::Path;
use std::process::Command;

use cartographer_core::base::Result;
use cartographer_core::base::settings::ReaderSettings;
use serde_json::json;

use super::{Program, SYSTEM_PROMPT, Variables, link_those_present, place, read_json, write};
use crate::os::files;

const CONFIG: &str = "XDG_CONFIG_HOME";
const DATA: &str = "XDG_DATA_HOME";
const LOGIN_FILE: &str = "auth.json";
/// The user's settings that choose the server and the model.
const KEPT: [&str; 4] = ["model", "provider", "enabled_providers", "disabled_providers"];

pub(super) struct OpenCode;

impl Program for OpenCode {
    fn variables(&self) -> &'static [&'static str] {
        &["OPENCODE", "OTEL_"]
    }

    fn login_variables(&self) -> &'static [&'static str] {
        &[
            CONFIG,
            DATA,
            "OPENCODE_DISABLE_",
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "OPENROUTER_API_KEY",
            "OPENCODE_API_KEY",
            "GEMINI_API_KEY",
        ]
    }

    fn api_keys(&self) -> &'static [&'static str] {
        &self.login_variables()[3..]
    }

    fn stored_login(&self, variables: &Variables) -> Result<Option<String>> {
        let is_stored = place(variables, DATA, ".local/share").join("opencode").join(LOGIN_FILE).exists();
        Ok(is_stored
            .then(|| "the login or the key that it has stored, which may be billed for each batch".into()))
    }

    fn how_to_store(&self) -> &'static str {
        "run `opencode auth login`"
    }

    fn isolate(
        &self,
        command: &mut Command,
        home: &Path,
        variables: &Variables,
        _: &ReaderSettings,
    ) -> Result<()> {
        let reader = json!({"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}});
        let mut settings =
            json!({"agent": {"reader": reader}, "share": "disabled", "snapshot": false, "autoupdate": false});
        for file in ["opencode.json", "opencode.jsonc"] {
            let theirs = read_json(&place(variables, CONFIG, ".config").join("opencode").join(file))?;
            KEPT.into_iter()
                .filter(|key| !theirs[key].is_null())
                .for_each(|key| settings[key] = theirs[key].clone());
        }
        let folder = home.join("opencode");
        files::private_folder(&folder)?;
        write(&folder.join("opencode.json"), &settings.to_string())?;
        link_those_present(&[LOGIN_FILE], &place(variables, DATA, ".local/share").join("opencode"), &folder)?;
        // Without a title of its own, the batch would go to a second model to get one.
        command
            .args(["run", "--pure", "--agent", "reader", "--title", "automap"])
            .env(CONFIG, home)
            .env(DATA, home);
        command.envs(
            ["CLAUDE_CODE", "PROJECT_CONFIG", "EXTERNAL_SKILLS"]
                .map(|what| (format!("OPENCODE_DISABLE_{what}"), "1")),
        );
        Ok(())
    }
}
