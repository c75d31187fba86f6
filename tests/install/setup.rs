//! `automap setup`, from a bare home and back.

use serde_json::{Value, json};

use crate::support::transcript::Transcript;
use crate::support::*;

const OWN: [(&str, &str); 3] = [
    (
        "../.claude/settings.json",
        r#"{"model":"opus","hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}"#,
    ),
    ("../.codex/config.toml", "# mine\nmodel = 'large'\n"),
    ("../.gemini/settings.json", "{\r\n\t// mine\r\n\t\"theme\": \"dark\"\r\n}\r\n"),
];

fn station_with_agents() -> Station {
    let station = Station::new();
    station.install_program("../bin/systemctl", "echo \"$@\" >> ~/systemctl.log");
    OWN.iter().for_each(|(path, text)| station.write(path, text));
    station
}

#[test]
fn it_hooks_every_agent_shows_the_repeats_and_can_be_run_again_and_undone() {
    let station = station_with_agents();
    std::fs::remove_file(station.home.join(".gitconfig")).unwrap();
    for session in ["one", "two"] {
        let transcript = Transcript::new(&station, session);
        transcript.prompt("No, never give depths in feet.");
        station.write(
            &format!("../.claude/projects/harbour/{session}.jsonl"),
            std::fs::read(transcript.path).unwrap(),
        );
    }
    assert_eq!(station.run(&["setup"]).code, Some(1), "nobody is there to ask");
    assert!(!station.home.join(".local").exists());

    let shown = station.ok(&["setup", "--yes"]);
    assert!(
        ["2×", "depths in feet", "until you trust them", "automap review"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    let files = [
        ".claude/settings.json",
        ".claude.json",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".config/automap/config.toml",
        ".config/systemd/user/automapd.service",
    ];
    let texts = || files.map(|file| station.read(&format!("../{file}")));
    let first = texts();
    assert!(
        first.iter().all(|text| text.contains("share/automap/bridge"))
            && first[4].contains("// mine")
            && first[0].contains("say done"),
        "{first:#?}"
    );
    assert!(!first[5].contains("reader") && !first[3].contains("trusted"));
    assert_eq!(station.files_in("../.codex"), ["config.toml", "hooks.json"]);
    assert!(station.run(&["doctor"]).stdout.contains("Codex: it skips the hooks until you trust them"));
    assert!(station.alerts("transcript").is_empty(), "an agent that has had no session yet is no fault");
    station.ok(&["setup", "--yes"]);
    assert_eq!(texts(), first);
    assert!(station.ok(&["promote", &station.card("feet")]).contains("Committed as"));

    station.ok(&["setup", "--undo"]);
    assert_eq!(OWN.map(|(path, _)| station.read(path)), OWN.map(|(_, text)| text));
    assert_eq!(
        (station.files_in("../.codex"), texts()[1].as_str(), texts()[6].as_str()),
        (vec!["config.toml".into()], "", "")
    );
    assert!(station.read("../systemctl.log").contains("disable --now") && !texts()[5].contains(".claude"));
    assert!(
        station.ok(&["memory", "list"]).contains("feet")
            && station.git(&["status", "--porcelain"]).is_empty()
    );
}

#[test]
fn a_broken_file_is_left_alone_and_later_changes_outlast_the_undo() {
    let station = station_with_agents();
    station.write(OWN[2].0, "{broken");
    let run = station.run(&["setup", "--yes", "--reader"]);
    assert!(
        run.code == Some(1)
            && run.stderr.contains(".gemini/settings.json")
            && station.read(OWN[2].0) == "{broken",
        "{run:?}"
    );
    assert!(station.read("../.config/automap/config.toml").contains("presets = [\"claude\""));
    station.write(OWN[2].0, "{}");
    station.ok(&["hook", "install", "--deny-verdicts"]);
    station.write(OWN[0].0, station.read(OWN[0].0).replace("opus", "haiku"));
    station.ok(&["setup", "--undo"]);
    let settings: Value = serde_json::from_str(&station.read(OWN[0].0)).unwrap();
    assert_eq!(settings, serde_json::from_str::<Value>(&OWN[0].1.replace("opus", "haiku")).unwrap());
}

#[test]
fn gemini_is_not_stranded_by_a_program_that_has_gone() {
    let station = Station::new();
    station.ok(&["hook", "install", "--agent", "gemini"]);
    let settings: Value = serde_json::from_str(&station.read("../.gemini/settings.json")).unwrap();
    let hook = &settings["hooks"]["BeforeTool"][0]["hooks"][0];
    let run = Run::of(station.command("sh").args(["-c", &format!("/gone{}", text(&hook["command"]))]), "{}");
    assert_eq!(
        (run.code, run.stdout + &run.stderr, &hook["timeout"]),
        (Some(0), String::new(), &json!(5000))
    );
}

#[test]
fn the_plugin_has_the_same_hooks_and_gives_way_to_those_in_the_settings() {
    let station = Station::new();
    station.add_fact("Use bun.", &["--never-run", "yarn"]);
    let plugin: Value = serde_json::from_str(include_str!("../../plugin/hooks/hooks.json")).unwrap();
    let call =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "yarn"}})
            .to_string();
    let command = format!(
        "export AUTOMAP_HOOK_WITHIN=100000; {}",
        text(&plugin["hooks"]["PreToolUse"][0]["hooks"][0]["command"])
    );
    let refuses = || Run::of(station.command("sh").args(["-c", &command]), &call).success().contains("deny");
    assert!(!refuses(), "no bridge is configured");
    station.configure("bridge = '~/bridge'");
    assert!(refuses());
    let installed = station.json(&["hook", "install"])["command"].to_string();
    let settings: Value = serde_json::from_str(
        &station.read("../.claude/settings.json").replace(&installed, "\"automap hook --plugin || true\""),
    )
    .unwrap();
    assert!(!refuses() && settings == plugin, "{settings:#}");
    assert!(include_str!("../../plugin/.claude-plugin/plugin.json").contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn one_person_who_starts_a_fleet_is_told_how_to_bring_agents_and_facts_along() {
    let station = station_with_agents();
    station.ok(&["map"]);
    station.ok(&["setup", "--yes"]);
    assert_eq!(station.run(&["list"]).stderr, "", "a stray map does not make a project a bridge");
    station.add_fact("Depths are in metres.", &[]);

    let shown = station.ok(&["init", "."]);
    assert!(shown.contains("Next: `automap setup`") && shown.contains("copy its MEMORY/ledger"), "{shown}");
    assert!(station.run(&["doctor"]).stdout.contains("the facts of another bridge"));

    let ledger = station.home.join(".local/share/automap/bridge/MEMORY/ledger");
    Run::of(station.command("cp").arg("-r").arg(ledger).arg("MEMORY/"), "").success();
    station.git(&["add", "MEMORY/ledger"]);
    station.git(&["commit", "--message", "Bring my facts"]);
    station.ok(&["setup", "--yes"]);
    assert!(!station.run(&["doctor"]).stdout.contains("another bridge"));
    assert!(station.story("Heron").contains("Depths are in metres."));
}

#[test]
fn a_dotfiles_repository_gets_no_copy_of_a_secret_and_keeps_its_links() {
    let station = station_with_agents();
    station.commit(".gitignore", "config.toml\n");
    station.write("config.toml", "[mcp_servers.tides.env]\nTIDE_TOKEN = 'made-up'\n");
    let link = station.home.join(".codex/config.toml");
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(station.bridge.join("config.toml"), &link).unwrap();
    station.ok(&["setup", "--yes"]);
    assert!(
        station.read("config.toml").contains("automap") && station.git(&["status", "--porcelain"]).is_empty()
    );
    station.ok(&["setup", "--undo"]);
    assert!(link.is_symlink() && !station.read("config.toml").contains("automap"));
}

#[test]
fn hooks_name_the_link_that_an_upgrade_keeps() {
    let station = station_with_agents();
    let link = station.home.join("bin/automap");
    std::os::unix::fs::symlink(station.binaries.join("automap"), &link).unwrap();
    Run::of(station.command("sh").args(["-c", "automap hook install"]), "").success();
    assert!(station.read(OWN[0].0).contains(link.to_str().unwrap()));
}

#[test]
fn a_setup_that_failed_succeeds_later_whatever_formats_git_prefers() {
    let mut station = station_with_agents();
    station.set("GIT_DEFAULT_HASH", "sha256");
    station.set("GIT_DEFAULT_REF_FORMAT", "reftable");
    station.install_program("../bin/git", "exit 1");
    assert_eq!(station.run(&["setup", "--yes"]).code, Some(1));
    std::fs::remove_file(station.home.join("bin/git")).unwrap();
    station.ok(&["setup", "--yes"]);
    station.add_fact("Depths are in metres.", &[]);
    assert!(station.story("Heron").contains("metres"));
}
