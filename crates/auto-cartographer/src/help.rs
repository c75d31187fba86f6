//! The first page of `--help`: the commands grouped by task.

use clap::Command;

/// A command in no group would still be listed, under the last.
const GROUPS: [(&str, &[&str]); 8] = [
    ("Most people need these", &["setup", "review", "repeats", "search", "map"]),
    ("Cards and facts", &["list", "show", "add", "promote", "reject", "skip", "undo", "memory", "sift"]),
    ("Watching the fleet", &["status", "alerts", "ack", "snooze", "rotations", "log", "scan", "sync"]),
    ("For agents", &["story", "lace", "identity", "sheet", "once", "cycle", "check", "propose"]),
    ("Connecting agents", &["hook", "mcp", "export"]),
    ("Setting up", &["demo", "init", "settings", "daemon", "completions", "man"]),
    ("When something is wrong", &["doctor", "verify", "documents", "extract", "rules"]),
    ("Other", &[]),
];

/// clap has headings for options, but not for commands.
pub(crate) fn grouped(cli: Command) -> Command {
    let heading = cli.get_styles().get_header();
    let literal = cli.get_styles().get_literal();
    let is_ungrouped = |name: &&str| GROUPS.iter().all(|(_, names)| !names.contains(name));
    let others: Vec<&str> = cli.get_subcommands().map(Command::get_name).filter(is_ungrouped).collect();
    let row = |name: &&str| {
        Some(format!("  {literal}{name:<12}{literal:#} {}\n", cli.find_subcommand(name)?.get_about()?))
    };
    let group = |(title, names): &(&str, &[&str])| {
        let rows: String = if names.is_empty() { &others } else { *names }.iter().filter_map(row).collect();
        (!rows.is_empty()).then(|| format!("{heading}{title}:{heading:#}\n{rows}\n"))
    };
    let groups: String = GROUPS.iter().filter_map(group).collect();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    cli.help_template(template)
}
