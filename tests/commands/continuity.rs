//! What lasts across a forgetting: the plan, rotation scores, an inferred story, cycles and identities.

use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

/// A session in the middle of a plan, with two standing instructions.
fn at_work(station: &Station, folder: &std::path::Path) -> Transcript {
    station.configure(SETTINGS);
    let mut transcript = Transcript::new(station, "one");
    transcript.folder = folder.to_owned();
    transcript.prompt("Never touch the tide tables. Always give depths in metres.");
    transcript.reply("opus", "Understood.", 1000);
    let steps = [
        ("Sound the channel", "completed"),
        ("Redraw the harbour chart", "in_progress"),
        ("Post the notice to mariners", "pending"),
    ];
    transcript.call(
        "TodoWrite",
        json!({"todos": steps.map(|(content, status)| json!({"content": content, "status": status}))}),
    );
    transcript.call(
        "Edit",
        json!({"file_path": folder.join("src/chart.rs"), "old_string": "a", "new_string": "b"}),
    );
    transcript
}

const SUMMARY: &str = "The user wants depths given in metres. We are redrawing the harbour chart.";

fn days_ago(station: &mut Station, days: i64) {
    station.set("GIT_AUTHOR_DATE", &format!("{}Z", &in_days(-days)[..19]));
}

fn sheet(items: &[&str]) -> String {
    format!("# SHEET\n# From: ◈ Heron (Opus) | DESK\n\n## Open items\n- {}\n", items.join("\n- "))
}

#[test]
fn the_work_is_given_back_in_its_own_project_and_nowhere_else() {
    let mut station = Station::new();
    station.set("AUTOMAP_CREW", "Heron");
    let (harbour, other) = (station.project("work/harbour"), station.project("else/harbour"));
    let transcript = at_work(&station, &harbour);
    transcript.compact_to(SUMMARY);
    let mut session = station.session_in(&harbour);
    session.transcript.clone_from(&transcript.path);
    let carried = session.start("compact");
    let parts = [
        "Never touch the tide tables",
        "In progress: Redraw the harbour chart",
        "To do: Post the notice",
        "src/chart.rs",
    ];
    assert!(
        parts.iter().all(|part| carried.contains(part))
            && !carried.contains("metres")
            && !carried.contains("Sound the"),
        "{carried}"
    );
    assert!(session.start("resume").contains(parts[1]));

    let mut next = station.session_in(&harbour.join("src"));
    next.session = "two";
    assert!(next.start("startup").contains("depths in metres") && !next.start("clear").contains(parts[1]));
    next.folder = other;
    station.ok(&["scan"]);
    let elsewhere = [
        next.start("startup"),
        station.story("Heron"),
        station.map_file(),
        station.ok(&["identity"]),
        station.ok(&["rotations"]),
        station.ok(&["sheet"]),
    ];
    assert!(
        elsewhere
            .iter()
            .all(|text| ["tide tables", "the notice", "chart.rs"].iter().all(|part| !text.contains(part))),
        "{elsewhere:#?}"
    );

    transcript.call("TodoWrite", json!({"todos": []}));
    transcript.reply("opus", "All done.", 2000);
    next.folder = harbour;
    assert!(!next.start("startup").contains("unfinished"));
}

#[test]
fn a_compaction_is_scored_by_what_its_summary_keeps() {
    let station = Station::new();
    let fact = station.add_fact("The gate is locked at night.", &[]);
    station.add_fact("Flags go up at eight.", &["--for-project", "lighthouse"]);
    let transcript = at_work(&station, &station.project("harbour"));
    transcript.compact_to(SUMMARY);
    transcript.compact_to(&format!(
        "{SUMMARY} The tide tables must not be touched. Next, post the notice to mariners. See fact {}.",
        &fact[..8]
    ));
    transcript.compact();
    let run = station.run(&["rotations", "--json"]);
    let rotations: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(
        column(&rotations[0]["lost"], "text"),
        ["Never touch the tide tables", "Post the notice to mariners", "The gate is locked at night."]
    );
    assert_eq!(
        json!([rotations[0]["session"], rotations[0]["score"], rotations[1]["score"], rotations[2]]),
        json!(["one", 0.4, 1.0, null])
    );
    assert!(run.stderr.contains("1 compaction left no summary"));
    assert!(station.ok(&["map"]).contains("scores of Heron, oldest first: 0.4 → 1.0"));
}

