//! What `init` finds out about a repository, and offers to write into its settings file.

use cartographer_core::base::Result;
use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::views::map::FleetMap;
use cartographer_engine::Home;
use clap::Args;
use toml_edit::{Array, DocumentMut, InlineTable, value};

use crate::install::settings_file::edit_toml;
use crate::ui::output::{Output, confirm};

const SHOWN_FOLDERS: usize = 12;

#[derive(Args)]
pub(super) struct Offers {
    /// Read the folders that agents seem to write in, without being asked
    #[arg(long)]
    found_folders: bool,
    /// Write the inferred crew and stations into .automap.toml, to edit
    #[arg(long)]
    roster: bool,
}

impl Offers {
    pub(super) fn folders(&self, home: &Home, out: Output) -> Result<()> {
        let found = home.agent_folders()?;
        if found.is_empty() || home.is_bare {
            return Ok(());
        }
        out.tell("Agents seem to write in these places, which are not read:");
        found.iter().take(SHOWN_FOLDERS).for_each(|folder| out.tell(&format!("  {folder}")));
        if found.len() > SHOWN_FOLDERS {
            out.tell(&format!("  and {} more", found.len() - SHOWN_FOLDERS));
        }
        if !self.found_folders && (out.json || !confirm("Read them?")) {
            out.tell("`automap init --found-folders` adds them to the setting `folders`.");
            return Ok(());
        }
        let folders = home.settings.folders.iter().chain(found.iter().map(|folder| &folder.path));
        edit_toml(&home.bridge.join(BRIDGE_SETTINGS_FILE), "", |settings| {
            settings["folders"] = value(folders.collect::<Array>())
        })?;
        out.tell(&format!("They are now among the `folders` in {BRIDGE_SETTINGS_FILE}."));
        Ok(())
    }

    pub(super) fn roster(&self, home: &Home, map: &FleetMap, out: Output) -> Result<()> {
        let obstacle = match () {
            () if home.settings.has_roster() => Some("the settings have one already"),
            () if home.is_bare => Some("the bridge is bare, so run this in a clone"),
            () if map.crew.is_empty() => Some("the documents name no crew yet"),
            () => None,
        };
        if let Some(obstacle) = obstacle {
            if self.roster {
                out.tell(&format!("No roster was written: {obstacle}."));
            }
            return Ok(());
        }
        let crew: Vec<&str> = map.crew.iter().map(|member| member.name.as_str()).collect();
        let stations: Vec<&str> = map.stations.iter().map(|station| station.name.as_str()).collect();
        let operator =
            map.operator.as_ref().map(|name| format!("; the operator is {name}")).unwrap_or_default();
        out.tell(&format!(
            "The documents suggest the crew {}, on {}{operator}.",
            crew.join(", "),
            stations.join(", ")
        ));
        let question = format!(
            "Write that into {BRIDGE_SETTINGS_FILE}, for you to edit? New names are then no longer inferred."
        );
        if !self.roster && (out.json || !confirm(&question)) {
            out.tell("If that is wrong, `automap init --roster` writes it down for you to edit.");
            return Ok(());
        }
        let write = |settings: &mut DocumentMut| {
            map.operator.iter().for_each(|operator| settings["operator"] = value(operator));
            settings["stations"] = value(stations.into_iter().collect::<Array>());
            for name in crew {
                let member = InlineTable::from_iter([("aliases", Array::new())]);
                settings.entry("crew").or_insert(toml_edit::table())[name] = value(member);
            }
        };
        edit_toml(&home.bridge.join(BRIDGE_SETTINGS_FILE), "", write)?;
        out.tell(&format!(
            "The roster is in {BRIDGE_SETTINGS_FILE}. Edit it, and commit it for the other stations."
        ));
        Ok(())
    }
}
