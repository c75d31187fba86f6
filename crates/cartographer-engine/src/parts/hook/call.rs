//! What a hook is asked, and what it answers, whatever the agent's dialect.

use std::path::{Path, PathBuf};

use cartographer_core::base::text::{clean_line, shorten};
use cartographer_core::base::{Result, Settings};
use cartographer_core::guards::Action;
use cartographer_core::views::briefing::{DEFAULT_BUDGET, Occasion, Story};
use serde::{Deserialize, Serialize};

/// Why a session begins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Beginning {
    /// It is new.
    Startup,
    /// The operator has emptied its context.
    Clear,
    /// It goes on with the context that it had.
    Resume,
    /// It goes on from a summary.
    Compact,
}

/// What has happened in an agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum HookEvent {
    /// A session begins.
    Start(Beginning),
    /// A subagent begins.
    Errand,
    /// A prompt is about to go to the model.
    Prompt(String),
    /// A tool is about to be called.
    BeforeTool(Action),
    /// A tool has been called.
    AfterTool {
        /// The call.
        action: Action,
        /// It has reported an error.
        has_failed: bool,
    },
    /// The agent wants to end its turn.
    TurnEnd {
        /// Its last words, if the client gives them.
        reply: Option<String>,
        /// A hook has held this turn already.
        is_again: bool,
    },
    /// The context is about to be compacted, for this reason.
    BeforeCompaction(Option<String>),
    /// The client asks the operator whether a call may run.
    Permission,
    /// The session ends, for this reason.
    End(Option<String>),
    /// Nothing that matters here.
    #[default]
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
    /// It cannot put a question to the operator.
    pub cannot_ask: bool,
    /// It shows the operator no line from a hook.
    pub hides_notices: bool,
    /// It cannot keep a prompt from the model.
    pub keeps_every_prompt: bool,
}

/// One event, in terms that are the same for every agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HookCall {
    /// What has happened.
    pub event: HookEvent,
    /// The session's id.
    pub session: String,
    /// The id of the subagent in which it happened.
    pub subagent: Option<String>,
    /// The folder that the agent works in.
    pub folder: Option<PathBuf>,
    /// The session's transcript.
    pub transcript: Option<PathBuf>,
    /// The model's name.
    pub model: Option<String>,
    /// The size of its context window.
    pub window: Option<u64>,
    /// A program gives this session its prompts.
    pub is_scripted: bool,
    /// The crew member that the command line names.
    pub crew: Option<String>,
    /// What the agent's hooks cannot do.
    pub limits: Limits,
    /// The instruction files that the agent loads by itself, from the project's root unless they are full paths.
    pub instruction_files: Vec<PathBuf>,
}

/// What becomes of the call, the turn or the prompt. Each has its reason.
#[derive(Debug)]
pub enum Decision {
    /// The call does not run.
    Refuse(String),
    /// The operator is asked about the call.
    Ask(String),
    /// The turn goes on.
    Hold(String),
    /// The prompt was for automap, and the model does not get it.
    Handled(String),
}

/// A hook's answer. With nothing in it, the agent goes on undisturbed.
#[derive(Debug, Default)]
pub struct HookReply {
    /// Text for the agent's context.
    pub context: Option<String>,
    /// A line for the operator.
    pub notice: Option<String>,
    /// What stands in the agent's way.
    pub decision: Option<Decision>,
}

impl HookCall {
    /// The crew member, as far as the call and the settings tell.
    pub fn crew(&self, settings: &Settings) -> Option<String> {
        let crew =
            self.crew.as_deref().or_else(|| settings.crew_for(self.model.as_deref(), self.folder.as_deref()));
        crew.map(|crew| shorten(&clean_line(crew), 64))
    }

    pub(crate) fn prompt(&self) -> Option<&str> {
        if let HookEvent::Prompt(prompt) = &self.event { Some(prompt) } else { None }
    }

    /// Why a story is due, if one is.
    pub(crate) fn occasion(&self) -> Option<Occasion> {
        match self.event {
            HookEvent::Start(Beginning::Compact | Beginning::Resume) => Some(Occasion::Return),
            HookEvent::Start(_) => Some(Occasion::Start),
            HookEvent::Errand => Some(Occasion::Errand),
            _ => None,
        }
    }

    /// The folder that the agent works in, or else the hook's own.
    pub fn folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(".".as_ref())
    }

    pub(crate) fn session(&self) -> String {
        shorten(&clean_line(&self.session), 100)
    }

    /// The longest story that the agent takes whole, with `carried` after it.
    pub(crate) fn fit(
        &self,
        carried: Option<String>,
        tell: impl Fn(usize) -> Result<Story>,
    ) -> Result<Story> {
        const MOST_BYTES: usize = 9900;
        let carried = carried.map(|carried| format!("\n{carried}")).unwrap_or_default();
        let mut story = tell(DEFAULT_BUDGET.min(MOST_BYTES - carried.len()))?;
        while self.limits.counts_bytes && story.text.len() + carried.len() > MOST_BYTES {
            story = tell(story.text.chars().count() * (MOST_BYTES - carried.len()) / story.text.len() - 1)?;
        }
        Ok(Story { text: story.text + &carried, ..story })
    }
}
