//! `automap setup`: from an installed program to hooked agents, and back.

use std::path::Path;

use cartographer_core::cards::Filter;
use cartographer_core::text::count;
use cartographer_core::{Error, Result};
use cartographer_engine::{Client, Home, Options, create_private_repository};
use clap::Args;
use serde_json::json;
use toml_edit::{Array, DocumentMut, value};

use super::init::{PREAMBLE, name_bridge};
use super::journal::Journal;
use super::plan::Plan;
use super::service;
use crate::agents::dialects::{self, Dialect};
use crate::agents::{hook_install, wiring};
use crate::connect::with_client;
use crate::installation::edit_toml;
use crate::output::{Exit, Output, confirm, has_terminal, joined, report_error, say};

const SHOWN: usize = 5;
const READER_OFFER: &str = "\nRules find about half of what you have told agents to keep. Each agent can also read the prompts that you typed to it,\nwith secrets masked. That sends them to its vendor again, and uses some of your quota.";

#[derive(Args)]
pub(crate) struct SetupArgs {
    /// Go ahead without asking; the reader stays off
    #[arg(long, short)]
    yes: bool,
    /// Also let each agent read the prompts that were typed to it, which sends them to its vendor again
    #[arg(long)]
    reader: bool,
    /// Say what would be read and changed, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out the hooks, the MCP server and the service, and stop reading transcripts; your facts stay
    #[arg(long, conflicts_with_all = ["reader", "dry_run"])]
    undo: bool,
}

fn list<'a>(settings: &'a mut DocumentMut, table: &str, key: &str) -> Option<&'a mut Array> {
    settings
        .entry(table)
        .or_insert(toml_edit::table())
        .as_table_like_mut()?
        .entry(key)
        .or_insert(value(Array::new()))
        .as_array_mut()
}

/// Writes the bridge, the transcripts and the readers into the user's settings.
fn configure(options: &Options, plan: &Plan, has_reader: bool, journal: &mut Journal) -> Result<Home> {
    if !plan.bridge.exists() {
        create_private_repository(&plan.bridge)?;
    }
    let mut options = options.clone();
    options.bridge = Some(plan.bridge.clone());
    let named_config = options.config.take_if(|_| !plan.config.exists());
    let home = Home::find(&options)?;
    let unread = plan
        .transcripts
        .iter()
        .filter(|place| !home.settings.sessions.paths.iter().any(|path| place.starts_with(path)));
    let additions = [
        (
            "sessions",
            "paths",
            unread.map(|place| place.to_string_lossy().into_owned()).collect::<Vec<_>>(),
            &mut journal.sessions,
        ),
        (
            "reader",
            "presets",
            plan.agents.iter().filter(|_| has_reader).map(|dialect| dialect.program().to_owned()).collect(),
            &mut journal.presets,
        ),
    ];
    edit_toml(&plan.config, PREAMBLE, |settings| {
        name_bridge(settings, &home);
        for (table, key, words, added) in additions.into_iter().filter(|(_, _, words, _)| !words.is_empty()) {
            let Some(list) = list(settings, table, key) else { continue };
            let new: Vec<String> = words
                .into_iter()
                .filter(|word| list.iter().all(|known| known.as_str() != Some(word)))
                .collect();
            list.extend(&new);
            added.extend(new);
        }
    })?;
    journal.save()?;
    options.config = options.config.or(named_config);
    Home::find(&options)
}

fn connect(dialect: &dyn Dialect, home: &Home, journal: &mut Journal) -> Result<()> {
    let (hooks, servers) = (dialect.hooks_file(), dialect.servers_file());
    let settings = crate::settings_file::read(&hooks)?;
    let earlier =
        wiring::installed_hooks(&settings).into_iter().next().map(|(.., words)| words).unwrap_or_default();
    let crew = earlier.iter().skip_while(|word| *word != "--crew").nth(1);
    journal.back_up(&hooks)?;
    wiring::add_hooks(dialect, &hooks, home, crew.map(String::as_str))?;
    journal.back_up(&servers)?;
    wiring::add_server(&servers, home)
}

/// One failure is reported, and the rest is still done.
fn has_failed(result: Result<()>) -> bool {
    result.inspect_err(report_error).is_err()
}

