//! What lasts, and what the operator has to say again.

use serde_json::{Value, json};

use crate::agents::hearing::heard;
use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

pub(crate) fn station_that_heard(sessions: &[&[&str]]) -> Station {
    let station = Station::new();
    station.configure(SETTINGS);
    for (number, prompts) in sessions.iter().enumerate() {
        let transcript = Transcript::new(&station, &format!("session-{number}"));
        prompts.iter().for_each(|prompt| transcript.prompt(prompt));
    }
    station
}

fn hook(station: &Station, event: Value) -> Value {
    let output = Run::of(station.command("automap").arg("hook"), &event.to_string()).success();
    serde_json::from_str(&output).unwrap_or_default()
}

#[test]
fn pushback_on_the_task_at_hand_is_no_card() {
    let prompts = [
        "no, the other button",
        "still broken",
        "you forgot the import",
        "why did you remove that?",
        "do you know if we always sound at dawn",
    ];
    assert!(heard(&station_that_heard(&[&prompts])).is_empty());
}

#[test]
fn the_agents_admission_makes_a_card_that_quotes_the_rule_and_keeps_the_exchange() {
    let station = station_that_heard(&[]);
    let transcript = Transcript::new(&station, "one");
    transcript.reply("opus", "I have put the depths in fathoms.", 100);
    transcript.prompt("Ugh, are you kidding me?! Depths should be in metres on these charts.");
    assert!(heard(&station).is_empty());
    transcript.reply("opus", "You're right, I will convert them.", 200);
    assert_eq!(heard(&station), ["Depths should be in metres on these charts."]);
    let shown = station.ok(&["show", &station.card("Depths")]);
    assert!(
        ["in fathoms", "are you kidding", "I will convert"].iter().all(|part| shown.contains(part)),
        "{shown}"
    );
}

#[test]
fn a_weak_point_made_in_three_sessions_is_one_card_at_the_top_and_chores_are_none() {
    let chores = [
        "continue",
        "run the tests",
        "commit and push",
        "the build is still failing",
        "The branch is merged.",
        "Don't deploy yet.",
        "Do not edit anything, only describe the module.",
    ];
    let wordings = [
        "the gauge database is on the newquay host",
        "Hmm. The gauge database is on newquay",
        "our gauge database is on newquay host btw",
    ];
    let sessions = wordings.map(|wording| [&chores[..], &[wording]].concat());
    let station = station_that_heard(&[
        &sessions[0],
        &sessions[1],
        &sessions[2],
        &["From now on, always give depths in metres."],
    ]);
    let repeats = station.json(&["repeats"]);
    assert_eq!(
        (items(&repeats).len(), &repeats[0]["count"], &repeats[0]["fact"]),
        (1, &json!(3), &Value::Null),
        "{repeats:#}"
    );
    assert_eq!(station.json(&["list"])[0]["id"], repeats[0]["card"]);
    assert_eq!(station.json(&["map"])["repeats_per_week"][7], 2);
    assert!(
        station.map_file().contains("2 repeats this week")
            && station.read("STATUS/AUTOMAP.html").contains("<rect")
    );
}

#[test]
fn saying_it_twice_in_one_session_or_saying_the_opposite_is_no_repeat() {
    let station = station_that_heard(&[&["use pnpm, not npm", "use pnpm, not npm"], &["use npm, not pnpm"]]);
    assert_eq!(station.json(&["repeats"]), json!([]));
}

#[test]
fn repeating_a_fact_raises_an_alert_that_says_whether_the_agent_was_told() {
    let station = station_that_heard(&[&["Never push to the harbour branch."]]);
    let id = station.card("Never push");
    station.promote(&id, &[]);
    assert!(station.alerts("repeat").is_empty());
    Transcript::new(&station, "two").prompt("stop pushing to the harbour branch");
    assert!(station.alerts("repeat")[0].contains("had not been told"));

    hook(&station, json!({"hook_event_name": "SessionStart", "session_id": "three"}));
    Transcript::new(&station, "three").prompt("don't push to the harbour branch!");
    std::fs::remove_file(station.state().join("catalog.seal")).unwrap();
    let alerts = station.alerts("repeat");
    assert!(
        alerts.len() == 1 && alerts[0].contains("2 times") && alerts[0].contains("had been told"),
        "{alerts:?}"
    );
    assert_eq!(
        (&station.json(&["repeats"])[0]["fact"], items(&station.json(&["list"])).len()),
        (&json!(id), 0)
    );
}

