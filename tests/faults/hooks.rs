//! Whatever is broken, a guard holds or the operator is told, and a hook harms nothing.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const BUN: &str = "Packages are installed with bun.";

fn guarded() -> Station {
    let station = Station::new();
    station.add_fact(BUN, &["--never-run", "yarn"]);
    station
}

fn yarn(session: &str) -> String {
    let input = json!({"command": "yarn", "description": "NOTE"});
    json!({"hook_event_name": "PreToolUse", "session_id": session, "tool_name": "Bash", "tool_input": input})
        .to_string()
}

/// Run from outside the bridge, as an installed hook is.
fn hook(station: &Station, flags: &[&str], input: &str) -> Value {
    let mut command = station.command("automap");
    command.current_dir("/").env("TMPDIR", &station.home).args(["hook", "--within", "100000"]).args(flags);
    serde_json::from_str(&Run::of(&mut command, input).success()).unwrap_or_default()
}

fn is_refusal(answer: &Value) -> bool {
    answer["hookSpecificOutput"]["permissionDecision"] == "deny"
}

/// The call is refused each time, and the first answer of a session names `cause`.
#[track_caller]
fn assert_still_guarded(station: &Station, flags: &[&str], cause: &str) {
    let [first, second] = [(); 2].map(|()| hook(station, flags, &yarn(cause)));
    assert!(is_refusal(&first) && is_refusal(&second), "{first} {second}");
    assert!(
        text(&first["systemMessage"]).contains(cause) && second["systemMessage"].is_null(),
        "{first} {second}"
    );
}

#[test]
fn guards_hold_under_broken_settings_variables_and_flags() {
    let mut station = Station::new();
    let good = "bridge = '~/bridge'\nstate_dir = '~/kept'\n[sessions.crew_by_folder]\n'/srv' = 'Otter'\n";
    station.configure(good);
    station.add_fact(BUN, &["--never-run", "yarn"]);
    station.add_fact("Otter leaves npm alone.", &["--never-run", "npm", "--for-crew", "Otter"]);
    for (broken, cause) in [(format!("{good}[map]\nshedule = 1"), "shedule"), (format!("{good}[map"), "TOML")]
    {
        station.configure(&broken);
        assert_still_guarded(&station, &[], cause);
        assert!(is_refusal(&hook(&station, &["--plugin"], &yarn("plugin"))));
        assert!(
            station.session_in(Path::new("/srv")).refuses("npm ci"),
            "the last good settings name the crew"
        );
    }
    station.configure("brigde = '~/bridge'\nstate_dir = '~/kept'");
    assert_still_guarded(&station, &[], "brigde");
    station.configure(good);
    assert_still_guarded(&station, &["--nonsense"], "nonsense");
    assert_still_guarded(&station, &["--agent", "clod"], "clod");
    station.set("AUTOMAP__CARDS__THRESHOLD", "high");
    assert_still_guarded(&station, &[], "AUTOMAP__CARDS__THRESHOLD");
}

