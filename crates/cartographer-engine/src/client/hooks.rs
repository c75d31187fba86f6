//! Answers one hook event in time. The service is asked only for a story that is out of date.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use cartographer_core::base::text::{clean_line, marked, shorten, without_own_output};
use cartographer_core::base::{Error, Result};
use cartographer_core::features::reminders;
use cartographer_core::language::order::Order;
use cartographer_core::model::fact::Wording;
use cartographer_core::model::ledger::Via;
use cartographer_core::read::rules::Rules;
use cartographer_core::views::briefing::Occasion;

use super::Client;
use crate::os::home::Home;
use crate::os::last_home;
use crate::os::options::Options;
use crate::os::socket::is_daemon_running;
use crate::parts::hook::{
    Beginning, Decision, Guarding, HookCall, HookEvent, HookReply, Letter, Offer, Offers, Ready, Reminding,
    Scene, Spool, is_first_mention, note_session, nudge,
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
fn ask_service<T: Send + 'static>(
    home: &Home,
    limit: Duration,
    request: impl FnOnce(&mut Client) -> Result<T> + Send + 'static,
) -> Option<T> {
    let home = home.clone();
    let ask = move || {
        // sled writes as it opens, and would take a full disk for damage.
        let takes_writes =
            || tempfile::tempfile_in(&home.state).and_then(|mut file| file.write_all(b".")).is_ok();
        let can_serve = home.prepare_state().is_ok() && takes_writes() || is_daemon_running(&home);
        can_serve.then(|| request(&mut Client::hurried(home, limit / 3))).transpose()
    };
    within(limit, "the service", ask).ok()?
}

/// Without a daemon, a process of its own reads what is new, and goes on after the answer.
fn catch_up(home: &Home) {
    let Some(program) = std::env::current_exe().ok().filter(|_| !is_daemon_running(home)) else { return };
    let mut command = std::process::Command::new(program);
    command.arg("map").arg("--bridge").arg(&home.bridge).args(["--station", &home.station]);
    for (flag, path) in [("--config", &home.options.config), ("--state-dir", &home.options.state_dir)] {
        command.args(path.iter().flat_map(|path| [flag.as_ref(), path.as_os_str()]));
    }
    // If it cannot start, the next command reads instead.
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn();
}

