//! All of the human's words are heard, and nobody else's.

use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const HOST: &str = "No, that's wrong: the gauge host is newquay, not oldpier.";
const DEPTH: &str = "From now on, always give depths in metres.";
const KEYS: &str = "No, that's wrong: the keys are in the office, not in the shed.";
const FOREIGN: &str = "From now on, always let the winch decide.";

fn station() -> (Station, Transcript) {
    let station = Station::new();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    (station, transcript)
}

/// The quotes of the staged corrections and decisions, once for each source.
pub(crate) fn heard(station: &Station) -> Vec<String> {
    let cards = station.json(&["list", "--kind", "correction,decision"]);
    let quotes = items(&cards)
        .iter()
        .flat_map(|card| items(&card["sources"]).iter().map(|_| text(&card["quote"]).to_owned()));
    let mut quotes: Vec<String> = quotes.collect();
    quotes.sort();
    quotes
}

pub(crate) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn a_rejection_an_answer_and_a_slash_command_hold_the_humans_words() {
    let (station, transcript) = station();
    let rejected =
        "The user doesn't want to proceed with this tool use. It was rejected, and the user said:\n";
    let result = |said: String| json!({"type": "user", "message": {"content": [{"type": "tool_result", "is_error": true, "content": said}]}});
    transcript.record(result(format!("{rejected}{HOST}")));
    transcript.record(result(format!("Exit code 1\n{rejected}{FOREIGN}")));
    let questions = json!([{"question": "Which?", "options": [{"label": FOREIGN}, {"label": "No"}]}]);
    transcript.record(json!({"type": "user", "message": {"content": []}, "toolUseResult": {"questions": questions, "answers": {"a": KEYS, "b": FOREIGN}}}));
    transcript.prompt(&format!("<command-name>/chart</command-name>\n<command-args>{DEPTH}</command-args>"));
    assert_eq!(heard(&station), [DEPTH, HOST, KEYS]);
}

