//! `automap export`.

use std::path::PathBuf;

use cartographer_core::base::Result;
use cartographer_core::base::text::count;
use cartographer_engine::Projects;
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::install::settings_file::real;
use crate::ui::connect::Context;
use crate::ui::output::{Exit, say};

/// Keep the facts in one marked block of AGENTS.md, CLAUDE.md or GEMINI.md
#[derive(Args)]
pub(crate) struct ExportArgs {
    /// An instruction file, such as AGENTS.md, CLAUDE.md or GEMINI.md
    file: PathBuf,
    /// The project whose facts join the general ones [default: the one around FILE]
    #[arg(long, value_name = "PATH")]
    project: Option<String>,
    /// Also the facts that hold for this crew member alone
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
    /// Write the block again whenever the facts change, until you delete it
    #[arg(long)]
    keep_current: bool,
}

impl Run for ExportArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        // Only the catalog shows which facts are contested, and drawing leaves that where the export reads.
        client.map()?;
        let (home, path) = (client.home(), real(&self.file));
        let projects = Projects::new(home);
        let project = self
            .project
            .as_deref()
            .map_or_else(|| projects.around(path.parent().unwrap_or(&path)), |word| projects.meant_by(word));
        let export = cartographer_engine::Export { project, crew: self.crew };
        let (facts, has_changed) = export.write(home, &path)?;
        if self.keep_current {
            export.keep_current(home, path.clone())?;
        }
        out.report(&json!({"path": path.to_string_lossy(), "facts": facts, "changed": has_changed}), |_| {
            say!(
                "{} {} {}.",
                self.file.display(),
                if has_changed { "now holds" } else { "already holds" },
                count(facts.len(), "fact")
            );
        });
        Ok(Exit::Success)
    }
}
