//! `automap check`.

use std::path::PathBuf;

use cartographer_core::base::Result;
use cartographer_core::guards::watchlist::ALLOW_MARK;
use cartographer_engine::{Checker, Home};
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, report_error, say};

/// Find retired phrases in use; exit 1 on a relapse
#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Files or folders [default: every document in the work tree]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check the lines that the next commit adds, as a pre-commit hook does
    #[arg(long, conflicts_with = "files")]
    staged: bool,
}

impl Run for CheckArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        // What is staged is that of the repository around this folder, whichever bridge has the facts.
        let mut here = options.clone();
        here.bridge = Some(".".into());
        let home = Home::find(options)?;
        let committing =
            self.staged.then(|| Home::find(&here).ok()).flatten().unwrap_or_else(|| home.clone());
        let checker = Checker::new(if options.bridge.is_none() && committing.has_ledger() {
            &committing
        } else {
            &home
        })?;
        let slips = if self.staged { checker.staged(&committing)? } else { checker.files(&self.files)? };
        let unread = checker.unread();
        unread.iter().for_each(report_error);
        out.report(&slips, |slips| {
            for slip in slips {
                say!(
                    "{}:{}: \"{}\" is retired: {} ({})\n    {}",
                    slip.path,
                    slip.line,
                    slip.phrase,
                    slip.title,
                    slip.fact_path,
                    slip.text
                );
            }
            match slips.len() {
                0 if self.staged || !unread.is_empty() => true,
                0 => say!("No relapse."),
                _ => say!("If a line is meant as it stands, add <!-- {ALLOW_MARK} --> to it."),
            };
        });
        // A file that nobody named is no reason to stop a commit.
        Ok(Exit::failure_if(!slips.is_empty() || (!unread.is_empty() && !self.files.is_empty())))
    }
}
