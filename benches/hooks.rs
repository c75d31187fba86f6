//! What each hook costs beside a guard check, and what a replay costs, with much history and many facts.

use serde_json::{Value, json};

use crate::probe::{SETTLING, milliseconds, typical};
use crate::support::Station;
use crate::support::transcript::{SETTINGS, Transcript};

const FACTS: usize = 2000;
const CALLS: usize = 50_000;

/// Every second fact has a guard, and every tenth one with a pattern.
fn keep_facts(station: &Station) {
    let mut prose = crate::bridge::Prose::new();
    let facts = (0..FACTS).map(|number| {
        let text =
            format!("Always {} in berth {number}.", [(); 10].map(|()| prose.word().to_owned()).join(" "));
        let guards = match number % 10 {
            0 => json!([{"on": "command", "pattern": format!("^moor{number} .*--(fast|slow)")}]),
            2 | 4 | 6 | 8 => json!([{"on": "command", "words": [format!("tool{number} --force")]}]),
            _ => json!([]),
        };
        (text, guards)
    });
    crate::ledger::promote_all(station, facts);
}

fn report(station: &Station, daemon: &str) {
    let time = |event: &str, mut fields: Value| {
        (fields["hook_event_name"], fields["session_id"], fields["cwd"]) =
            (event.into(), "bench".into(), json!(station.home));
        typical(station, &["hook"], &fields.to_string())
    };
    let guard = time(
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "cargo test && git status"}}),
    );
    let prompt = time("UserPromptSubmit", json!({"prompt": "no, don't round the depths in the tide table"}));
    let start = time("SessionStart", json!({"source": "startup"}));
    println!(
        "  {daemon} the daemon: guard {guard:.1} ms, prompt {prompt:.1} ms ({:.1} guards), start {start:.1} ms ({:.1} guards)",
        prompt / guard,
        start / guard
    );
}

pub(crate) fn run() {
    let station = Station::new();
    station.configure(SETTINGS);
    crate::prompts::write_sessions(&station, 100_000);
    for session in 0..CALLS / 500 {
        let mut transcript = Transcript::new(&station, &format!("calls-{session}"));
        transcript.folder.clone_from(&station.bridge);
        (0..500).for_each(|call| {
            transcript.call(
                "Bash",
                json!({"command": format!("cd part{call} && git add . && git commit -m 'step {session}'")}),
            )
        });
    }
    keep_facts(&station);
    station.ok(&["scan"]);
    println!(
        "100,000 prompts, {} facts, {} guards",
        station.json(&["status"])["facts"],
        crate::support::items(&station.json(&["guards"])).len()
    );

    report(&station, "without");
    let replay = milliseconds(|| _ = station.ok(&["guards", "replay", "--never-run", "git commit --amend"]));
    println!("  a replay of {CALLS} calls: {replay:.0} ms");
    let _daemon = station.daemon();
    std::thread::sleep(SETTLING);
    report(&station, "with");
}
