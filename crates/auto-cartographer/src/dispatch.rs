//! Sends each command to its function.

use cartographer_core::Result;
use cartographer_core::ledger::Intent;
use cartographer_core::time::Direction;
use clap::CommandFactory;

use crate::args::{Automap, Automapd, Command};
use crate::commands::{
    briefings, cards, check, continuity, export, extract, fleet, log, memory, once, promote, rules, search,
    settings, sift, verdicts,
};
use crate::connect::with_client;
use crate::filters::when;
use crate::output::{Exit, Output};
use crate::setup::{demo, doctor, init, wizard};
use crate::{agents, daemon, manual, review};

pub(crate) fn run(Automap { command, place, json }: Automap) -> Result<Exit> {
    let options = &place.options();
    let out = Output { json };
    match command {
        Command::Setup(args) => wizard::run(options, &args, out),
        Command::Export(args) => with_client(options, |client| export::run(client, &args, out)),
        Command::Demo(args) => demo::run(&args),
        Command::Init(args) => init::run(options, &args, out),
        Command::Doctor => Ok(doctor::run(options, out)),
        Command::Completions { shell } => Ok(manual::completions(shell, Automap::command())),
        Command::Man(args) => manual::man(&args, Automap::command(), Automapd::command()),
        Command::Daemon => daemon::run(options),
        Command::Hook(args) => agents::hook::run(options, args, out),
        Command::Mcp => agents::mcp::serve(options),
        Command::Extract(args) => extract::run(options, &args, out),
        Command::Check(args) => check::run(options, &args, out),
        Command::Rules { command } => rules::run(options, command, out),
        Command::Settings { defaults } => settings::show(options, defaults, out),
        Command::Log(args) => log::run(options, &args, out),
        Command::Review(filter) => with_client(options, |client| review::run(client, filter.filter()?)),
        Command::List(args) => with_client(options, |client| cards::list(client, &args, out)),
        Command::Show { ids } => with_client(options, |client| cards::show(client, ids, out)),
        Command::Add(args) => with_client(options, |client| cards::add(client, args, out)),
        Command::Promote(args) => with_client(options, |client| promote::run(client, &args, out)),
        Command::Reject(choice) => with_client(options, |client| verdicts::reject(client, &choice, out)),
        Command::Skip(args) => with_client(options, |client| verdicts::skip(client, args, out)),
        Command::Undo { id } => {
            with_client(options, |client| verdicts::rule(client, Intent::Undo { id }, out))
        }
        Command::Sync { with_others } => {
            with_client(options, |client| verdicts::sync(client, with_others, out))
        }
        Command::Repeats => with_client(options, |client| sift::repeats(client, out)),
        Command::Sift(args) => with_client(options, |client| sift::sift(client, &args, out)),
        Command::Propose(args) => with_client(options, |client| sift::propose(client, args, out)),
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
        Command::Once(args) => once::run(options, &args, out),
        Command::Rotations(args) => with_client(options, |client| continuity::rotations(client, args, out)),
        Command::Cycle(args) => with_client(options, |client| continuity::cycle(client, args, out)),
        Command::Identity(crew) => with_client(options, |client| continuity::identity(client, crew, out)),
        Command::Lace(crew) => with_client(options, |client| briefings::lace(client, crew, out)),
        Command::Sheet(args) => with_client(options, |client| briefings::sheet(client, args, out)),
    }
}
