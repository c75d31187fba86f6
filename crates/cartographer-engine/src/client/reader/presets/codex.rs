//! Codex has no switch for AGENTS.md or MCP servers, and so gets a home with only the login.

use std::path::Path;
use std::process::Command;

use cartographer_core::base::settings::ReaderSettings;
use cartographer_core::base::{Error, Result};
use toml::{Table, Value};

use super::{Program, SYSTEM_PROMPT, Variables, link_those_present, place, read_json, read_settings, write};

const HOME: &str = "CODEX_HOME";
/// The user's settings that choose the login, the server and the model.
const KEPT: [&str; 8] = [
    "model",
    "model_provider",
    "model_providers",
    "oss_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
];
/// There is no switch for all tools. The patch tool stays on offer, and the sandbox refuses it.
const SWITCHED_OFF: &str = r#"
web_search = "disabled"
project_doc_max_bytes = 0
project_root_markers = []
include_environment_context = false
include_permissions_instructions = false
check_for_update_on_startup = false
model_instructions_file = "instructions.md"
agents.enabled = false
analytics.enabled = false
skills.include_instructions = false
features = { shell_tool = false, unified_exec = false, apps = false, plugins = false, multi_agent = false, multi_agent_v2 = false, view_image = false, goals = false, image_generation = false, sleep_tool = false, browser_use = false, computer_use = false, hooks = false, shell_snapshot = false, daemon_auto_start = false, unbounded_connection_retries = false }
"#;

pub(super) struct Codex;

/// The user's settings, with the chosen profile laid over them.
fn user_settings(variables: &Variables) -> Result<Table> {
    let mut settings: Table =
        read_settings(&place(variables, HOME, ".codex").join("config.toml"), |text| toml::from_str(text))?;
    let profile = chosen(&settings, "profile", "profiles").and_then(Value::as_table).cloned();
    settings.extend(profile.unwrap_or_default());
    Ok(settings)
}

/// The entry of `table` that the setting `key` names.
fn chosen<'a>(settings: &'a Table, key: &str, table: &str) -> Option<&'a Value> {
    settings.get(table)?.get(settings.get(key)?.as_str()?)
}

impl Program for Codex {
    fn variables(&self) -> &'static [&'static str] {
        &["CODEX_", "OTEL_"]
    }

    fn login_variables(&self) -> &'static [&'static str] {
        &[
            HOME,
            "CODEX_API_KEY",
            "CODEX_CA_CERTIFICATE",
            "OPENAI_BASE_URL",
            "OPENAI_ORGANIZATION",
            "OPENAI_PROJECT",
        ]
    }

    fn api_keys(&self) -> &'static [&'static str] {
        &["CODEX_API_KEY"]
    }

    fn named_keys(&self, variables: &Variables) -> Result<Vec<String>> {
        let settings = user_settings(variables)?;
        let key =
            chosen(&settings, "model_provider", "model_providers").and_then(|it| it.get("env_key")?.as_str());
        Ok(key.map(str::to_owned).into_iter().collect())
    }

    fn stored_login(&self, variables: &Variables) -> Result<Option<String>> {
        let settings = user_settings(variables)?;
        let setting = |key: &str| settings.get(key).and_then(Value::as_str);
        let provider = chosen(&settings, "model_provider", "model_providers");
        if provider.is_some_and(|it| it.get("requires_openai_auth") != Some(&Value::Boolean(true))) {
            return Ok(
                setting("model_provider").map(|name| format!("the provider `{name}` of its config.toml"))
            );
        }
        let login = read_json(&place(variables, HOME, ".codex").join("auth.json"))?;
        if login.is_null() && matches!(setting("cli_auth_credentials_store"), Some("keyring" | "auto")) {
            return Err(Error::new(
                "Codex keeps its login in the keyring, where a reader with a home of its own cannot find it",
                "set `cli_auth_credentials_store = \"file\"` in Codex's config.toml, and run `codex login`",
            ));
        }
        Ok(if login["tokens"].is_object() && login["auth_mode"] != "apikey" {
            Some("the ChatGPT account that it is logged in to".into())
        } else {
            login.is_object().then(|| "the API key that it has stored, which is billed for each batch".into())
        })
    }

    fn how_to_store(&self) -> &'static str {
        "run `codex login`, or put a provider's key in the file .env beside Codex's config.toml; take it out of your shell"
    }

    fn isolate(
        &self,
        command: &mut Command,
        home: &Path,
        variables: &Variables,
        _: &ReaderSettings,
    ) -> Result<()> {
        let mut settings = user_settings(variables)?;
        settings.retain(|key, _| KEPT.contains(&key));
        write(&home.join("config.toml"), &format!("{SWITCHED_OFF}{settings}"))?;
        write(&home.join("instructions.md"), SYSTEM_PROMPT)?;
        link_those_present(&["auth.json", "auth.lock", ".env"], &place(variables, HOME, ".codex"), home)?;
        command
            .args(["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"])
            .env(HOME, home);
        Ok(())
    }
}
