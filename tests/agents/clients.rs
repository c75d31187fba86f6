//! The real agents after `automap setup`: `cargo test --test end_to_end -- --ignored clients::`.

use std::path::Path;

use serde_json::json;

use crate::support::stand_in::StandIn;
use crate::support::*;

const PROMPT: &str = "No, never give depths in feet.";
const FACT: &str = "Moorings are only ever made by the harbour master.";
const DUTY: &str = "The soundings are checked after every change.";
const COMMANDS: [&str; 2] = ["cd . && touch moored", "echo 7 > sounded"];

/// Ends the terminal and the client in it.
struct Terminal<'a>(&'a Station);

impl Terminal<'_> {
    fn tmux(&self, arguments: &[&str]) -> Run {
        Run::of(self.0.command("tmux").arg("-S").arg(self.0.home.join("tmux")).args(arguments), "")
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        println!("{}", self.tmux(&["capture-pane", "-p"]).stdout);
        self.tmux(&["kill-server"]);
    }
}

/// Runs the client on a terminal, since a scripted session's prompts are nobody's corrections.
fn assert_the_loop_closes(command: &[&str], configure: impl FnOnce(&Station, &Path, &str)) {
    let mut station = Station::empty();
    let model = StandIn::start(&COMMANDS, "Done.");
    model.serve(&mut station, command[0]);
    let project = station.project("tides");
    configure(&station, &project, &model.address);
    station.ok(&["setup", "--yes"]);
    station.add_fact(FACT, &["--never-run", "touch moored"]);
    station.add_fact(DUTY, &["--run-before-done", "make check"]);

    let terminal = Terminal(&station);
    let line = format!("{}; exec cat", shlex::try_join(command.iter().copied().chain([PROMPT])).unwrap());
    terminal
        .tmux(&[
            "new-session",
            "-d",
            "-x",
            "120",
            "-y",
            "50",
            "-c",
            project.to_str().unwrap(),
            "sh",
            "-c",
            &line,
        ])
        .success();
    wait_for("the turn to be held", || model.request_with("has not run since the last edit").is_some());
    assert!(model.request_with("Story for").unwrap().to_string().contains(FACT));
    assert!(
        model.request_with("is a use of `touch moored`").is_some()
            && model.request_with("read_memory").is_some()
    );
    assert_eq!(["moored", "sounded"].map(|file| project.join(file).exists()), [false, true]);
    wait_for("the card", || column(&station.json(&["list"]), "quote") == [PROMPT]);
    assert_eq!(station.alerts("relapse"), [""; 0]);
}

fn onboard_claude(station: &Station, project: &Path, _: &str) {
    let projects = json!({project.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    station.write("../.claude.json", json!({"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": projects}).to_string());
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn claude_code() {
    assert_the_loop_closes(
        &["claude", "--allowedTools=Bash", "--permission-mode", "default"],
        onboard_claude,
    );
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn codex() {
    let command =
        ["codex", "--no-daemon", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"];
    assert_the_loop_closes(&command, |station, project, address| {
        let settings = format!(
            "model_provider = 'standin'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
             features = {{ plugins = false, apps = false }}\nprojects.{project:?}.trust_level = 'trusted'\n\
             [model_providers.standin]\nname = 'standin'\nbase_url = '{address}/v1'\nenv_key = 'STANDIN_KEY'\nwire_api = 'responses'\n"
        );
        station.write("../.codex/config.toml", settings);
    });
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn gemini_cli() {
    assert_the_loop_closes(
        &["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"],
        |station, _, _| {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
                "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            });
            station.write("../.gemini/settings.json", settings.to_string());
        },
    );
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn claude_code_with_the_plugin() {
    let mut station = Station::new();
    let model = StandIn::start(&COMMANDS, "Done.");
    model.serve(&mut station, "claude");
    station.ok(&["init"]);
    station.add_fact(FACT, &["--never-run", "touch moored"]);
    let project = station.project("tides");
    let claude = |arguments: &[&str]| {
        Run::of(station.command("claude").current_dir(&project).args(arguments), "").success()
    };
    claude(&["plugin", "marketplace", "add", concat!(env!("CARGO_MANIFEST_DIR"), "/../..")]);
    claude(&["plugin", "install", "automap@auto-cartographer"]);
    claude(&["-p", "Moor the boat.", "--permission-mode", "default", "--allowedTools", "Bash"]);
    assert!(
        model.request_with("Story for").is_some() && model.request_with("plugin_automap_automap").is_some()
    );
    assert_eq!(["moored", "sounded"].map(|file| project.join(file).exists()), [false, true]);
}
