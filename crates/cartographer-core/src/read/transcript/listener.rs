//! Follows the talk of one session, and judges what the human says by what comes before and after it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::tool::{Call, ToolCall};
use super::trail::{mark, remember};
use crate::base::kind::Kind;
use crate::base::text::{clean, clean_line, file_name, shorten};
use crate::model::signal::{Lines, Signal};
use crate::read::extract::read_prompt;
use crate::read::rules::{LayoutRule, Rules};

const CONTEXT_CHARS: usize = 300;
const PROMPT_CHARS: usize = 600;

const CALL_CHARS: usize = 100;
const CALLS_KEPT: usize = 3;
const WITHDRAWALS_KEPT: usize = 32;

/// What the human typed in one record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Said {
    pub(crate) text: String,
    /// The end of what the agent had just said.
    pub(crate) before: Option<String>,
    /// The agent's last few calls since the prompt before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) did: Vec<String>,
}

impl Said {
    /// `signal`, which quotes this, with the exchange around it.
    pub(crate) fn around(&self, signal: Signal) -> Signal {
        let prompt = (self.text.trim() != signal.quote).then(|| shorten(&self.text, PROMPT_CHARS));
        Signal { context: self.before.clone(), prompt, ..signal }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Listener {
    last_reply: String,
    last_calls: VecDeque<String>,
    was_interrupted: bool,
    /// The signals of the last prompt, however weak, until the agent has answered it. Each has its record's identity.
    unanswered: Vec<(String, Signal)>,
    withdrawn: VecDeque<u32>,
}

fn strengthen(signal: &mut Signal, rule: LayoutRule, rules: &Rules) {
    if !rules.is_off(rule.id) {
        signal.confidence =
            (100.0 - 100.0 * (1.0 - signal.confidence) * (1.0 - rule.weight)).round().min(98.0) / 100.0;
    }
}

impl Listener {
    /// Gives the prompt as it may be stored, and the signals that are strong enough already.
    pub(super) fn hear_prompt(
        &mut self,
        words: &str,
        identity: &str,
        lines: Lines,
        rules: &Rules,
    ) -> (Said, Vec<Signal>) {
        let said = Said {
            text: clean(words),
            before: Some(self.last_reply.clone()).filter(|reply| !reply.is_empty()),
            did: self.last_calls.drain(..).collect(),
        };
        let mut signals: Vec<Signal> =
            read_prompt(rules, &said.text, lines).into_iter().map(|signal| said.around(signal)).collect();
        if std::mem::take(&mut self.was_interrupted) {
            signals.iter_mut().for_each(|signal| strengthen(signal, LayoutRule::INTERRUPTION, rules));
        }
        self.unanswered = signals.iter().map(|signal| (identity.to_owned(), signal.clone())).collect();
        signals.retain(|signal| signal.confidence >= rules.threshold);
        (said, signals)
    }

    pub(super) fn hear_interruption(&mut self) {
        self.was_interrupted = true;
    }

    pub(super) fn hear_call(&mut self, call: &Call) {
        let deed = match &call.does {
            ToolCall::Shell(line) => line[..line.floor_char_boundary(1000)].to_owned(),
            ToolCall::Edit(edits) => {
                format!("edit {}", edits.first().map_or("", |edit| file_name(&edit.path)))
            }
            ToolCall::Publish(_) | ToolCall::Other => call.name.clone(),
            ToolCall::Read(_) | ToolCall::Plan(_) => return,
        };
        if self.last_calls.back() != Some(&deed) {
            remember(&mut self.last_calls, shorten(&clean_line(&deed), CALL_CHARS), CALLS_KEPT);
        }
    }

    /// Gives the reply as it may be stored, and the last prompt's signals as they stand now that it is answered.
    pub(super) fn hear_reply(&mut self, reply: &str, rules: &Rules) -> (String, Vec<(String, Signal)>) {
        let reply = clean(reply);
        let start = reply.char_indices().rev().nth(CONTEXT_CHARS - 1).map_or(0, |(at, _)| at);
        self.last_reply = shorten(&reply[start..], CONTEXT_CHARS);
        self.was_interrupted = false;
        let mut answered = std::mem::take(&mut self.unanswered);
        for (_, signal) in &mut answered {
            let answer = shorten(&reply, CONTEXT_CHARS);
            let tokens = rules.tokens(&answer);
            // An agent admits to a slip in the task as readily as to a broken rule.
            let is_general = signal.kind == Kind::Decision || signal.is_rule;
            if rules.opens("admission", &tokens) && is_general {
                strengthen(signal, LayoutRule::ADMISSION, rules);
            } else if ["admission", "assent"].iter().any(|term| rules.opens(term, &tokens)) {
                strengthen(signal, LayoutRule::ASSENT, rules);
            }
            signal.answer = Some(answer);
        }
        answered.retain(|(_, signal)| signal.confidence >= rules.threshold);
        (reply, answered)
    }

    /// Gives the identity that the prompt was heard under.
    pub(super) fn withdraw(&mut self, identity: String) -> String {
        let identity = self.unspent(identity);
        remember(&mut self.withdrawn, mark(&identity), WITHDRAWALS_KEPT);
        identity
    }

    /// Where a prompt is known by its words, typing a withdrawn one again must make a new record.
    pub(super) fn unspent(&self, mut identity: String) -> String {
        while !self.withdrawn.is_empty() && self.withdrawn.contains(&mark(&identity)) {
            identity.push('+');
        }
        identity
    }
}
