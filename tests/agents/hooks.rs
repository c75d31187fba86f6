//! Claude Code's hooks.

use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

/// The context that the hook adds.
fn hook(station: &Station, event: &str, transcript: &Transcript) -> String {
    let input = json!({"hook_event_name": event, "session_id": "one", "transcript_path": transcript.path, "cwd": "/srv/harbour", "source": "compact"});
    let output = Run::of(station.command("automap").arg("hook"), &input.to_string()).success();
    serde_json::from_str::<Value>(&output)
        .map(|output| text(&output["hookSpecificOutput"]["additionalContext"]).to_owned())
        .unwrap_or_default()
}

#[test]
fn it_briefs_nudges_once_for_each_context_and_records_phases() {
    for settings in [SETTINGS.to_owned(), SETTINGS.replace("'~/sessions'", "")] {
        let mut station = Station::new();
        station.configure(&settings);
        station.set("AUTOMAP_CREW", "Otter");
        station.add_fact("The gate is locked at night.", &[]);
        let transcript = Transcript::new(&station, "one");
        let _daemon = station.daemon();
        station.ok(&["scan"]);
        // On a loaded machine the hook rightly gives up, so it is asked until it answers.
        wait_for("the story", || hook(&station, "SessionStart", &transcript).contains("Story for Otter"));
        let nudges = || {
            station
                .ok(&["log", "--json"])
                .lines()
                .filter(|line| line.contains("\"nudged\"") && !line.contains("null"))
                .count()
        };
        for (tokens, expected) in [(100_000, 0), (150_000, 1), (160_000, 1), (0, 1), (170_000, 2)] {
            if tokens == 0 {
                transcript.compact()
            } else {
                transcript.reply("opus", "Working.", tokens)
            }
            let before = nudges();
            let context = hook(&station, "UserPromptSubmit", &transcript);
            wait_for("the nudge", || nudges() == expected);
            assert!(
                context.is_empty() || (before < expected && context.contains("write the SHEET now")),
                "{context}"
            );
        }
        assert_eq!(
            [hook(&station, "PreCompact", &transcript), hook(&station, "SessionEnd", &transcript)],
            ["", ""]
        );
        wait_for("the phases", || {
            ["about to be compacted", "Session one ended"]
                .iter()
                .all(|phase| station.ok(&["log"]).contains(phase))
        });
    }
}

#[test]
fn a_guessed_window_nudges_nobody() {
    let station = Station::new();
    let transcript = Transcript::new(&station, "one");
    transcript.reply("opus", "Working.", 190_000);
    assert_eq!(hook(&station, "UserPromptSubmit", &transcript), "");
}

#[test]
fn it_exits_0_whatever_is_wrong_and_briefs_from_the_rulebook_when_the_daemon_hangs() {
    let station = Station::new();
    station.add_fact("The gate is locked at night.", &[]);
    for (arguments, input) in [
        (&["hook", "--nonsense"][..], "{}"),
        (&["hook"], "not json"),
        (&["hook"], ""),
        (&["--bridge", "/nowhere", "hook"], "{\"hook_event_name\":\"SessionStart\"}"),
    ] {
        let answer = Run::of(station.command("automap").args(arguments), input).success();
        assert!(answer.is_empty() || answer.starts_with("{\"systemMessage\":"), "{answer}");
    }
    let mut waiting =
        station.command("automap").arg("hook").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _never_closed = waiting.stdin.take();
    assert!(waiting.wait().unwrap().success());

    let daemon = station.daemon();
    daemon.signal(rustix::process::Signal::STOP);
    let transcript = Transcript::new(&station, "one");
    wait_for("the story", || hook(&station, "SessionStart", &transcript).contains("The gate is locked"));
}

#[test]
fn install_and_uninstall_keep_all_else() {
    let station = Station::new();
    let own = json!({"model": "opus", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "automap hook | tee log"}]}]}, "permissions": {"allow": ["Read"], "deny": ["Bash(automap promote:*)"]}});
    station.write("../.claude/settings.json", own.to_string());
    let settings = || serde_json::from_str::<Value>(&station.read("../.claude/settings.json")).unwrap();
    (0..2).for_each(|_| drop(station.ok(&["hook", "install", "--deny-verdicts", "--crew", "Otter"])));
    assert_eq!(
        (items(&settings()["hooks"]["SessionStart"]).len(), &settings()["permissions"]["deny"][1]),
        (2, &json!("Bash(automap promote:*)"))
    );
    let installed = text(&settings()["hooks"]["SessionStart"][1]["hooks"][0]["command"]).to_owned();
    wait_for("the story", || {
        Run::of(
            station.command("sh").current_dir("/").args(["-c", &installed]),
            "{\"hook_event_name\":\"SessionStart\"}",
        )
        .success()
        .contains("Story for Otter")
    });
    station.ok(&["hook", "uninstall"]);
    assert_eq!(settings(), own);
    station.write("../.claude/settings.json", "{broken");
    assert_eq!(
        (station.run(&["hook", "install"]).code, station.read("../.claude/settings.json").as_str()),
        (Some(1), "{broken")
    );
}
