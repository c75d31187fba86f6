//! `automap export`.

use std::path::PathBuf;

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Result};
use cartographer_core::guards::ActiveFact;
use cartographer_core::views::export::with_block;
use cartographer_engine::os::files;
use cartographer_engine::{Projects, now, rulebook};
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::install::program::read_settings;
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
}

impl Run for ExportArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let in_force: Vec<_> =
            client.facts()?.into_iter().filter(|view| view.in_force).map(|view| view.kept.fact.id).collect();
        let (home, path) = (client.home(), real(&self.file));
        let projects = Projects::new(home);
        let project = self
            .project
            .as_deref()
            .map_or_else(|| projects.around(path.parent().unwrap_or(&path)), |word| projects.meant_by(word));
        let rulebook = rulebook(home)?;
        let holds = |rule: &&ActiveFact| {
            in_force.contains(&rule.id)
                && rule.holds_in(|| &project)
                && rule.holds_for(self.crew.as_deref(), &home.settings, now())
        };
        let rules: Vec<&ActiveFact> = rulebook.facts().iter().filter(holds).collect();
        let before = read_settings(&path)?.unwrap_or_default();
        let after = with_block(&before, &rules)
            .map_err(|error| Error::new(format!("{}: {error}", path.display()), &error.remedy))?;
        let has_changed = after != before;
        if has_changed {
            let mark = if std::fs::read(&path).is_ok_and(|bytes| bytes.starts_with("\u{feff}".as_bytes())) {
                "\u{feff}"
            } else {
                ""
            };
            files::replace(&path, format!("{mark}{after}").as_bytes())?;
        }
        let facts: Vec<_> = rules.iter().map(|rule| rule.id).collect();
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
