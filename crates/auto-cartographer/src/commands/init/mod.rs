//! `automap init`.

mod offers;

use std::path::{Path, PathBuf};

use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::base::text::CommandLine;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::model::ledger::LEDGER_FOLDER;
use cartographer_core::read::transcript::agents;
use cartographer_engine::{Home, Options, create_repository, usual_places};
use clap::Args;
use toml_edit::{Array, value};

use crate::agents::{dialects, wiring};
use crate::commands::init::offers::Offers;
use crate::commands::{Group, Run};
use crate::install::service::{self, Manager};
use crate::install::settings_file::edit_toml;
use crate::install::systemd::Systemd;
use crate::ui::connect::{Context, with_client};
use crate::ui::output::{Exit, confirm};

const FOLDERS: [&str; 6] = ["MAIL", "WAKE", "RELAY", "ENGINE", "STATUS", "MEMORY"];
pub(crate) const PREAMBLE: &str = "# `automap settings --defaults` shows every setting.\n";

/// Write the settings, scan, and optionally install the user service
#[derive(Args)]
pub(crate) struct InitArgs {
    /// The bridge; a new folder becomes a new repository
    #[arg(value_name = "BRIDGE")]
    path: Option<PathBuf>,
    /// Install and start the systemd user service
    #[arg(long)]
    systemd: bool,
    /// Make this station the one that commits MEMORY/permanent/
    #[arg(long)]
    curator: bool,
    /// A folder of transcripts to read; may be repeated
    #[arg(long, value_name = "DIR")]
    sessions: Vec<PathBuf>,
    #[command(flatten)]
    offers: Offers,
}

/// Makes a repository of a folder that is new or empty, or that was named and is in none. Finishes a half-made one.
fn find_or_create(options: &Options) -> Result<Home> {
    let Some(path) = options.bridge.clone().or_else(|| Home::find(options).is_err().then(|| ".".into()))
    else {
        return Home::find(options);
    };
    let is_empty = std::fs::read_dir(&path).map_or(!path.exists(), |mut entries| entries.next().is_none());
    let is_in_repository = path.canonicalize().is_ok_and(|real| {
        real.ancestors().any(|folder| folder.join(".git").exists() || folder.join("HEAD").is_file())
    });
    if is_empty && (options.bridge.is_some() || !is_in_repository)
        || (options.bridge.is_some() && !is_in_repository && path.is_dir())
        || path.join(".git").is_dir()
    {
        create_repository(&path)?;
    }
    Home::find(options)
}

/// Makes `home` the one that commands find without any flag.
pub(crate) fn name_bridge(settings: &mut toml_edit::DocumentMut, home: &Home) {
    settings["bridge"] = value(&*home.bridge.to_string_lossy());
    settings["station"] = value(&home.station);
    if let Some(states) = home.state.parent().filter(|_| home.options.state_dir.is_some()) {
        settings["state_dir"] = value(&*states.to_string_lossy());
    }
}

