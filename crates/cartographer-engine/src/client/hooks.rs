//! Answers one hook event in time. The rulebook is enough for that; the service adds what it can meanwhile.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use cartographer_core::base::text::{clean_line, shorten};
use cartographer_core::base::{Error, Result};
use cartographer_core::features::reminders;

use super::Client;
use crate::os::home::Home;
use crate::os::last_home;
use crate::os::options::Options;
use crate::os::socket::is_daemon_running;
use crate::parts::hook::{
    Briefed, GuardHook, HookCall, HookEvent, HookReply, Letter, Spool, is_first_mention,
};
use crate::parts::verdicts::SavedRulebook;

/// The time left to say that a hook has failed, when its own time has run out.
const REPORT_PATIENCE: Duration = Duration::from_millis(500);

/// How long a hook may take.
#[derive(Clone, Copy)]
pub struct Patience {
    /// When the agent goes on, checked or not.
    pub deadline: Instant,
    /// How long the service is waited for.
    pub service: Duration,
}

impl Patience {
    /// A part of the time that is left.
    fn share(self, share: f32) -> Duration {
        self.deadline.saturating_duration_since(Instant::now()).mul_f32(share)
    }

    /// What `work` gives by the deadline. `what` names it in an error.
    pub fn wait<T: Send + 'static>(
        self,
        what: &str,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        within(self.share(1.0), what, work)
    }
}

/// Work that is late is left behind on its thread.
fn within<T: Send + 'static>(
    limit: Duration,
    what: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, result) = mpsc::channel();
    // Without a thread the sender is dropped, which is reported below.
    let _ = std::thread::Builder::new().spawn(move || sender.send(work()));
    result.recv_timeout(limit).unwrap_or_else(|cause| {
        let how = if cause == RecvTimeoutError::Timeout { "took too long" } else { "crashed" };
        Err(Error::new(format!("{what} {how}"), "run `automap doctor`"))
    })
}

/// `None` if it is busy, late or broken.
fn ask_service(home: &Home, mut call: HookCall, limit: Duration) -> Option<(Briefed, Option<String>)> {
    let home = home.clone();
    call.prompt = call.prompt.as_deref().map(reminders::typed_part).filter(|typed| !typed.is_empty());
    let ask = move || {
        // sled writes as it opens, and would take a full disk for damage.
        let takes_writes =
            || tempfile::tempfile_in(&home.state).and_then(|mut file| file.write_all(b".")).is_ok();
        if !(home.prepare_state().is_ok() && takes_writes() || is_daemon_running(&home)) {
            return Ok(None);
        }
        let mut client = Client::hurried(home, limit / 3);
        let notice = call.has_prompt().then(|| client.notice_repeat(call.clone()).ok()?).flatten();
        Ok(Some((client.brief_hook(call)?, notice)))
    };
    within(limit, "the service", ask).ok()?
}

/// The facts in force; or the last that were known, with the reason.
fn saved(home: &Home, patience: Patience) -> Result<(Arc<SavedRulebook>, Option<Error>)> {
    let last = SavedRulebook::load(home).map(Arc::new);
    let (home, known) = (home.clone(), last.clone().unwrap_or_default());
    let limit = patience.share(if last.is_some() { 0.7 } else { 0.95 });
    match (
        within(limit, "reading the ledger", move || Ok(known.successor(&home)?.map_or(known, Arc::new))),
        last,
    ) {
        (Ok(present), _) => Ok((present, None)),
        (Err(trouble), Some(last)) => Ok((last, Some(trouble))),
        (Err(trouble), None) => Err(trouble),
    }
}

/// `service_limit` is `None` if the service is not to be asked.
fn brief(
    home: &Home,
    call: &HookCall,
    saved: &SavedRulebook,
    service_limit: Option<Duration>,
) -> Result<HookReply> {
    let hook = GuardHook::new(home, call, &saved.rulebook);
    // Told first, since a service in this process may take all of its time.
    let short = call.occasion().map(|occasion| hook.short_story(&saved.story, occasion)).transpose()?;
    let mut asked = call.clone();
    asked.briefed_at = hook.briefed_at();
    let (briefed, notice) = service_limit
        .and_then(|limit| ask_service(home, asked, limit))
        .unwrap_or((short.unwrap_or_default(), None));
    if let Some((text, facts)) = briefed.text.as_ref().zip(briefed.facts) {
        hook.note_story(text, facts);
    }
    let reminder = call.has_prompt().then(|| hook.on_prompt(&briefed.closeness)).flatten();
    let context =
        [briefed.text, reminder].into_iter().flatten().reduce(|first, second| first + "\n" + &second);
    Ok(HookReply { context, notice, ..HookReply::default() })
}

fn line(what: &str, cause: &Error) -> String {
    clean_line(&format!("automap: {what}: {}. Fix: {}", shorten(&cause.message, 200), cause.remedy))
}

/// What to tell the agent. `bad_flags` is what was wrong with the hook's own command line.
pub fn answer_hook(
    options: &Options,
    call: &HookCall,
    bad_flags: Option<Error>,
    patience: Patience,
) -> Result<HookReply> {
    let (home, bad_home) = last_home::find_for_hook(options, call.folder())?;
    let (saved, bad_ledger) = saved(&home, patience).map_err(|cause| bad_home.clone().unwrap_or(cause))?;
    let mut reply = match call.event() {
        HookEvent::BeforeTool | HookEvent::AfterTool => {
            GuardHook::new(&home, call, &saved.rulebook).on_tool()
        }
        HookEvent::TurnEnd => GuardHook::new(&home, call, &saved.rulebook).on_turn_end(),
        HookEvent::Other => HookReply::default(),
        // Under settings that only stand in, the service would read its sources anew.
        _ => {
            brief(&home, call, &saved, bad_home.is_none().then(|| patience.service.min(patience.share(0.8))))?
        }
    };
    let trouble = bad_home.or(bad_ledger).or(bad_flags);
    if let Some(trouble) = trouble.filter(|it| is_first_mention(&home.state, &call.session(), &it.message)) {
        let line = line("your guards hold as they were last read, but something needs mending", &trouble);
        reply.notice =
            [reply.notice, Some(line)].into_iter().flatten().reduce(|first, second| first + "\n" + &second);
    }
    Ok(reply)
}

/// Raises an alert that a hook let the agent go on. Gives the line for the operator, unless they have had it.
pub fn report_hook_failure(options: &Options, call: &HookCall, cause: &Error) -> Option<String> {
    let (options, session, folder) = (options.clone(), call.session(), call.folder().to_owned());
    let message = cause.message.clone();
    let report = move || {
        let home =
            last_home::recall(&options).or_else(|| Some(last_home::find_for_hook(&options, &folder).ok()?.0));
        let owner = home
            .as_ref()
            .map_or_else(|| options.config_path().unwrap_or_default(), |home| home.state.clone());
        let is_first = is_first_mention(&owner, &session, &message);
        if let Some(home) = home {
            Spool::of(&home).post(&Letter::Trouble(message));
        }
        Ok(is_first)
    };
    within(REPORT_PATIENCE, "the report", report)
        .unwrap_or(true)
        .then(|| line("the agent goes on without your guards", cause))
}
