//! Puts the hooks and the MCP server into an agent's settings, and takes them out.

use std::path::Path;

use cartographer_core::{Explain, Result};
use cartographer_engine::Home;
use serde_json::{Map, Value, json};
use toml_edit::{Array, Item, Table, value};

use super::dialects::{ClaudeCode, Dialect};
use crate::installation::{edit_toml, own_program, place_arguments};
use crate::settings_file::{self, edit_json, is_toml};

const SERVER: &str = "automap";

/// The program, and the arguments that make it run `subcommand` on this bridge.
fn invocation(home: &Home, subcommand: &str) -> Result<(String, Vec<String>)> {
    Ok((
        own_program()?.to_string_lossy().into_owned(),
        [vec![subcommand.to_owned()], place_arguments(home)].concat(),
    ))
}

/// Only a command as it is written here; one that the user wrote is theirs.
fn is_ours(words: &[String], subcommand: &str) -> bool {
    words.first().is_some_and(|program| program == "automap" || program.ends_with("/automap"))
        && words.get(1..3).is_some_and(|start| start == [subcommand, "--bridge"])
        && words.iter().any(|word| word == "--state-dir")
}

fn words_of(hook: &Value) -> Vec<String> {
    hook["command"].as_str().and_then(shlex::split).unwrap_or_default()
}

/// The event, position and words of each installed hook.
pub(crate) fn installed_hooks(settings: &Value) -> Vec<(&str, usize, Vec<String>)> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    let groups = events.flat_map(|(event, groups)| {
        groups
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |(position, group)| (event.as_str(), position, group))
    });
    let hooks = groups.flat_map(|(event, position, group)| {
        group["hooks"].as_array().into_iter().flatten().map(move |hook| (event, position, words_of(hook)))
    });
    hooks.filter(|(.., words)| is_ours(words, "hook")).collect()
}

/// The bridge that an agent's hooks take their facts from, if that is not the one of `home`.
pub(crate) fn other_bridge(dialect: &dyn Dialect, home: &Home) -> Option<String> {
    let settings = settings_file::read(&dialect.hooks_file()).ok()?;
    let mut bridges =
        installed_hooks(&settings).into_iter().filter_map(|(.., words)| words.into_iter().nth(3));
    bridges.find(|bridge| Path::new(bridge) != home.bridge)
}

/// What keeps the installed hooks from running, and its remedy.
pub(crate) fn obstacle(dialect: &dyn Dialect) -> Option<(&'static str, &'static str)> {
    let settings = settings_file::read(&dialect.hooks_file()).ok()?;
    let places: Vec<(&str, usize)> =
        installed_hooks(&settings).into_iter().map(|(event, position, _)| (event, position)).collect();
    dialect.obstacle(&settings, &places)
}

/// Keeps part of the list under `key`, and removes the list if that empties it.
pub(super) fn prune(parent: &mut Map<String, Value>, key: &str, mut keep: impl FnMut(&mut Value) -> bool) {
    if let Some(list) = parent.get_mut(key).and_then(Value::as_array_mut).filter(|list| !list.is_empty()) {
        list.retain_mut(&mut keep);
        if list.is_empty() {
            parent.shift_remove(key);
        }
    }
}

/// Lets `change` at the object under `key`, and removes the object if that empties it.
pub(super) fn within(
    settings: &mut Map<String, Value>,
    key: &str,
    change: impl FnOnce(&mut Map<String, Value>),
) {
    if let Some(inner) =
        settings.get_mut(key).and_then(Value::as_object_mut).filter(|inner| !inner.is_empty())
    {
        change(inner);
        if inner.is_empty() {
            settings.shift_remove(key);
        }
    }
}

/// Removes the event's hooks, but for the group `wanted`: Codex trusts a hook by its position.
fn clear_event(hooks: &mut Map<String, Value>, event: &str, wanted: Option<&Value>) {
    prune(hooks, event, |group| {
        let had_hooks = group.get("hooks").is_some();
        if Some(&*group) != wanted {
            group
                .as_object_mut()
                .into_iter()
                .for_each(|group| prune(group, "hooks", |hook| !is_ours(&words_of(hook), "hook")));
        }
        !had_hooks || group.get("hooks").is_some()
    });
}

/// Gives the hooks' command.
pub(crate) fn add_hooks(
    dialect: &dyn Dialect,
    file: &Path,
    home: &Home,
    crew: Option<&str>,
) -> Result<String> {
    let (program, arguments) = invocation(home, "hook")?;
    let options =
        [("--crew", crew), ("--agent", Some(dialect.program()).filter(|name| *name != ClaudeCode.program()))];
    let options = options.into_iter().filter_map(|(flag, word)| Some([flag, word?])).flatten();
    let words = [&program].into_iter().chain(&arguments).map(String::as_str).chain(options);
    let command = shlex::try_join(words).explain("cannot quote the command", "use paths without NUL")?;
    edit_json(file, |settings| {
        let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut()?;
        for event in dialect.events() {
            let mut group = json!({"hooks": [dialect.hook_entry(&command)]});
            event.matcher.into_iter().for_each(|tools| group["matcher"] = tools.into());
            clear_event(hooks, event.name, Some(&group));
            let groups = hooks.entry(event.name).or_insert(json!([])).as_array_mut()?;
            if !groups.contains(&group) {
                groups.push(group);
            }
        }
        Some(())
    })?;
    Ok(command)
}

pub(crate) fn remove_hooks(dialect: &dyn Dialect, file: &Path) -> Result<()> {
    edit_json(file, |settings| {
        within(settings, "hooks", |hooks| {
            dialect.events().iter().for_each(|event| clear_event(hooks, event.name, None))
        });
        Some(())
    })
}

/// Whether the server that has this name, if there is one, was put there by [`add_server`].
fn is_server_ours(file: &Path) -> Result<Option<bool>> {
    let settings = settings_file::read(file)?;
    let server = settings[if is_toml(file) { "mcp_servers" } else { "mcpServers" }].get(SERVER);
    Ok(server.map(|server| {
        let words = [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
        is_ours(&words.filter_map(Value::as_str).map(str::to_owned).collect::<Vec<_>>(), "mcp")
    }))
}

pub(crate) fn add_server(file: &Path, home: &Home) -> Result<()> {
    let (program, arguments) = invocation(home, "mcp")?;
    match is_server_ours(file)? {
        Some(false) => Ok(()),
        _ if is_toml(file) => edit_toml(file, "", |settings| {
            let mut servers = Table::new();
            servers.set_implicit(true);
            if let Some(servers) =
                settings.entry("mcp_servers").or_insert(Item::Table(servers)).as_table_like_mut()
            {
                let server = servers.entry(SERVER).or_insert(toml_edit::table());
                server["command"] = value(program);
                server["args"] = value(arguments.iter().collect::<Array>());
            }
        }),
        _ => edit_json(file, |settings| {
            let server = settings
                .entry("mcpServers")
                .or_insert(json!({}))
                .as_object_mut()?
                .entry(SERVER)
                .or_insert(json!({}));
            server["command"] = program.into();
            server["args"] = arguments.into();
            Some(())
        }),
    }
}

pub(crate) fn remove_server(file: &Path) -> Result<()> {
    match is_server_ours(file)? {
        None | Some(false) => Ok(()),
        _ if is_toml(file) => edit_toml(file, "", |settings| {
            _ = settings["mcp_servers"].as_table_like_mut().map(|servers| servers.remove(SERVER))
        }),
        _ => edit_json(file, |settings| {
            within(settings, "mcpServers", |servers| _ = servers.shift_remove(SERVER));
            Some(())
        }),
    }
}
