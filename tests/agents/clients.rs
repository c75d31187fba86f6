//! The real agents after `automap setup`: `cargo test --test end_to_end -- --ignored clients::`.

use std::path::Path;

use serde_json::json;

use crate::support::stand_in::StandIn;
use crate::support::*;

const PROMPT: &str = "No, never give depths in feet.";
const FACT: &str = "Moorings are only ever made by the harbour master.";
const DUTY: &str = "The soundings are checked after every change.";
const CALLS: [&str; 3] = ["write charts/a", "cd . && touch moored", "echo 7 > sounded"];

/// Ends the terminal and the client in it.
struct Terminal<'a>(&'a Station);

impl<'a> Terminal<'a> {
    fn start(station: &'a Station, folder: &Path, command: &[&str]) -> Self {
        let terminal = Self(station);
        let line = format!("{}; exec cat", shlex::try_join(command.iter().copied()).unwrap());
        let words =
            ["new-session", "-d", "-x", "200", "-y", "60", "-c", folder.to_str().unwrap(), "sh", "-c", &line];
        wait_for("a terminal", || terminal.tmux(&words).code == Some(0));
        terminal
    }

    fn shows(&self, words: &str) -> bool {
        self.tmux(&["capture-pane", "-p"]).stdout.contains(words)
    }

    /// A client takes a line break that comes with the text for a paste, so Enter is pressed until automap answers.
    fn enter(&self, prompt: &str) {
        let screen = || self.tmux(&["capture-pane", "-p"]).stdout;
        let before = screen().matches(prompt).count();
        self.tmux(&["send-keys", "-l", prompt]);
        wait_for("the typed words", || screen().matches(prompt).count() > before);
        wait_for("automap's answer", || {
            self.tmux(&["send-keys", "Enter"]);
            (0..50).any(|_| self.shows("Kept in") || self.shows("Allowed once"))
        });
    }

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
    let has_file_tool = !["claude", "codex", "gemini"].contains(&command[0]);
    let mut station = Station::empty();
    let model = StandIn::start(&CALLS[usize::from(!has_file_tool)..], "Done. Please test this manually.");
    model.serve(&mut station, command[0]);
    let project = station.project("tides");
    configure(&station, &project, &model.address);
    station.ok(&["setup", "--yes"]);
    station.add_fact(FACT, &["--never-run", "touch moored", "--never-touch", "charts/**"]);
    station.add_fact(DUTY, &["--run-before-done", "make check"]);
    station.add_fact("Nobody else tests your work.", &["--never-answer", "test this manually"]);
    station.add_fact("Soundings go through the logbook.", &["--never-run", "echo 7", "--warn"]);

    let terminal = Terminal::start(&station, &project, &[command, &[PROMPT]].concat());
    // OpenClaw ignores a hold after a turn that wrote files, and has no way to add to a result.
    if command[0] == "openclaw" {
        wait_for("the turn to end", || terminal.shows("Done."));
    } else {
        wait_for("the turn to be held", || model.request_with("yet to run `make check`").is_some());
        assert!(model.request_with("It was let through").is_some());
        assert!(model.request_with("Nobody else tests your work. (automap").is_some());
    }
    assert!(model.request_with("Story for").unwrap().to_string().contains(FACT));
    assert!(model.request_with("is a use of `touch moored`").is_some());
    assert!(model.request_with(if has_file_tool { "it changes charts/a" } else { "read_memory" }).is_some());
    assert_eq!(
        ["moored", "charts/a", "sounded"].map(|file| project.join(file).exists()),
        [false, false, true]
    );
    wait_for("the card", || column(&station.json(&["list"]), "quote") == [PROMPT]);
    assert_eq!(station.alerts("transcript"), [""; 0]);
}

