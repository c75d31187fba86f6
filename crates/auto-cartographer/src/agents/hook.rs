//! `automap hook`: whatever is wrong, it exits 0 in time, since the agent waits for it and takes
//! other exit codes as an order to erase the prompt or refuse the call.

use std::io::Read;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use cartographer_core::{Error, Explain, Result};
use cartographer_engine::{
    Home, HookCall, HookReply, Options, READER_VARIABLE, answer_hook, report_hook_failure,
};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::dialects::{self, Dialect};
use super::hook_install::{self, InstallArgs, SettingsFile};
use super::wiring::installed_hooks;
use crate::output::{Exit, Output, print, report_error};
use crate::settings_file;

const PATIENCE: Duration = Duration::from_millis(800);
/// A guard takes milliseconds, but after a pull it has to replay the ledger once.
const GUARD_PATIENCE: Duration = Duration::from_secs(3);
const MAX_INPUT_BYTES: u64 = 32 << 20;

#[derive(Args)]
pub(crate) struct HookArgs {
    #[command(subcommand)]
    command: Option<HookCommand>,
    /// The crew member whose session this is
    #[arg(long, global = true, value_name = "NAME")]
    crew: Option<String>,
    /// Whose hooks: claude, codex or gemini
    #[arg(long, global = true, value_name = "NAME", default_value = "claude", value_parser = dialects::named)]
    agent: &'static dyn Dialect,
    /// Give up after this many milliseconds [default: 800, or 3000 for a guard]
    #[arg(long, value_name = "MS", env = "AUTOMAP_HOOK_WITHIN", hide_env_values = true)]
    within: Option<u32>,
    /// Do nothing if no bridge is configured, or if the agent's settings have the hooks too
    #[arg(long)]
    plugin: bool,
}

#[derive(Subcommand)]
enum HookCommand {
    /// Add the hooks to an agent's settings, keeping all else in them
    Install(InstallArgs),
    /// Take them out again
    Uninstall(SettingsFile),
}

/// Whether the command line, however bad, is that of a hook event.
pub(crate) fn is_invoked(cli: &clap::Command) -> bool {
    let takes_value = |word: &str| {
        cli.get_arguments()
            .any(|option| option.get_long() == word.strip_prefix("--") && option.get_action().takes_values())
    };
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut operands = words.windows(2).filter(|pair| !takes_value(&pair[0])).map(|pair| pair[1].as_str());
    operands.find(|word| cli.find_subcommand(word).is_some()) == Some("hook")
        && !operands.any(|word| ["install", "uninstall"].contains(&word))
}

pub(crate) fn run(options: &Options, args: HookArgs, out: Output) -> Result<Exit> {
    match &args.command {
        Some(HookCommand::Install(install)) => {
            return hook_install::install(options, args.agent, install, args.crew.as_deref(), out);
        }
        Some(HookCommand::Uninstall(file)) => return hook_install::uninstall(args.agent, file, out),
        None if std::env::var_os(READER_VARIABLE).is_some()
            || args.plugin && !is_plugin_needed(options, args.agent) => {}
        None => {
            if args.agent.hears_errors() {
                std::panic::set_hook(Box::new(|_| {}));
            }
            match handle(options, &args) {
                Ok(Some(answer)) => _ = print(&format!("{answer}\n")),
                Err(error) if !args.agent.hears_errors() => report_error(&error),
                _ => {}
            }
        }
    }
    Ok(Exit::Success)
}

fn is_plugin_needed(options: &Options, dialect: &dyn Dialect) -> bool {
    let settings = settings_file::read(&dialect.hooks_file()).unwrap_or_default();
    installed_hooks(&settings).is_empty() && options.named_bridge().is_ok_and(|bridge| bridge.is_some())
}

/// Work on another thread can simply be left behind.
fn start<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, result) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    result
}

fn read_call(options: &Options) -> Result<Option<(Home, HookCall)>> {
    let input = std::io::BufReader::new(std::io::stdin().take(MAX_INPUT_BYTES));
    let Some(call) = serde_json::Deserializer::from_reader(input).into_iter::<HookCall>().next() else {
        return Ok(None);
    };
    let call = call
        .explain("the hook's input is not an agent's JSON", "let the agent run it: `automap hook install`")?;
    // With no bridge named anywhere, the session's own folder is the place to look.
    let home = Home::find(options).or_else(|error| {
        let mut there = options.clone();
        there.bridge = there.bridge.or(call.cwd.as_ref().map(Into::into));
        Home::find(&there).ok().filter(Home::has_ledger).ok_or(error)
    })?;
    Ok(Some((home, call)))
}

fn handle(options: &Options, args: &HookArgs) -> Result<Option<Value>> {
    let within = args.within.map(|milliseconds| Duration::from_millis(milliseconds.into()));
    let options = options.clone();
    let Some((home, mut call)) =
        start(move || read_call(&options)).recv_timeout(within.unwrap_or(PATIENCE)).unwrap_or(Ok(None))?
    else {
        return Ok(None);
    };
    let event = call.hook_event_name.clone();
    call.hook_event_name = args
        .agent
        .events()
        .iter()
        .find(|hooked| hooked.name == event)
        .map_or("", |hooked| hooked.meaning)
        .to_owned();
    call.crew = args.crew.clone().or(std::env::var("AUTOMAP_CREW").ok()).filter(|crew| !crew.is_empty());
    call.limits = args.agent.limits();
    let is_turn_end = call.hook_event_name == "Stop";
    let patience = within.unwrap_or(if call.is_guarded() { GUARD_PATIENCE } else { PATIENCE });
    let own_home = home.clone();
    let late = |_| {
        Err(Error::new(
            format!("{event} got no answer within {} ms", patience.as_millis()),
            "run `automap doctor`",
        ))
    };
    let reply =
        start(move || answer_hook(&own_home, &call, patience)).recv_timeout(patience).unwrap_or_else(late);
    let HookReply { context, notice, refusal, .. } =
        reply.inspect_err(|error| report_hook_failure(&home, error))?;
    let mut answer = match (refusal, context) {
        (Some(reason), _) if is_turn_end => json!({"decision": "block", "reason": reason}),
        (Some(reason), _) => args.agent.refusal(&event, &reason),
        (None, Some(context)) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
        }
        (None, None) => Value::Null,
    };
    notice.into_iter().for_each(|notice| answer["systemMessage"] = notice.into());
    Ok(Some(answer).filter(|answer| !answer.is_null()))
}
