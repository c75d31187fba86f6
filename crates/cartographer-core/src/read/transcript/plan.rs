//! An agent's to-do list, whichever tool it keeps it with.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::items;
use crate::base::text::{clean, clean_line, shorten};

const MOST_STEPS: usize = 60;
const LONGEST_STEP: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum StepState {
    Waiting,
    InProgress,
    Over,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) text: String,
    pub(crate) state: StepState,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PlanChange {
    Replace(Vec<Step>),
    Add(Step),
    /// Tasks are numbered from 1, in the order of their creation.
    Advance {
        number: usize,
        state: StepState,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    steps: Vec<Step>,
    /// How many tasks have been added one by one. They are the last of `steps`.
    tasks: usize,
}

fn state_of(status: &Value) -> StepState {
    match status.as_str() {
        Some("in_progress" | "inProgress") => StepState::InProgress,
        Some("completed" | "done" | "cancelled" | "deleted") => StepState::Over,
        _ => StepState::Waiting,
    }
}

impl Step {
    fn new(text: &str, state: StepState) -> Self {
        let text = shorten(&clean_line(text), LONGEST_STEP);
        // A step that is all private still counts, since tasks are known by their numbers.
        Self { text: if text.is_empty() { "(not shown)".into() } else { text }, state }
    }

    fn of(item: &Value) -> Option<Self> {
        let text = ["content", "step", "subject", "description"].iter().find_map(|key| item[key].as_str())?;
        Some(Self::new(text, state_of(&item["status"])))
    }
}

impl PlanChange {
    /// `name` is the tool's, in lower case.
    pub(super) fn of_call(name: &str, input: &Value) -> Option<Self> {
        let list = |list: &Value| {
            list.is_array()
                .then(|| Self::Replace(items(list).filter_map(Step::of).take(MOST_STEPS).collect()))
        };
        match name {
            "todowrite" | "write_todos" | "todo_write" => list(&input["todos"]),
            "update_plan" => list(&input["plan"]),
            "exitplanmode" => input["plan"].as_str().map(Self::of_prose),
            "taskcreate" => Step::of(input).map(Self::Add),
            "taskupdate" => Some(Self::Advance {
                number: input["taskId"].as_str()?.parse().ok()?,
                state: state_of(input.get("status")?),
            }),
            _ => None,
        }
    }

    /// The numbered items of a plan in Markdown, or failing those its bullets.
    pub(super) fn of_prose(plan: &str) -> Self {
        let plan = clean(plan);
        let numbered = plan.lines().filter_map(|line| {
            let (number, text) = line.trim_start_matches(['#', ' ']).split_once(". ")?;
            number.parse::<u8>().ok().map(|_| text)
        });
        let mut texts: Vec<&str> = numbered.collect();
        if texts.is_empty() {
            texts.extend(plan.lines().filter_map(|line| line.strip_prefix("- ").or(line.strip_prefix("* "))));
        }
        let step = |text: &str| match text.strip_prefix("[x] ") {
            Some(text) => Step::new(text, StepState::Over),
            None => Step::new(text.trim_start_matches("[ ] "), StepState::Waiting),
        };
        Self::Replace(texts.into_iter().take(MOST_STEPS).map(step).collect())
    }
}

impl Plan {
    pub(super) fn apply(&mut self, change: &PlanChange) {
        match change {
            PlanChange::Replace(steps) => self.steps.clone_from(steps),
            PlanChange::Add(step) => {
                if self.tasks == 0 || self.open().next().is_none() {
                    self.steps.clear();
                }
                self.tasks += 1;
                self.steps.push(step.clone());
                self.steps.drain(..self.steps.len().saturating_sub(MOST_STEPS));
            }
            PlanChange::Advance { number, state } => {
                let step = self
                    .tasks
                    .checked_sub(*number)
                    .and_then(|from_end| self.steps.iter_mut().nth_back(from_end));
                step.into_iter().for_each(|step| step.state = *state);
            }
        }
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.state != StepState::Over)
    }
}
