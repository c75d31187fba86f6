//! What was stored under format 1 opens whole. The fixture is never regenerated.

use std::path::Path;

use crate::support::*;

fn copy(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        std::fs::create_dir_all(target.parent().unwrap()).unwrap();
        std::fs::copy(entry.path(), target).unwrap();
    }
}

#[test]
fn the_ledger_memory_folder_and_session_log_of_format_1_open() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/format-1");
    let mut station = Station::new();
    station.set("AUTOMAP_NOW", "2026-03-13T00:00:00Z");
    station.ok(&["scan"]);
    copy(&fixture.join("log"), &station.state().join("log"));
    copy(&fixture.join("bridge"), &station.bridge);
    station.git(&["add", "--force", "RELAY", "MEMORY", ".automap.toml"]);
    station.git(&["commit", "--quiet", "--message", "Import"]);

    let cards = station.cards();
    let mut found: Vec<String> = items(&cards)
        .iter()
        .map(|card| format!("{} {} {}\n", text(&card["id"]), text(&card["status"]), text(&card["title"])))
        .collect();
    found.sort();
    assert_eq!(found.concat(), std::fs::read_to_string(fixture.join("cards.txt")).unwrap());
    station.ok(&["verify"]);
    let story = station.story("Otter");
    assert!(
        ["host is newquay", "\"oldpier\" is retired", "selling ice"].iter().all(|part| story.contains(part)),
        "{story}"
    );
    assert_eq!(station.json(&["memory", "stats"])["facts"][0]["used"], 1);
    assert!(!station.ok(&["log"]).contains("later version"));
}

/// The expected ids are those that the first release logged for this input.
#[test]
fn the_ids_of_commit_messages_and_codex_records_are_frozen() {
    let mut station = Station::new();
    station.configure("[sessions]\npaths = ['~/sessions']");
    station.set("GIT_AUTHOR_DATE", "2026-03-12T09:00:00Z");
    for message in ["Context is at 80% | Heron DESK", "Context is at 90%"] {
        station.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }
    let rollout = [
        r#""session_meta","payload":{"id":"r1","cwd":"/srv/harbour"}"#,
        r#""event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":90000},"model_context_window":100000}}"#,
        r#""compacted","payload":{}"#,
        r#""event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":190000}}}"#,
        r#""event_msg","payload":{"type":"user_message","message":"No, it's \"newquay\", not oldpier.\n\tCafe\u0301 \\ 潮"}"#,
    ];
    station.write("../sessions/rollout.jsonl", rollout.map(|rest| format!("{{\"type\":{rest}}}\n")).concat());

    let log = station.json(&["log"]);
    let signals = items(&log).iter().filter(|entry| entry["event"] == "signal");
    let ids: Vec<_> = signals.map(|entry| (text(&entry["id"]), text(&entry["source"]["key"]))).collect();
    let expected = [
        ("e1719f9dcf6c9c23", "2026-03-12T09:00:00Z"),
        ("af402095e29ad9b2", "2026-03-12T09:00:00Z"),
        ("b77b3b9c435505db", "9c47d0d64894380c"),
        ("ee7159563b99808b", "651629336c401832"),
        ("abe017272cf83f61", "036540654204ac46"),
        ("326d845147da149e", "c8d8d72f28c2d76b"),
    ];
    assert_eq!(ids, expected);
}
