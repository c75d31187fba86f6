//! What a hook is asked, and what it answers, whatever the agent's dialect.

use std::path::{Path, PathBuf};

use cartographer_core::base::text::{clean_line, shorten};
use cartographer_core::base::{Id, Result, Settings};
use cartographer_core::views::briefing::{DEFAULT_BUDGET, Occasion, Story};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HookEvent {
    SessionStart,
    SubagentStart,
    Prompt,
    BeforeTool,
    AfterTool,
    TurnEnd,
    BeforeCompaction,
    SessionEnd,
    Other,
}

/// What an agent's hooks cannot do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    /// It cuts context by its bytes, and not by its characters.
    pub counts_bytes: bool,
    /// No event follows a compaction.
    pub hides_compactions: bool,
    /// It drops context that comes before a tool call.
    pub is_deaf_before_tools: bool,
}

/// A hook's standard input, and the crew member if the command line names one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HookCall {
    /// The event, in Claude Code's spelling.
    pub hook_event_name: String,
    /// The folder that the agent works in.
    pub cwd: Option<String>,
    /// The crew member that the command line names.
    pub crew: Option<String>,
    /// What the agent's hooks cannot do.
    #[serde(rename = "automap_limits")]
    pub limits: Limits,
    /// When the agent was last given its story.
    pub(crate) briefed_at: Option<Timestamp>,
    session_id: Option<String>,
    pub(super) agent_id: Option<String>,
    transcript_path: Option<PathBuf>,
    model: Option<Value>,
    pub(super) source: Option<String>,
    pub(super) trigger: Option<String>,
    pub(super) reason: Option<String>,
    pub(crate) prompt: Option<String>,
    pub(super) tool_name: Option<String>,
    pub(super) tool_input: Value,
    pub(super) stop_hook_active: Option<bool>,
}

/// A hook's answer. With nothing in it, the agent goes on undisturbed.
#[derive(Clone, Debug, Default)]
pub struct HookReply {
    /// Text for the agent's context.
    pub context: Option<String>,
    /// A line for the operator.
    pub notice: Option<String>,
    /// Why the call is refused, or the end of the turn held.
    pub refusal: Option<String>,
}

/// The service's part of an answer.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Briefed {
    pub(crate) text: Option<String>,
    /// If `text` has a story, the facts in it.
    pub(crate) facts: Option<Vec<Id>>,
    /// How close a model finds each fact to the prompt.
    pub(crate) closeness: Vec<(Id, f32)>,
}

impl HookCall {
    /// The crew member, as far as the call and the settings tell.
    pub fn crew(&self, settings: &Settings) -> Option<String> {
        let model = self.model.as_ref().and_then(|model| model.as_str().or(model["id"].as_str()));
        self.crew
            .as_deref()
            .or_else(|| settings.crew_for(model, self.cwd.as_deref().map(Path::new)))
            .map(|crew| shorten(&clean_line(crew), 64))
    }

    /// Whether the event comes with what the operator has just typed.
    pub fn has_prompt(&self) -> bool {
        self.event() == HookEvent::Prompt && self.prompt.is_some()
    }

    pub(crate) fn event(&self) -> HookEvent {
        match self.hook_event_name.as_str() {
            "SessionStart" => HookEvent::SessionStart,
            "SubagentStart" => HookEvent::SubagentStart,
            "UserPromptSubmit" => HookEvent::Prompt,
            "PreToolUse" => HookEvent::BeforeTool,
            "PostToolUse" => HookEvent::AfterTool,
            "Stop" => HookEvent::TurnEnd,
            "PreCompact" => HookEvent::BeforeCompaction,
            "SessionEnd" => HookEvent::SessionEnd,
            _ => HookEvent::Other,
        }
    }

    /// Why a story is due, if one is.
    pub(crate) fn occasion(&self) -> Option<Occasion> {
        match (self.event(), self.source.as_deref()) {
            (HookEvent::SessionStart, Some("compact" | "resume" | "fork")) => Some(Occasion::Return),
            (HookEvent::SessionStart, _) => Some(Occasion::Start),
            (HookEvent::SubagentStart, _) => Some(Occasion::Errand),
            _ => None,
        }
    }

    pub(crate) fn transcript(&self) -> Option<&Path> {
        self.transcript_path.as_deref()
    }

    pub(crate) fn folder(&self) -> &Path {
        Path::new(self.cwd.as_deref().unwrap_or("."))
    }

    pub(crate) fn session(&self) -> String {
        shorten(&clean_line(self.session_id.as_deref().unwrap_or("")), 100)
    }

    pub(super) fn follows_compaction(&self) -> bool {
        self.event() == HookEvent::SessionStart && self.source.as_deref() == Some("compact")
    }

    /// The longest story that the agent takes whole, with `carried` after it.
    pub(crate) fn fit(
        &self,
        carried: Option<String>,
        tell: impl Fn(usize) -> Result<Story>,
    ) -> Result<Briefed> {
        const MOST_BYTES: usize = 9900;
        let carried = carried.map(|carried| format!("\n{carried}")).unwrap_or_default();
        let mut story = tell(DEFAULT_BUDGET.min(MOST_BYTES - carried.len()))?;
        while self.limits.counts_bytes && story.text.len() + carried.len() > MOST_BYTES {
            story = tell(story.text.chars().count() * (MOST_BYTES - carried.len()) / story.text.len() - 1)?;
        }
        Ok(Briefed { text: Some(story.text + &carried), facts: Some(story.facts), ..Briefed::default() })
    }
}
