//! `automap sync`.

use cartographer_core::base::text::count;
use cartographer_core::base::{Result, short_commit};
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, say};

/// Commit the verdicts that wait, and push them
#[derive(Args)]
pub(crate) struct SyncArgs {
    /// Push even if that carries commits that automap did not make
    #[arg(long)]
    with_others: bool,
}

impl Run for SyncArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let with_others = self.with_others;
        out.report(&client.sync(with_others)?, |synced| {
            synced.commit.iter().for_each(|commit| _ = say!("Committed as {}.", short_commit(commit)));
            match &synced.upstream {
                None => say!("The branch has no upstream, so there is nothing to push to."),
                Some(upstream) if synced.is_behind => say!("{upstream} has your verdicts. The branch here is behind it; `git pull --rebase` catches up."),
Some(upstream) if synced.pushed == 0 => say!("{upstream} has everything."),
                Some(upstream) => say!("Pushed {} to {upstream}.", count(synced.pushed, "commit")),
            };
        });
        Ok(Exit::Success)
    }
}
