//! `hook install` and `hook uninstall`: one agent's hooks, and Claude Code's deny rules.

use std::path::PathBuf;

use cartographer_core::base::{Error, Result};
use cartographer_engine::{Home, Options};
use clap::Args;
use serde_json::json;

use crate::agents::dialects::{ClaudeCode, Dialect};
use crate::agents::own_files;
use crate::agents::wiring::{self, obstacle};
use crate::install::settings_file::real;
use crate::ui::output::{Exit, Output, confirm, say};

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

impl SettingsFile {
    /// An agent with a plugin may have no settings to change.
    fn path(&self, dialect: &dyn Dialect) -> PathBuf {
        self.settings
            .clone()
            .or_else(|| dialect.hooks_file())
            .or_else(|| own_files::paths(dialect).pop())
            .unwrap_or_default()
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
    let home = Home::find(options)?;
    let command =
        wiring::add_hooks(&mut wiring::open_journal()?, dialect, args.file.settings.as_deref(), &home, crew)?;
    let deny = args.deny_verdicts
        || (can_deny && !out.json && confirm("Also deny agents the commands that give verdicts?"));
    if deny {
        wiring::add_deny_rules(&mut wiring::open_journal()?, &path)?;
    }
    out.report(
        &json!({"settings": real(&path).to_string_lossy(), "command": command, "deny_verdicts": deny}),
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

pub(super) fn uninstall(dialect: &dyn Dialect, file: &SettingsFile, out: Output) -> Result<Exit> {
    let path = file.path(dialect);
    if file.settings.is_none() {
        own_files::remove(dialect)?;
    }
    wiring::open_journal()?.take_out(&path, wiring::remove_hooks_and_rules)?;
    wiring::check_no_hook_is_left(&path)?;
    out.report(&json!({"settings": real(&path).to_string_lossy()}), |_| {
        _ = say!("{} has no automap hooks or deny rules now.", path.display())
    });
    Ok(Exit::Success)
}
