//! `story`, `lace` and `sheet`, and the drift that they and the map report.

use serde_json::Value;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

/// Heron closed a session yesterday; Otter has written since.
fn after_a_handoff(cites: &str) -> Station {
    let mut station = Station::new();
    station.set("GIT_AUTHOR_DATE", &format!("{}Z", &in_days(-1)[..19]));
    station.commit("ENGINE/README.md", "# Tools\n");
    let head = station.git(&["rev-parse", "--short", "HEAD"]);
    let handoff = format!(
        "# SHEET\n# From: ◈ Heron (Opus) | DESK\n# Bridge: {head}\n\n## WAKE LINE\nThe moorings are next.\n\n## Carry forward\n- Paint the crane, see {cites}\n- [x] Mend the gate\n\n## Risks\n- Spring tides\n"
    );
    station.commit("WAKE/SHEET_Heron.md", handoff);
    station.set("GIT_AUTHOR_DATE", &format!("{}Z", &in_days(0)[..19]));
    station.commit("MAIL/1.md", letter("Otter", "Heron", "Decision: berth 9 is closed."));
    station
}

#[test]
fn the_story_has_every_beat_and_no_staged_text() {
    let station = after_a_handoff("RELAY/CRANE.md");
    station.add_fact("The gauge host is newquay.", &["--retire", "oldpier"]);
    let story = station.story("heron");
    let beats = [
        "The gauge host is newquay",
        "\"oldpier\" is retired",
        "## Scan",
        "WAKE/SHEET_Heron.md",
        "The moorings are next",
        "Open: Paint the crane",
        "## Translate",
        "Mail from Otter",
        "## Observe",
        "cites RELAY/CRANE.md",
        "3 commits behind",
        "1 staged card",
        "## Reflect",
        "Spring tides",
        "## Yield",
        "Stamp: ",
    ];
    beats.into_iter().fold(story.as_str(), |rest, beat| {
        rest.split_once(beat).unwrap_or_else(|| panic!("{beat} is missing or out of order in\n{story}")).1
    });
    assert!(!story.contains("berth 9") && !story.contains("Mend the gate"));
    assert!(station.story("Nobody").contains("Nobody is unknown to the bridge"));

    station.commit("LOG/pasted.md", format!("# Notes\n\n{story}"));
    assert_eq!(
        (station.statuses().len(), station.alerts("relapse").len()),
        (2, 0),
        "a pasted story is not read back"
    );
}

#[test]
fn the_story_keeps_its_budget_and_says_what_it_left_out() {
    let station = after_a_handoff("nothing");
    station.commit(
        "LOG/1.md",
        (100..400)
            .map(|number| format!("Decision: berth {number} is kept for the lifeboat.\n\n"))
            .collect::<String>(),
    );
    station.ok(&["promote", "--all", "--yes"]);
    for budget in [600, 2000, 9000] {
        let story = station.ok(&["story", "--crew", "Heron", "--budget", &budget.to_string()]);
        assert!(
            story.chars().count() <= budget && story.contains("left out") && story.contains("Stamp: "),
            "{story}"
        );
    }
    assert!(station.story("Heron").contains("The moorings are next"));
}

#[test]
fn a_stamp_tells_what_changed_even_if_it_was_decided_earlier_elsewhere() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    pier.add_fact("The crane needs two people.", &[]);
    desk.add_fact("The gate is locked at night.", &[]);
    let retired = desk.add_fact("The flag is lowered at dusk.", &[]);
    let stamp = desk.story("Heron").split_whitespace().last().unwrap().to_owned();
    assert!(desk.ok(&["story", "--since", &stamp]).contains("Nothing has been promoted or retired since"));
    desk.ok(&["memory", "retire", &retired]);
    pier.pull_and_push();
    desk.pull_and_push();
    let since = desk.ok(&["story", "--since", &stamp]);
    assert!(
        since.contains("crane")
            && since.contains("flag is lowered at dusk. (fact")
            && !since.contains("gate"),
        "{since}"
    );
    assert_eq!(desk.run(&["story", "--since", "yesterday"]).code, Some(2));
}

#[test]
fn a_lace_is_loose_on_evidence_and_leaves_the_rest_as_questions() {
    let in_state = |station: &Station, crew: &str, state: &str| {
        let run = station.run(&["lace", "--crew", crew, "--json"]);
        let checks: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!((items(&checks).len(), run.code == Some(1)), (15, run.stdout.contains("\"loose\"")));
        items(&checks)
            .iter()
            .filter(|check| check["state"] == state)
            .map(|check| text(&check["check"]).to_owned())
            .collect::<Vec<_>>()
    };
    let mut station = after_a_handoff("ENGINE/README.md");
    station.ok(&["scan"]);
    assert_eq!(in_state(&station, "Heron", "loose").len(), 0);
    assert!(in_state(&station, "Heron", "question").contains(&"observed before assumed".to_owned()));
    assert_eq!(in_state(&station, "Otter", "loose"), ["own last session"]);
    station.commit("MAIL/2.md", letter("Heron", "Otter", "Back at work."));
    station.set("AUTOMAP_NOW", &in_days(1));
    assert_eq!(in_state(&station, "Heron", "loose"), ["unfinished work", "fleet and tool state"]);
}

#[test]
fn a_sheet_is_read_back_stages_nothing_and_quotes_no_transcript() {
    let station = after_a_handoff("nothing");
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.reply("opus", "Done.", 1000);
    transcript.prompt("That's wrong, the password drawer is the left one.");
    station.commit("MAIL/2.md", letter("Heron", "Otter", "From now on the crane needs two people."));
    let before = station.statuses();
    let path = text(&station.json(&["sheet", "--crew", "Heron", "--write"])["path"]).to_owned();
    let sheet = station.read(&path);
    assert!(
        [&station.git(&["rev-parse", "HEAD"]), "MAIL/2.md", "crane needs two people", "Paint the crane"]
            .iter()
            .all(|part| sheet.contains(part)),
        "{sheet}"
    );
    assert!(!sheet.contains("drawer"));
    assert_ne!(station.json(&["sheet", "--crew", "Heron", "--write"])["path"], path);
    station.commit(&path, sheet.replace("(write your wake line here)", "The crane is half painted."));
    let story = station.story("Heron");
    assert!(
        story.contains("Wake line: The crane is half painted.")
            && story.contains("Open: Paint the crane")
            && !story.contains("Drift"),
        "{story}"
    );
    assert_eq!(station.statuses(), before);
}

#[test]
fn the_map_reports_an_unknown_commit_a_stale_status_and_a_loop() {
    let mut station = Station::new();
    station.set("GIT_AUTHOR_DATE", &format!("{}Z", &in_days(-10)[..19]));
    station.commit("STATUS/Heron.md", letter("Heron", "ALL", "All well."));
    station.commit(
        "WAKE/SHEET_Heron.md",
        "# SHEET\n# From: Heron\n\nBridge HEAD: `0badc0d`\nSite HEAD: `1badc0d`\n",
    );
    station.set("GIT_AUTHOR_DATE", &format!("{}Z", &in_days(0)[..19]));
    (0..10).for_each(|number| {
        station.commit(&format!("ENGINE/crane/{number}.md"), letter("Heron", "ALL", "More."))
    });
    let heron = &station.json(&["map"])["crew"][0];
    assert_eq!(column(&heron["drift"], "kind"), ["unknown-commit", "no-handoff", "stale-status"]);
    assert!(
        station.alerts("loop")[0].contains("ENGINE/crane/") && station.alerts("drift")[0].contains("0badc0d")
    );
}
