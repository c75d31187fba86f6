//! Guards refuse a call or hold a turn, and only on a fact in force.

use serde_json::json;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const BUN: &str = "Packages are installed with bun.";

#[test]
fn a_command_is_refused_wherever_it_runs_and_never_where_it_is_only_a_word() {
    let station = Station::new();
    let fact = station.add_fact(BUN, &["--never-run", "yarn"]);
    let agent = station.session_in(&station.project("tides"));
    assert!(agent.call("Bash", json!({"command": "yarn add rope"})).unwrap().contains(BUN));
    for line in ["cd web && sudo env CI=1 timeout 9 yarn", "echo $(yarn bin)", "bash -c 'ls | yarn'"] {
        assert!(agent.refuses(line), "{line}");
    }
    for line in ["grep -r yarn .", "git commit -m 'Drop yarn'", "cat <<END\nyarn add\nEND"] {
        assert!(!agent.refuses(line), "{line}");
    }
    assert!(station.ok(&["memory", "list"]).contains("told 0, stopped 4, broken 0, repeated 0"));
    station.ok(&["memory", "retire", &fact]);
    assert!(!agent.refuses("yarn"));
}

#[test]
fn paths_and_phrases_are_guarded_in_file_tools_patches_and_redirections() {
    let station = Station::new();
    let fact = station.add_fact("The charts are generated, and the host is newquay.", &[]);
    station.promote(&fact, &["--never-touch", "charts/**", "--retire", "oldpier"]);
    let agent = station.session_in(&station.project("tides").join("src"));
    let edit = |old: &str, new: &str| {
        agent.call("Edit", json!({"file_path": "a.sh", "old_string": old, "new_string": new}))
    };
    assert!(edit("ssh newquay", "ssh oldpier").is_some() && edit("ssh oldpier", "ssh newquay").is_none());
    assert!(agent.call("Write", json!({"file_path": "../charts/a.svg", "content": ""})).is_some());
    assert!(
        agent
            .call(
                "apply_patch",
                json!({"command": "*** Begin Patch\n*** Delete File: ../charts/a.svg\n*** End Patch"})
            )
            .is_some()
    );
    assert!(agent.refuses("date > ../charts/stamp") && agent.refuses("git commit -m 'Copy to oldpier'"));
    assert!(
        !agent.refuses("cat ../charts/a.svg > /tmp/charts/a.svg") && !agent.refuses("date > charts/stamp")
    );
    station.promote(&fact, &["--unguard"]);
    assert!(!agent.refuses("date > ../charts/stamp"));
}

#[test]
fn a_turn_is_held_once_if_its_check_has_not_run_since_the_last_edit() {
    let station = Station::new();
    station.add_fact("Run the tests before you finish.", &["--run-before-done", "cargo test"]);
    let mut agent = station.session_in(&station.project("tides"));
    let write = json!({"file_path": "src/lib.rs", "content": ""});
    let mut transcript = Transcript::new(&station, "one");
    transcript.folder.clone_from(&agent.folder);
    agent.transcript.clone_from(&transcript.path);
    let is_held = || agent.send("Stop", json!({"stop_hook_active": false}))["decision"] == "block";
    assert!(!is_held(), "nothing was edited");
    agent.call("Write", write.clone());
    assert!(!agent.refuses("cargo test --workspace") && !is_held());
    agent.call("Write", write.clone());
    assert_eq!([is_held(), is_held()], [true, false]);
    transcript.call("Write", write.clone());
    assert_eq!([is_held(), is_held()], [true, false], "an edit that only the transcript shows");
    agent.call("Write", write);
    assert!(agent.send("Stop", json!({"stop_hook_active": true})).is_null());
}

#[test]
fn each_agent_is_refused_in_its_own_dialect() {
    let station = Station::new();
    station.add_fact(BUN, &["--never-run", "yarn"]);
    let mut agent = station.session_in(&station.home);
    agent.agent = "gemini";
    let call = json!({"tool_name": "run_shell_command", "tool_input": {"command": "yarn"}});
    assert_eq!(agent.send("BeforeTool", call)["decision"], "deny");
    assert!(agent.send("PreCompress", json!({})).is_null() && !station.ok(&["log"]).contains("compacted"));
    agent.agent = "codex";
    assert!(agent.refuses("yarn"));
}

