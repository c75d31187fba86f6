//! Live transcripts.

use serde_json::json;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const TYPED: &str = "No, the gauge reports to newquay. I told you that.";

fn listening() -> (Station, Transcript) {
    let station = Station::new();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    (station, transcript)
}

#[test]
fn only_what_the_human_typed_is_staged_with_its_context() {
    let (station, transcript) = listening();
    let wrong = |number: usize| format!("That's wrong, use port {number}.");
    for (number, flag) in ["isMeta", "isSidechain", "isCompactSummary"].into_iter().enumerate() {
        transcript.record(json!({"type": "user", flag: true, "message": {"content": wrong(number)}}));
    }
    transcript.record(
        json!({"type": "user", "origin": {"kind": "task-notification"}, "message": {"content": wrong(3)}}),
    );
    transcript.record(
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": wrong(4)}]}}),
    );
    transcript.prompt(&format!("Stop hook feedback: {}", wrong(5)));
    transcript.reply("opus", &format!("{} I uploaded it to oldpier.", wrong(6)), 1000);
    transcript.prompt(&format!("<system-reminder>{}</system-reminder>{TYPED}", wrong(7)));
    transcript.record(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "From now on, ask before you upload."}}));
    let mut quotes: Vec<String> = column(&station.cards(), "quote").into_iter().map(String::from).collect();
    quotes.sort();
    assert_eq!(quotes, ["From now on, ask before you upload.", TYPED]);
    let card = &station.json(&["show", &station.card("newquay")])[0];
    assert!(
        text(&card["context"]).ends_with("to oldpier.")
            && card["crew"] == "Heron"
            && card["sources"][0]["project"] == "/srv/harbour",
        "{card:#}"
    );
}

#[test]
fn nothing_is_read_unless_it_is_named() {
    let (station, transcript) = listening();
    transcript.prompt(TYPED);
    for settings in [String::new(), format!("{SETTINGS}projects = ['/srv/other']")] {
        station.configure(&settings);
        assert_eq!((station.statuses().len(), items(&station.json(&["map"])["sessions"]).len()), (0, 0));
    }
    station.configure(&format!("{SETTINGS}projects = ['/srv']"));
    assert_eq!(station.statuses().len(), 1);
}

#[test]
fn half_lines_forks_truncation_and_replacement_are_coped_with() {
    let (station, transcript) = listening();
    let line = transcript.line(json!({"type": "user", "message": {"content": TYPED}}));
    transcript.append(&line[..40]);
    assert_eq!(station.statuses(), []);
    transcript.append(&line[40..]);
    Transcript::new(&station, "fork").append(&line.replace("\"one\"", "\"fork\""));
    assert_eq!(station.cards()[0]["sightings"], 1);
    for (kept, number) in [(0, 1), (0, 1_000_000_000)] {
        std::fs::File::options().write(true).open(&transcript.path).unwrap().set_len(kept).unwrap();
        transcript.prompt(&format!("For the port, always use {number}."));
        station.card(&format!("use {number}."));
    }
    assert_eq!(station.statuses().len(), 3);
}

#[test]
fn an_overlong_line_and_a_strange_format_raise_alerts() {
    let (station, transcript) = listening();
    transcript.prompt(&"x".repeat(33 << 20));
    transcript.prompt(TYPED);
    Transcript::new(&station, "strange").append(&"{\"event\":\"novel\"}\n".repeat(30));
    assert_eq!(station.cards()[0]["sources"][0]["lines"], json!([2, 2]));
    let alerts = station.alerts("transcript").join("\n");
    assert!(alerts.contains("32 MiB") && alerts.contains("yielded nothing"), "{alerts}");
}

#[test]
fn a_crossing_alerts_and_notifies_once_and_arms_again_after_a_compaction() {
    let (station, transcript) = listening();
    station.configure(&format!("{SETTINGS}[alerts]\ncommand = ['sh', '-c', 'cat >> ~/notified']"));
    let notified = || station.read("../notified").lines().count();
    Transcript::new(&station, "earlier").reply("opus", "Working.", 190_000);
    station.ok(&["scan"]);
    assert_eq!(notified(), 0, "a first scan notifies nobody");
    for (tokens, notifications) in
        [(100_000, 0), (140_000, 1), (150_000, 1), (0, 1), (20_000, 1), (160_000, 2)]
    {
        if tokens == 0 {
            transcript.compact()
        } else {
            transcript.reply("opus", "Working.", tokens)
        }
        station.ok(&["scan"]);
        assert_eq!(notified(), notifications, "{tokens}");
    }
    assert!(station.read("../notified").contains("write the SHEET now"));
    assert_eq!(
        station.json(&["map"])["sessions"][0]["context"],
        json!({"used": 160_000, "window": 200_000, "percent": 80.0, "estimated": false})
    );
    assert_eq!(items(&station.json(&["list", "--match", "Session one"])[0]["sources"]).len(), 3);
}

