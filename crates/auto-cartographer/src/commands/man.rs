//! Completions, man pages and the command reference, all from the command line's own definition.

use std::path::PathBuf;

use cartographer_core::base::{Explain, Result};
use clap::{ArgAction, Args, Command, CommandFactory};

use crate::args::{Automap, Automapd};
use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, print, say};

/// Print the man page, or write all of them to a folder
#[derive(Args)]
pub(crate) struct ManArgs {
    /// Write a page for every command here, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Print the command reference as Markdown instead
    #[arg(long, conflicts_with = "dir")]
    markdown: bool,
}

fn arguments(command: &Command) -> String {
    let row = |argument: &clap::Arg| {
        let value = argument
            .get_value_names()
            .map_or_else(|| argument.get_id().as_str().to_uppercase(), |names| names[0].to_string());
        let name = argument.get_long().map_or_else(
            || value.clone(),
            |long| {
                if argument.get_action().takes_values() {
                    format!("--{long} {value}")
                } else {
                    format!("--{long}")
                }
            },
        );
        let default = argument
            .get_default_values()
            .first()
            .map(|value| format!(" [default: {}]", value.to_string_lossy()))
            .unwrap_or_default();
        let is_list = matches!(argument.get_action(), ArgAction::Append) && argument.is_positional();
        let more = if is_list { "..." } else { "" };
        let required = if argument.is_required_set() { " (required)" } else { "" };
        format!(
            "- `{name}{more}`{required}{}{default}\n",
            argument.get_help().map(|help| format!(": {help}")).unwrap_or_default()
        )
    };
    // The filters are listed once, under `list`.
    let (filters, own): (Vec<_>, Vec<_>) = command
        .get_arguments()
        .partition(|argument| argument.get_help_heading() == Some("Filters") && command.get_name() != "list");
    own.into_iter()
        .map(row)
        .chain(filters.first().map(|_| "- the filters of `automap list`\n".to_owned()))
        .collect()
}

fn reference(command: &Command, parent: &str) -> String {
    let name = format!("{parent} {}", command.get_name());
    let own = format!(
        "\n## {name}\n\n{}.\n\n{}",
        command.get_about().map(ToString::to_string).unwrap_or_default(),
        arguments(command)
    );
    format!(
        "{}\n{}",
        own.trim_end(),
        command.get_subcommands().map(|inner| reference(inner, &name)).collect::<String>()
    )
}

impl Run for ManArgs {
    const GROUP: Group = Group::Station;

    fn run(self, _: &mut Context) -> Result<Exit> {
        let (cli, daemon) = (Automap::command(), Automapd::command());
        if let Some(folder) = &self.dir {
            let write = || {
                std::fs::create_dir_all(folder).and_then(|()| {
                    [cli, daemon]
                        .into_iter()
                        .try_for_each(|command| clap_mangen::generate_to(command, folder))
                })
            };
            write()
                .explain(format!("cannot write to {}", folder.display()), "check the folder's permissions")?;
            say!("The man pages are in {}.", folder.display());
        } else if self.markdown {
            let example = cli
                .find_subcommand("verify")
                .and_then(Command::get_about)
                .map(ToString::to_string)
                .unwrap_or_default();
            say!(
                "# Commands\n\nLook up a command and its flags. The same text is in `automap COMMAND --help`:\n\n```console\n$ automap verify --help | head -1\n{example}\n```\n\n`automap man --markdown` generates this page. `automapd` takes the global options but `--json`.\nExit codes: 0 done, 1 failed or found a problem, 2 usage.\n\n## Global options\n\n{}",
                arguments(&cli).trim_end()
            );
            print(&cli.get_subcommands().map(|command| reference(command, "automap")).collect::<String>());
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(cli)
                .render(&mut page)
                .explain("cannot render the page", "report this as a bug")?;
            print(&String::from_utf8_lossy(&page));
        }
        Ok(Exit::Success)
    }
}