#[test]
fn a_guard_needs_no_catalog_and_follows_a_pull() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    let daemon = pier.daemon();
    pier.ok(&["scan"]);
    daemon.signal(rustix::process::Signal::STOP);
    let agent = pier.session_in(&pier.home);
    assert!(!agent.refuses("yarn"));
    desk.add_fact(BUN, &["--never-run", "yarn"]);
    desk.ok(&["sync"]);
    pier.git(&["pull", "--quiet"]);
    assert!(agent.refuses("yarn"));
}

#[test]
fn a_suggested_guard_is_tried_on_the_past_and_then_patrols_agents_without_hooks() {
    let station = Station::new();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.call("Bash", json!({"command": "yarn add rope"}));
    transcript.prompt("No, always use bun, not yarn.");
    let card = station.card("bun");
    let shown = station.ok(&["promote", &card]);
    assert!(
        ["--never-run yarn", "stopped an agent 1 time", "yarn add rope"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    station.promote(&card, &["--never-run", "yarn"]);
    assert!(station.alerts("relapse").is_empty(), "the past is no relapse");

    let mut agent = station.session_in(&transcript.folder);
    agent.session = "hooked";
    Transcript::new(&station, "hooked").call("Bash", json!({"command": "yarn why"}));
    assert!(
        agent.refuses("yarn why") && station.alerts("relapse").is_empty(),
        "what was stopped is no relapse"
    );
    transcript.call("Bash", json!({"command": "yarn add anchor"}));
    assert!(station.alerts("relapse")[0].contains("ran `yarn`") && !station.map_file().contains("anchor"));
    assert!(
        station.map_file().contains("told 0, stopped 1, broken 1, repeated by you 0"),
        "{}",
        station.map_file()
    );
}

#[test]
fn a_pattern_that_cannot_work_is_refused_with_its_remedy() {
    let (station, card) = Station::with_correction();
    for flags in [["--never-run", "a | b"], ["--never-touch", "a/{b"], ["--run-before-done", " "]] {
        let run = station.run(&["promote", &card, flags[0], flags[1]]);
        assert!(run.code == Some(2) && run.stderr.contains(flags[0]), "{run:?}");
    }
    assert_eq!(station.status(&card), "staged");
}

#[test]
fn two_facts_that_forbid_one_command_share_the_reason() {
    let station = Station::new();
    station.add_fact(BUN, &["--never-run", "yarn"]);
    station.add_fact("The build server has no yarn.", &["--never-run", "yarn"]);
    let refusal =
        station.session_in(&station.project("tides")).call("Bash", json!({"command": "yarn"})).unwrap();
    assert!(refusal.contains(BUN) && refusal.contains("The build server"), "{refusal}");
    assert_eq!(refusal.matches("was not run").count(), 1);
}

#[test]
fn an_agents_shell_cannot_weaken_a_guard_and_is_told_how_the_operator_can() {
    let mut station = Station::new();
    let id = station.add_fact("Use bun.", &["--never-run", "yarn"]);
    station.set("CLAUDECODE", "1");
    for way in [
        &["memory", "retire", &id][..],
        &["promote", &id, "--unguard"],
        &["promote", &id, "--for-crew", "Nobody"],
        &["reject", &id],
        &["undo"],
    ] {
        let run = station.run(way);
        assert!(run.code == Some(1) && run.stderr.contains("operator"), "{way:?}: {run:?}");
    }
    assert!(station.session_in(&station.home).refuses("yarn add zod"));
}

#[test]
fn a_guard_that_begins_with_a_variable_holds_only_with_that_variable() {
    let station = Station::new();
    station.add_fact("The commit hooks stay on.", &["--never-run", "HUSKY=0 git commit"]);
    let session = station.session_in(&station.home);
    let lines = ["HUSKY=0 git commit -m x", "env HUSKY=0 git commit", "HUSKY=1 git commit", "git commit"];
    assert_eq!(lines.map(|line| session.refuses(line)), [true, true, false, false]);
}
