//! Sends each command to its function.

pub(crate) mod briefings;
pub(crate) mod cards;
pub(crate) mod check;
pub(crate) mod editor;
pub(crate) mod extract;
pub(crate) mod fleet;
pub(crate) mod log;
pub(crate) mod memory;
mod progress;
pub(crate) mod search;
mod settings;
pub(crate) mod verdicts;

use std::path::Path;

use cartographer_core::ledger::{Intent, LEDGER_FOLDER};
use cartographer_core::time::{Direction, parse_when};
use cartographer_core::{BRIDGE_SETTINGS_FILE, Result};
use cartographer_engine::{Client, Home, Options, now};
use jiff::Timestamp;

use crate::args::{Automap, Command};
use crate::output::{Done, Output, remark, report_error};
use crate::setup::{demo, doctor, init, manual};
use crate::{agents, daemon, review};

pub(crate) fn when(text: &str, direction: Direction) -> Result<Timestamp> {
    parse_when(text, direction, now(), &jiff::tz::TimeZone::system())
}

/// A name that nobody has is allowed, since crew members start somewhere, but it is more often a typo.
fn remark_if_stranger(client: &mut Client, name: &str) -> Result<()> {
    let crew: Vec<String> = client.map()?.crew.into_iter().map(|member| member.name).collect();
    if !crew.is_empty() && !crew.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        remark(&format!(
            "note: {name} is not among the known crew ({})",
            cartographer_core::alert::some_of(&crew, 12)
        ));
    }
    Ok(())
}

/// The configured bridge wins over the one around this folder, which would surprise whoever has two.
fn remark_if_in_other_bridge(home: &Home) {
    let here = std::env::current_dir().unwrap_or_default();
    let is_bridge = |folder: &&Path| {
        [LEDGER_FOLDER, BRIDGE_SETTINGS_FILE, "STATUS/AUTOMAP.md"]
            .iter()
            .any(|sign| folder.join(sign).exists())
    };
    if home.options.bridge.is_none()
        && here.ancestors().find(is_bridge).is_some_and(|other| !other.starts_with(&home.bridge))
    {
        remark(&format!(
            "note: this is about the configured bridge {}; --bridge . picks the one here",
            home.bridge.display()
        ));
    }
}

/// Runs `work` with a client, and says afterwards whatever made its answer doubtful.
pub(crate) fn with_client<T>(options: &Options, work: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
    let mut client = Client::new(Home::find(options)?, progress::display());
    remark_if_in_other_bridge(client.home());
    if let Err(error) = client.tidy_up() {
        report_error(&error);
    }
    let result = work(&mut client);
    client.release();
    client.caveats().iter().for_each(|caveat| remark(&format!("note: {caveat}")));
    result
}

pub(crate) fn run(Automap { command, place, json }: Automap) -> Result<Done> {
    let (options, out) = (&place.options(), Output { json });
    match command {
        Command::Demo(args) => demo::run(&args),
        Command::Init(args) => init::run(options, &args, out),
        Command::Doctor => Ok(doctor::run(options, out)),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man(args) => manual::man(&args),
        Command::Daemon => daemon::run(options),
        Command::Hook(args) => agents::hook::run(options, args, out),
        Command::Mcp => agents::mcp::serve(options),
        Command::Extract(args) => extract::run(options, &args, out),
        Command::Check(args) => check::run(options, &args, out),
        Command::Rules => settings::rules(options, out),
        Command::Settings { defaults } => settings::show(options, defaults, out),
        Command::Log(args) => log::run(options, &args, out),
        Command::Review(filter) => with_client(options, |client| review::run(client, filter.filter()?)),
        Command::List(args) => with_client(options, |client| cards::list(client, &args, out)),
        Command::Show { ids } => with_client(options, |client| cards::show(client, ids, out)),
        Command::Add(args) => with_client(options, |client| cards::add(client, args, out)),
        Command::Promote(args) => with_client(options, |client| verdicts::promote(client, &args, out)),
        Command::Reject(choice) => with_client(options, |client| verdicts::reject(client, &choice, out)),
        Command::Skip(args) => with_client(options, |client| verdicts::skip(client, args, out)),
        Command::Undo { id } => {
            with_client(options, |client| verdicts::rule(client, Intent::Undo { id }, out))
        }
        Command::Sync { with_others } => {
            with_client(options, |client| verdicts::sync(client, with_others, out))
        }
        Command::Memory(command) => with_client(options, |client| memory::run(client, command, out)),
        Command::Search(args) => with_client(options, |client| search::run(client, args, out)),
        Command::Verify => with_client(options, |client| memory::verify(client, out)),
        Command::Map => with_client(options, |client| fleet::map(client, out)),
        Command::Status => with_client(options, |client| fleet::status(client, out)),
        Command::Scan { no_fetch } => with_client(options, |client| fleet::scan(client, !no_fetch, out)),
        Command::Alerts { all } => with_client(options, |client| fleet::alerts(client, all, out)),
        Command::Ack { ids } => with_client(options, |client| fleet::silence(client, ids, None, out)),
        Command::Snooze { ids, until } => with_client(options, |client| {
            fleet::silence(client, ids, Some(when(&until, Direction::Future)?), out)
        }),
        Command::Documents { unread } => with_client(options, |client| fleet::documents(client, unread, out)),
        Command::Story(args) => with_client(options, |client| briefings::story(client, args, out)),
        Command::Lace(crew) => with_client(options, |client| briefings::lace(client, crew, out)),
        Command::Sheet(args) => with_client(options, |client| briefings::sheet(client, args, out)),
    }
}
