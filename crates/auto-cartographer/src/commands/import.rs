//! `automap import`.

use std::path::PathBuf;

use cartographer_core::base::{Error, Result};
use cartographer_core::features::cards::Status;
use cartographer_core::model::project::Project;
use cartographer_core::views::imported::Imported;
use cartographer_engine::{Bounds, Client, Projects, own_written_rules, written_rules};
use clap::Args;

use super::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, say};

/// Find the rules in CLAUDE.md, AGENTS.md and the like that agents break, and offer guards for them
#[derive(Args)]
pub(crate) struct ImportArgs {
    /// A folder of the project [default: this one]
    folder: Option<PathBuf>,
}

/// Takes in the written rules of `projects`, and the user's own.
pub(super) fn import(client: &mut Client, projects: &[Project]) -> Result<()> {
    for project in projects.iter().filter(|project| project.top().is_dir()) {
        client.import(Some(project.clone()), written_rules(project))?;
    }
    let mut known = [projects, &client.projects()?].concat();
    known.retain(|project| project.top().is_dir());
    client.import(None, own_written_rules(&known))
}

pub(super) fn show(imported: &Imported, most: usize) {
    say!("{imported}");
    for row in imported.rows.iter().filter(|row| row.status == Status::Staged).take(most) {
        let guards: String = row.guards.iter().map(|guard| format!("\n{:18}guard: {guard}", "")).collect();
        let broken = if row.broken > 0 { format!("{}×", row.broken) } else { String::new() };
        say!(
            "  {broken:>4}  {}  {}{guards}",
            row.card.short(),
            cartographer_core::base::text::shorten(&row.title, 100)
        );
    }
}

impl Run for ImportArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let folder = self.folder.unwrap_or(".".into());
        if !folder.is_dir() {
            return Err(Error::usage(
                format!("{} is no folder", folder.display()),
                "give the project's folder",
            ));
        }
        let (client, out) = context.connect()?;
        let project = Projects::new(client.home()).around(&folder);
        client.scan_all(false)?;
        import(client, std::slice::from_ref(&project))?;
        if client.home().settings.reader.documents {
            crate::ui::reading::read(client, Bounds::default(), out)?;
        }
        let imported = client.imported(Some(project))?;
        out.report(&imported.rows, |rows| {
            show(&imported, usize::MAX);
            if rows.iter().any(|row| row.status == Status::Staged) {
                say!("Guard them? `automap review` shows what each would have stopped.");
            }
        });
        Ok(Exit::Success)
    }
}
