//! `automap demo`: the real daemon on the sample fleet, through one turn of the loop.

mod forgetting;
mod sample;

use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::features::cards::{CardView, Filter};
use cartographer_core::model::alert::AlertKind;
use cartographer_core::model::fact::Wording;
use cartographer_core::model::guard::{Guard, Shorthand};
use cartographer_core::model::ledger::{Intent, Via};
use cartographer_engine::{Client, Home, NewCard, is_daemon_running};
use clap::Args;
use rustix::process::{Pid, Signal, kill_process};
use sample::{Commit, Station};

use crate::commands::{Group, Run};
use crate::install::program::own_program;
use crate::ui::connect::Context;
use crate::ui::output::{Exit, has_terminal, say};

const PATIENCE: Duration = Duration::from_secs(30);
const READING_PAUSE: Duration = Duration::from_millis(900);

/// Build a sample fleet in a scratch folder, and run the daemon on it
#[derive(Args)]
pub(crate) struct DemoArgs {
    /// An empty or new folder to build it in [default: a new one in the temporary folder]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

fn start_daemon(station: &Station, home: &Home) -> Result<Daemon> {
    let log = station.config().with_file_name("daemon.log");
    let remedy = format!("see {}", log.display());
    let mut command = Command::new(own_program()?);
    std::env::vars_os()
        .filter(|(name, _)| name.to_string_lossy().starts_with("AUTOMAP_") && name != "AUTOMAP_NOW")
        .for_each(|(name, _)| _ = command.env_remove(name));
    let spawned = std::fs::File::create(&log)
        .and_then(|log| command.arg("daemon").arg("--config").arg(station.config()).stderr(log).spawn());
    let daemon = Daemon(spawned.explain("cannot start the daemon", &remedy)?);
    let deadline = Instant::now() + PATIENCE;
    while !is_daemon_running(home) {
        if Instant::now() > deadline {
            return Err(Error::new("the daemon did not come up", remedy));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(daemon)
}

struct Narrator {
    client: Client,
    seen: Vec<CardView>,
}

pub(super) fn announce(text: &str) {
    std::thread::sleep(if has_terminal() { READING_PAUSE } else { Duration::ZERO });
    say!("\n{text}");
}

impl Narrator {
    fn show_new_cards(&mut self) -> Result<()> {
        let cards = self.client.list(Filter::default(), None)?.cards;
        for card in cards.iter().filter(|card| self.seen.iter().all(|seen| seen.id != card.id)) {
            say!("  card {}  {:<11} {}", card.id.short(), card.kind, card.title);
        }
        self.seen = cards;
        Ok(())
    }

    fn land(&mut self, station: &Station, commit: Commit) -> Result<()> {
        announce(&format!("A commit lands: {}", commit.2));
        station.commit(commit).and_then(|()| self.show_new_cards())
    }

    fn show_alerts(&mut self, kind: AlertKind) -> Result<()> {
        for alert in self.client.map()?.alerts.iter().filter(|alert| alert.kind == kind) {
            say!("  alert {}", alert.message);
        }
        Ok(())
    }
}

fn scratch_folder(args: &DemoArgs) -> Result<PathBuf> {
    let Some(folder) = &args.dir else {
        return tempfile::Builder::new()
            .prefix("automap-demo-")
            .tempdir()
            .map(tempfile::TempDir::keep)
            .explain("cannot create a scratch folder", "name one with --dir");
    };
    if std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(
            format!("{} is not empty", folder.display()),
            "give --dir an empty or new folder",
        ));
    }
    std::fs::create_dir_all(folder)
        .and_then(|()| folder.canonicalize())
        .explain(format!("cannot create {}", folder.display()), "give --dir another folder")
}

impl Run for DemoArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, _: &mut Context) -> Result<Exit> {
        let root = scratch_folder(&self)?;
        say!("Building a harbour office's fleet in {}", root.display());
        let (desk, pier) = sample::build(&root)?;
        Client::new(Home::find(&pier.options())?, |_| {}).scan_all(true)?;

        let home = Home::find(&desk.options())?;
        let daemon = start_daemon(&desk, &home)?;
        let mut narrator = Narrator { client: Client::new(home, |_| {}), seen: Vec::new() };
        announce(&format!("The daemon (pid {}) reads the history:", daemon.0.id()));
        narrator.client.scan_all(true)?;
        narrator.show_new_cards()?;
        narrator.land(&desk, sample::LETTER)?;
        narrator.land(&desk, sample::CORRECTION)?;

        announce("The operator types into Heron's session, which is filling up:");
        desk.converse(
            0,
            "The moorings are drawn, with their lengths in feet.",
            146_000,
            "No, lengths go in metres. I told you that yesterday.",
        )?;
        narrator.client.scan_all(false)?;
        narrator.show_new_cards()?;
        narrator.show_alerts(AlertKind::Context)?;

        let correction = narrator
            .seen
            .iter()
            .find(|card| card.sources.iter().any(|source| source.path == sample::CORRECTION.2));
        let correction = correction
            .ok_or_else(|| Error::new("the sample correction was not staged", "report this as a bug"))?;
        announce(&format!("The operator runs: automap promote {} --retire oldpier", correction.id.short()));
        let wording =
            Wording { guards: vec![Guard::short(Shorthand::Retire, "oldpier")], ..Wording::default() };
        let plan = narrator.client.record(
            Intent::Promote { ids: vec![correction.id.to_string()], wording: Box::new(wording) },
            "DESK".into(),
            Via::Script,
            false,
        )?;
        narrator.client.commit()?;
        say!(
            "  fact {}",
            plan.outcomes.iter().filter_map(|outcome| outcome.path.as_deref()).collect::<String>()
        );
        narrator.land(&desk, sample::RELAPSE)?;
        narrator.show_alerts(AlertKind::Relapse)?;
        let outdated =
            NewCard { text: "Tide heights come from ENGINE/tides/fetch.sh.".into(), ..NewCard::default() };
        let ids = vec![narrator.client.add(outdated, "DESK".into())?.id.to_string()];
        narrator.client.record(
            Intent::Promote { ids, wording: Box::default() },
            "DESK".into(),
            Via::Script,
            false,
        )?;
        narrator.client.commit()?;
        forgetting::show(&mut narrator.client, &desk, &pier)?;
        drop(daemon);

        let quote = |path: PathBuf| cartographer_core::base::text::quoted(&path.to_string_lossy());
        let is_installed = std::env::var_os("PATH").is_some_and(|path| {
            std::env::split_paths(&path)
                .any(|folder| own_program().is_ok_and(|own| own.parent() == Some(&folder)))
        });
        let automap = if is_installed { "automap".into() } else { quote(own_program()?) };
        let map = desk.bridge().join("STATUS/AUTOMAP.md");
        announce(&format!("The map: {}\n         {}", map.display(), map.with_extension("html").display()));
        say!(
            "\nThe daemon has stopped; every command works without it. Try:\n\n  export AUTOMAP_CONFIG={}",
            quote(desk.config())
        );
        for command in ["review", "story --crew Tern", "search which host gets the gauge readings", "daemon"]
        {
            say!("  {automap} {command}");
        }
        say!("\nWhen you are done: unset AUTOMAP_CONFIG; rm -rf {}", quote(root));
        Ok(Exit::Success)
    }
}