#[test]
fn a_handoff_is_scored_against_its_successor_whether_or_not_that_overwrites_it() {
    for second in ["WAKE/SHEET_Heron.md", "WAKE/SHEET_Heron_2.md"] {
        let mut station = Station::new();
        days_ago(&mut station, 3);
        station.commit(
            "WAKE/SHEET_Heron.md",
            sheet(&["Paint the crane", "Mend the north gate", "Order winter salt", "Dredge berth four"]),
        );
        days_ago(&mut station, 2);
        station.commit("MAIL/1.md", letter("Otter", "Heron", "I mended the north gate this morning."));
        days_ago(&mut station, 1);
        station.commit(second, sheet(&["Finish painting the crane", "Dredge berth four"]));
        let rotations = station.json(&["rotations", "--crew", "heron"]);
        assert_eq!(
            (column(&rotations, "session"), &rotations[0]["score"], column(&rotations[0]["lost"], "text")),
            (vec![second], &json!(0.75), vec!["Order winter salt"])
        );
        assert!(station.story("Heron").contains("nothing says that it was finished: Order winter salt"));
    }
}

#[test]
fn finished_work_is_not_briefed_as_open() {
    let mut station = Station::new();
    days_ago(&mut station, 2);
    station.commit("LOG/old.md", "# Notes\n\nDone: the crane is painted.\n");
    days_ago(&mut station, 1);
    station.commit(
        "WAKE/SHEET_Heron.md",
        sheet(&["Paint the crane", "Replace the gauge battery before the spring tides", "Order winter salt"]),
    );
    days_ago(&mut station, 0);
    station.commit(
        "MAIL/1.md",
        letter("Otter", "ALL", "The gauge battery is replaced. I have not ordered the winter salt yet."),
    );
    let story = station.story("Heron");
    assert!(story.contains("reported as finished in MAIL/1.md") && !story.contains("battery"), "{story}");
    assert!(story.contains("Open: Paint the crane") && story.contains("Open: Order winter salt"));
}

#[test]
fn without_a_handoff_the_story_is_inferred_and_names_a_loop() {
    let mut station = Station::new();
    days_ago(&mut station, 1);
    for number in 0..10 {
        station.commit(
            &format!("ENGINE/crane/{number}.md"),
            format!("# Crane trial {number}\n# From: ◈ Heron (Opus) | DESK\n\nIt creaks.\n"),
        );
    }
    days_ago(&mut station, 0);
    station
        .commit("ENGINE/crane/last.md", letter("Heron", "Otter", "## Next steps\n- Grease the slewing ring"));
    let story = station.story("Heron");
    let parts = [
        "is inferred from your latest",
        "Wrote to Otter",
        "Open: Grease the slewing ring (inferred",
        "caught in a loop",
    ];
    assert!(parts.iter().all(|part| story.contains(part)), "{story}");
    assert!(!story.contains("Crane trial"), "those are of earlier days");
    assert_eq!(station.json(&["map"])["crew"][0]["is_inferred"], true);
}

#[test]
fn lace_checks_the_boot_files_and_ties_only_what_is_confirmed() {
    let mut station = Station::new();
    let check = |station: &Station, name: &str| {
        let checks: Value =
            serde_json::from_str(&station.run(&["lace", "--crew", "Otter", "--json"]).stdout).unwrap();
        let check = items(&checks).iter().find(|check| check["check"] == name).unwrap();
        format!("{} {}", text(&check["state"]), text(&check["detail"]))
    };
    days_ago(&mut station, 40);
    station.commit("ENGINE/tools.toml", "old = true");
    days_ago(&mut station, 0);
    station.commit(CORRECTION_PATH, CORRECTION);
    station.write(
        ".automap.toml",
        "boot_files = ['RELAY/*_{crew}.md', 'ENGINE/tools.toml', 'WAKE/none.md']\n[upkeep]\nboot_bytes = 100",
    );
    let boot = check(&station, "boot files");
    assert!(
        ["loose", "tools.toml is stale", "none.md is missing", "over the budget of 100"]
            .iter()
            .all(|part| boot.contains(part)),
        "{boot}"
    );
    station.write(".automap.toml", "boot_files = ['RELAY/*_{crew}.md']");
    assert!(
        check(&station, "boot files").starts_with("tied")
            && station.story("Otter").contains(&format!("bridge: {CORRECTION_PATH}"))
    );
    assert!(["last correction", "lessons"].iter().all(|name| check(&station, name).starts_with("question")));
    station.promote(&station.card("newquay"), &[]);
    assert!(["last correction", "lessons"].iter().all(|name| check(&station, name).starts_with("tied")));
}

