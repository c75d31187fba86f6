//! OpenCode, which runs no commands, and loads `plugins/opencode.js` instead.

use std::path::PathBuf;

use cartographer_engine::Limits;
use serde_json::Value;

use super::{Dialect, Moment, PLUGIN_EVENTS, plugin};
use crate::install::program::folder;

pub(super) struct OpenCode;

impl Dialect for OpenCode {
    fn program(&self) -> &'static str {
        "opencode"
    }

    fn name(&self) -> &'static str {
        "OpenCode"
    }

    fn folder(&self) -> PathBuf {
        folder("XDG_CONFIG_HOME", ".config").join("opencode")
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        PLUGIN_EVENTS
    }

    fn limits(&self) -> Limits {
        Limits { is_deaf_before_tools: true, cannot_ask: true, keeps_every_prompt: true, ..Limits::default() }
    }

    fn hooks_file(&self) -> Option<PathBuf> {
        None
    }

    fn hook_entry(&self, _: &str) -> Option<Value> {
        None
    }

    fn own_files(&self, hook: &[String]) -> Vec<(PathBuf, String)> {
        vec![(self.folder().join("plugins/automap.js"), plugin(include_str!("plugins/opencode.js"), hook))]
    }
}
