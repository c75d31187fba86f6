//! Each agent's transcripts, as its own client wrote them or as its format is described.

use std::path::Path;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::agents::hearing::{heard, lines};
use crate::support::*;

const TYPED: &str = "No, that is wrong: the gauge host is always newquay, not oldpier.";
const DEPTH: &str = "From now on, always give depths in metres.";
const FOREIGN: &str = "From now on, always let the winch decide.";

fn station() -> Station {
    let station = Station::new();
    station.configure("[sessions]\npaths = ['~/sessions']");
    std::fs::create_dir(station.home.join("sessions")).unwrap();
    station
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/clients").join(name),
    )
    .unwrap()
}

fn session(station: &Station) -> Value {
    let sessions = station.json(&["map"])["sessions"].clone();
    assert_eq!(items(&sessions).len(), 1, "{sessions:#}");
    sessions[0].clone()
}

#[test]
fn what_the_real_clients_wrote_is_understood_even_when_it_arrives_in_pieces() {
    let clients = [
        ("claude", "Claude Code"),
        ("codex", "Codex"),
        ("gemini", "Gemini CLI"),
        ("copilot", "GitHub Copilot CLI"),
    ];
    for (name, agent) in clients {
        let station = station();
        let whole = fixture(&format!("{name}.jsonl"));
        station.write("../sessions/one.jsonl", &whole[..whole.find("is always newquay").unwrap()]);
        assert!(heard(&station).is_empty(), "{name}");
        station.write("../sessions/one.jsonl", &whole);
        assert_eq!(heard(&station), [TYPED], "{name}");
        assert!(session(&station)["context"]["used"].as_u64() >= Some(4200), "{name}");
        let counts = &station.json(&["status"])["coverage"]["agents"][0];
        assert_eq!(
            (text(&counts["agent"]), &counts["prompts"], &counts["unknown_records"]),
            (agent, &json!(1), &json!(0))
        );
    }
}

#[test]
fn opencodes_database_is_read_beside_a_writer_and_followed_as_rows_change() {
    let station = station();
    let database = Connection::open(station.home.join("sessions/opencode.db")).unwrap();
    database.execute_batch(&format!("PRAGMA journal_mode = WAL; {}", fixture("opencode.sql"))).unwrap();
    assert!(heard(&station).is_empty(), "`opencode run` has marked the session");
    database
        .execute_batch(
            "UPDATE session SET permission = NULL; UPDATE part SET time_updated = time_updated + 1",
        )
        .unwrap();
    let change = format!(
        "UPDATE part SET data = replace(data, '{TYPED}', '{DEPTH}'), time_updated = time_updated + 1"
    );
    database.execute_batch(&format!("BEGIN IMMEDIATE; {change}")).unwrap();
    assert_eq!(heard(&station), [TYPED]);
    assert_eq!(
        (&session(&station)["context"]["used"], &session(&station)["project"]),
        (&json!(4205), &json!("harbour"))
    );
    database.execute_batch("COMMIT").unwrap();
    assert_eq!(heard(&station), [DEPTH, TYPED]);

    drop(database);
    station.ok(&["scan"]);
    assert_eq!(station.files_in("../sessions"), ["opencode.db"], "a reader leaves nothing behind");
    station.write("../sessions/opencode.db", "not a database, but long enough to be taken for a damaged one");
    assert!(station.alerts("transcript")[0].contains("cannot be read"));
}

#[test]
fn openclaw_gives_only_the_owners_words() {
    let station = station();
    let database = Connection::open(station.home.join("sessions/openclaw-agent.sqlite")).unwrap();
    database
        .execute_batch(
            "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd); CREATE TABLE session_windows (session_id, session_key);
             INSERT INTO session_windows VALUES ('group', 'agent:main:telegram:group:7'), ('night', 'agent:main:cron:tides');",
        )
        .unwrap();
    let said = |id: &str, words: String, is_owner: bool| json!({"type": "message", "id": id, "message": {"role": "user", "content": words, "__openclaw": {"senderIsOwner": is_owner}}});
    let entries = [
        ("group", json!({"type": "session", "id": "group", "cwd": "/srv/harbour"})),
        ("group", said("a", format!("[Telegram Ines id:7] {TYPED}"), true)),
        ("group", said("b", FOREIGN.into(), false)),
        (
            "group",
            said(
                "c",
                format!("Conversation info (untrusted metadata):\n```json\n{{}}\n```\n\n{DEPTH}"),
                true,
            ),
        ),
        ("night", said("d", FOREIGN.into(), true)),
    ];
    for (seq, (session, entry)) in (0_i64..).zip(entries) {
        let packed = ruzstd::encoding::compress_to_vec(
            entry.to_string().as_bytes(),
            ruzstd::encoding::CompressionLevel::Fastest,
        );
        let plain = (seq != 3).then(|| entry.to_string());
        database
            .execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (session, seq, plain, packed))
            .unwrap();
    }
    assert_eq!(heard(&station), [DEPTH, TYPED]);
}

#[test]
fn geminis_compaction_and_rewind_add_no_prompt_and_its_older_files_are_read() {
    let station = station();
    let message = |id, kind, words: &str| json!({"id": id, "type": kind, "content": [{"text": words}]});
    let header = json!({"sessionId": "one", "projectHash": "00", "kind": "main"});
    let records = [
        header.clone(),
        message("a", "user", &format!("<hook_context>{FOREIGN}</hook_context>{TYPED}")),
        message("b", "gemini", "Got it. I will use newquay."),
        message("c", "user", &format!("{FOREIGN} Really.")),
        json!({"$rewindTo": "c"}),
        message("d", "user", FOREIGN),
        message("e", "gemini", "Got it. Thanks for that."),
        message("f", "user", TYPED),
        json!({"$patch": {"removeIds": ["a", "b"]}}),
    ];
    station.write("../sessions/harbour/.project_root", "/srv/harbour\n");
    station.write("../sessions/harbour/chats/session-1.jsonl", lines(&records));
    assert_eq!(heard(&station), [TYPED]);
    assert_eq!(
        (&session(&station)["compactions"], &session(&station)["project"]),
        (&json!(1), &json!("harbour"))
    );

    let older = json!({"sessionId": "two", "projectHash": "00", "messages": [message("a", "user", DEPTH)]});
    station.write("../sessions/harbour/chats/session-0.json", format!("{older:#}"));
    assert_eq!(heard(&station), [DEPTH, TYPED]);
}

#[test]
fn cursor_has_no_token_counts_and_the_map_says_so() {
    let station = station();
    let turn = |role, words: String| json!({"role": role, "message": {"content": [{"type": "text", "text": words}]}});
    let records = [
        turn("user", format!("<rules>{FOREIGN}</rules>\n<user_query>\n{TYPED}\n</user_query>")),
        turn("assistant", FOREIGN.into()),
    ];
    station.write("../sessions/srv-harbour/agent-transcripts/one/one.jsonl", lines(&records));
    assert_eq!(heard(&station), [TYPED]);
    assert_eq!(
        (&session(&station)["context"]["window"], &session(&station)["project"]),
        (&json!(0), &json!("harbour"))
    );
    assert!(station.map_file().contains("no token counts"));
}
