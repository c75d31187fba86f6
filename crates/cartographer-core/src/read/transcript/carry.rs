//! Gives an agent back the work that it was in the middle of.

use jiff::Timestamp;

use super::Session;
use super::plan::StepState;
use crate::base::text::marked;
use crate::base::time::{MINUTE, age, ago};

/// Each part gets this many characters, so that none crowds out another.
const PART_CHARS: usize = 1200;

/// How the agent came to forget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    /// Its context has just been compacted. The summary may not be in the transcript yet.
    Compaction,
    /// Its own session goes on after a pause, or after an earlier compaction.
    Resume,
    /// The work is that of another session, which broke off.
    Interruption,
}

/// The first `lines` that fit, under a heading.
fn part(heading: &str, lines: Vec<String>) -> Option<String> {
    let mut used = 0;
    let fitting = lines
        .iter()
        .take_while(|line| {
            used += line.len();
            used <= PART_CHARS
        })
        .count();
    let listed: String = lines[..fitting].iter().map(|line| format!("\n- {line}")).collect();
    let rest = if fitting < lines.len() {
        format!("\n- (and {} more)", lines.len() - fitting)
    } else {
        String::new()
    };
    (!lines.is_empty()).then(|| format!("{heading}{listed}{rest}"))
}

/// The open plan, the files and the lost instructions of `session`, if there are any.
pub fn carry_on(session: &Session, gap: Gap, now: Timestamp) -> Option<String> {
    let thread = &session.thread;
    let has_lost_all = gap == Gap::Interruption || gap == Gap::Compaction && !thread.is_just_compacted;
    let lost = thread.instructions.iter().rev().filter(|instruction| has_lost_all || instruction.is_lost);
    let steps = thread.plan.open().map(|step| {
        format!(
            "{}: {}",
            if step.state == StepState::InProgress { "In progress" } else { "To do" },
            step.text
        )
    });
    let over = thread.plan.steps().len() - thread.plan.open().count();
    let parts = [
        part(
            "Standing instructions that the operator typed, the latest first:",
            lost.map(|instruction| instruction.text.clone()).collect(),
        ),
        part(
            &format!("The open plan, with {over} of {} steps done:", thread.plan.steps().len()),
            steps.collect(),
        ),
        part("Files that were being edited, the latest first:", thread.files.iter().rev().cloned().collect()),
    ];
    let last = session.last_active().unwrap_or(now);
    let lead = match gap {
        Gap::Interruption => format!(
            "The last session in this project left work unfinished {}{}. It matters only if the operator goes on with it.",
            ago(last, now),
            if age(last, now) < 5 * MINUTE { ", or is still running" } else { "" }
        ),
        _ => "Where this session's work stands, from its transcript.".to_owned(),
    };
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| marked(&format!("{lead}\n\n{}", parts.join("\n\n"))))
}
