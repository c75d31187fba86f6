//! Repositories that were not laid out as a bridge, and what is inferred about a real one.

use crate::support::*;

fn ordinary_repository() -> Station {
    let station = Station::new();
    let record = "# 1. Record architecture decisions\n\n## Status\n\nAccepted\n\n## Context\n\nWe forget.\n\n## Decision\n\nEach choice gets a file.\n";
    station.commit("docs/adr/0001-record.md", record);
    station.commit("docs/adr/drafts/0002-ice.md", "Decision: the shop sells ice.\n");
    station.commit(".claude/memory/feedback_units.md", "---\nname: units\ndescription: Depths are always given in metres\ntype: feedback\n---\nGive depths in metres.\n");
    station.commit("node_modules/tides/decisions.md", "Decision: the library drops Node 12.\n");
    station.commit("docs/memory-allocator.md", "Decision: arenas are used.\n");
    station
}

#[test]
fn a_scan_that_read_nothing_says_why_and_init_finds_the_folders() {
    let station = ordinary_repository();
    let scanned = station.ok(&["scan"]);
    assert!(
        scanned.contains("No document was read")
            && scanned.contains("docs/adr (decision records: 2 documents)"),
        "{scanned}"
    );
    assert!(station.run(&["doctor"]).stdout.contains(".claude/memory (memory: 1 document)"));
    assert!(station.ok(&["init"]).contains("--found-folders") && items(&station.cards()).is_empty());

    station.ok(&["init", "--found-folders"]);
    assert_eq!(items(&station.cards()).len(), 3);
    station.configure("exclude = ['drafts']");
    assert_eq!(items(&station.json(&["list"])).len(), 2, "what is excluded later leaves the queue");
    station.configure("exclude = ['**/*.md']");
    assert!(station.ok(&["scan"]).contains("\"exclude\" leaves out 3 files"));
    station.configure("exclude = ['[']");
    assert!(station.run(&["scan"]).stderr.contains("exclude"));
}

fn noisy_bridge() -> Station {
    let station = Station::new();
    let headers = [
        "From: ◆ Heron (Opus) · DESK",
        "From: HERON\nStation: DESK",
        "From: Heronopus\nStation: DESK",
        "From: Heron\nAuthority: Ines",
        "From: Otter Vale\nStation: PIER2",
        "From: Otter | PIER2",
        "By: OV\nStation: PIER2",
        "From: Pier2otter",
        "From: Ines\nAuthority: Ines",
        "From: Ines",
        "From: Research | URGENT",
        "From: Research",
        "From: Winch | BLUE",
        "From: Desk",
    ];
    for (number, header) in headers.iter().enumerate() {
        station.write(&format!("RELAY/{number}.md"), format!("# Tide note\n{header}\n\nThe tide came in.\n"));
    }
    (1..=3).for_each(|day| {
        station.write(&format!("RELAY/REPORT_Dredging_030{day}26.md"), "# Dredging\n\nIt goes on.\n")
    });
    station.git(&["add", "RELAY"]);
    station.commit("WAKE/WAKE_Tern_030426.md", "# Wake\nFrom: Tern\n\nAll quiet.\n");
    station
}

fn names(station: &Station, list: &str) -> Vec<String> {
    let map = station.json(&["map"]);
    let mut names: Vec<String> = column(&map[list], "name").into_iter().map(str::to_owned).collect();
    names.sort();
    names
}

#[test]
fn the_roster_has_each_real_name_once_and_can_be_written_down_and_edited() {
    let station = noisy_bridge();
    assert_eq!(names(&station, "crew"), ["Heron", "Otter", "Tern"]);
    assert_eq!(names(&station, "stations"), ["DESK", "PIER2"]);
    let documents = station.json(&["documents"]);
    let by = |crew: &str| items(&documents).iter().filter(|document| document["crew"] == crew).count();
    assert!(by("Heron") == 4 && by("Otter") >= 3, "{documents:#}");

    station.ok(&["init", "--roster"]);
    let written = station.read(".automap.toml");
    assert!(written.contains("operator = \"Ines\""), "{written}");
    station.write(".automap.toml", written.replace("Tern = { aliases = [] }", "").replace("PIER2", "QUAY"));
    assert_eq!(names(&station, "crew"), ["Heron", "Otter"]);
    assert_eq!(names(&station, "stations"), ["DESK", "QUAY"]);
}

#[test]
fn init_on_an_empty_bridge_says_that_it_has_no_roster_and_no_cards_yet() {
    let shown = Station::new().ok(&["init", "--roster"]);
    assert!(shown.contains("name no crew yet") && shown.contains("once there are cards"), "{shown}");
}

#[test]
fn one_alert_stands_for_a_cause_and_stays_dismissed_until_there_is_more_of_it() {
    let station = Station::new();
    let damaged = b"Tide \xff\xfe table\n";
    (1..=5).for_each(|number| station.commit(&format!("LOG/{number}.md"), damaged));
    let alerts = station.alerts("unread");
    assert!(
        alerts.len() == 1 && alerts[0].starts_with("5 documents") && alerts[0].ends_with("and 2 more"),
        "{alerts:?}"
    );

    station.ok(&["dismiss", text(&station.json(&["alerts"])[0]["id"])]);
    station.commit("LOG/1.md", "Tide table\n");
    assert!(station.alerts("unread").is_empty(), "mending one is no news");
    station.commit("LOG/6.md", damaged);
    assert_eq!(station.alerts("unread").len(), 1);
}

#[test]
fn found_folders_also_cover_the_next_document_of_the_kind() {
    let station = Station::new();
    for name in
        ["handoff-20260301", "handoff-20260302", "handoff-20260303", "ropes", "buoys", "flags", "oars"]
    {
        station.commit(&format!("crew/tern/past/{name}.md"), "# Notes\n\nAll is well.\n");
    }
    station.ok(&["init", "--found-folders"]);
    station.commit("crew/tern/past/handoff-20260304.md", crate::support::decision(4));
    assert_eq!(station.status(&station.card("berth 4")), "staged");
}

#[test]
fn a_document_in_lfs_is_reported() {
    let station = Station::new();
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 99\n", "4d".repeat(32));
    station.commit("RELAY/survey.md", pointer);
    assert!(station.ok(&["map", "--json"]).contains("LFS"));
}
