//! `automap roster`.

use cartographer_core::base::{Error, Result};
use cartographer_core::catalog::ProposedRoster;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, Group, Run};
use crate::commands::init::PREAMBLE;
use crate::install::settings_file::edit_toml;
use crate::ui::output::say;

/// List the crew and the stations, and the roster that a reader proposes
#[derive(Debug, Args)]
pub(crate) struct RosterArgs {
    /// Write the proposed roster into your settings
    #[arg(long)]
    accept: bool,
}

fn accept(settings: &mut toml_edit::DocumentMut, proposed: &ProposedRoster) {
    let crew = settings["crew"].or_insert(toml_edit::table());
    proposed.crew.iter().for_each(|name| _ = crew[name].or_insert(toml_edit::table()));
    settings["stations"].or_insert(toml_edit::value(proposed.stations.iter().collect::<toml_edit::Array>()));
    proposed.operator.iter().for_each(|name| _ = settings["operator"].or_insert(toml_edit::value(name)));
}

impl Run for RosterArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let config = context.options.config_path()?;
        let (client, out) = context.connect()?;
        let proposed = client.proposed_roster()?.filter(|_| !client.home().settings.has_roster());
        if self.accept {
            let none = || {
                Error::new(
                    "no roster is proposed",
                    "with `documents = true` under `[reader]`, `automap sift` asks for one",
                )
            };
            let proposed = proposed.ok_or_else(none)?;
            edit_toml(&config, PREAMBLE, |settings| accept(settings, &proposed))?;
            out.report(&proposed, |_| _ = say!("Wrote it to {}: {proposed}.", config.display()));
            return Ok(Exit::Success);
        }
        let map = client.map()?;
        let crew: Vec<&str> = map.crew.iter().map(|member| member.name.as_str()).collect();
        let stations: Vec<&str> = map.stations.iter().map(|station| station.name.as_str()).collect();
        out.report(&json!({"crew": crew, "stations": stations, "operator": map.operator, "proposed": proposed}), |_| {
            say!("Crew      {}\nStations  {}\nOperator  {}", crew.join(", "), stations.join(", "), map.operator.as_deref().unwrap_or("unknown"));
            proposed.iter().for_each(|proposed| _ = say!("\nThe reader proposes: {proposed}.\n`automap roster --accept` writes that into your settings."));
        });
        Ok(Exit::Success)
    }
}