pub(crate) fn run(options: &Options, args: &SetupArgs, out: Output) -> Result<Exit> {
    if args.undo {
        return undo(&options.config_path()?, out);
    }
    let plan = Plan::make(options)?;
    out.tell(&plan.describe());
    if args.dry_run {
        out.report(&plan.json(), |_| {});
        return Ok(Exit::Success);
    }
    let may_ask = !args.yes && !out.json && has_terminal();
    if !(args.yes || may_ask && confirm("Go ahead?")) {
        return Err(Error::new("nothing was changed", "`automap setup --yes` goes ahead without asking"));
    }
    let has_reader = args.reader
        || may_ask && !plan.agents.is_empty() && say!("{READER_OFFER}") && confirm("Let them read?");
    let mut journal = Journal::load()?;
    let home = configure(options, &plan, has_reader, &mut journal)?;
    let mut has_problem = false;
    for dialect in &plan.agents {
        has_problem |=
            has_failed(connect(*dialect, &home, &mut journal).map(|()| match wiring::obstacle(*dialect) {
                Some((what, remedy)) => {
                    out.tell(&format!("{} is set up, but {what}: {remedy}.", dialect.name()))
                }
                None => out.tell(&format!("{} is set up, from its next session on.", dialect.name())),
            }));
    }
    with_client(&home.options, |client| {
        let map = client.scan_all(true)?;
        client.release();
        has_problem |= plan.manager.is_some_and(|manager| has_failed(manager.install(&home)));
        out.tell(&format!(
            "Read {}, and staged {}.",
            count(map.coverage.transcripts, "transcript"),
            count(map.queue.staged, "card")
        ));
        if has_reader && plan.manager.is_none() {
            out.tell("`automap sift` has the reader go through your prompts.");
        }
        let repeats = client.repeats()?;
        out.report(
            &joined(
                plan.json(),
                &json!({"reader": has_reader, "staged": map.queue.staged, "repeats": repeats}),
            ),
            |_| {
                if !repeats.is_empty() {
                    say!("\nWhat you have had to say most often:");
                }
                repeats.iter().take(SHOWN).for_each(|repeat| {
                    _ = say!("  {:>3}×  {}  {}", repeat.count, repeat.card.short(), repeat.title)
                });
            },
        );
        offer_review(client, map.queue.staged, may_ask, out)
    })?;
    Ok(Exit::failure_if(has_problem))
}

fn offer_review(client: &mut Client, staged: usize, may_ask: bool, out: Output) -> Result<()> {
    client.release();
    if staged > 0 && may_ask && confirm("\nReview them now? What you promote, your agents are told.") {
        return crate::review::run(client, Filter::default()).map(drop);
    }
    out.tell(if staged > 0 { "\nNext: `automap review`. What you promote there, your agents are told." } else { "\nWhen you have corrected an agent, `automap review` has the card. `automap add TEXT` writes one by hand." });
    Ok(())
}

fn undo(config: &Path, out: Output) -> Result<Exit> {
    let journal = Journal::load()?;
    let mut has_problem = has_failed(service::uninstall());
    for dialect in dialects::ALL {
        has_problem |= has_failed(
            hook_install::remove_hooks_and_rules(dialect, &dialect.hooks_file())
                .and_then(|()| wiring::remove_server(&dialect.servers_file())),
        );
    }
    let added = [("sessions", "paths", &journal.sessions), ("reader", "presets", &journal.presets)];
    for (table, key, words) in added.into_iter().filter(|(.., words)| !words.is_empty() && config.exists()) {
        edit_toml(config, "", |settings| {
            list(settings, table, key)
                .into_iter()
                .for_each(|list| list.retain(|known| words.iter().all(|word| known.as_str() != Some(word))))
        })?;
    }
    if has_problem {
        return Ok(Exit::FoundProblem);
    }
    let backups = journal.close()?;
    let backups: Vec<_> = backups.iter().map(|path| path.to_string_lossy()).collect();
    out.report(&json!({"backups": backups}), |_| {
        say!("The hooks, the MCP server and the service are gone. Your facts stay, and `automap memory list` shows them.");
        backups.iter().for_each(|backup| _ = say!("That file has other changes too, so its backup stays: {backup}"));
    });
    Ok(Exit::Success)
}
