//! Claude Code has a switch for everything, and so runs in the user's own home.

use std::path::Path;
use std::process::Command;

use cartographer_core::base::Result;
use cartographer_core::base::settings::ReaderSettings;

use super::{Program, SYSTEM_PROMPT, Variables, place, read_json};

const HOME: &str = "CLAUDE_CONFIG_DIR";

pub(super) struct Claude;

impl Program for Claude {
    fn variables(&self) -> &'static [&'static str] {
        &["CLAUDE", "OTEL_"]
    }

    fn login_variables(&self) -> &'static [&'static str] {
        &[
            HOME,
            "ANTHROPIC_",
            "CLAUDE_CODE_OAUTH_TOKEN",
            "CLAUDE_CODE_USE_",
            "CLAUDE_CODE_SKIP_",
            "CLAUDE_CODE_CLIENT_",
            "CLOUD_ML_REGION",
        ]
    }

    fn api_keys(&self) -> &'static [&'static str] {
        &["ANTHROPIC_API_KEY"]
    }

    fn stored_login(&self, variables: &Variables) -> Result<Option<String>> {
        let folder = place(variables, HOME, ".claude");
        let path = folder.join("settings.json");
        // Claude Code passes over a file that it cannot parse.
        let settings = read_json(&path).unwrap_or_default();
        let account = read_json(&place(variables, HOME, "").join(".claude.json")).unwrap_or_default();
        let is_set =
            |variable: &str| variables.contains_key(variable) || settings["env"][variable].is_string();
        let has_key = settings["apiKeyHelper"].is_string()
            || ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
                .iter()
                .any(|key| settings["env"][key].is_string());
        Ok(
            if ["BEDROCK", "VERTEX", "FOUNDRY"]
                .iter()
                .any(|cloud| is_set(&format!("CLAUDE_CODE_USE_{cloud}")))
            {
                Some("your cloud account, which is billed for each batch".into())
            } else if has_key {
                Some(format!("the API key that {} gives, which is billed for each batch", path.display()))
            } else if account["primaryApiKey"].is_string() {
                Some("your Console account, which is billed for each batch".into())
            } else {
                (account["oauthAccount"].is_object() || folder.join(".credentials.json").exists())
                    .then(|| "the account that it is logged in to".into())
            },
        )
    }

    fn how_to_store(&self) -> &'static str {
        "run `claude auth login`, or put the key under `env` in Claude Code's settings.json"
    }

    fn isolate(&self, command: &mut Command, _: &Path, _: &Variables, _: &ReaderSettings) -> Result<()> {
        // Safe mode leaves out hooks, plugins, skills and CLAUDE.md. `--bare` would lose a subscription's login too.
        command
            .args(["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"])
            .args(["--no-session-persistence", "--system-prompt", SYSTEM_PROMPT])
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        Ok(())
    }
}