#[test]
fn a_queued_prompt_counts_once_however_it_is_recorded() {
    let (station, transcript) = station();
    let queue = |operation, more: Value| {
        let mut record = json!({"type": "queue-operation", "operation": operation});
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        transcript.record(record);
    };
    for prompt in [HOST, DEPTH] {
        queue("enqueue", json!({"content": prompt}));
        queue("remove", json!({"reason": "absorbed_mid_turn"}));
    }
    transcript.record(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": DEPTH}}));
    queue("enqueue", json!({"content": KEYS}));
    queue("dequeue", json!({}));
    transcript.prompt(KEYS);
    queue("enqueue", json!({"content": FOREIGN}));
    assert_eq!(heard(&station), [DEPTH, HOST, KEYS]);
}

#[test]
fn scripts_wrappers_pasted_logs_and_private_text_are_not_the_operators_word() {
    let (station, transcript) = station();
    transcript
        .prompt(&format!("<system_instruction>\n{FOREIGN}\n\n{FOREIGN}\n</system_instruction>\n\n{HOST}"));
    transcript.prompt(&format!("<teammate-message from=\"lead\">\n\n{FOREIGN}\n</teammate-message>"));
    transcript.prompt(&format!(
        "Look at this:\n\n2026-03-01 09:00:01 INFO {FOREIGN}\n2026-03-01 09:00:02 WARN gauge late"
    ));
    transcript.prompt(&format!("{DEPTH} <private>The buyer is Marlinspike.\n\n{FOREIGN}</private>"));
    transcript.reply("opus", "Noted. <private>Marlinspike</private>", 1000);
    Transcript::new(&station, "two")
        .record(json!({"type": "user", "entrypoint": "sdk-py", "message": {"content": FOREIGN}}));
    station.write("../sessions/export.md", format!("#### You:\nHello.\n<private>\n{FOREIGN} Marlinspike\n</private>\n\n#### ChatGPT:\n{FOREIGN}\n\n**User**\n\n{KEYS}\n"));
    assert_eq!(heard(&station), [DEPTH, HOST, KEYS]);
    let stored = walkdir::WalkDir::new(station.state())
        .into_iter()
        .flatten()
        .filter_map(|file| std::fs::read(file.path()).ok());
    assert!(!stored.into_iter().any(|bytes| String::from_utf8_lossy(&bytes).contains("Marlinspike")));
    station.ok(&["scan"]);
    let map = station.map_file() + &station.read("STATUS/AUTOMAP.html") + &station.ok(&["map", "--json"]);
    assert!(map.contains("said in a session") && !map.contains("newquay"), "{map}");
}

#[test]
fn a_rewound_prompt_leaves_the_queue_and_stays_out_after_a_rebuild() {
    let (station, transcript) = station();
    let prompt = |id, parent, said| json!({"type": "user", "uuid": id, "parentUuid": parent, "message": {"content": said}});
    transcript.record(prompt("a", "start", HOST));
    transcript.record(
        json!({"type": "assistant", "uuid": "b", "parentUuid": "a", "message": {"content": "Done."}}),
    );
    transcript.record(prompt("c", "b", FOREIGN));
    assert_eq!(heard(&station), [FOREIGN, HOST]);
    transcript.record(prompt("d", "b", DEPTH));
    assert_eq!(heard(&station), [DEPTH, HOST]);
    assert_eq!(items(&station.json(&["extract", transcript.path.to_str().unwrap()])).len(), 2);
    std::fs::remove_file(&transcript.path).unwrap();
    std::fs::remove_file(station.state().join("catalog.seal")).unwrap();
    assert_eq!(heard(&station), [DEPTH, HOST]);
}

#[test]
fn half_an_emoji_a_linked_folder_and_other_scripts_are_ordinary_input() {
    let (station, transcript) = station();
    transcript.append(
        &transcript
            .line(json!({"type": "user", "message": {"content": format!("{HOST}@")}}))
            .replace('@', "\\ud83c"),
    );
    let others = [
        "不对，潮汐表用的是世界时。",
        "今後は水深をメートルで書いてください。",
        "틀렸어. 선석 번호는 세 자리야.",
    ];
    others.iter().for_each(|prompt| transcript.prompt(prompt));
    std::fs::rename(station.home.join("sessions/harbour"), station.home.join("elsewhere")).unwrap();
    std::os::unix::fs::symlink(station.home.join("elsewhere"), station.home.join("sessions/linked")).unwrap();
    std::os::unix::fs::symlink(station.home.join("sessions"), station.home.join("elsewhere/loop")).unwrap();
    assert_eq!(heard(&station), [HOST, others[0], others[1], others[2]]);
    assert!(station.alerts("transcript").is_empty());
}

#[test]
fn a_fork_of_a_fork_that_is_archived_and_compressed_counts_once() {
    let (station, _) = station();
    let meta = |id, parent: Option<&str>, source| json!({"type": "session_meta", "payload": {"id": id, "forked_from_id": parent, "source": source}});
    let typed =
        |said: &str| json!({"type": "event_msg", "payload": {"type": "user_message", "message": said}});
    let from_editor =
        format!("# Context from my IDE setup:\n\n{FOREIGN}\n\n## My request for Codex:\n{DEPTH}\n");
    let first = [meta("a", None, "cli"), typed(HOST)];
    let second = [&[meta("b", Some("a"), "vscode")], &first[..], &[typed(&from_editor)]].concat();
    let third = [&[meta("c", Some("b"), "cli")], &second[..]].concat();
    station.write("../sessions/rollout-a.jsonl", lines(&first));
    station.write("../sessions/rollout-b.jsonl", lines(&second));
    station.write("../sessions/rollout-c.jsonl", lines(&third));
    station.write("../sessions/rollout-d.jsonl", lines(&[meta("d", None, "exec"), typed(FOREIGN)]));
    assert_eq!(heard(&station), [DEPTH, HOST]);

    ["a", "b", "c"].iter().for_each(|id| {
        std::fs::remove_file(station.home.join(format!("sessions/rollout-{id}.jsonl"))).unwrap()
    });
    let compressed = ruzstd::encoding::compress_to_vec(
        lines(&third).as_bytes(),
        ruzstd::encoding::CompressionLevel::Fastest,
    );
    station.write("../sessions/archived/rollout-c.jsonl.zst", compressed);
    assert_eq!(heard(&station), [DEPTH, HOST]);
    assert_eq!(station.cards()[0]["source_gone"], false);
}

#[test]
fn projects_limits_plain_logs_by_their_place() {
    let station = Station::new();
    station.configure("[sessions]\npaths = ['~/work']\nprojects = ['~/work/harbour']");
    station.write("../work/harbour/chat.txt", format!("User: {HOST}\n"));
    station.write("../work/garden/chat.txt", format!("User: {FOREIGN}\n"));
    assert_eq!(heard(&station), [HOST]);
}

#[test]
fn turns_without_prompts_raise_an_alert_that_names_the_agent_and_its_version() {
    let (station, transcript) = station();
    transcript.record(json!({"type": "user", "version": "2.1.0", "message": {"content": HOST}}));
    for turn in 0..3 {
        transcript.record(json!({"type": "utterance", "words": DEPTH}));
        transcript.record(
            json!({"type": "assistant", "version": "3.0.0", "message": {"content": format!("Turn {turn}.")}}),
        );
    }
    let alerts = station.alerts("transcript");
    assert!(alerts.len() == 1 && alerts[0].contains("Claude Code 3.0.0"), "{alerts:?}");
    station.write("../.gemini/tmp/harbour/.project_root", "/srv/harbour");
    let report = station.run(&["doctor"]).stdout;
    assert!(
        report.contains("1 session, 1 prompt, 3 unknown records")
            && report.contains("Gemini CLI: not read in"),
        "{report}"
    );
}

#[test]
fn claude_codes_own_choice_of_a_large_window_is_followed() {
    let station = Station::new();
    station.configure("[sessions]\npaths = ['~/sessions']");
    station.write("../.claude/settings.json", r#"{"model": "sonnet[1m]"}"#);
    Transcript::new(&station, "one").reply("claude-sonnet-5", "Counting.", 150_000);
    assert_eq!(station.json(&["map"])["sessions"][0]["context"]["window"], 1_000_000);
}

#[test]
fn an_editors_selection_is_not_heard_and_the_words_of_each_clients_rejection_are() {
    let (station, claude) = station();
    let rules = [
        "Never moor at the fuel dock.",
        "Always log the tide.",
        "Never round a depth.",
        "Always number new berths.",
    ];
    let selected = format!(
        "# Context from my IDE setup:\n\n## Active selection of the file:\nFrom now on, always paint it red.\n## My request:\n{}\n",
        rules[0]
    );
    let codex = [
        json!({"type": "session_meta", "payload": {"id": "c", "cwd": "/srv", "source": "vscode"}}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": selected}}),
    ];
    station.write("../sessions/rollout.jsonl", lines(&codex));
    let copilot = [
        json!({"type": "session.start", "id": "1", "data": {"sessionId": "p"}}),
        json!({"type": "permission.completed", "id": "2", "data": {"result": {"feedback": rules[1]}}}),
    ];
    station.write("../sessions/p/events.jsonl", lines(&copilot));
    let rejected = format!(
        "The user doesn't want to proceed with this tool use. The user provided the following reason for the rejection: {}",
        rules[2]
    );
    claude.record(json!({"type": "user", "message": {"content": [{"type": "tool_result", "is_error": true, "content": rejected}]}}));
    station.write(
        "../sessions/srv/agent-transcripts/1.txt",
        format!("user:\n<user_query>\n{}\n</user_query>\nassistant:\nNever mind.\n", rules[3]),
    );
    let (mut found, mut expected) = (heard(&station), rules);
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
}
