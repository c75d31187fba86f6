//! OpenCode's database. Its rows change in place, so a session that has changed is read again.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::super::tool::{Call, Outcome, Returned};
use crate::read::transcript::format::{
    Driver, Format, Happening, Line, Record, items, owned_at, text_at, time_of, tokens_at,
};
use crate::read::transcript::{Tables, UsualPlace};

const PREAMBLES: &[&str] = &[
    "SELECT json_object('row', 'session', 'id', id, 'directory', directory, 'parent', parent_id) FROM session WHERE id = ?1",
    "SELECT json_object('row', 'permission', 'rules', json(permission)) FROM session WHERE id = ?1",
    "SELECT json_object('row', 'version', 'version', version) FROM session WHERE id = ?1",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct OpenCode {
    /// Whose message the parts belong to.
    speaker: Speaker,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Speaker {
    Human,
    Assistant,
    Summariser,
    /// A compaction's summary, or a role that is not known.
    #[default]
    Nobody,
}

impl Format for OpenCode {
    const NAME: &str = "OpenCode";
    const EXTENSIONS: &[&str] = &["db"];
    const PLACES: &[UsualPlace] = &[
        UsualPlace { variable: "XDG_DATA_HOME", folder: ".local/share", inside: "opencode" },
        UsualPlace { variable: "OPENCODE_DB", folder: ".local/share/opencode", inside: "" },
    ];
    // The rows' JSON is spliced in as text, since SQLite would refuse the whole query for one row that is damaged.
    const TABLES: &[Tables] = &[
        Tables {
            sessions: "SELECT session_id, count(*) || ' ' || total(time_updated) FROM
                (SELECT session_id, time_updated FROM message UNION ALL SELECT session_id, time_updated FROM part) GROUP BY session_id",
            preambles: PREAMBLES,
            records: r#"SELECT '{"row":"' || kind || '","id":' || json_quote(id) || ',"time":' || json_quote(time) || ',"data":' || data || '}' FROM (
                    SELECT 'message' AS kind, id, time_created AS time, data, time_created AS turn, id AS owner FROM message WHERE session_id = ?1
                    UNION ALL SELECT 'part', part.id, part.time_created, part.data, message.time_created, message.id
                    FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ?1
                ) ORDER BY turn, owner, kind, time, id"#,
        },
        Tables {
            sessions: "SELECT session_id, count(*) || ' ' || total(length(data)) FROM session_message GROUP BY session_id",
            preambles: PREAMBLES,
            records: r#"SELECT '{"row":"entry","id":' || json_quote(session_id || ' ' || seq) || ',"type":' || json_quote(type) || ',"data":' || data || '}'
                FROM session_message WHERE session_id = ?1 ORDER BY seq"#,
        },
    ];

    fn is_side_file(name: &str) -> bool {
        ["tool-output", "snapshot"].contains(&name)
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        line.json()["row"].is_string()
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let row = line.json();
        let data = &row["data"];
        let at = time_of(&row["time"]).or_else(|| time_of(&data["time"]["created"]));
        let record = Record {
            identity: owned_at(row, "/id"),
            at,
            model: owned_at(data, "/modelID"),
            ..Record::default()
        };
        let usage = &data["tokens"];
        let tokens = tokens_at(usage, &["/total"])
            .or_else(|| tokens_at(usage, &["/input", "/output", "/cache/read", "/cache/write"]));
        let used =
            tokens.map(|tokens| Happening::Used { tokens, window: None, evidence: line.excerpt("tokens") });
        match (row["row"].as_str().unwrap_or(""), row["type"].as_str()) {
            ("session", _) => Record {
                session: owned_at(row, "/id"),
                project: owned_at(row, "/directory"),
                driver: row["parent"].is_string().then_some(Driver::Agent),
                ..record
            },
            // `opencode run` has nobody to ask.
            ("permission", _) => {
                let is_scripted = items(&row["rules"])
                    .any(|rule| rule["permission"] == "question" && rule["action"] == "deny");
                Record { driver: is_scripted.then_some(Driver::Script), ..record }
            }
            ("version", _) => Record { version: owned_at(row, "/version"), ..record },
            ("message", _) => {
                self.speaker = match text_at(data, "/role") {
                    Some("user") => Speaker::Human,
                    Some("assistant") if data["summary"] == true => Speaker::Summariser,
                    Some("assistant") => Speaker::Assistant,
                    _ => Speaker::Nobody,
                };
                let was_aborted = data["error"]["name"] == "MessageAbortedError";
                record
                    .with(used.filter(|_| self.speaker == Speaker::Assistant))
                    .with(was_aborted.then_some(Happening::Interrupted))
            }
            ("part", _) => record.with(part(data, self.speaker)),
            (_, Some("user")) => record.with(owned_at(data, "/text").map(Happening::Typed)),
            (_, Some("assistant")) => {
                record.with(items(&data["content"]).flat_map(|it| part(it, Speaker::Assistant)).chain(used))
            }
            (_, Some("compaction")) => record.with([compacted()]),
            _ => record,
        }
    }
}

fn compacted() -> Happening {
    Happening::Compacted { evidence: "\"compaction\"".into() }
}

fn part(part: &Value, speaker: Speaker) -> Vec<Happening> {
    let is_machine = part["synthetic"] == true || part["ignored"] == true;
    let happening = match (part["type"].as_str().unwrap_or(""), speaker) {
        ("text", Speaker::Human) if is_machine => Some(Happening::Typed(String::new())),
        ("text", Speaker::Human) => owned_at(part, "/text").map(Happening::Typed),
        ("text", Speaker::Assistant) => owned_at(part, "/text").map(Happening::Replied),
        ("text", Speaker::Summariser) => owned_at(part, "/text").map(Happening::Summarised),
        ("tool", _) => return tool(part["tool"].as_str().unwrap_or(""), &part["state"]),
        ("compaction", _) => Some(compacted()),
        _ => None,
    };
    happening.into_iter().collect()
}

fn tool(name: &str, state: &Value) -> Vec<Happening> {
    let error = state["error"].as_str();
    let is_rejected = error.is_some_and(|error| error.starts_with("The user rejected"));
    let outcome = match state["metadata"]["exit"].as_i64() {
        _ if is_rejected => Outcome::Refused,
        code if error.is_some() || code.is_some_and(|code| code != 0) => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    let result = Returned::new(None, outcome, error.or(state["output"].as_str()).unwrap_or(""));
    let feedback = error.filter(|_| is_rejected).and_then(|error| error.split_once("following feedback: "));
    let mut happenings =
        vec![Happening::Called(Call::of(None, name, &state["input"])), Happening::Returned(result)];
    happenings.extend(is_rejected.then_some(Happening::Interrupted));
    happenings.extend(feedback.map(|(_, said)| Happening::Typed(said.to_owned())));
    happenings
}
