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
