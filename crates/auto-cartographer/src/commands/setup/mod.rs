//! `automap setup`: from an installed program to hooked agents, and back.

mod consent;
mod plan;
mod undo;

use std::path::Path;

use cartographer_core::base::preset::{Preset, ReaderCommand};
use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Result};
use cartographer_core::features::cards::Filter;
use cartographer_engine::{
    Client, Home, Options, create_private_repository, create_repository, own_written_rules,
    save_reader_logins, written_rules,
};
use clap::Args;
use serde_json::json;

use self::consent::Consent;
use crate::agents::dialects::{ClaudeCode, Dialect};
use crate::agents::{backups, wiring};
use crate::commands::init::{PREAMBLE, name_bridge};
use crate::commands::setup::plan::Plan;
use crate::commands::{Group, Run};
use crate::install::service::{self, Manager};
use crate::install::settings_file::edit_toml;
use crate::install::settings_file::journal::Journal;
use crate::ui::connect::{Context, with_client};
use crate::ui::output::{Exit, Output, agree, has_terminal, joined, report_error, say};

const SHOWN: usize = 5;

/// Find your agents, hook them up, and read what you have told them
#[derive(Args)]
pub(crate) struct SetupArgs {
    /// Go ahead without asking; the reader stays off
    #[arg(long, short)]
    yes: bool,
    /// Also let each agent read the prompts that were typed to it, which sends them to its vendor again
    #[arg(long)]
    reader: bool,
    /// With --reader, also send it your instruction files' rules, so that it can guard them
    #[arg(long, requires = "reader")]
    documents: bool,
    /// Have an agent read with this model, as in claude=haiku; may be repeated
    #[arg(long = "model", value_name = "AGENT=MODEL", value_parser = consent::model)]
    models: Vec<(Preset, String)>,
    /// About how many tokens the reader may use now; the service reads the rest
    #[arg(long, value_name = "TOKENS", default_value_t = 300_000)]
    budget: u64,
    /// Say what would be read and changed, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out the hooks, the MCP server and the service, and stop reading transcripts; your facts stay
    #[arg(long, conflicts_with_all = ["reader", "dry_run"])]
    undo: bool,
}

/// Makes the bridge, or finishes one that an earlier run left half made.
fn make_bridge(bridge: &Path) -> Result<()> {
    let is_empty = std::fs::read_dir(bridge).map_or(!bridge.exists(), |mut entries| entries.next().is_none());
    if is_empty || bridge == Options::private_bridge()? {
        create_private_repository(bridge)
    } else if bridge.join(".git").is_dir() {
        create_repository(bridge)
    } else {
        Ok(())
    }
}

/// Writes the bridge and the transcripts into the user's settings.
fn configure(options: &Options, plan: &Plan, journal: &mut Journal) -> Result<Home> {
    make_bridge(&plan.bridge)?;
    let mut options = options.clone();
    options.bridge = Some(plan.bridge.clone());
    let named_config = options.config.take_if(|_| !plan.config.exists());
    let home = Home::find(&options)?;
    let unread = plan
        .transcripts
        .iter()
        .filter(|place| !home.settings.sessions.paths.iter().any(|path| place.starts_with(path)));
    let unread: Vec<String> = unread.map(|place| place.to_string_lossy().into_owned()).collect();
    edit_toml(&plan.config, PREAMBLE, |settings| name_bridge(settings, &home))?;
    journal.add_words(&plan.config, "sessions", "paths", &unread)?;

    options.config = options.config.or(named_config);
    Home::find(&options)
}

fn connect(dialect: &dyn Dialect, home: &Home, journal: &mut Journal) -> Result<()> {
    let earlier = wiring::installed_command(dialect).unwrap_or_default();
    let crew = earlier.iter().skip_while(|word| *word != "--crew").nth(1);
    wiring::add_hooks(journal, dialect, None, home, crew.map(String::as_str))?;
    if dialect.program() == ClaudeCode.program() {
        wiring::add_status_line(journal, home)?;
    }
    wiring::add_server(journal, dialect, home)
}

fn install_service(manager: &dyn Manager, home: &Home, out: Output) -> Result<()> {
    service::write(manager, home, &mut wiring::open_journal()?)?;
    if manager.is_available() {
        return manager.restart();
    }
    out.tell("The service manager cannot be reached from here, so the service changes at your next login.");
    Ok(())
}

/// One failure is reported, and the rest is still done.
fn has_failed(result: Result<()>) -> bool {
    result.inspect_err(report_error).is_err()
}

fn offer_review(client: &mut Client, staged: usize, may_ask: bool, out: Output) -> Result<()> {
    client.release();
    if staged > 0 && may_ask && agree("\nReview them now? What you keep, your agents are told.") {
        return crate::ui::review::run(client, Filter::default()).map(drop);
    }
    out.tell(if staged > 0 { "\nNext: `automap review`. What you keep there, your agents are told." } else { "\nWhen you have corrected an agent, `automap review` has the card. `automap keep TEXT` keeps a rule by hand." });
    Ok(())
}

