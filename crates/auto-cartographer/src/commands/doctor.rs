//! `automap doctor`: each check says what it found and, if that is bad, what to do.

use std::path::PathBuf;
use std::process::Command;

use cartographer_core::base::text::{CommandLine, clean_line, count};
use cartographer_core::base::{Error, Result};
use cartographer_core::model::alert::{AlertKind, some_of};
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::agents;
use cartographer_core::views::map::FleetMap;
use cartographer_engine::{Client, Contact, Home, Options, is_daemon_running, usual_places};
use clap::Args;
use serde::Serialize;

use crate::agents::dialects::{self, Dialect};
use crate::agents::{backups, wiring};
use crate::commands::{Group, Run};
use crate::daemon::watcher::Watcher;
use crate::install::settings_file::{self, journal};
use crate::install::systemd;
use crate::ui::connect::Context;
use crate::ui::output::{Exit, Output, say};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    /// It works, and could be better.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    state: Health,
    message: String,
    remedy: Option<String>,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, check: &'static str, state: Health, message: &str, remedy: Option<&str>) {
        self.0.push(Finding { check, state, message: clean_line(message), remedy: remedy.map(clean_line) });
    }

    fn note(&mut self, check: &'static str, message: &str, remedy: &str) {
        self.add(check, Health::Note, message, Some(remedy));
    }

    fn check<T>(
        &mut self,
        check: &'static str,
        result: Result<T>,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        match &result {
            Ok(found) => self.add(check, Health::Ok, &describe(found), None),
            Err(error) => self.add(check, Health::Problem, &error.message, Some(&error.remedy)),
        }
        result.ok()
    }

    fn examine(&mut self, options: &Options) -> Option<()> {
        let mut without_bridge = options.clone();
        without_bridge.bridge = None;
        let config = options
            .config_path()
            .ok()
            .filter(|path| path.exists())
            .map_or("the defaults".into(), |path| path.display().to_string());
        self.check(
            "settings",
            without_bridge.settings().and_then(|settings| Rules::new(&settings)),
            |rules| format!("{config}; {}", count(rules.describe().count(), "rule")),
        )?;
        let home = self.check("repository", Home::find(options), |home| home.bridge.display().to_string())?;
        self.git(&home);
        let watched = Watcher::new(&home, std::sync::mpsc::channel().0)
            .and_then(|mut watcher| watcher.update(&home).map(|_| watcher.folders()));
        self.check("watches", watched, |folders| format!("{} can be watched", count(*folders, "folder")));
        if home.settings.sessions.paths.is_empty() {
            self.note(
                "sessions",
                "no transcripts are read",
                "name their folder: `automap init --sessions DIR`",
            );
        }
        let found: Vec<String> =
            home.agent_folders().unwrap_or_default().iter().map(ToString::to_string).collect();
        if !found.is_empty() {
            let message = format!("agents seem to write in {}, which is not read", some_of(&found, 8));
            self.note("folders", &message, "`automap init --found-folders` adds them to `folders`");
        }
        self.service(&home);
        self.agent_files();
        dialects::ALL
            .into_iter()
            .filter(|dialect| dialect.is_installed())
            .for_each(|dialect| self.hooks(dialect, &home));
        let mut client = Client::new(home, |_| {});
        self.remote(&mut client);
        let map = client.tidy_up().and_then(|()| client.map());
        let map = self.check("catalog", map, |map| {
            format!("{}; {}", client.home().state.display(), count(map.coverage.documents, "document"))
        })?;
        self.agents(client.home(), &map);
        self.alerts(&map);
        Some(())
    }

    fn git(&mut self, home: &Home) {
        let git = |arguments: &[&str]| {
            Command::new("git")
                .current_dir(&home.bridge)
                .args(arguments)
                .output()
                .ok()
                .filter(|output| output.status.success())
        };
        let version = git(&["--version"]).ok_or_else(|| {
            Error::new(
                "git cannot be run, so nothing can be committed or fetched",
                "install git 2.29 or later",
            )
        });
        if self
            .check("git", version, |version| String::from_utf8_lossy(&version.stdout).trim().to_owned())
            .is_some()
            && git(&["var", "GIT_COMMITTER_IDENT"]).is_none()
        {
            self.add(
                "git",
                Health::Problem,
                "git does not know who you are, so verdicts cannot be committed",
                Some("set user.name and user.email with `git config`"),
            );
        }
    }

    /// Also the files that `setup` has changed from a shell with other variables.
    fn agent_files(&mut self) {
        let noted = journal::noted_files().unwrap_or_else(|error| {
            self.note("hooks", &error.message, &error.remedy);
            Vec::new()
        });
        let mut seen = std::collections::BTreeSet::new();
        let files = wiring::usual_files().chain(noted.clone());
        for file in files.filter(|file| seen.insert(settings_file::real(file))) {
            if let Some(program) = wiring::missing_program(&settings_file::read(&file).unwrap_or_default()) {
                let message = format!("{} runs {program}, which is gone", file.display());
                let remedy = "run `automap setup` again, with the variables that this agent is started with";
                self.add("hooks", Health::Problem, &message, Some(remedy));
            }
        }
        for backup in backups::find(noted) {
            let message =
                format!("{} is an old copy of your settings, which git could pick up", backup.display());
            self.note("hooks", &message, "`automap setup` clears it away");
        }
    }

    fn service(&mut self, home: &Home) {
        if systemd::breaks_shared_repositories() {
            self.note(
                "service",
                "the unit has RestrictSUIDSGID, which breaks fetches in a repository that a group shares",
                "`automap setup` writes the unit anew",
            );
        }
        match (is_daemon_running(home), systemd::installed_program()) {
            (_, Some(program)) if !program.exists() => self.add(
                "service",
                Health::Problem,
                &format!("the unit runs {}, which is gone", program.display()),
                Some("run `automap init --systemd` again"),
            ),
            (true, Some(_)) if !systemd::lingers() => self.note(
                "service",
                "the daemon is running, and stops when you log out",
                "loginctl enable-linger",
            ),
            (true, _) => self.add("service", Health::Ok, "the daemon is running", None),
            (false, Some(_)) => self.add(
                "service",
                Health::Problem,
                "the unit is installed, and no daemon serves this bridge",
                Some("see `systemctl --user status automapd`, or run `automap init --systemd` again"),
            ),
            (false, None) => self.note(
                "service",
                "no daemon is running, so the map is drawn only by commands",
                if crate::install::service::manager().is_some() { "automap setup" } else { "run `automapd`" },
            ),
        }
    }

    fn hooks(&mut self, dialect: &dyn Dialect, home: &Home) {
        let (name, file) = (dialect.name(), dialect.hooks_file());
        let settings = match file.as_deref().map(settings_file::read).transpose() {
            Ok(settings) => settings.unwrap_or_default(),
            Err(error) => return self.note("hooks", &error.message, &error.remedy),
        };
        let Some(command) = wiring::installed_command(dialect) else {
            return self.note(
                "hooks",
                &format!("{name}: its settings have no hooks of automap's"),
                "automap setup",
            );
        };
        let has_plugin = dialect.hook_entry("").is_none();
        let is_hooked = |(event, _): &(&str, _)| {
            has_plugin || wiring::installed_hooks(&settings).iter().any(|(own, ..)| own == event)
        };
        let is_narrowed = ["PreToolUse", "BeforeTool"].iter().any(|event| {
            wiring::installed_hooks(&settings)
                .iter()
                .any(|(own, at, _)| own == event && settings["hooks"][event][at]["matcher"].is_string())
        });
        match (
            command.get(3).filter(|bridge| std::path::Path::new(bridge) != home.bridge),
            wiring::obstacle(dialect),
        ) {
            (Some(other), _) => {
                self.note(
                    "hooks",
                    &format!("{name}: its hooks give it the facts of another bridge, {other}"),
                    "`automap setup` points them at this one",
                );
            }
            // `agent_files` has reported it.
            _ if wiring::missing_program(&settings).is_some() => {}
            _ if has_plugin
                && command.first().is_some_and(|program| {
                    program.contains('/') && !std::path::Path::new(program).exists()
                }) =>
            {
                self.add(
                    "hooks",
                    Health::Problem,
                    &format!("{name}: its plugin runs {}, which is gone", command[0]),
                    Some("automap setup"),
                );
            }
            (_, Some((what, remedy))) => self.note("hooks", &format!("{name}: {what}"), remedy),
            _ if is_narrowed || !dialect.events().iter().all(is_hooked) => {
                self.note(
                    "hooks",
                    &format!("{name}: some hooks are missing, so guards may not be checked"),
                    "automap setup",
                );
            }
            _ => self.add(
                "hooks",
                Health::Ok,
                &format!("{name}: installed in {}", file.unwrap_or_else(|| dialect.folder()).display()),
                None,
            ),
        }
    }

    fn remote(&mut self, client: &mut Client) {
        let from = if is_daemon_running(client.home()) { "inside the service" } else { "this shell" };
        match client.test_fetch() {
            Ok(Contact::NotTried) => self.add("remote", Health::Ok, "the bridge has no remote", None),
            Ok(Contact::Offline(cause)) => self.add(
                "remote",
                Health::Problem,
                &format!("offline from {from}: {cause}"),
                Some("check the network and the remote's URL; verdicts wait here meanwhile"),
            ),
            Ok(Contact::Failed(cause)) => {
                let remedy = "a service has no SSH agent of its own: run `systemctl --user import-environment SSH_AUTH_SOCK` and restart it, or use a deploy key";
                self.add(
                    "remote",
                    Health::Problem,
                    &format!("fetching from {from} fails: {cause}"),
                    Some(remedy),
                );
            }
            contact => drop(self.check("remote", contact, |_| format!("fetching from {from} works"))),
        }
    }

    fn agents(&mut self, home: &Home, map: &FleetMap) {
        let listed = |places: &[PathBuf]| {
            places.iter().map(|place| place.display().to_string()).collect::<Vec<_>>().join(", ")
        };
        let paths = &home.settings.sessions.paths;
        let is_read =
            |place: &PathBuf| paths.iter().any(|path| place.starts_with(path) || path.starts_with(place));
        for agent in agents() {
            let (present, absent): (Vec<_>, Vec<_>) =
                usual_places(agent).into_iter().partition(|place| place.exists());
            let (read, unread): (Vec<_>, Vec<_>) = present.into_iter().partition(is_read);
            let heard = map.coverage.agents.iter().find(|heard| heard.agent == agent.name);
            let name = agent.name;
            if heard.is_some() || !read.is_empty() {
                let place = listed(if read.is_empty() { paths } else { &read });
                self.add(
                    "agents",
                    Health::Ok,
                    &format!("{name}: read in {place}; {}", heard.cloned().unwrap_or_default()),
                    None,
                );
            } else if unread.is_empty() {
                self.add(
                    "agents",
                    Health::Ok,
                    &format!("{name}: no transcripts in {}", listed(&absent)),
                    None,
                );
            }
            for place in unread.iter().map(|place| place.display()) {
                self.note(
                    "agents",
                    &format!("{name}: not read in {place}"),
                    &CommandLine::new("automap init").option("sessions", &place).to_string(),
                );
            }
        }
        for other in
            map.coverage.agents.iter().filter(|heard| agents().all(|agent| agent.name != heard.agent))
        {
            self.add("agents", Health::Ok, &format!("{}: {other}", other.agent), None);
        }
    }

    /// The alerts that are about the tool, rather than about the fleet.
    fn alerts(&mut self, map: &FleetMap) {
        for alert in map.alerts.iter().chain(&map.silenced) {
            let check = match alert.kind {
                AlertKind::Integrity | AlertKind::Ledger | AlertKind::Outbox => "memory",
                AlertKind::Storage | AlertKind::Index | AlertKind::Render | AlertKind::Catalog => "catalog",
                AlertKind::Bridge | AlertKind::Unread => "repository",
                AlertKind::Transcript => "sessions",
                AlertKind::Watch => "watches",
                AlertKind::Hook => "hooks",
                AlertKind::Settings | AlertKind::Notifier => "settings",
                _ => continue,
            };
            self.add(
                check,
                if alert.quiet || alert.silenced { Health::Note } else { Health::Problem },
                &alert.message,
                Some(&alert.remedy),
            );
        }
        map.coverage.notes.iter().for_each(|note| self.add("repository", Health::Note, note, None));
    }
}

fn examine(options: &Options, out: Output) -> Exit {
    let mut findings = Findings::default();
    findings.examine(options);
    out.report(&findings.0, |findings| {
        for finding in findings {
            let state = match finding.state {
                Health::Ok => "ok",
                Health::Note => "note",
                Health::Problem => "PROBLEM",
            };
            say!(
                "{state:<8}{:<11}{}{}",
                finding.check,
                finding.message,
                finding.remedy.as_ref().map(|remedy| format!("\n{:19}fix: {remedy}", "")).unwrap_or_default()
            );
        }
    });
    Exit::failure_if(findings.0.iter().any(|finding| finding.state == Health::Problem))
}

/// Check the settings, repository, watches and service, each with its remedy
#[derive(Args)]
pub(crate) struct DoctorArgs;

impl Run for DoctorArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        Ok(examine(&context.options, context.out))
    }
}
