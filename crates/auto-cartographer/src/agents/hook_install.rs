//! `hook install` and `hook uninstall`: one agent's hooks, and Claude Code's deny rules.

use std::path::{Path, PathBuf};

use cartographer_core::{Error, Result};
use cartographer_engine::{Home, Options};
use clap::Args;
use serde_json::{Value, json};

use super::dialects::{ClaudeCode, Dialect};
use super::wiring::{add_hooks, obstacle, prune, remove_hooks, within};
use crate::output::{Exit, Output, confirm, say};
use crate::settings_file::{edit_json, real};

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
    /// The agent's settings file [default: its usual one, such as ~/.claude/settings.json]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct InstallArgs {
    #[command(flatten)]
    file: SettingsFile,
    /// Also deny Claude Code the commands that give verdicts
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

impl SettingsFile {
    fn path(&self, dialect: &dyn Dialect) -> PathBuf {
        real(&self.settings.clone().unwrap_or_else(|| dialect.hooks_file()))
    }
}

pub(super) fn install(
    options: &Options,
    dialect: &dyn Dialect,
    args: &InstallArgs,
    crew: Option<&str>,
    out: Output,
) -> Result<Exit> {
    let can_deny = dialect.program() == ClaudeCode.program();
    if args.deny_verdicts && !can_deny {
        return Err(Error::usage(
            "--deny-verdicts writes Claude Code's rules",
            "give a fact the guard --never-run 'automap promote' instead",
        ));
    }
    let path = args.file.path(dialect);
    let command = add_hooks(dialect, &path, &Home::find(options)?, crew)?;
    let deny = args.deny_verdicts
        || (can_deny && !out.json && confirm("Also deny agents the commands that give verdicts?"));
    if deny {
        edit_json(&path, |settings| {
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
            Some(())
        })?;
    }
    out.report(
        &json!({"settings": path.to_string_lossy(), "command": command, "deny_verdicts": deny}),
        |_| {
            say!("The hooks are in {}; new sessions get their story.", path.display());
            if can_deny {
                say!(
                    "{}",
                    if deny {
                        "Agents are denied the verdict commands."
                    } else {
                        "Add --deny-verdicts to deny agents the commands that give verdicts."
                    }
                );
            }
        },
    );
    obstacle(dialect)
        .into_iter()
        .for_each(|(what, remedy)| out.tell(&format!("{}: {what}; {remedy}.", dialect.name())));
    Ok(Exit::Success)
}

pub(crate) fn remove_hooks_and_rules(dialect: &dyn Dialect, path: &Path) -> Result<()> {
    remove_hooks(dialect, path)?;
    edit_json(path, |settings| {
        within(settings, "permissions", |permissions| {
            let ours =
                permissions.get("deny").and_then(|denied| our_run(denied.as_array()?)).unwrap_or_default();
            let mut positions = 0..;
            prune(permissions, "deny", |_| positions.next().is_none_or(|position| !ours.contains(&position)));
        });
        Some(())
    })
}

pub(super) fn uninstall(dialect: &dyn Dialect, file: &SettingsFile, out: Output) -> Result<Exit> {
    let path = file.path(dialect);
    remove_hooks_and_rules(dialect, &path)?;
    out.report(&json!({"settings": path.to_string_lossy()}), |_| {
        _ = say!("{} has no automap hooks or deny rules now.", path.display())
    });
    Ok(Exit::Success)
}
