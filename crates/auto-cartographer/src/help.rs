//! The list of commands in the help: short for one person, or full.

use clap::Command;
use strum::VariantArray;

use crate::commands::{self, Group};

/// clap has headings for options, but not for commands.
fn listing(cli: &Command, group: Group) -> String {
    let (heading, literal) = (cli.get_styles().get_header(), cli.get_styles().get_literal());
    let row = |(command, _): (&Command, _)| {
        format!(
            "  {literal}{:<12}{literal:#} {}\n",
            command.get_name(),
            command.get_about().unwrap_or_default()
        )
    };
    let members = cli.get_subcommands().zip(commands::Command::GROUPS).filter(|(_, own)| **own == group);
    format!("{heading}{group}:{heading:#}\n{}\n", members.map(row).collect::<String>())
}

/// They still work, and `help --all` shows them.
fn without_fleet_options(command: Command) -> Command {
    let is_for_fleets = |id: &str| ["bridge", "state_dir", "station"].contains(&id);
    command.mut_args(|option| {
        let is_hidden = is_for_fleets(option.get_id().as_str())
            || option.get_id().as_str().ends_with("crew") && option.get_env().is_none();
        option.hide(is_hidden)
    })
}

/// With the commands that one person needs.
pub(crate) fn short(cli: Command) -> Command {
    let more = "Start with `automap setup`. `automap help COMMAND` explains one command, and `automap help --all` lists the rest.";
    let template =
        format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{more}", listing(&cli, Group::Everyday));
    without_fleet_options(cli).mut_subcommands(without_fleet_options).help_template(template)
}

/// With every command and option.
pub(crate) fn full(cli: Command) -> Command {
    let groups: String = Group::VARIANTS.iter().map(|group| listing(&cli, *group)).collect();
    let heading = cli.get_styles().get_header();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}"
    );
    cli.help_template(template)
}
