//! A change without an operation is evidence.

use crate::support::*;

/// A bridge with one fact, and the paths of its file and its ledger file.
fn promoted(settings: &str) -> (Station, String, String) {
    let (station, id) = Station::with_correction();
    station.commit(".automap.toml", settings);
    let fact = station.promote(&id, &[]);
    let ledger = format!("MEMORY/ledger/{}", station.files_in("MEMORY/ledger")[0]);
    (station, fact, ledger)
}

#[test]
fn every_tampering_is_reported_never_served_and_can_be_restored() {
    for (settings, is_committed) in [("", false), ("curator = 'DESK'", false), ("curator = 'DESK'", true)] {
        for case in ["edit fact", "remove fact", "add fact", "edit ledger", "remove ledger"] {
            let (station, fact, ledger) = promoted(settings);
            let path = if case == "add fact" {
                "MEMORY/permanent/new.md"
            } else if case.ends_with("fact") {
                &fact
            } else {
                &ledger
            };
            let before = station.read(path);
            let altered = if case.starts_with("remove") {
                String::new()
            } else {
                format!("{}\n", before.replace("newquay", "forgery"))
                    + if case == "add fact" { "A forgery." } else { "" }
            };
            if altered.is_empty() {
                std::fs::remove_file(station.bridge.join(path)).unwrap()
            } else {
                station.write(path, &altered)
            }
            if is_committed {
                station.git(&["add", "--force", "--all", "MEMORY"]);
                station.git(&["commit", "--quiet", "--author=Mallow <m@x>", "--message", "Tidy"]);
            }
            let context = format!("{case}, {settings}, committed {is_committed}");
            let alerts = station.alerts("integrity");
            assert!(
                alerts.len() == 1
                    && alerts[0].contains(path)
                    && alerts[0].contains("by Mallow") == is_committed,
                "{context}: {alerts:?}"
            );
            assert_eq!((station.run(&["verify"]).code, station.read(path)), (Some(1), altered), "{context}");
            let served = station.story("Heron") + &station.ok(&["search", "gauge forgery"]);
            assert!(served.contains("host is newquay") && !served.contains("forgery"), "{context}: {served}");

            station.ok(&["memory", "restore"]);
            assert_eq!(
                (station.run(&["verify"]).code, station.read(path), station.git(&["status", "--porcelain"])),
                (Some(0), before, String::new()),
                "{context}"
            );
        }
    }
}

#[test]
fn accepting_makes_the_change_the_truth() {
    let (station, fact, _) = promoted("");
    station.write(
        &fact,
        station.read(&fact).replacen("The gauge reports to newquay.", "It listens on port 9.", 1),
    );
    station.write("MEMORY/permanent/crane.md", "The crane needs two people.\n");
    station.ok(&["memory", "accept"]);
    station.ok(&["verify"]);
    assert!(station.story("Heron").contains("port 9") && station.story("Heron").contains("two people"));
    std::fs::remove_file(station.bridge.join(&fact)).unwrap();
    station.ok(&["memory", "accept", &fact]);
    assert!(!station.story("Heron").contains("port 9"));
}

#[test]
fn accepting_a_removed_ledger_file_purges_its_text() {
    let (station, fact, ledger) = promoted("");
    station.git(&["rm", "--quiet", &ledger]);
    station.git(&["commit", "--quiet", "--message", "Purge"]);
    station.ok(&["memory", "accept"]);
    station.ok(&["verify"]);
    assert_eq!((station.read(&fact).as_str(), column(&station.cards(), "status")), ("", vec!["staged"]));
    assert!(!station.state().join("outbox").join(ledger.rsplit('/').next().unwrap()).exists());
}

#[test]
fn line_endings_are_no_tampering_and_a_later_format_is_kept_and_reported() {
    let (station, fact, ledger) = promoted("curator = 'DESK'");
    station.commit(&fact, station.read(&fact).replace('\n', "\r\n"));
    station.commit(&ledger, station.read(&ledger).replace('\n', "\r\n"));
    station.commit("MEMORY/ledger/later.json", "{\"version\": 2}");
    station.ok(&["verify"]);
    assert!(station.alerts("ledger")[0].contains("format version 2"));
    assert_eq!(column(&station.cards(), "status"), ["promoted"]);
}

#[test]
fn an_agents_promotion_a_settings_edit_a_protected_path_and_a_stray_commit_show() {
    let (mut station, id) = Station::with_correction();
    station.commit(".automap.toml", "[crew]\nHeron = { lanes = ['MAIL'] }\n[integrity]\nprotected = ['ENGINE/*.sh']\n[alerts]\ncommand = ['touch', 'owned']");
    station.commit("MAIL/1.md", letter("Heron", "ALL", "In my lane."));
    assert_eq!(station.alerts("lane").len(), 0);
    station.commit("RELAY/1.md", letter("Heron", "ALL", "Out of it."));
    station.commit("ENGINE/run.sh", "true");
    station.set("CLAUDECODE", "1");
    station.promote(&id, &[]);
    for (kind, words) in [
        ("lane", "RELAY/1.md, outside Heron's lane"),
        ("protected", "by Ines changed ENGINE/run.sh"),
        ("settings-edit", ".automap.toml"),
        ("settings", "ignored: alerts"),
        ("agent-verdict", &id[..8]),
    ] {
        assert!(station.alerts(kind).concat().contains(words), "{kind}: {}", station.map_file());
    }
    assert!(!station.bridge.join("owned").exists());
}

#[test]
fn a_pin_or_a_confirmation_keeps_what_a_later_version_added_to_the_fact() {
    let (station, id) = Station::with_correction();
    station.promote(&id, &[]);
    let ledger = format!("MEMORY/ledger/{}", station.files_in("MEMORY/ledger")[0]);
    let mut operation: serde_json::Value = serde_json::from_str(&station.read(&ledger)).unwrap();
    operation["rulings"][0]["fact"]["season"] = "winter".into();
    let text = format!("{operation:#}\n");
    let name = cartographer_core::base::Id::of("operation/1", &[&text]);

    let (older, _) = Station::with_correction();
    older.commit(&format!("MEMORY/ledger/20260101T000000Z-{name}.json"), text);
    older.ok(&["memory", "pin", &id]);
    older.ok(&["memory", "confirm", &id]);
    older.ok(&["promote", &id, "--text", "The gauge is on newquay."]);
    let [all, seasoned] = ["newquay", "winter"].map(|word| older.git(&["grep", "-l", word, "MEMORY/ledger"]));
    assert!(all.lines().count() > 2 && all == seasoned, "{all}{seasoned}");
}
