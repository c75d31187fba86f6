//! Answers one hook event in time: from the service where that is needed and answers, else without it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use cartographer_core::briefing::Occasion;
use cartographer_core::{Error, Outlook, Result, recall};

use super::Client;
use crate::clock;
use crate::home::Home;
use crate::hook::{Briefed, HookCall, HookEvent, HookReply, Letter, Sentry, Spool};
use crate::projects::Projects;
use crate::verdicts::Verdicts;

type Answer = Result<(Briefed, Option<String>)>;

/// The thread is left behind if it is late.
fn ask_service(home: &Home, call: HookCall, reading: Duration) -> Receiver<Answer> {
    let home = home.clone();
    let (sender, answer) = mpsc::channel();
    std::thread::spawn(move || {
        let mut client = Client::hurried(home, reading);
        let notice = call.has_prompt().then(|| client.notice_repeat(call.clone()).ok()?).flatten();
        let briefed = client.brief_hook(call);
        drop(client);
        sender.send(briefed.map(|briefed| (briefed, notice)))
    });
    answer
}

fn brief_from_ledger(home: &Home, call: &HookCall, crew: &str, occasion: Occasion) -> Result<Briefed> {
    let verdicts = Verdicts::read(&home.repo()?, home);
    let atlas = Default::default();
    let outlook = Outlook::new(&atlas, verdicts.ledger(), &home.settings, &home.station, clock::now());
    let project = Projects::new(home).around(call.folder());
    call.fit(None, |budget| outlook.facts_story(crew, Some(&project), occasion, budget))
}

/// What to tell the agent, within about `patience`.
pub fn answer_hook(home: &Home, call: &HookCall, patience: Duration) -> Result<HookReply> {
    let started = Instant::now();
    let left = |share: f32| patience.mul_f32(share).saturating_sub(started.elapsed());
    let sentry = Sentry::new(home, call)?;
    match call.event() {
        HookEvent::BeforeTool | HookEvent::AfterTool => return Ok(sentry.on_tool()),
        HookEvent::TurnEnd => return Ok(sentry.on_turn_end()),
        HookEvent::Other => return Ok(HookReply::default()),
        _ => {}
    }
    let mut asked = call.clone();
    asked.briefed_at = sentry.briefed_at();
    asked.prompt = call.prompt.as_deref().map(recall::typed_part).filter(|typed| !typed.is_empty());
    let answer = ask_service(home, asked, patience / 4);
    let (briefed, notice) = match (
        answer.recv_timeout(left(if call.occasion().is_some() { 0.55 } else { 0.8 })),
        call.occasion(),
    ) {
        (Ok(Ok(answer)), _) => answer,
        (early, Some(occasion)) => {
            let bare = brief_from_ledger(home, call, sentry.crew().unwrap_or(""), occasion)?;
            let late = matches!(early, Err(RecvTimeoutError::Timeout))
                .then(|| answer.recv_timeout(left(0.9)).ok()?.ok());
            late.flatten().unwrap_or((bare, None))
        }
        (_, None) => Default::default(),
    };
    if let Some((text, facts)) = briefed.text.as_ref().zip(briefed.facts) {
        sentry.note_story(text, facts);
    }
    let reminder = call.has_prompt().then(|| sentry.on_prompt(&briefed.closeness)).flatten();
    let context =
        [briefed.text, reminder].into_iter().flatten().reduce(|first, second| first + "\n" + &second);
    Ok(HookReply { context, notice, ..HookReply::default() })
}

/// Puts on the map that a hook failed, and let the agent go on.
pub fn report_hook_failure(home: &Home, cause: &Error) {
    Spool::of(home).post(&Letter::Trouble(cause.message.clone()));
}
