//! `automap check`.

use std::path::PathBuf;

use cartographer_core::Result;
use cartographer_core::relapse::ALLOW_MARK;
use cartographer_engine::{Checker, Home, Options};
use clap::Args;

use crate::output::{Exit, Output, report_error, say};

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Files or folders [default: every document in the work tree]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check the lines that the next commit adds, as a pre-commit hook does
    #[arg(long, conflicts_with = "files")]
    staged: bool,
}

pub(crate) fn run(options: &Options, args: &CheckArgs, out: Output) -> Result<Exit> {
    // What is staged is that of the repository around this folder, whichever bridge has the facts.
    let mut here = options.clone();
    here.bridge = Some(".".into());
    let home = Home::find(options)?;
    let committing = args.staged.then(|| Home::find(&here).ok()).flatten().unwrap_or_else(|| home.clone());
    let checker =
        Checker::new(if options.bridge.is_none() && committing.has_ledger() { &committing } else { &home })?;
    let slips = if args.staged { checker.staged(&committing)? } else { checker.files(&args.files)? };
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
            0 if args.staged || !unread.is_empty() => true,
            0 => say!("No relapse."),
            _ => say!("If a line is meant as it stands, add <!-- {ALLOW_MARK} --> to it."),
        };
    });
    // A file that nobody named is no reason to stop a commit.
    Ok(Exit::failure_if(!slips.is_empty() || (!unread.is_empty() && !args.files.is_empty())))
}
