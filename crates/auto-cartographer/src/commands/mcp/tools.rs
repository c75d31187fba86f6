//! The MCP tools as an agent is shown them.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

/// A parameter's name, type and description; a `?` after the name makes it optional.
type Parameter = (&'static str, &'static str, &'static str);
const CREW: Parameter = ("crew", "string", "Your name in the crew");
const FACT: Parameter = ("id", "string", "The fact's id or path");

const TOOLS: [(&str, &str, &[Parameter]); 17] = [
    (
        "propose",
        "Offer something that the operator has just said, and that later sessions should know. It is unconfirmed until they promote it.",
        &[
            ("quote", "string", "Their words, exactly"),
            ("wording", "string", "One sentence that makes sense alone"),
            ("kind?", "string", "correction or decision"),
            ("same_as?", "string", "The id of a fact that it says again"),
            ("cues?", "array", "Words or path globs that a later request would contain when it matters"),
            (
                "guard?",
                "object",
                "Only if a match is always a breach. Such as {\"on\":\"command\",\"words\":[\"git stash\"]}, {\"on\":\"write\",\"paths\":[\"dist/**\"]} or {\"on\":\"text\",\"pattern\":\"REGEX\",\"paths\":[\"src/**\"]}",
            ),
        ],
    ),
    (
        "sift",
        "Read the operator's earlier prompts for what should last, if they have allowed that. Gives a batch with instructions.",
        &[("answer?", "string", "The JSON answer to the last batch")],
    ),
    ("map", "The fleet map: who is working on what, and what needs the operator.", &[]),
    (
        "story",
        "Your briefing: confirmed corrections and decisions, your last handoff, and what happened since. Read it before you work.",
        &[
            CREW,
            ("budget?", "integer", "The most characters"),
            ("since?", "string", "The stamp of an earlier story, for only what has changed"),
        ],
    ),
    (
        "lace",
        "Fifteen checks of your past, present and future. Those in state `question` are yours to answer, with answer_lace.",
        &[CREW],
    ),
    (
        "answer_lace",
        "Record your answers to the questions of lace, and yield to the operator.",
        &[
            CREW,
            ("answers?", "object", "Your answers, by the check's name"),
            ("synthesis?", "string", "Your story told back in a few lines, for the operator to confirm"),
        ],
    ),
    (
        "search",
        "Search permanent memory, cards and the bridge's documents with plain words.",
        &[("query", "string", "Plain words"), ("limit?", "integer", "The most hits")],
    ),
    ("read_memory", "Read one confirmed fact, with its reason and source.", &[FACT]),
    ("mark_useful", "Say that a fact helped, so that it rises in briefings and search.", &[FACT]),
    (
        "check",
        "Find retired phrases in a draft, or in files of the bridge.",
        &[
            ("text?", "string", "A draft"),
            ("paths?", "array", "Paths in the bridge; with neither, every document"),
        ],
    ),
    ("sheet", "A draft of your handoff. Fill in its wake line and commit it to WAKE/.", &[CREW]),
    (
        "propose_card",
        "Propose a correction or decision. It is unconfirmed until the operator promotes it.",
        &[
            ("text", "string", "The fact, in a sentence or two"),
            ("kind?", "string", "correction or decision"),
            ("title?", "string", "A short title"),
            ("crew?", "string", CREW.2),
        ],
    ),
    (
        "identity",
        "Who a crew member is now: role, current work, standing corrections, relations, and what has changed.",
        &[CREW],
    ),
    (
        "rotations",
        "How much survived the latest compactions and handoffs, and what was lost.",
        &[("crew?", "string", "Only this crew member's")],
    ),
    (
        "once",
        "Has this been done already, on any station? To do it at most once, run `automap once KEY -- COMMAND` in a shell.",
        &[("key", "string", "The action's name")],
    ),
    (
        "cycle",
        "Which phase of a routine is next. Phases are marked as done in strict order.",
        &[
            ("name", "string", "The routine"),
            CREW,
            ("done?", "string", "The phase that you have finished"),
            ("note?", "string", "What whoever resumes should know"),
        ],
    ),
    (
        "memory_audit",
        "The facts that name a path that has gone, or contradict or repeat one another. Only the operator settles them.",
        &[],
    ),
];

/// The others only read, which some clients allow without asking.
const WRITERS: [&str; 6] = ["answer_lace", "propose", "sift", "mark_useful", "propose_card", "cycle"];

fn tool((name, description, parameters): &(&'static str, &'static str, &[Parameter])) -> Tool {
    let property = |(name, sort, about): &Parameter| {
        let schema = if *sort == "array" {
            json!({"type": sort, "items": {"type": "string"}, "description": about})
        } else {
            json!({"type": sort, "description": about})
        };
        (name.trim_end_matches('?').to_owned(), schema)
    };
    let required: Vec<&str> =
        parameters.iter().map(|(name, ..)| *name).filter(|name| !name.ends_with('?')).collect();
    let schema = [
        ("type", json!("object")),
        ("properties", Value::Object(parameters.iter().map(property).collect())),
        ("required", json!(required)),
    ];
    Tool::new(
        *name,
        *description,
        schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>(),
    )
    .annotate(ToolAnnotations::new().read_only(!WRITERS.contains(name)).destructive(false).open_world(false))
}

pub(super) fn all() -> Vec<Tool> {
    TOOLS.iter().map(tool).collect()
}

/// The call as JSON, with the numbers that a client has sent as text. `None` if there is no such tool.
pub(super) fn call(name: &str, mut arguments: Map<String, Value>) -> Option<Value> {
    let (.., parameters) = TOOLS.iter().find(|(known, ..)| *known == name)?;
    for (name, ..) in parameters.iter().filter(|(_, sort, _)| *sort == "integer") {
        if let Some(given) = arguments.get_mut(name.trim_end_matches('?'))
            && let Some(number) = given.as_str().and_then(|text| text.trim().parse::<u64>().ok())
        {
            *given = number.into();
        }
    }
    Some(json!({"name": name, "arguments": arguments}))
}