#[test]
fn guards_hold_while_the_bridge_is_corrupt_unmounted_or_moved() {
    let station = guarded();
    let flags = ["--bridge", station.bridge.to_str().unwrap()];
    let moved = station.home.join("moved");
    // As on a station that has the fact only from git.
    fs::remove_dir_all(station.state().join("outbox")).unwrap();
    assert!(is_refusal(&hook(&station, &flags, &yarn("whole"))));

    fs::rename(station.bridge.join(".git/objects"), &moved).unwrap();
    fs::create_dir(station.bridge.join(".git/objects")).unwrap();
    station.run(&["scan"]);
    assert_still_guarded(&station, &flags, "cannot be read");
    fs::remove_dir_all(station.bridge.join(".git/objects")).unwrap();
    fs::rename(&moved, station.bridge.join(".git/objects")).unwrap();

    fs::rename(&station.bridge, &moved).unwrap();
    assert_still_guarded(&station, &flags, "does not exist");
    let start = hook(&station, &flags, r#"{"hook_event_name": "SessionStart"}"#);
    assert!(text(&start["hookSpecificOutput"]["additionalContext"]).contains(BUN));

    station.git(&["init", "--quiet"]);
    fs::create_dir(&station.bridge).unwrap();
    assert_still_guarded(&station, &flags, "no longer a git repository");
    fs::remove_dir(&station.bridge).unwrap();

    station.ok(&["--bridge", moved.to_str().unwrap(), "scan"]);
    assert!(is_refusal(&hook(&station, &flags, &yarn("moved"))), "the state has moved with the bridge");
}

#[test]
fn a_fact_whose_ledger_file_was_altered_or_removed_guards_in_a_new_clone() {
    for removes in [false, true] {
        let station = guarded();
        let path = station.git(&["ls-files", "MEMORY/ledger"]);
        if removes {
            station.git(&["rm", "--quiet", &path]);
            station.git(&["commit", "--quiet", "--message", "Tidy up"]);
        } else {
            station.commit(&path, station.read(&path).replace("bun", "Bun"));
        }
        let clone = station.home.join("clone");
        let flags = ["--bridge", clone.to_str().unwrap()];
        station.git(&["clone", "--quiet", ".", flags[1]]);
        assert!(is_refusal(&hook(&station, &flags, &yarn("one"))));
        station.add_fact("The gate is locked at night.", &[]);
        station.git(&["-C", flags[1], "pull", "--quiet"]);
        assert!(is_refusal(&hook(&station, &flags, &yarn("one"))));
    }
}

#[test]
fn odd_and_huge_input_is_checked_and_what_cannot_be_is_told_once() {
    let station = guarded();
    let flags = ["--bridge", station.bridge.to_str().unwrap()];
    for note in [r"\ud83d", &"}".repeat(33 << 20)] {
        assert!(is_refusal(&hook(&station, &flags, &yarn("one").replace("NOTE", note))));
    }
    assert!(station.alerts("hook").is_empty());
    let [first, second] = [(); 2].map(|()| hook(&station, &flags, "\"Mrs Zebrawood\""));
    assert!(
        text(&first["systemMessage"]).contains("without your guards") && second.is_null(),
        "{first} {second}"
    );
    assert!(!station.alerts("hook")[0].contains("Zebrawood"));
    let [first, second] = [(); 2].map(|()| hook(&station, &["--bridge", "/nowhere"], &yarn("one")));
    assert!(text(&first["systemMessage"]).contains("/nowhere") && second.is_null(), "{first} {second}");
}

#[test]
fn notes_that_the_state_folder_does_not_take_are_kept_elsewhere() {
    let mut station = Station::new();
    station.set("TMPDIR", station.home.clone().to_str().unwrap());
    station.add_fact("Run the tests before you finish.", &["--run-before-done", "cargo test"]);
    station.add_fact("The tide tables live in the almanac database.", &[]);
    fs::write(station.state().join("contexts"), "not a folder").unwrap();
    let agent = station.session_in(&station.project("tides"));
    let is_reminded =
        || agent.prompt("where are the tide tables in the almanac database").contains("almanac");
    assert_eq!([is_reminded(), is_reminded()], [true, false]);
    agent.call("Write", json!({"file_path": "src/lib.rs", "content": ""}));
    let is_held = || agent.send("Stop", json!({}))["decision"] == "block";
    assert_eq!([is_held(), is_held()], [true, false]);
}

#[test]
fn twenty_sessions_that_start_at_once_get_the_facts_while_the_catalog_is_taken() {
    let station = guarded();
    let lock = fs::File::open(station.state().join("catalog.lock")).unwrap();
    lock.lock().unwrap();
    let start = |session: usize| {
        let input = json!({"hook_event_name": "SessionStart", "session_id": session.to_string()});
        Run::of(station.command("automap").arg("hook"), &input.to_string()).success()
    };
    std::thread::scope(|scope| {
        let starts: Vec<_> = (0..20).map(|session| scope.spawn(move || start(session))).collect();
        starts.into_iter().for_each(|start| assert!(start.join().unwrap().contains(BUN)));
    });
}

#[test]
fn only_an_abort_while_it_opens_is_blamed_on_the_catalog() {
    use rustix::process::{Pid, Signal, kill_process};
    let station = guarded();
    let mark = station.state().join("catalog.crashed");
    let end_while_opening = |signal: Signal| {
        // sled's own lock keeps the hook in the middle of opening.
        let sled = fs::File::open(station.state().join("catalog/db")).unwrap();
        sled.lock().unwrap();
        let _ = fs::remove_file(&mark);
        // Only a hook without a story at hand opens the catalog.
        let _ = fs::remove_dir_all(station.state().join("ready"));
        let mut command = station.command("automap");
        command.current_dir(&station.home).arg("--bridge").arg(&station.bridge);
        let mut hook = command.args(["hook", "--within", "100000"]).stdin(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(br#"{"hook_event_name": "SessionStart"}"#).unwrap();
        wait_for("the opening", || mark.exists());
        kill_process(Pid::from_child(&hook), signal).unwrap();
        assert!(!hook.wait().unwrap().success());
    };
    (0..4).for_each(|_| end_while_opening(Signal::KILL));
    assert!(station.alerts("catalog").is_empty());
    // The signal may come before its handler.
    wait_for("the mark", || {
        end_while_opening(Signal::ABORT);
        mark.metadata().unwrap().len() > 0
    });
    assert!(station.alerts("catalog")[0].contains("crashed"));
}

fn holds(path: &Path, word: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), word)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(word),
    }
}

#[test]
fn a_deleted_transcripts_prompts_leave_the_state_folder() {
    for is_damaged in [false, true] {
        let station = guarded();
        station.configure(SETTINGS);
        let [gone, kept] = ["gone", "kept"].map(|session| Transcript::new(&station, session));
        let prompt = "please look at the letter for Mrs Zebrawood";
        gone.prompt(prompt);
        kept.prompt("please look at the letter for Mr Yarrow");
        station.session_in(&gone.folder).prompt(prompt);
        station.ok(&["search", "letter"]);
        assert!(holds(&station.state(), "Zebrawood"));
        if is_damaged {
            let seal = station.state().join("catalog.seal");
            let mut sealed: Value = serde_json::from_slice(&fs::read(&seal).unwrap()).unwrap();
            sealed["generation"] = 1_000_000.into();
            fs::write(seal, sealed.to_string()).unwrap();
        }
        fs::remove_file(&gone.path).unwrap();
        station.ok(&["scan"]);
        assert!(!holds(&station.state(), "Zebrawood") && holds(&station.state(), "Yarrow"));
        assert_eq!(station.alerts("catalog").len(), usize::from(is_damaged));
    }
}
