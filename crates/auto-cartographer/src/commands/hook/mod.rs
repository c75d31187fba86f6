//! `automap hook`: whatever is wrong, it exits 0 in time, since the agent waits for it and takes
//! other exit codes as an order to erase the prompt or refuse the call.

mod install;

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use cartographer_core::base::{Error, Result};
use cartographer_engine::{
    HookCall, HookReply, Options, Patience, READER_VARIABLE, answer_hook, read_hook_input,
    report_hook_failure,
};
use clap::{Args, Subcommand};
use install::{InstallArgs, SettingsFile};
use serde_json::Value;

use crate::agents::dialects::{self, Dialect};
use crate::agents::wiring::installed_command;
use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, print, report_error};

/// An answer takes milliseconds, but input can be late, a machine loaded, and a pull means replaying the ledger.
const PATIENCE: Duration = Duration::from_secs(3);
/// The service only adds to an answer, and the operator waits for it at every prompt.
const SERVICE_PATIENCE: Duration = Duration::from_millis(700);

/// Answer an agent's hook event, or install the hooks
#[derive(Args)]
pub(crate) struct HookArgs {
    #[command(subcommand)]
    command: Option<HookCommand>,
    /// The crew member whose session this is
    #[arg(long, global = true, value_name = "NAME")]
    crew: Option<String>,
    /// Whose hooks: claude, codex, gemini, copilot, cursor, opencode or openclaw
    #[arg(long, global = true, value_name = "NAME", default_value = "claude", value_parser = dialects::named)]
    agent: &'static dyn Dialect,
    /// Give up after this many milliseconds [default: 3000, and 700 for the catalog]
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

/// Answers with what can be made of a command line that clap has refused, since the guards must not depend on it.
pub(crate) fn run_despite(error: &clap::Error) {
    if std::io::stdin().is_terminal() {
        return drop(error.print());
    }
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let value = |name: &str| {
        let flag = format!("--{name}");
        let apart = words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].clone());
        let joined =
            || words.iter().find_map(|word| word.strip_prefix(&flag)?.strip_prefix('=')).map(str::to_owned);
        let variable = || std::env::var(format!("AUTOMAP_{}", name.to_uppercase().replace('-', "_"))).ok();
        apart.or_else(joined).or_else(variable).filter(|value| !value.is_empty() && !value.starts_with("--"))
    };
    let mut options = Options::default();
    [options.bridge, options.config, options.state_dir] =
        ["bridge", "config", "state-dir"].map(|name| value(name).map(Into::into));
    options.station = value("station");
    let args = HookArgs {
        command: None,
        crew: value("crew"),
        agent: value("agent").and_then(|name| dialects::named(&name).ok()).unwrap_or(&dialects::ClaudeCode),
        within: value("within").and_then(|milliseconds| milliseconds.parse().ok()),
        plugin: words.iter().any(|word| word == "--plugin"),
    };
    let text = error.to_string();
    let cause = text.lines().next().unwrap_or("").trim_start_matches("error: ");
    let remedy = "mend the hook's command in the agent's settings, or the AUTOMAP_ variable";
    serve(&options, &args, Some(Error::usage(format!("the hook is called wrongly: {cause}"), remedy)));
}

fn is_plugin_needed(options: &Options, dialect: &dyn Dialect) -> bool {
    // Settings that cannot be read may well name a bridge.
    installed_command(dialect).is_none() && options.named_bridge() != Ok(None)
}

fn serve(options: &Options, args: &HookArgs, bad_flags: Option<Error>) {
    if std::env::var_os(READER_VARIABLE).is_some() || args.plugin && !is_plugin_needed(options, args.agent) {
        return;
    }
    if args.agent.hears_errors() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let within = args.within.map(|milliseconds| Duration::from_millis(milliseconds.into()));
    let patience = Patience {
        deadline: Instant::now() + within.unwrap_or(PATIENCE),
        service: within.unwrap_or(SERVICE_PATIENCE),
    };
    let unchecked = |call: &HookCall, cause: Error| {
        if !args.agent.hears_errors() {
            report_error(&cause);
        }
        HookReply { notice: report_hook_failure(options, call, &cause), ..HookReply::default() }
    };
    let answer = match patience.wait("the agent's input", || read_hook_input(std::io::stdin())) {
        Ok(input) => {
            input.and_then(|input| understand(args, &input)).map_or(Value::Null, |(agent, event, call)| {
                let (own_options, asked) = (options.clone(), call.clone());
                let reply =
                    patience.wait("the hook", move || answer_hook(&own_options, &asked, bad_flags, patience));
                agent.answer(event, reply.unwrap_or_else(|cause| unchecked(&call, cause)))
            })
        }
        Err(cause) => args.agent.answer("", unchecked(&HookCall::default(), cause)),
    };
    if !answer.is_null() {
        print(&format!("{answer}\n"));
    }
}

/// Whose the input is, its event's name, and what it says; `None` if it is not to be answered.
fn understand(args: &HookArgs, input: &Value) -> Option<(&'static dyn Dialect, &'static str, HookCall)> {
    let guest = dialects::ALL
        .into_iter()
        .find(|agent| agent.program() != args.agent.program() && agent.claims(input));
    // A client that runs its own hooks as well as another's is answered by its own.
    if guest.is_some_and(|guest| installed_command(guest).is_some()) {
        return None;
    }
    // With `--agent` wrong or missing, the event's name still tells whose it is.
    let mut candidates = guest.into_iter().chain([args.agent]).chain(dialects::ALL);
    let (agent, &(event, moment)) = candidates.find_map(|agent| {
        Some((agent, agent.events().iter().find(|(name, _)| input["hook_event_name"] == *name)?))
    })?;
    let call = HookCall {
        crew: args.crew.clone().or(std::env::var("AUTOMAP_CREW").ok()).filter(|crew| !crew.is_empty()),
        limits: agent.limits(),
        is_scripted: agent.is_scripted(input),
        instruction_files: agent.instruction_files(),
        ..agent.read(moment, input)
    };
    Some((agent, event, call))
}

impl Run for HookArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        match &self.command {
            Some(HookCommand::Install(install)) => {
                return install::install(options, self.agent, install, self.crew.as_deref(), out);
            }
            Some(HookCommand::Uninstall(file)) => return install::uninstall(self.agent, file, out),
            None => serve(options, &self, None),
        }
        Ok(Exit::Success)
    }
}