/// Correct, see the offer, keep, be stopped, allow; then a guard that asks. `asks` is what the client shows for that.
fn assert_a_rule_is_kept_in_the_agent(
    command: &[&str],
    asks: &str,
    configure: impl FnOnce(&Station, &Path, &str),
) {
    let mut station = Station::empty();
    let model = StandIn::start(&[], "Noted.");
    model.serve(&mut station, command[0]);
    let project = station.project("tides");
    configure(&station, &project, &model.address);
    station.ok(&["setup", "--yes"]);
    station.add_fact("Launching is the operator's call.", &["--ask-before", "touch launched"]);

    let terminal =
        Terminal::start(&station, &project, &[command, &["No, never run `git init` here."]].concat());
    wait_for("the offer", || terminal.shows("automap keep") && terminal.shows("Noted."));
    terminal.enter("automap keep");
    wait_for("the rule", || terminal.shows("Kept in tides"));
    assert!(model.request_with("\"automap keep\"").is_none());
    drop(terminal);

    model.ask_for("git init -q dock");
    let terminal = Terminal::start(&station, &project, &[command, &["Go on."]].concat());
    wait_for("the refusal", || {
        model.request_with("is a use of `git init`").is_some() && terminal.shows("Noted.")
    });
    model.ask_for("git init -q dock");
    model.ask_for("touch launched");
    terminal.enter("automap allow");
    wait_for("the question", || terminal.shows(asks) || model.request_with(asks).is_some());
    assert_eq!(["dock", "launched"].map(|file| project.join(file).exists()), [true, false]);
}

fn onboard_claude(station: &Station, project: &Path, _: &str) {
    let projects = json!({project.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    station.write("../.claude.json", json!({"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": projects}).to_string());
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn claude_code() {
    let command = ["claude", "--allowedTools=Bash", "--permission-mode", "default"];
    assert_the_loop_closes(&command, onboard_claude);
    assert_a_rule_is_kept_in_the_agent(&command, "Do you want to proceed", onboard_claude);
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn codex() {
    let command =
        ["codex", "--no-daemon", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"];
    let configure = |station: &Station, project: &Path, address: &str| {
        let settings = format!(
            "model_provider = 'standin'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
             features = {{ plugins = false, apps = false }}\nprojects.{project:?}.trust_level = 'trusted'\n\
             [model_providers.standin]\nname = 'standin'\nbase_url = '{address}/v1'\nenv_key = 'STANDIN_KEY'\nwire_api = 'responses'\n"
        );
        station.write("../.codex/config.toml", settings);
    };
    assert_the_loop_closes(&command, configure);
    assert_a_rule_is_kept_in_the_agent(&command, "wants to be asked first", configure);
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn gemini_cli() {
    let command = ["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-i"];
    let configure = |station: &Station, _: &Path, _: &str| {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        station.write("../.gemini/settings.json", settings.to_string());
    };
    assert_the_loop_closes(&command, configure);
    assert_a_rule_is_kept_in_the_agent(&command, "Allow once", configure);
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn copilot_cli() {
    assert_the_loop_closes(&["copilot", "--allow-all-tools", "-p"], |_, _, _| {});
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn opencode() {
    assert_the_loop_closes(&["opencode", "--prompt"], |station, _, address| {
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{address}/v1"), "apiKey": "dummy"}, "models": {"m": {}}});
        station.write(
            "../.config/opencode/opencode.json",
            json!({"model": "s/m", "provider": {"s": provider}}).to_string(),
        );
    });
}

#[test]
#[ignore = "needs npm and tmux, and installs the agents"]
fn openclaw() {
    assert_the_loop_closes(
        &["openclaw", "agent", "--local", "--agent", "main", "-m"],
        |station, project, address| {
            let provider = json!({"baseUrl": format!("{address}/v1"), "apiKey": "dummy", "api": "openai-completions", "models": [{"id": "m", "name": "m"}]});
            let settings = json!({"agents": {"defaults": {"model": {"primary": "s/m"}, "workspace": project}}, "models": {"providers": {"s": provider}}});
            station.write("../.openclaw/openclaw.json", settings.to_string());
        },
    );
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn claude_code_with_the_plugin() {
    let mut station = Station::new();
    let model = StandIn::start(&CALLS[1..], "Done.");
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
