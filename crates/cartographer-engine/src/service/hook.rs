//! Claude Code's hook events.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cartographer_core::atlas::Event;
use cartographer_core::briefing::DEFAULT_BUDGET;
use cartographer_core::signal::Phase;
use cartographer_core::text::{clean_line, shorten};
use cartographer_core::transcript::Session;
use cartographer_core::{Result, Settings};
use serde::{Deserialize, Serialize};

use super::{Service, transcripts};
use crate::clock;

/// The end of a transcript in which to look for its last token count.
const LOOK_BACK_BYTES: u64 = 4 << 20;

/// A hook's standard input, and the crew member if the command line names one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HookCall {
    pub hook_event_name: String,
    pub cwd: Option<String>,
    pub crew: Option<String>,
    session_id: String,
    transcript_path: Option<PathBuf>,
    model: Option<serde_json::Value>,
    source: Option<String>,
    trigger: Option<String>,
    reason: Option<String>,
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
}

impl Service {
    /// The text to put into the agent's context, if there is any.
    pub(crate) fn hook(&mut self, call: HookCall) -> Result<Option<String>> {
        let (id, now) = (shorten(&clean_line(&call.session_id), 100), clock::now());
        if let Some(crew) = call.crew(&self.home.settings).filter(|_| !id.is_empty()) {
            self.atlas.record(Event::Bound { session: id.clone(), crew });
        }
        let cause = |cause: &Option<String>| {
            cause.as_deref().map(|cause| format!(" ({})", shorten(cause, 30))).unwrap_or_default()
        };
        let (said, boundary) = match call.hook_event_name.as_str() {
            "SessionStart" => {
                let is_after_compaction = call.source.as_deref() == Some("compact");
                if is_after_compaction {
                    self.atlas.record(Event::Nudged { session: id.clone(), compactions: None });
                }
                let session = call
                    .transcript_path
                    .as_ref()
                    .and_then(|path| self.atlas.sessions.get(&transcripts::key(path)));
                let crew = call
                    .crew(&self.home.settings)
                    .or_else(|| self.outlook().session_crew(&id, session).map(str::to_owned));
                let story = self.story(crew.unwrap_or_default(), call.cwd.clone(), DEFAULT_BUDGET, None)?;
                let phase = if is_after_compaction { Phase::Story } else { Phase::Contact };
                (Some(story.text), Some((phase, format!("started{}", cause(&call.source)))))
            }
            "UserPromptSubmit" => (self.nudge(&id, &call)?, None),
            "PreCompact" => {
                (None, Some((Phase::Sheet, format!("is about to be compacted{}", cause(&call.trigger)))))
            }
            "SessionEnd" => {
                self.atlas.record(Event::Ended { session: id.clone(), ended: now });
                (None, Some((Phase::Sheet, format!("ended{}", cause(&call.reason)))))
            }
            _ => (None, None),
        };
        if let Some((phase, what)) = boundary {
            self.atlas.mark_phase(
                &id,
                phase,
                &format!("Session {} {what}", Session::named(&id).label()),
                now,
            );
            self.stale.map = true;
        }
        // The daemon saves once the agent has its answer.
        if !self.is_daemon {
            self.keep();
        }
        Ok(said)
    }

    /// One nudge for each context, and none on a guess.
    fn nudge(&mut self, id: &str, call: &HookCall) -> Result<Option<String>> {
        let Some(path) = &call.transcript_path else { return Ok(None) };
        if self.is_transcript(path) {
            self.queue_transcript(path.clone());
            self.read_transcripts(std::time::Instant::now() + Duration::from_millis(200))?;
        }
        let tailed = self
            .atlas
            .sessions
            .get(&transcripts::key(path))
            .filter(|_| !self.transcripts.contains(path))
            .cloned();
        let is_tailed = tailed.is_some();
        let mut session = tailed.map_or_else(|| self.glance_at(path), Ok)?;
        (session.id, session.grew_at) = (id.to_owned(), Some(clock::now()));
        let outlook = self.outlook();
        let mut view = outlook.session_view(&session);
        // A glance cannot count compactions, so there a fall below the threshold arms it again.
        view.compactions = if is_tailed { view.compactions } else { u32::MAX };
        let (was_nudged, why) = (outlook.was_nudged(&view), view.sheet_due.filter(|_| !view.is_guess));
        if was_nudged == why.is_some() {
            return Ok(None);
        }
        self.atlas.record(Event::Nudged {
            session: id.to_owned(),
            compactions: why.is_some().then_some(view.compactions),
        });
        let crew = view.crew.unwrap_or("NAME".into());
        Ok(why.map(|why| cartographer_core::text::marked(&format!("This session {why}. At this point the crew's practice is to write the SHEET now, before a compaction loses the detail. `automap sheet --crew {crew} --write` drafts it."))))
    }

    /// The fill of a transcript that is not tailed. Nothing of its text is kept.
    fn glance_at(&self, path: &Path) -> Result<Session> {
        let mut end = Vec::new();
        let _ = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file).map(|metadata| {
            let mut file = std::fs::File::open(path)?;
            file.seek(SeekFrom::Start(metadata.len().saturating_sub(LOOK_BACK_BYTES)))?;
            file.take(LOOK_BACK_BYTES).read_to_end(&mut end)
        });
        let (mut session, rules) = (Session::default(), self.rules()?);
        let end = String::from_utf8_lossy(&end);
        end.lines()
            .filter(|line| line.contains("\"usage\"") || line.contains("compact_boundary"))
            .for_each(|line| drop(session.hear_record(line, &rules, &self.home.settings)));
        Ok(session)
    }
}
