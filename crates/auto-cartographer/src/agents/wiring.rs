//! Puts the hooks, the MCP server and the deny rules into an agent's settings, and takes them out.

use std::ops::Range;
use std::path::{Path, PathBuf};

use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::Home;
use serde_json::{Value, json};

use super::dialects::{self, ClaudeCode, Dialect};
use super::own_files;
use crate::install::program::{is_program, lasting_program, place_arguments};
use crate::install::settings_file;
use crate::install::settings_file::journal::Journal;

const SERVER: &str = "automap";
const VERDICT_COMMANDS: [&str; 11] = [
    "promote",
    "reject",
    "skip",
    "undo",
    "review",
    "memory retire",
    "memory confirm",
    "memory accept",
    "memory restore",
    "memory pin",
    "memory unpin",
];

pub(crate) fn open_journal() -> Result<Journal> {
    Journal::open(remove_everything)
}

/// The agents' settings files, as this shell's variables place them.
pub(crate) fn usual_files() -> impl Iterator<Item = PathBuf> {
    dialects::ALL
        .into_iter()
        .flat_map(|dialect| [dialect.hooks_file(), dialect.servers().map(|(file, _)| file)])
        .flatten()
}

/// The program, and the arguments that make it run `subcommand` on this bridge.
fn invocation(home: &Home, subcommand: &str) -> Result<(String, Vec<String>)> {
    Ok((
        lasting_program()?.to_string_lossy().into_owned(),
        [vec![subcommand.to_owned()], place_arguments(home)].concat(),
    ))
}

/// Only a command that begins as it is written here, whatever the program is called. One that the user wrote is theirs.
fn is_ours(words: &[String], subcommand: &str) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let [program, verb, "--bridge", bridge, rest @ ..] = &words[..] else { return false };
    *verb == subcommand
        && (program.starts_with('/') || *program == "automap")
        && bridge.starts_with('/')
        && matches!(rest, ["--state-dir", ..] | ["--config", _, "--state-dir", ..])
}

fn hook_words(hook: &Value) -> Vec<String> {
    hook["command"].as_str().and_then(shlex::split).unwrap_or_default()
}

fn server_words(server: &Value) -> Vec<String> {
    let words = [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
    words.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The event, position and words of every hook, the user's too.
fn all_hooks(settings: &Value) -> impl Iterator<Item = (&str, usize, Vec<String>)> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    let groups = events.flat_map(|(event, groups)| {
        let groups = groups.as_array().into_iter().flatten().enumerate();
        groups.map(move |(position, group)| (event.as_str(), position, group))
    });
    groups.flat_map(|(event, position, group)| {
        // Cursor's hooks stand in no group.
        group["hooks"]
            .as_array()
            .map_or(std::slice::from_ref(group), Vec::as_slice)
            .iter()
            .map(move |hook| (event, position, hook_words(hook)))
    })
}

/// The event, position and words of each installed hook.
pub(crate) fn installed_hooks(settings: &Value) -> Vec<(&str, usize, Vec<String>)> {
    all_hooks(settings).filter(|(.., words)| is_ours(words, "hook")).collect()
}

/// A hook is the user's once they have put something, such as `nice`, before its command. It still runs automap.
pub(crate) fn check_no_hook_is_left(file: &Path) -> Result<()> {
    let settings = settings_file::read(file).unwrap_or_default();
    if all_hooks(&settings).any(|(.., words)| (0..words.len()).any(|start| is_ours(&words[start..], "hook")))
    {
        let message = format!("{} still has a hook that runs automap", file.display());
        return Err(Error::new(message, "remove it yourself, since its command was changed by hand"));
    }
    Ok(())
}

/// The program of an installed hook or MCP server that can no longer be run.
pub(crate) fn missing_program(settings: &Value) -> Option<String> {
    let servers = dialects::ALL
        .into_iter()
        .filter_map(|dialect| Some(server_words(&settings[dialect.servers()?.1][SERVER])));
    let servers = servers.into_iter().filter(|words| is_ours(words, "mcp"));
    let commands = installed_hooks(settings).into_iter().map(|(.., words)| words).chain(servers);
    let mut programs = commands.filter_map(|words| words.into_iter().next());
    programs.find(|program| program.contains('/') && !is_program(Path::new(program)))
}

/// The words of the command that an agent's hooks or its plugin run.
pub(crate) fn installed_command(dialect: &dyn Dialect) -> Option<Vec<String>> {
    own_files::plugin_command(dialect).or_else(|| {
        let settings = settings_file::read(&dialect.hooks_file()?).ok()?;
        installed_hooks(&settings).into_iter().next().map(|(.., words)| words)
    })
}

/// What keeps the installed hooks from running, and its remedy.
pub(crate) fn obstacle(dialect: &dyn Dialect) -> Option<(&'static str, &'static str)> {
    let settings = settings_file::read(&dialect.hooks_file()?).ok()?;
    let places: Vec<(&str, usize)> =
        installed_hooks(&settings).into_iter().map(|(event, position, _)| (event, position)).collect();
    dialect.obstacle(&settings, &places)
}

/// The value under `key`, which is first set to `empty` if there is none.
pub(super) fn field<'a>(parent: &'a mut Value, key: &str, empty: Value) -> Option<&'a mut Value> {
    Some(parent.as_object_mut()?.entry(key).or_insert(empty))
}