impl Run for InitArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        let tell = |text: String| out.tell(&text);
        let config = options.config_path().map(|path| path.canonicalize().unwrap_or(path))?;
        if config.exists() && !config.is_file() {
            return Err(Error::new(
                format!(
                    "{} is not a regular file, so the settings cannot be written there",
                    config.display()
                ),
                "give --config an ordinary file, or leave it out",
            ));
        }
        let mut options = options.clone();
        options.bridge = self.path.clone().or(options.bridge);
        let named_config = options.config.take_if(|_| !config.exists());
        let home = find_or_create(&options)?;
        options.config = options.config.or(named_config);
        options.bridge = Some(home.bridge.clone());

        let mut sessions: Vec<PathBuf> = self
            .sessions
            .iter()
            .map(|path| {
                path.canonicalize().explain(format!("cannot find {}", path.display()), "check --sessions")
            })
            .collect::<Result<_>>()?;
        for path in agents().flat_map(usual_places).filter(|path| {
            path.exists() && self.sessions.is_empty() && home.settings.sessions.paths.is_empty()
        }) {
            if !out.json
                && confirm(&format!(
                    "Read the agent transcripts in {}? Their text stays here until you promote it.",
                    path.display()
                ))
            {
                sessions.push(path);
            } else {
                let command = CommandLine::new("automap init").option("sessions", path.display());
                tell(format!("Not reading {}; to read it, run `{command}`.", path.display()));
            }
        }
        sessions.retain(|path| !home.settings.sessions.paths.contains(path));
        edit_toml(&config, PREAMBLE, |settings| {
            if let Some(old) = settings
                .get("bridge")
                .and_then(|old| old.as_str())
                .filter(|old| Path::new(old).is_absolute() && home.bridge != Path::new(old))
            {
                tell(format!("This bridge replaces {old} as the default; --bridge still reaches that one."));
                if Path::new(old).join(LEDGER_FOLDER).exists() {
                    tell(format!(
                        "To bring its facts along, copy its {LEDGER_FOLDER} into this bridge, and commit that."
                    ));
                }
            }
            name_bridge(settings, &home);
            if !sessions.is_empty() {
                let paths = home
                    .settings
                    .sessions
                    .paths
                    .iter()
                    .chain(&sessions)
                    .map(|path| path.to_string_lossy().into_owned());
                settings.entry("sessions").or_insert(toml_edit::table())["paths"] =
                    value(paths.collect::<Array>());
            }
        })?;
        tell(format!("Settings: {}", config.display()));

        if home.is_new() {
            let is_there = |name: &str| {
                std::fs::read_dir(&home.bridge)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .any(|entry| entry.file_name().eq_ignore_ascii_case(name))
            };
            for name in FOLDERS.into_iter().filter(|name| !is_there(name)) {
                std::fs::create_dir(home.bridge.join(name))
                    .explain(format!("cannot create {name} in the bridge"), "check its permissions")?;
            }
        }
        let may_curate = home.settings.curator.is_none() && !home.is_bare;
        if self.curator && !may_curate && !home.is_curator() {
            let cause =
                home.settings.curator.as_ref().map_or("the bridge is bare".into(), |curator| {
                    format!("{curator} is the curator already")
                });
            return Err(Error::new(
                format!("this station cannot become the curator: {cause}"),
                format!("change `curator` in {BRIDGE_SETTINGS_FILE}"),
            ));
        }
        if may_curate
            && (self.curator
                || (!out.json
                    && confirm(
                        "Make this station the curator? It then commits the memory files, for agents without automap.",
                    )))
        {
            edit_toml(&home.bridge.join(BRIDGE_SETTINGS_FILE), "", |settings| {
                settings["curator"] = value(&home.station)
            })?;
            tell(format!(
                "{} is the curator. Commit {BRIDGE_SETTINGS_FILE}, so that the other stations know.",
                home.station
            ));
        } else if may_curate {
            tell("No curator: each station draws its own untracked memory files. `automap init --curator` changes that.".into());
        }

        self.offers.folders(&home, out)?;
        let (home, staged) = with_client(&options, |client| {
            let map = client.scan_all(true)?;
            crate::ui::summary::summarise(&map, client.home(), out);
            client.release();
            self.offers.roster(client.home(), &map, out)?;
            Ok((client.home().clone(), map.queue.staged))
        })?;
        if self.systemd {
            service::write(&Systemd, &home, &mut wiring::open_journal()?)?;
            Systemd.restart()?;
            tell(format!(
                "The service is running: {}\nTo keep it running when you log out: loginctl enable-linger",
                Systemd.file().display()
            ));
        }
        if let Some(other) = dialects::ALL.into_iter().find_map(|dialect| {
            wiring::installed_command(dialect)?.into_iter().nth(3).filter(|bridge| home.bridge != *bridge)
        }) {
            tell(format!("Next: `automap setup`, since your agents still get the facts of {other}."));
        } else {
            let service = if self.systemd { "" } else { ", and `automap init --systemd` to keep watching" };
            let review = if staged > 0 { "" } else { " once there are cards" };
            tell(format!("Next: `automap review`{review}{service}."));
        }
        Ok(Exit::Success)
    }
}
