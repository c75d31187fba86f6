//! What `setup` finds on this machine, and would do about it.

use std::path::PathBuf;

use cartographer_core::base::Result;
use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::read::transcript::agents;
use cartographer_engine::{Home, Options, usual_places};
use serde_json::{Value, json};

use crate::agents::dialects::{self, Dialect};
use crate::agents::own_files;
use crate::install::service::{self, Manager};

pub(super) struct Plan {
    pub(super) config: PathBuf,
    pub(super) bridge: PathBuf,
    pub(super) agents: Vec<&'static dyn Dialect>,
    pub(super) transcripts: Vec<PathBuf>,
    pub(super) manager: Option<&'static dyn Manager>,
}

impl Plan {
    /// Reads, and changes nothing.
    pub(super) fn make(options: &Options) -> Result<Self> {
        let config = options.config_path()?;
        let mut options = options.clone();
        options.config.take_if(|_| !config.exists());
        // The project that the user happens to stand in is no bridge, unless it has been used as one.
        let around = || {
            Home::find(&options)
                .ok()
                .filter(|home| home.has_ledger() || home.bridge.join(BRIDGE_SETTINGS_FILE).exists())
        };
        let bridge = options
            .named_bridge()?
            .or_else(|| Some(around()?.bridge))
            .map_or_else(Options::private_bridge, Ok)?;
        let installed: Vec<_> = dialects::ALL.into_iter().filter(|dialect| dialect.is_installed()).collect();
        let transcripts = agents().flat_map(|agent| {
            let is_installed = installed.iter().any(|dialect| dialect.name() == agent.name);
            usual_places(agent).into_iter().filter(move |place| is_installed || place.exists())
        });
        Ok(Self {
            config,
            bridge,
            transcripts: transcripts.collect(),
            agents: installed,
            // A service that is installed is kept up to date even from a shell that cannot reach its manager.
            manager: service::manager()
                .or_else(|| service::is_ours(&service::NATIVE.file()).then_some(service::NATIVE)),
        })
    }

    pub(super) fn json(&self) -> Value {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let agent = |dialect: &&dyn Dialect| json!({"name": dialect.name(), "hooks": dialect.hooks_file().or_else(|| own_files::paths(*dialect).pop()).as_ref().map(text), "mcp": dialect.servers().map(|(file, _)| text(&file))});
        json!({
            "settings": text(&self.config),
            "bridge": text(&self.bridge),
            "agents": self.agents.iter().map(agent).collect::<Vec<_>>(),
            "transcripts": self.transcripts.iter().map(text).collect::<Vec<_>>(),
            "service": self.manager.map(|manager| text(&manager.file())),
        })
    }

    pub(super) fn describe(&self) -> String {
        let mut lines = vec![
            if self.transcripts.is_empty() {
                "It has found no transcripts to read."
            } else {
                "It will read these transcripts. Their text stays on this machine."
            }
            .to_owned(),
        ];
        lines.extend(self.transcripts.iter().map(|path| format!("  {}", path.display())));
        lines.push(
            "It will add to these files, and keep what they hold. `automap setup --undo` takes it out again."
                .into(),
        );
        let mut change = |what: &str, path: PathBuf| lines.push(format!("  {what:<20}{}", path.display()));
        change("automap's settings", self.config.clone());
        change(if self.bridge.exists() { "your facts" } else { "your facts (new)" }, self.bridge.clone());
        for dialect in &self.agents {
            let mut files: Vec<PathBuf> = dialect
                .hooks_file()
                .into_iter()
                .chain(dialect.servers().map(|(file, _)| file))
                .chain(own_files::paths(*dialect))
                .collect();
            files.dedup();
            files.into_iter().for_each(|file| change(dialect.name(), file));
        }
        self.manager.into_iter().for_each(|manager| change("the service", manager.file()));
        if self.agents.is_empty() {
            lines.push("No agent with hooks was found, so no hooks are installed. `automap export AGENTS.md` serves other agents.".into());
        }
        if self.manager.is_none() {
            lines.push("No user service can be installed here. Hooks and commands work without one; `automapd` runs it by hand.".into());
        }
        lines.join("\n")
    }
}
