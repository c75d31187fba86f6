//! OpenClaw, which runs no commands, and loads `plugins/openclaw.js` instead.

use std::path::PathBuf;

use cartographer_engine::Limits;
use serde_json::{Value, json};

use super::{Dialect, Moment, PLUGIN_EVENTS, plugin};
use crate::agents::own_files::MARK;
use crate::agents::wiring::field;
use crate::install::program::folder;

const ID: &str = "automap";
const FOLDER: &str = "automap-plugin";

pub(super) struct OpenClaw;

impl Dialect for OpenClaw {
    fn program(&self) -> &'static str {
        "openclaw"
    }

    fn name(&self) -> &'static str {
        "OpenClaw"
    }

    fn folder(&self) -> PathBuf {
        folder("OPENCLAW_STATE_DIR", ".openclaw")
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        PLUGIN_EVENTS
    }

    fn limits(&self) -> Limits {
        Limits { cannot_ask: true, hides_notices: true, keeps_every_prompt: true, ..Limits::default() }
    }

    fn hooks_file(&self) -> Option<PathBuf> {
        Some(self.folder().join("openclaw.json"))
    }

    fn hook_entry(&self, _: &str) -> Option<Value> {
        None
    }

    fn register(&self, settings: &mut Value) -> Option<()> {
        self.unregister(settings);
        let plugins = field(settings, "plugins", json!({}))?;
        field(field(plugins, "load", json!({}))?, "paths", json!([]))?
            .as_array_mut()?
            .push(self.folder().join(FOLDER).to_string_lossy().into());
        field(
            field(plugins, "entries", json!({}))?,
            ID,
            json!({"enabled": true, "hooks": {"allowConversationAccess": true}}),
        )
        .map(drop)
    }

    fn unregister(&self, settings: &mut Value) {
        let is_ours = |path: &Value| path.as_str().is_some_and(|path| path.ends_with(FOLDER));
        let Some(paths) = settings
            .pointer_mut("/plugins/load/paths")
            .and_then(Value::as_array_mut)
            .filter(|paths| paths.iter().any(is_ours))
        else {
            return;
        };
        paths.retain(|path| !is_ours(path));
        settings
            .pointer_mut("/plugins/entries")
            .and_then(Value::as_object_mut)
            .map(|entries| entries.shift_remove(ID));
    }

    fn own_files(&self, hook: &[String]) -> Vec<(PathBuf, String)> {
        let package = json!({"name": ID, "description": MARK, "version": env!("CARGO_PKG_VERSION"), "type": "module", "openclaw": {"extensions": ["./index.js"]}});
        let manifest = json!({"id": ID, "description": MARK, "activation": {"onStartup": true}, "configSchema": {"type": "object"}});
        let files = [
            ("package.json", package.to_string()),
            ("openclaw.plugin.json", manifest.to_string()),
            ("index.js", plugin(include_str!("plugins/openclaw.js"), hook)),
        ];
        files.into_iter().map(|(name, text)| (self.folder().join(FOLDER).join(name), text)).collect()
    }

    fn obstacle(&self, settings: &Value, _: &[(&str, usize)]) -> Option<(&'static str, &'static str)> {
        let plugins = &settings["plugins"];
        let is_left_out = plugins["allow"]
            .as_array()
            .is_some_and(|allowed| !allowed.is_empty() && !allowed.contains(&ID.into()));
        (plugins["enabled"] == false || plugins["entries"][ID]["enabled"] != true || is_left_out).then_some((
            "it does not load the plugin",
            "enable `automap` under `plugins` in its openclaw.json, and add it to any `allow` list there",
        ))
    }
}
