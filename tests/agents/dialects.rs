//! Each agent is set up, and answered, in its own way.

use serde_json::{Value, json};

use crate::support::{Run, Station};

fn hook(station: &Station, flags: &[&str], input: &Value) -> Value {
    serde_json::from_str(
        &Run::of(
            station.command("automap").args(["hook", "--within", "100000"]).args(flags),
            &input.to_string(),
        )
        .success(),
    )
    .unwrap_or_default()
}

#[test]
fn cursor_is_answered_once_whichever_hooks_it_runs() {
    let station = Station::new();
    let project = station.project("tides");
    station.add_fact("Use bun.", &["--never-run", "yarn", "--for-project", project.to_str().unwrap()]);
    let call = json!({"hook_event_name": "preToolUse", "cursor_version": "2", "conversation_id": "one", "workspace_roots": [project], "tool_name": "Shell", "tool_input": {"command": "yarn"}});
    assert_eq!(
        hook(&station, &[], &call)["user_message"].as_str().map(|line| line.starts_with("Use bun.")),
        Some(true)
    );
    station.ok(&["hook", "install", "--agent", "cursor"]);
    assert!(
        hook(&station, &[], &call).is_null()
            && hook(&station, &["--agent", "cursor"], &call)["permission"] == "deny"
    );
}

#[test]
fn setup_connects_the_other_four_and_undo_leaves_nothing() {
    let station = Station::new();
    station.install_program("../bin/systemctl", "");
    let own = [
        ("../.openclaw/openclaw.json", "{\n  // mine\n  agents: {},\n}\n"),
        ("../.cursor/a", ""),
        ("../.copilot/a", ""),
        ("../.config/opencode/a", ""),
    ];
    own.iter().for_each(|(path, text)| station.write(path, text));
    station.ok(&["setup", "--yes"]);
    let doctor = station.run(&["doctor"]).stdout;
    for name in ["GitHub Copilot CLI", "Cursor", "OpenCode", "OpenClaw"] {
        assert!(doctor.contains(&format!("{name}: installed in")), "{doctor}");
    }
    station.ok(&["setup", "--undo"]);
    assert_eq!(station.read(own[0].0), own[0].1);
    assert_eq!(
        [".openclaw", ".cursor", ".copilot", ".config/opencode"]
            .map(|folder| station.files_in(&format!("../{folder}")).len()),
        [1; 4]
    );
}

#[test]
fn a_window_that_a_hook_states_replaces_the_guess() {
    let station = Station::new();
    station.configure("[sessions]\npaths = ['~/sessions']");
    crate::support::transcript::Transcript::new(&station, "one").reply("opus", "Done.", 150_000);
    station
        .session_in(&station.home)
        .send("Stop", json!({"context_window": {"context_window_size": 1_000_000}}));
    assert_eq!(station.json(&["map"])["sessions"][0]["context"]["percent"], 15.0);
}
