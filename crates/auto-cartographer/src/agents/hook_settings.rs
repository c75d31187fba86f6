//! Puts the hooks into Claude Code's settings file, and takes them out.

use std::path::PathBuf;

use cartographer_core::{Error, Explain, Result};
use cartographer_engine::{Home, Options, files};
use clap::Args;
use serde_json::{Map, Value, json};

use crate::installation::{claude_folder, own_program, place_arguments, read_settings};
use crate::output::{Exit, Output, confirm, say};

const EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PreCompact", "SessionEnd"];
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

#[derive(Args)]
pub(super) struct SettingsFile {
    /// Claude Code's settings file [default: ~/.claude/settings.json]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct InstallArgs {
    #[command(flatten)]
    file: SettingsFile,
    /// Also deny agents the commands that give verdicts
    #[arg(long)]
    deny_verdicts: bool,
}

fn deny_rules() -> [Value; VERDICT_COMMANDS.len()] {
    VERDICT_COMMANDS.map(|command| json!(format!("Bash(automap {command}:*)")))
}

/// The rules go in and come out as one run, so a like rule of the user's own stays.
fn our_run(denied: &[Value]) -> Option<std::ops::Range<usize>> {
    let ours = deny_rules();
    denied.windows(ours.len()).position(|run| run == ours).map(|start| start..start + ours.len())
}

/// Only a command as `install` writes it; one that the user wrote is theirs.
fn is_ours(hook: &Value) -> bool {
    let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
    words.first().is_some_and(|program| program == "automap" || program.ends_with("/automap"))
        && words.get(1..3).is_some_and(|start| start == ["hook", "--bridge"])
        && words.iter().any(|word| word == "--state-dir")
}

impl SettingsFile {
    /// Applies `change`, which gives `None` where the file's shape is not Claude Code's.
    fn edit(&self, change: impl FnOnce(&mut Map<String, Value>) -> Option<()>) -> Result<PathBuf> {
        let path = self.settings.clone().unwrap_or_else(|| claude_folder().join("settings.json"));
        // Settings are often a link into a dotfiles repository, and must stay one.
        let path = path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path);
        let text = read_settings(&path)?.unwrap_or_default();
        let text = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
        let before: Map<String, Value> = serde_json::from_str(text).explain(
            format!("{} is not a JSON object, so it is left alone", path.display()),
            "mend it, then try again",
        )?;
        let mut settings = before.clone();
        change(&mut settings).ok_or_else(|| {
            Error::new(
                format!(
                    "`hooks` or `permissions` in {} has an unexpected shape, so it is left alone",
                    path.display()
                ),
                "mend it, then try again",
            )
        })?;
        if settings != before {
            files::replace(&path, format!("{:#}\n", Value::Object(settings)).as_bytes())?;
        }
        Ok(path)
    }
}

/// Keeps part of the list under `key`, and removes the list if that empties it.
fn prune(parent: &mut Map<String, Value>, key: &str, mut keep: impl FnMut(&mut Value) -> bool) {
    if let Some(list) = parent.get_mut(key).and_then(Value::as_array_mut).filter(|list| !list.is_empty()) {
        list.retain_mut(&mut keep);
        if list.is_empty() {
            parent.shift_remove(key);
        }
    }
}

/// Lets `change` at the object under `key`, and removes the object if that empties it.
fn within(settings: &mut Map<String, Value>, key: &str, change: impl FnOnce(&mut Map<String, Value>)) {
    if let Some(inner) =
        settings.get_mut(key).and_then(Value::as_object_mut).filter(|inner| !inner.is_empty())
    {
        change(inner);
        if inner.is_empty() {
            settings.shift_remove(key);
        }
    }
}

fn remove_hooks(hooks: &mut Map<String, Value>) {
    for event in EVENTS {
        prune(hooks, event, |group| {
            let had_hooks = group.get("hooks").is_some();
            group.as_object_mut().into_iter().for_each(|group| prune(group, "hooks", |hook| !is_ours(hook)));
            !had_hooks || group.get("hooks").is_some()
        });
    }
}

pub(super) fn install(
    options: &Options,
    args: &InstallArgs,
    crew: Option<&str>,
    out: Output,
) -> Result<Exit> {
    let mut words = vec![own_program()?.to_string_lossy().into_owned(), "hook".into()];
    words.extend(place_arguments(&Home::find(options)?));
    words.extend(crew.into_iter().flat_map(|crew| ["--crew".to_owned(), crew.to_owned()]));
    let command = shlex::try_join(words.iter().map(String::as_str))
        .explain("cannot quote the command", "use paths without NUL")?;
    let deny =
        args.deny_verdicts || (!out.json && confirm("Also deny agents the commands that give verdicts?"));
    let path = args.file.edit(|settings| {
        let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut()?;
        remove_hooks(hooks);
        for event in EVENTS {
            hooks
                .entry(event)
                .or_insert(json!([]))
                .as_array_mut()?
                .push(json!({"hooks": [{"type": "command", "command": command, "timeout": 5}]}));
        }
        if deny {
            let denied = settings
                .entry("permissions")
                .or_insert(json!({}))
                .as_object_mut()?
                .entry("deny")
                .or_insert(json!([]))
                .as_array_mut()?;
            if our_run(denied).is_none() {
                denied.extend(deny_rules());
            }
        }
        Some(())
    })?;
    out.report(
        &json!({"settings": path.to_string_lossy(), "command": command, "deny_verdicts": deny}),
        |_| {
            say!("The hooks are in {}; new sessions get their story.", path.display());
            say!(
                "{}",
                if deny {
                    "Agents are denied the verdict commands."
                } else {
                    "Add --deny-verdicts to deny agents the commands that give verdicts."
                }
            );
        },
    );
    Ok(Exit::Success)
}

pub(super) fn uninstall(file: &SettingsFile, out: Output) -> Result<Exit> {
    let path = file.edit(|settings| {
        within(settings, "hooks", remove_hooks);
        within(settings, "permissions", |permissions| {
            let ours =
                permissions.get("deny").and_then(|denied| our_run(denied.as_array()?)).unwrap_or_default();
            let mut positions = 0..;
            prune(permissions, "deny", |_| positions.next().is_none_or(|position| !ours.contains(&position)));
        });
        Some(())
    })?;
    out.report(&json!({"settings": path.to_string_lossy()}), |_| {
        _ = say!("{} has no automap hooks or deny rules now.", path.display())
    });
    Ok(Exit::Success)
}
