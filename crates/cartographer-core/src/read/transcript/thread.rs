//! What a session is in the middle of: its plan, its files and the human's standing instructions.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::ToolCall;
use super::plan::Plan;
use super::trail::remember;
use crate::base::text::{clean_line, pattern, shorten, without_own_output};
use crate::language::gist::{Claim, Gist};
use crate::language::subject::Subject;
use crate::model::signal::Signal;
use crate::read::retention::{Matter, Retention};

const FILES_KEPT: usize = 12;
const INSTRUCTIONS_KEPT: usize = 24;
const LONGEST_INSTRUCTION: usize = 300;
/// The rest of a long prompt is mostly pasted.
const PROMPT_BYTES_READ: usize = 3000;

/// A ban or a duty holds for the rest of a session, even if it is not worth a card.
static STANDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u)^(?:(?:and|but|also|oh|ok|please|just|important|note)[,:]?\ )*
        (?:never|always|do\ not|don't|dont|avoid|only\ (?:use|touch|edit|change|run|write)|make\ sure\ (?:to|you)|remember|keep\ (?:all|every|the|your)|leave\ (?u:.*)\ alone|you\ must)\b
        |\b(?:from\ now\ on|going\ forward|for\ the\ rest\ of|(?:for|in|throughout)\ this\ (?:whole\ )?session|at\ all\ times|must\ (?:not|never|always|stay|remain))\b",
    )
});
static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:never ?mind|(?:don'?t|do not) (?:worry|know|think|see|understand|care|bother|get))\b|\?$",
    )
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instruction {
    /// The identity of its prompt.
    pub(crate) prompt: String,
    pub(crate) text: String,
    subject: Subject,
    /// The last compaction's summary does not hold it.
    pub(crate) is_lost: bool,
}

/// A compaction's summary, with what it had to carry.
#[derive(Debug)]
pub(crate) struct Summary {
    pub(crate) gist: Gist,
    /// Of the instructions and the plan. The facts are for the catalog to add.
    pub(crate) retention: Retention,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub(crate) plan: Plan,
    /// The latest last.
    pub(crate) files: VecDeque<String>,
    pub(crate) instructions: VecDeque<Instruction>,
    /// The agent has called no tool since the last compaction.
    pub(crate) is_just_compacted: bool,
}

impl Thread {
    /// `signals` are the prompt's own, which may stand whatever their wording.
    pub(super) fn hear_prompt(&mut self, prompt: &str, identity: &str, signals: &[Signal]) {
        let typed =
            without_own_output(&prompt[..prompt.floor_char_boundary(PROMPT_BYTES_READ)]).replace('’', "'");
        let lines =
            typed.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.starts_with(['>', '\t']));
        let sentences = lines
            .flat_map(|line| line.split(". "))
            .map(|sentence| sentence.trim_start_matches(['-', '*', ' ']).trim_end());
        let mut standing: Vec<&str> = sentences
            .filter(|it| {
                it.len() <= LONGEST_INSTRUCTION
                    && it.split(' ').nth(2).is_some()
                    && STANDING.is_match(it)
                    && !PASSING.is_match(it)
            })
            .collect();
        for signal in signals.iter().filter(|signal| signal.kind.is_durable()) {
            if !standing.iter().any(|sentence| signal.quote.replace('’', "'").contains(sentence)) {
                standing.push(&signal.quote);
            }
        }
        for text in standing {
            let subject = Subject::of(text);
            // The later word on a subject stands.
            self.instructions.retain(|earlier| {
                earlier.prompt == identity && earlier.text != text || !subject.overrides(&earlier.subject)
            });
            let instruction = Instruction {
                prompt: identity.to_owned(),
                text: shorten(text, LONGEST_INSTRUCTION),
                subject,
                is_lost: false,
            };
            remember(&mut self.instructions, instruction, INSTRUCTIONS_KEPT);
        }
    }

    pub(super) fn withdraw(&mut self, prompts: &[String]) {
        self.instructions.retain(|instruction| !prompts.contains(&instruction.prompt));
    }

    pub(super) fn hear_call(&mut self, call: &ToolCall) {
        self.is_just_compacted = false;
        match call {
            ToolCall::Plan(change) => self.plan.apply(change),
            ToolCall::Edit(edits) => {
                for path in
                    edits.iter().filter(|edit| !edit.path.is_empty()).map(|edit| clean_line(&edit.path))
                {
                    self.files.retain(|known| *known != path);
                    remember(&mut self.files, path, FILES_KEPT);
                }
            }
            _ => {}
        }
    }

    /// Until a summary is seen, nothing is known to have survived.
    pub(super) fn hear_compaction(&mut self) {
        self.is_just_compacted = true;
        self.instructions.iter_mut().for_each(|instruction| instruction.is_lost = true);
    }

    pub(super) fn hear_summary(&mut self, summary: &str) -> Summary {
        let gist = Gist::of(summary);
        self.is_just_compacted = true;
        self.instructions
            .iter_mut()
            .for_each(|instruction| instruction.is_lost = !gist.holds(&Claim::of(&instruction.text)));
        let mut retention = Retention::default();
        self.instructions.iter().for_each(|it| retention.count(Matter::Instruction, &it.text, !it.is_lost));
        self.plan.open().for_each(|step| {
            retention.count(Matter::OpenItem, &step.text, gist.holds(&Claim::of_task(&step.text)))
        });
        Summary { gist, retention }
    }
}
