use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

fn retired() -> Station {
    let station = Station::new();
    station.commit("MAIL/old.md", letter("Tern", "ALL", "The logs are on oldpier."));
    station.commit(CORRECTION_PATH, CORRECTION);
    station.promote(&station.card("newquay"), &["--retire", "oldpier"]);
    station
}

#[test]
fn older_text_history_and_allowed_lines_are_no_relapse() {
    let station = retired();
    station.git(&["mv", "MAIL/old.md", "MAIL/moved.md"]);
    station.commit("MAIL/moved.md", letter("Tern", "ALL", "The logs are on oldpier.\n\nA later line."));
    station.commit("MAIL/1.md", letter("Tern", "ALL", "Use newquay (formerly oldpier).\n\nThe goldpiers are fine.\n\nssh oldpier <!-- automap:allow -->"));
    assert_eq!(station.alerts("relapse"), [""; 0]);
    station.ok(&["check", "MAIL/1.md", CORRECTION_PATH]);
}

#[test]
fn a_relapse_leads_the_next_story_and_clears_when_it_is_mended() {
    let station = retired();
    station.add_fact("The gate is locked at night.", &["--pin"]);
    station.commit("MAIL/1.md", letter("Tern", "ALL", "I copied it to OldPier."));
    assert!(
        station.alerts("relapse")[0].starts_with("Tern used the retired phrase \"oldpier\" in MAIL/1.md:5")
    );
    let leads =
        |crew| station.story(crew).lines().find(|line| line.starts_with("- ")).unwrap().contains("newquay");
    assert!(leads("Tern") && !leads("Otter"));
    station.commit("MAIL/1.md", letter("Tern", "ALL", "I copied it to newquay."));
    assert_eq!(
        (station.alerts("relapse").len(), &station.json(&["map"])["relapses"][0]["count"]),
        (0, &json!(1))
    );
}

#[test]
fn a_script_and_a_commit_message_can_relapse() {
    let station = retired();
    station.commit("ENGINE/upload.sh", "rsync readings oldpier:/srv\n");
    assert!(
        station.alerts("relapse")[0].contains("ENGINE/upload.sh:1")
            && station.run(&["check"]).code == Some(1)
    );
    station.git(&["rm", "--quiet", "ENGINE/upload.sh"]);
    station.git(&["commit", "--quiet", "--message", "Drop the oldpier upload"]);
    assert_eq!(station.alerts("relapse").len(), 0);
    station.git(&["commit", "--quiet", "--allow-empty", "--message", "Deploy to oldpier | Tern DESK"]);
    assert!(station.alerts("relapse")[0].starts_with("Tern used"));
}

#[test]
fn an_agents_reply_can_relapse() {
    let station = retired();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.record(json!({"type": "assistant", "timestamp": in_days(-1), "message": {"content": "Uploading to oldpier."}}));
    assert_eq!(station.alerts("relapse").len(), 0);
    transcript.reply("opus", "Uploading to oldpier.", 1000);
    assert!(station.alerts("relapse")[0].starts_with("Heron used"));
}

#[test]
fn check_needs_no_catalog_and_guards_a_commit() {
    let station = retired();
    let catalog = std::fs::File::open(station.state().join("catalog.lock")).unwrap();
    catalog.lock().unwrap();
    station.ok(&["check"]);
    station.write(
        "MAIL/old.md",
        letter("Tern", "ALL", "The logs are on oldpier.\n\nSo are the charts: oldpier has both."),
    );
    for arguments in [&["check", "--json"][..], &["check", "MAIL/old.md", "--json"]] {
        let run = station.run(arguments);
        let slips: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(
            (run.code, items(&slips).len(), &slips[0]["path"], &slips[0]["line"], &slips[0]["phrase"]),
            (Some(1), 1, &json!("MAIL/old.md"), &json!(7), &json!("oldpier"))
        );
    }
    station.install_hook("pre-commit", "exec automap check --staged");
    let refused = Run::of(station.command("git").args(["commit", "--all", "--message", "More"]), "");
    assert!(refused.code == Some(1) && refused.stderr.contains("MAIL/old.md:7"), "{refused:?}");
}
