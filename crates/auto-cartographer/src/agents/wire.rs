//! Claude Code's form of a hook's input and answer, which most agents share.

use std::path::PathBuf;

use cartographer_core::guards::Action;
use cartographer_engine::{Beginning, Decision, HookCall, HookEvent, HookReply};
use serde_json::{Value, json};

use super::dialects::Moment;

/// How many processes up from a hook its client is looked for.
const MOST_ANCESTORS: usize = 5;

/// A field of an unexpected type is left out.
pub(super) fn text(input: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| input[key].as_str().filter(|text| !text.is_empty())).map(str::to_owned)
}

pub(super) fn read(moment: Moment, input: &Value) -> HookCall {
    read_in(text(input, &["cwd"]).map(PathBuf::from), moment, input)
}

pub(super) fn read_in(folder: Option<PathBuf>, moment: Moment, input: &Value) -> HookCall {
    let action = || {
        Action::of(
            input["tool_name"].as_str().unwrap_or(""),
            &input["tool_input"],
            folder.as_deref().unwrap_or(".".as_ref()),
        )
    };
    let event = match moment {
        Moment::Start => HookEvent::Start(match input["source"].as_str() {
            Some("compact") => Beginning::Compact,
            Some("resume" | "fork") => Beginning::Resume,
            Some("clear") => Beginning::Clear,
            _ => Beginning::Startup,
        }),
        Moment::Errand => HookEvent::Errand,
        Moment::Prompt => HookEvent::Prompt(text(input, &["prompt"]).unwrap_or_default()),
        Moment::BeforeTool => HookEvent::BeforeTool(action()),
        Moment::AfterTool => {
            HookEvent::AfterTool { action: action(), has_failed: input["has_failed"] == true }
        }
        Moment::TurnEnd => HookEvent::TurnEnd {
            reply: text(input, &["last_assistant_message", "prompt_response"]),
            is_again: input["stop_hook_active"] == true
                || input["loop_count"].as_u64().is_some_and(|count| count > 0),
        },
        Moment::BeforeCompaction => HookEvent::BeforeCompaction(text(input, &["trigger"])),
        Moment::Notification => match input["notification_type"].as_str() {
            Some("permission_prompt" | "ToolPermission") => HookEvent::Permission,
            _ => HookEvent::Other,
        },
        Moment::End => HookEvent::End(text(input, &["reason"])),
    };
    HookCall {
        event,
        session: text(input, &["conversation_id", "session_id"]).unwrap_or_default(),
        subagent: text(input, &["agent_id"]),
        folder,
        transcript: text(input, &["transcript_path"]).map(PathBuf::from),
        model: text(input, &["model"]).or_else(|| text(&input["model"], &["id"])),
        window: [&input["context_window"], input]
            .iter()
            .find_map(|holder| holder["context_window_size"].as_u64())
            .filter(|size| *size > 0),
        ..HookCall::default()
    }
}

pub(super) fn answer(event: &str, reply: HookReply) -> Value {
    let mut answer = Value::Null;
    let mut specific = |key: &str, value: String| {
        answer["hookSpecificOutput"]["hookEventName"] = event.into();
        answer["hookSpecificOutput"][key] = value.into();
    };
    reply.context.into_iter().for_each(|context| specific("additionalContext", context));
    let permission = if matches!(reply.decision, Some(Decision::Ask(_))) { "ask" } else { "deny" };
    match reply.decision {
        Some(Decision::Refuse(reason) | Decision::Ask(reason)) => {
            specific("permissionDecision", permission.into());
            specific("permissionDecisionReason", reason);
        }
        Some(Decision::Hold(reason) | Decision::Handled(reason)) => {
            answer = json!({"decision": "block", "reason": reason})
        }
        None => {}
    }
    reply.notice.into_iter().for_each(|notice| answer["systemMessage"] = notice.into());
    answer
}

/// Whether the client `program`, among this process's ancestors, was given one of `words`. Only Linux tells.
pub(super) fn was_started_with(program: &str, words: &[&str]) -> bool {
    let parent = |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent).take(MOST_ANCESTORS).any(
        |process| {
            let line = std::fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
            let mut arguments = line
                .split('\0')
                .skip_while(|word| !cartographer_core::base::text::file_name(word).starts_with(program));
            arguments.any(|word| words.contains(&word.split('=').next().unwrap_or("")))
        },
    )
}
