//! `automap hook`: whatever is wrong, it exits 0 within a second, since Claude Code waits for it
//! and takes exit code 2 as an order to erase the prompt or block a compaction.

use std::io::Read;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cartographer_core::briefing::DEFAULT_BUDGET;
use cartographer_core::{Explain, Result};
use cartographer_engine::{Client, Home, HookCall, Options, READER_VARIABLE, story_from_ledger};
use clap::{Args, Subcommand};
use serde_json::json;

use super::hook_settings::{self, InstallArgs, SettingsFile};
use crate::output::{Exit, Output, print, report_error};

const DEADLINE: Duration = Duration::from_millis(800);
/// After this the ledger alone is asked, while the service may yet answer.
const FALL_BACK_AFTER: Duration = Duration::from_millis(450);
const READING: Duration = Duration::from_millis(200);
const MAX_INPUT_BYTES: u64 = 32 << 20;

#[derive(Args)]
pub(crate) struct HookArgs {
    #[command(subcommand)]
    command: Option<HookCommand>,
    /// The crew member whose session this is
    #[arg(long, global = true, value_name = "NAME")]
    crew: Option<String>,
}

#[derive(Subcommand)]
enum HookCommand {
    /// Add the hooks to a Claude Code settings file, keeping all else in it
    Install(InstallArgs),
    /// Take them out again
    Uninstall(SettingsFile),
}

/// Whether the command line, however bad, is that of a hook event.
pub(crate) fn is_invoked() -> bool {
    let has = |word: &str| std::env::args_os().any(|argument| argument == word);
    has("hook") && !has("install") && !has("uninstall")
}

pub(crate) fn run(options: &Options, args: HookArgs, out: Output) -> Result<Exit> {
    match args.command {
        Some(HookCommand::Install(install)) => {
            hook_settings::install(options, &install, args.crew.as_deref(), out)
        }
        Some(HookCommand::Uninstall(file)) => hook_settings::uninstall(&file, out),
        None if std::env::var_os(READER_VARIABLE).is_some() => Ok(Exit::Success),
        None => {
            handle(
                options.clone(),
                args.crew.or(std::env::var("AUTOMAP_CREW").ok()).filter(|crew| !crew.is_empty()),
            );
            Ok(Exit::Success)
        }
    }
}

enum Step {
    Understood(Box<(Home, HookCall)>),
    Answered(Result<Option<String>>),
    FellBack(Option<String>),
    /// A line for the operator.
    Noticed(String),
}

/// The work runs on other threads, which are simply left behind at the deadline.
fn handle(options: Options, crew: Option<String>) {
    let started = Instant::now();
    let (steps, taken) = mpsc::channel();
    let working = steps.clone();
    std::thread::spawn(move || {
        let answer = || {
            let mut input =
                serde_json::Deserializer::from_reader(std::io::stdin().lock().take(MAX_INPUT_BYTES))
                    .into_iter::<HookCall>();
            let Some(call) = input.next() else { return Ok(None) };
            let mut call = call.explain(
                "the hook's input is not Claude Code's JSON",
                "let Claude Code run it: `automap hook install`",
            )?;
            call.crew = crew;
            // With no bridge named anywhere, the session's own folder is the place to look.
            let home = Home::find(&options).or_else(|error| {
                let mut there = options.clone();
                there.bridge = there.bridge.or(call.cwd.as_ref().map(Into::into));
                Home::find(&there).ok().filter(Home::has_ledger).ok_or(error)
            })?;
            let _ = working.send(Step::Understood(Box::new((home.clone(), call.clone()))));
            let mut client = Client::hurried(home, READING);
            if let Some(Ok(Some(notice))) = call.has_prompt().then(|| client.notice_repeat(call.clone())) {
                let _ = working.send(Step::Noticed(notice));
            }
            client.hook(call)
        };
        working.send(Step::Answered(answer()))
    });

    let mut understood = None;
    let mut event = String::new();
    let mut fallback = None;
    let mut has_failed = false;
    let mut reply = serde_json::Map::new();
    let context = loop {
        let limit = if understood.is_none() {
            DEADLINE
        } else if has_failed {
            Duration::ZERO
        } else {
            FALL_BACK_AFTER
        };
        match taken.recv_timeout(limit.saturating_sub(started.elapsed())) {
            Ok(Step::Understood(what)) => {
                event.clone_from(&what.1.hook_event_name);
                understood = Some(what).filter(|_| event == "SessionStart");
            }
            Ok(Step::Noticed(notice)) => _ = reply.insert("systemMessage".into(), notice.into()),
            Ok(Step::Answered(Ok(context))) => break context,
            Ok(Step::Answered(Err(error))) => {
                report_error(&error);
                has_failed = true;
                if event != "SessionStart" || fallback.is_some() {
                    break fallback;
                }
            }
            Ok(Step::FellBack(story)) if has_failed => break story,
            Ok(Step::FellBack(story)) => fallback = story,
            Err(_) => {
                let Some((home, call)) = understood.take().map(|what| *what) else { break fallback };
                let steps = steps.clone();
                std::thread::spawn(move || {
                    let story = story_from_ledger(
                        &home,
                        &call.crew(&home.settings).unwrap_or_default(),
                        call.cwd.as_deref(),
                        DEFAULT_BUDGET,
                    );
                    steps.send(Step::FellBack(story.ok().map(|story| story.text)))
                });
            }
        }
    };
    if let Some(context) = context {
        reply.insert(
            "hookSpecificOutput".into(),
            json!({"hookEventName": event, "additionalContext": context}),
        );
    }
    if !reply.is_empty() {
        print(&format!("{}\n", json!(reply)));
    }
}