#[test]
fn a_guessed_window_is_marked_and_notifies_nobody_but_twelve_hours_do() {
    let (station, transcript) = listening();
    station.configure(&format!("{SETTINGS}[alerts]\ncommand = ['sh', '-c', 'cat >> ~/notified']"));
    station.ok(&["scan"]);
    transcript.reply("novel", "Working.", 150_000);
    assert!(station.ok(&["map"]).contains("[sessions.windows]") && station.read("../notified").is_empty());
    transcript.reply("novel", "Working.", 250_000);
    assert_eq!(
        (
            station.json(&["map"])["sessions"][0]["context"]["window"].as_u64(),
            station.alerts("context").len()
        ),
        (Some(1_000_000), 0)
    );

    let long = Transcript::new(&station, "long");
    long.record(json!({"type": "user", "timestamp": in_days(-1), "message": {"content": "Begin."}}));
    long.reply("novel", "Working.", 1000);
    assert!(
        station.alerts("context")[0].contains("24 hours") && station.read("../notified").contains("24 hours")
    );
}

#[test]
fn codex_rollouts_and_plain_logs_are_read() {
    let (station, rollout) = listening();
    let records = [
        json!({"type": "session_meta", "payload": {"id": "codex-1", "cwd": "/srv/harbour"}}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "For the port, always use 1."}}),
        json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": "For the port, always use 2."}]}}),
        json!({"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "For the port, always use 3."}]}}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": {"total_tokens": 900_000}, "last_token_usage": {"total_tokens": 50_000}, "model_context_window": 250_000}}}),
    ];
    records.iter().for_each(|record| rollout.append(&format!("{record}\n")));
    station.write("../sessions/chat.md", "**User:** For the port, always use 4.\n**Assistant:** For the port, always use 5.\nUser: here it is\n[automap:begin] Story\n- For the port, always use 6.\n[automap:end]\n");
    let fork = Transcript::new(&station, "fork");
    fork.append(&format!(
        "{}\n{}\n",
        json!({"type": "session_meta", "payload": {"id": "codex-2", "forked_from_id": "codex-1"}}),
        records[1]
    ));
    let mut titles: Vec<String> = column(&station.cards(), "title").into_iter().map(String::from).collect();
    titles.sort();
    assert_eq!(
        titles,
        ["For the port, always use 1", "For the port, always use 3", "For the port, always use 4"]
    );
    assert!(items(&station.cards()).iter().all(|card| card["sightings"] == 1));
    let map = station.json(&["map"]);
    assert_eq!(
        items(&map["sessions"]).iter().find(|session| session["id"] == "codex-1").unwrap()["context"]["percent"],
        20.0
    );
}

#[test]
fn the_daemon_tails_a_session_in_a_new_folder_and_alerts_can_be_snoozed() {
    let (mut station, _) = listening();
    let daemon = station.daemon();
    wait_for("the first map", || !station.map_file().is_empty());
    let mut transcript = Transcript::new(&station, "two");
    transcript.path = station.home.join("sessions/new/two.jsonl");
    station.write("../sessions/new/two.jsonl", "");
    transcript.reply("opus", "Working.", 150_000);
    wait_for("the alert", || station.map_file().contains("write the SHEET now"));
    let id = text(&station.json(&["alerts"])[0]["id"]).to_owned();
    station.ok(&["snooze", &id[..6], "--until", "1h"]);
    assert_eq!(station.alerts("context").len(), 0);
    drop(daemon);
    station.set("AUTOMAP_NOW", &(jiff::Timestamp::now() + jiff::SignedDuration::from_hours(2)).to_string());
    assert_eq!(column(&station.json(&["alerts"]), "id"), [&id]);
    station.ok(&["ack", &id]);
    assert_eq!(station.alerts("context").len(), 0);
}