/// Removes the installed hooks from a group, and says whether the group is still needed.
fn clear_group(group: &mut Value) -> bool {
    let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut).filter(|hooks| !hooks.is_empty())
    else {
        return !is_ours(&hook_words(group), "hook");
    };
    hooks.retain(|hook| !is_ours(&hook_words(hook), "hook"));
    !hooks.is_empty()
}

/// Gives the hooks' command. With no `file`, they go into the agent's usual settings, and its own files are written too.
pub(crate) fn add_hooks(
    journal: &mut Journal,
    dialect: &dyn Dialect,
    file: Option<&Path>,
    home: &Home,
    crew: Option<&str>,
) -> Result<String> {
    let (program, arguments) = invocation(home, "hook")?;
    let options =
        [("--crew", crew), ("--agent", Some(dialect.program()).filter(|name| *name != ClaudeCode.program()))];
    let options =
        options.into_iter().filter_map(|(flag, word)| Some([flag, word?].map(str::to_owned))).flatten();
    let words: Vec<String> = [program].into_iter().chain(arguments).chain(options).collect();
    let command = shlex::try_join(words.iter().map(String::as_str))
        .explain("cannot quote the command", "use paths without NUL")?;
    let entry = dialect.hook_entry(&command);
    if file.is_none() || entry.is_none() {
        own_files::write(dialect, &words)?;
    }
    let Some(file) = file.map(Path::to_owned).or_else(|| dialect.hooks_file()) else { return Ok(command) };
    journal.add(&file, |settings| {
        dialect.register(settings)?;
        for (entry, (event, _)) in entry.iter().cycle().zip(dialect.events()) {
            let groups = field(field(settings, "hooks", json!({}))?, event, json!([]))?.as_array_mut()?;
            // It takes the earlier one's place, since Codex trusts the user's hooks by their positions.
            let earlier = groups.iter().position(|group| !clear_group(&mut group.clone()));
            groups.retain_mut(clear_group);
            groups.insert(earlier.unwrap_or(groups.len()), entry.clone());
        }
        Some(())
    })?;
    Ok(command)
}

/// Gives Claude Code a status line that says what waits, unless the user has one of their own.
pub(crate) fn add_status_line(journal: &mut Journal, home: &Home) -> Result<()> {
    let (program, arguments) = invocation(home, "status")?;
    let words = [&program].into_iter().chain(&arguments).map(String::as_str).chain(["--line"]);
    let line = json!({"type": "command", "command": shlex::try_join(words).explain("cannot quote the command", "use paths without NUL")?});
    ClaudeCode.hooks_file().map_or(Ok(()), |file| {
        journal.add(&file, |settings| {
            if settings.get("statusLine").is_none_or(|own| is_ours(&hook_words(own), "status")) {
                settings.as_object_mut()?.insert("statusLine".into(), line);
            }
            Some(())
        })
    })
}

/// A server of the user's own that has the same name is left as it is.
pub(crate) fn add_server(journal: &mut Journal, dialect: &dyn Dialect, home: &Home) -> Result<()> {
    let (program, arguments) = invocation(home, "mcp")?;
    let Some((file, table)) = dialect.servers() else { return Ok(()) };
    journal.add(&file, |settings| {
        let servers = field(settings, table, json!({}))?;
        if servers.get(SERVER).is_none_or(|server| is_ours(&server_words(server), "mcp")) {
            let server = field(servers, SERVER, json!({}))?;
            server["command"] = program.into();
            server["args"] = arguments.into();
        }
        Some(())
    })
}

fn deny_rules() -> [Value; VERDICT_COMMANDS.len()] {
    VERDICT_COMMANDS.map(|command| json!(format!("Bash(automap {command}:*)")))
}

/// The rules go in and come out as one run, so a like rule of the user's own stays.
fn our_run(denied: &[Value]) -> Option<Range<usize>> {
    let ours = deny_rules();
    denied.windows(ours.len()).position(|run| run == ours).map(|start| start..start + ours.len())
}

/// Denies Claude Code the commands that give verdicts.
pub(crate) fn add_deny_rules(journal: &mut Journal, file: &Path) -> Result<()> {
    journal.add(file, |settings| {
        let denied = field(field(settings, "permissions", json!({}))?, "deny", json!([]))?.as_array_mut()?;
        if our_run(denied).is_none() {
            denied.extend(deny_rules());
        }
        Some(())
    })
}

pub(crate) fn remove_hooks_and_rules(settings: &mut Value) {
    let events = settings.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flatten();
    events.filter_map(|(_, groups)| groups.as_array_mut()).for_each(|groups| groups.retain_mut(clear_group));
    if let Some(denied) = settings.pointer_mut("/permissions/deny").and_then(Value::as_array_mut) {
        denied.drain(our_run(denied).unwrap_or_default());
    }
    dialects::ALL.iter().for_each(|dialect| dialect.unregister(settings));
}

/// Serves any agent's file, since it only removes what it knows for automap's.
pub(crate) fn remove_everything(settings: &mut Value) {
    remove_hooks_and_rules(settings);
    settings
        .as_object_mut()
        .into_iter()
        .for_each(|all| all.retain(|key, own| key != "statusLine" || !is_ours(&hook_words(own), "status")));
    for (_, table) in dialects::ALL.into_iter().filter_map(Dialect::servers) {
        if let Some(servers) = settings.get_mut(table).and_then(Value::as_object_mut) {
            servers.retain(|_, server| !is_ours(&server_words(server), "mcp"));
        }
    }
}
