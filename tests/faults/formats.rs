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

#[test]
fn what_an_earlier_extractor_quoted_otherwise_keeps_its_one_card_and_its_verdict() {
    let station = Station::new();
    station.configure(transcript::SETTINGS);
    station.commit("LOG/1.md", "Decision: the sign reads “PÅ” on the pump.\n");
    transcript::Transcript::new(&station, "one")
        .prompt("No, the pump signs in with SMTP_PASS=q7Zk2mP9xW4r, not the old login.");
    let mut log = station.json(&["log"]);
    // The same two signals, as a log from before the extractor had a version would hold them.
    let earlier = [
        ("00000000000000a1", "Decision: the sign reads “PŔ on the pump."),
        ("00000000000000b2", "No, it is SMTP_PASS=q7Zk2mP9xW4r."),
    ];
    let mut lines = String::new();
    for (entry, (id, quote)) in log.as_array_mut().unwrap().iter_mut().zip(earlier) {
        entry["id"] = id.into();
        entry["quote"] = quote.into();
        entry["source"].as_object_mut().unwrap().remove("extractor");
        lines += &format!("{entry}\n");
    }
    let state = station.state();
    std::fs::remove_dir_all(state.join("log")).unwrap();
    std::fs::remove_file(state.join("catalog.seal")).unwrap();
    station.write(state.join("log/2026-01-01.jsonl").to_str().unwrap(), lines);

    station.ok(&["reject", earlier[1].0]);
    assert_eq!(
        station.statuses(),
        [(earlier[0].0.into(), "staged".into()), (earlier[1].0.into(), "rejected".into())]
    );
    let cards = station.cards();
    assert!(
        text(&cards[0]["quote"]).contains("“PÅ”")
            && items(&cards[0]["sources"]).len() == 1
            && !cards.to_string().contains("q7Zk"),
        "{cards:#}"
    );
}

/// The state folder is as the first release left it, catalog and all.
#[test]
fn an_upgrade_keeps_every_id_and_every_verdict() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/first-release");
    let station = Station::new();
    station.ok(&["scan"]);
    let state = station.state();
    std::fs::remove_dir_all(state.join("catalog")).unwrap();
    copy(&fixture.join("state"), &state);
    let history = std::fs::read_to_string(fixture.join("history.fast-export")).unwrap();
    Run::of(station.command("git").args(["fast-import", "--quiet"]), &history).success();
    station.git(&["reset", "--quiet", "--hard"]);
    copy(&fixture.join("permanent"), &station.bridge.join("MEMORY/permanent"));

    for line in std::fs::read_to_string(fixture.join("cards.txt")).unwrap().lines() {
        let (id, was) = line.split_once(' ').unwrap();
        let card = &station.json(&["show", id])[0];
        let is_no_signal_now = card["title"] == "The state of the crane";
        assert_eq!(card["status"], if is_no_signal_now { "expired" } else { was }, "{card:#}");
    }
    let queue = station.json(&["list"]);
    assert_eq!(column(&queue, "title"), ["Night ferries: The last ferry leaves at ten"], "{queue:#}");
    station.ok(&["verify"]);
}