/// The facts in force; or the last that were known, with the reason.
fn saved(home: &Home, call: &HookCall, patience: Patience) -> Result<(Arc<SavedRulebook>, Option<Error>)> {
    let is_telling = call.occasion().is_some() || call.prompt().is_some();
    let last = if is_telling { SavedRulebook::load(home) } else { SavedRulebook::load_for_tools(home) }
        .map(Arc::new);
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
fn story(
    scene: &Scene<'_>,
    saved: &SavedRulebook,
    occasion: Occasion,
    service_limit: Option<Duration>,
) -> Result<String> {
    let (ready, reminding) = (Ready::of(scene.home), Reminding { scene });
    let crew = scene.crew.clone().unwrap_or_default();
    let mut draft = ready.draft(&crew, &saved.story.stamp);
    if let Some(limit) = service_limit.filter(|_| !matches!(draft, Some((_, true)))) {
        let asked_for = crew.clone();
        let is_prepared =
            ask_service(scene.home, limit, move |client| client.prepare_hooks(asked_for)).is_some();
        draft = is_prepared.then(|| ready.draft(&crew, &saved.story.stamp)).flatten();
        if !matches!(draft, Some((_, true))) && ready.claim_first_reading() {
            catch_up(scene.home);
        }
    }
    reminding.brief(
        &draft.map_or_else(|| saved.story.standing_in(&crew, &reminding.facts()), |(draft, _)| draft),
        occasion,
    )
}

fn answer_prompt(
    scene: &Scene<'_>,
    saved: &SavedRulebook,
    prompt: &str,
    rules: Option<Rules>,
    service_limit: Option<Duration>,
) -> Result<HookReply> {
    let (reminding, hides_compactions) = (Reminding { scene }, scene.call.limits.hides_compactions);
    // Nobody writes handoffs into a private bridge.
    let has_crew = !scene.home.is_private();
    let text = match (hides_compactions || has_crew).then(|| scene.latest_turn()).flatten() {
        Some(session) if hides_compactions && session.compacted_at() > reminding.briefed_at() => {
            Some(story(scene, saved, Occasion::Return, service_limit)?)
        }
        session => session.filter(|_| has_crew).and_then(|session| nudge(scene, session)),
    };
    let typed = prompt.to_owned();
    let has_model = |_: &Duration| cfg!(feature = "semantic") && is_daemon_running(scene.home);
    let closeness = service_limit
        .filter(has_model)
        .and_then(|limit| ask_service(scene.home, limit, move |client| client.closeness(typed)));
    Ok(HookReply {
        context: joined(text, reminding.on_prompt(prompt, &closeness.unwrap_or_default())),
        notice: rules.and_then(|rules| Offers { scene }.on_prompt(prompt, &rules)),
        decision: None,
    })
}

fn joined(first: Option<String>, second: Option<String>) -> Option<String> {
    first.into_iter().chain(second).reduce(|first, second| first + "\n" + &second)
}

fn keep_typed(scene: &Scene<'_>, text: Option<&str>, patience: Patience) -> Result<String> {
    let offer = text.map(Offer::of_text).or_else(|| Offers { scene }.standing());
    let offer = offer.ok_or_else(|| {
        Error::new("nothing has been offered in this session", "type the rule too: `automap keep TEXT`")
    })?;
    let project = scene.projects.around(scene.call.folder());
    let mut client = Client::hurried(scene.home.clone(), patience.share(0.6));
    // The hook runs in the agent's environment, but the operator has typed this.
    let plan = super::keep(&mut client, &offer, Some(&project), Wording::default(), Via::Terminal)?;
    Offers { scene }.settle(offer.clone());
    // A verdict that cannot be committed now counts all the same.
    let _ = client.commit();
    let id = plan.outcomes.last().map(|outcome| outcome.id.short()).unwrap_or_default();
    Ok(format!(
        "Kept in {}: {}. To take it back, run `automap undo {id}` in a terminal.",
        project.name(),
        offer.in_words()
    ))
}

fn obey(scene: &Scene<'_>, order: Order<'_>, patience: Patience) -> HookReply {
    let done = match order {
        Order::Keep(text) => keep_typed(scene, text, patience),
        Order::Allow { for_session } => Guarding::new(scene).allow(for_session),
    };
    let is_allowed = done.is_ok() && matches!(order, Order::Allow { .. });
    let line = format!("automap: {}", done.unwrap_or_else(|error| format!("{error}; {}.", error.remedy)));
    let for_agent = |task: &str| {
        Some(marked(&format!("That prompt was for automap, which has answered: {line}\n{task}")))
    };
    match () {
        // Only the agent can make the call again, so this prompt goes on to it.
        () if is_allowed => HookReply {
            context: for_agent("Make the refused call again, unchanged."),
            notice: Some(line),
            decision: None,
        },
        () if scene.call.limits.keeps_every_prompt => HookReply {
            context: for_agent("Pass that answer on, and run nothing."),
            notice: Some(line),
            decision: None,
        },
        () => HookReply { decision: Some(Decision::Handled(line)), ..HookReply::default() },
    }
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
    // They compile while the facts are loaded.
    let settings = call.prompt().map(|_| home.settings.clone());
    let rules = settings.and_then(|settings| {
        std::thread::Builder::new().spawn(move || Rules::for_prompts(&settings).ok()).ok()
    });
    let (saved, bad_ledger) =
        saved(&home, call, patience).map_err(|cause| bad_home.clone().unwrap_or(cause))?;
    let scene = Scene::new(&home, call, &saved.rulebook);
    let (guarding, reminding) = (Guarding::new(&scene), Reminding { scene: &scene });
    // Under settings that only stand in, the service would read its sources anew.
    let service_limit = bad_home.is_none().then(|| patience.service.min(patience.share(0.8)));
    scene.note_window();
    note_session(&scene);
    let mut reply = match &call.event {
        HookEvent::BeforeTool(action) => {
            let reply = guarding.before_tool(action);
            let is_heard = reply.decision.is_none() && !call.limits.is_deaf_before_tools;
            HookReply {
                context: joined(reply.context, is_heard.then(|| reminding.on_edit(action)).flatten()),
                ..reply
            }
        }
        HookEvent::AfterTool { action, has_failed } => HookReply {
            context: joined(guarding.after_tool(action, *has_failed), reminding.on_edit(action)),
            ..HookReply::default()
        },
        HookEvent::TurnEnd { reply, is_again } => {
            let reply = guarding.at_turn_end(reply.as_deref(), *is_again);
            HookReply { notice: reply.notice.or_else(|| Offers { scene: &scene }.at_turn_end()), ..reply }
        }
        HookEvent::Prompt(prompt) => {
            let typed = reminders::typed_part(prompt);
            guarding.begin_turn(typed.is_empty() && without_own_output(prompt) != *prompt);
            match Order::of(&typed).filter(|_| scene.is_operators()) {
                Some(order) => obey(&scene, order, patience),
                None => answer_prompt(
                    &scene,
                    &saved,
                    &typed,
                    rules.and_then(|rules| rules.join().ok()?),
                    service_limit,
                )?,
            }
        }
        event => HookReply {
            context: call
                .occasion()
                .map(|occasion| story(&scene, &saved, occasion, service_limit))
                .transpose()?,
            notice: matches!(event, HookEvent::Start(Beginning::Startup))
                .then(|| Offers { scene: &scene }.at_start())
                .flatten(),
            decision: None,
        },
    };
    if matches!(call.event, HookEvent::TurnEnd { .. } | HookEvent::End(_) | HookEvent::Start(_))
        && bad_home.is_none()
        && Ready::of(&home).claim_catching_up()
    {
        catch_up(&home);
    }
    let trouble = bad_home.or(bad_ledger).or(bad_flags);
    if let Some(trouble) = trouble.filter(|it| is_first_mention(&home.state, &call.session(), &it.message)) {
        let line = line("your guards hold as they were last read, but something needs mending", &trouble);
        reply.notice = joined(reply.notice, Some(line));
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