#[test]
fn a_cycle_keeps_its_order_outlives_the_catalog_and_alerts_when_it_stalls() {
    let mut station = Station::new();
    station.write(".automap.toml", "[cycles]\nheartbeat = ['pull', 'mail', 'report']");
    let cycle = |station: &Station, crew: &str, more: &[&str]| {
        station.run(&[&["cycle", "heartbeat", "--json", "--crew", crew], more].concat())
    };
    let standing = |run: Run| {
        let view: Value = serde_json::from_str(&run.success()).unwrap();
        json!([view["completed"], view["remaining"], view["next"]])
    };
    assert_eq!(
        standing(cycle(&station, "Heron", &["--done", "pull", "--note", "two letters"])),
        json!([["pull"], ["mail", "report"], "mail"])
    );
    assert_eq!(
        ["report", "pull", "nap"].map(|phase| cycle(&station, "Heron", &["--done", phase]).code),
        [Some(1); 3]
    );
    assert_eq!(standing(cycle(&station, "Otter", &[]))[2], "pull");
    std::fs::remove_dir_all(station.state().join("catalog")).unwrap();
    assert!(
        station.story("heron").contains("next is mail. Done, the last just now: pull (two letters)")
            && station.alerts("cycle").is_empty()
    );
    station.set("AUTOMAP_NOW", &in_days(1));
    assert!(station.alerts("cycle")[0].contains("Heron's cycle heartbeat has stalled"));
    cycle(&station, "Heron", &["--done", "mail"]).success();
    assert_eq!(
        standing(cycle(&station, "Heron", &["--done", "report"])),
        json!([[], ["pull", "mail", "report"], "pull"])
    );
    cycle(&station, "Heron", &["--done", "pull"]).success();
    assert_eq!(
        (standing(cycle(&station, "Heron", &["--restart"]))[2].clone(), station.alerts("cycle").len()),
        (json!("pull"), 0)
    );
    assert!(station.run(&["cycle", "nap", "--crew", "Heron"]).stderr.contains("there are heartbeat"));
}

#[test]
fn an_identity_cites_its_sources_and_is_drawn_again_after_three_days() {
    let mut station = Station::new();
    station.commit(
        "RELAY/CHARTER_Heron.md",
        "# Charter\n# From: ◈ Heron (Opus) | DESK\n# Role: Keeps the berth board\n\nHello.\n",
    );
    station.commit("MAIL/1.md", letter("Otter", "Heron", "Good morning."));
    station.commit("WAKE/SHEET_Heron.md", sheet(&["Paint the crane"]));
    let first = station.ok(&["identity", "--crew", "heron"]);
    let lines = [
        "Keeps the berth board (RELAY/CHARTER_Heron.md)",
        "Open: Paint the crane (WAKE/SHEET_Heron.md)",
        "Hears from Otter (1 letter, the latest MAIL/1.md)",
    ];
    assert!(lines.iter().all(|line| first.contains(line)), "{first}");
    station.add_fact("Lengths go in metres.", &["--for-crew", "Heron"]);
    assert_eq!(
        column(&station.json(&["identity", "--crew", "Heron"])["changes"], "text"),
        ["New: Lengths go in metres."]
    );
    let file = "STATUS/AUTOMAP.local.identity.heron.md";
    assert!(station.read(file).contains("berth board") && !station.read(file).contains("metres"));
    station.set("AUTOMAP_NOW", &in_days(4));
    assert!(
        station.ok(&["map"]).contains("identity.heron.md")
            && station.read(file).contains("New: Lengths go in metres.")
    );
    assert_eq!(
        (station.git(&["status", "--porcelain"]), station.run(&["identity", "--crew", "Nobody"]).code),
        (String::new(), Some(1))
    );
}