impl SetupArgs {
    /// Reads the history and the written rules, and finds out what a reader may have.
    fn survey(&self, client: &mut Client, presets: &[Preset], may_ask: bool) -> Result<Consent> {
        client.scan_all(true)?;
        let projects = client.projects()?;
        if may_ask
            && !self.reader
            && !presets.is_empty()
            && ReaderCommand::all(&client.home().settings.reader).is_empty()
        {
            let rules = projects.iter().map(|project| written_rules(project).len()).sum::<usize>()
                + own_written_rules(&projects).len();
            return consent::ask(client, presets, rules, self.budget);
        }
        Ok(Consent { prompts: self.reader, documents: self.documents })
    }

    fn turn_on_readers(&self, consent: &Consent, presets: &[Preset], plan: &Plan) -> Result<()> {
        let names: Vec<String> = presets.iter().filter(|_| consent.prompts).map(Preset::to_string).collect();
        wiring::open_journal()?.add_words(&plan.config, "reader", "presets", &names)?;
        edit_toml(&plan.config, PREAMBLE, |settings| {
            self.models.iter().for_each(|(preset, model)| {
                settings["reader"]["models"][preset.to_string()] = toml_edit::value(model)
            });
            if consent.documents {
                settings["reader"]["documents"] = toml_edit::value(true);
            }
        })
    }
}

/// The first screen: the written rules that were broken, and the rules that had to be said again.
fn show_findings(
    client: &mut Client,
    plan: &Plan,
    has_reader: bool,
    may_ask: bool,
    out: Output,
) -> Result<()> {
    let (map, repeats, imported) = (client.map()?, client.repeats()?, client.imported(None)?);
    let cards = map.queue.corrections + map.queue.decisions;
    out.tell(&format!(
        "\nRead {}, and staged {}.",
        count(map.coverage.transcripts, "transcript"),
        count(cards, "card")
    ));
    out.report(&joined(plan.json(), &json!({"reader": has_reader, "staged": map.queue.staged, "repeats": repeats, "imported": imported.rows})), |_| {
        if imported.rules > 0 {
            say!("");
            super::import::show(&imported, SHOWN);
        }
        if !repeats.is_empty() {
            say!("\nWhat you have had to say most often:");
        }
        repeats.iter().take(SHOWN).for_each(|repeat| _ = say!("  {:>3}×  {}  {}", repeat.count, repeat.card.short(), repeat.title));
    });
    offer_review(client, cards, may_ask, out)
}

impl Run for SetupArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        if self.undo {
            return undo::run(&options.config_path()?, out);
        }
        let plan = Plan::make(options)?;
        out.tell(&plan.describe());
        if self.dry_run {
            out.report(&plan.json(), |_| {});
            return Ok(Exit::Success);
        }
        let may_ask = !self.yes && !out.json && has_terminal();
        if !(self.yes || may_ask && agree("Go ahead?")) {
            return Err(Error::new("nothing was changed", "`automap setup --yes` goes ahead without asking"));
        }
        let mut journal = wiring::open_journal()?;
        backups::clear_away(&mut journal, &plan.config, out)?;
        let home = configure(options, &plan, &mut journal)?;
        let mut has_problem = false;
        for dialect in &plan.agents {
            has_problem |=
                has_failed(connect(*dialect, &home, &mut journal).map(|()| {
                    match wiring::obstacle(*dialect) {
                        Some((what, remedy)) => {
                            out.tell(&format!("{} is set up, but {what}: {remedy}.", dialect.name()))
                        }
                        None => out.tell(&format!("{} is set up, from its next session on.", dialect.name())),
                    }
                }));
        }
        drop(journal);

        let presets: Vec<Preset> =
            plan.agents.iter().filter_map(|dialect| dialect.program().parse().ok()).collect();
        let consent = with_client(&home.options, |client| self.survey(client, &presets, may_ask))?;
        self.turn_on_readers(&consent, &presets, &plan)?;
        with_client(&home.options, |client| {
            for login in save_reader_logins(client.home()) {
                has_problem |= has_failed(login.map(|sentence| out.tell(&sentence)));
            }
            let projects = client.projects()?;
            super::import::import(client, &projects)?;
            has_problem |= consent.prompts && has_failed(consent::read(client, self.budget, out));
            client.release();
            has_problem |=
                plan.manager.is_some_and(|manager| has_failed(install_service(manager, client.home(), out)));
            if consent.prompts && plan.manager.is_none() {
                out.tell("`automap sift` has the reader go through later prompts.");
            }
            show_findings(client, &plan, consent.prompts, may_ask, out)
        })?;
        Ok(Exit::failure_if(has_problem))
    }
}