#[test]
fn a_correction_that_contradicts_a_fact_offers_to_supersede_it() {
    let station = station_that_heard(&[&["From now on we always use npm, not pnpm."]]);
    let old = station.add_fact("We always use pnpm, not npm.", &[]);
    let offer = format!("--supersedes {}", &old[..8]);
    assert!(station.ok(&["show", &station.card("From now on")]).contains(&offer));
    let unrelated = station.add_fact("We always use metres, not fathoms.", &[]);
    assert!(!station.ok(&["show", &station.card("From now on")]).contains(&unrelated[..8]));
    assert!(station.alerts("repeat").is_empty());
}

#[test]
fn the_prompt_hook_tells_the_operator_how_to_keep_a_repeat() {
    let station = station_that_heard(&[&["the gauge database is on the newquay host"]]);
    station.ok(&["scan"]);
    let typed = |prompt| {
        hook(&station, json!({"hook_event_name": "UserPromptSubmit", "session_id": "two", "prompt": prompt}))
    };
    assert_eq!(typed("the ferry is late"), Value::Null);
    let notice = typed("our gauge database is on newquay");
    assert!(text(&notice["systemMessage"]).contains("said this before. Type `automap keep`"), "{notice}");
    assert!(
        text(&typed("automap keep")["reason"]).contains("Kept") && station.story("Heron").contains("newquay")
    );
}

#[test]
fn a_template_a_pasted_error_and_a_shared_aside_are_no_repeats() {
    let steps = "Do the survey.\n1. The charts must stay as they are\n2. No changes outside the tide module";
    let error = "No berth matches that number";
    let station = station_that_heard(&[
        &[steps, error, "add this to AGENTS.md"],
        &[steps, error, "add this to AGENTS.md"],
        &["add to AGENTS.md that dues are yearly"],
    ]);
    assert_eq!(
        (station.json(&["repeats"]), column(&station.json(&["list"]), "title")),
        (json!([]), vec!["dues are yearly"])
    );
}

#[test]
fn a_title_is_the_rule_and_not_the_request_beside_it() {
    let station = station_that_heard(&[&["Open the berth list. From now on, always sort it by length."]]);
    assert_eq!(column(&station.json(&["list"]), "title"), ["From now on, always sort it by length"]);
}

#[test]
fn an_archived_entry_a_shared_banner_a_link_and_a_template_say_nothing_new() {
    let station = Station::new();
    let entry = "# Monday\n\n- Decision: always log the tide at noon.\n";
    station.commit("LOG/monday.md", entry);
    station.write("LOG/monday.md", "See the archive.\n");
    station.git(&["add", "."]);
    station.commit("LOG/archive/monday.md", format!("{entry}\n- Swept the slip.\n"));
    station.git(&["commit", "-qam", "archive", "--allow-empty"]);
    for (name, rule) in [
        ("Dues", "Dues are paid yearly, in the first week of the season, at the harbour office."),
        ("Keys", "The keys of the crane stay in the safe whenever nobody is working with it."),
    ] {
        station.commit(&format!("RELAY/DECISION_{name}.md"), format!("# DECISION: {name}\n\n> This file was copied from the old wiki, and may be out of date in places.\n\n{rule}\n"));
    }
    station.commit("RELAY/index.md", "# Index\n\n## Decisions\n\n- [Dues are yearly](DECISION_Dues.md)\n");
    station.commit("ENGINE/templates/plan.md", "Decision: we always answer within a day.\n");
    assert_eq!((station.json(&["repeats"]), items(&station.json(&["list"])).len()), (json!([]), 3));
}

#[test]
fn no_hook_opens_the_catalog_while_its_files_are_ready() {
    let station = station_that_heard(&[&["Never moor at the fuel dock."]]);
    station.add_fact("The gauge host is newquay.", &[]);
    // Opening it would now find damage, and build another.
    std::fs::remove_dir_all(station.state().join("catalog")).unwrap();
    let mut agent = station.session_in(&station.home);
    assert!(agent.start("startup").contains("newquay"));
    agent.session = "another";
    assert!(
        text(
            &agent.send("UserPromptSubmit", json!({"prompt": "never moor at the fuel dock"}))["systemMessage"]
        )
        .contains("said this before")
    );
    assert!(!station.state().join("catalog").exists());
}
