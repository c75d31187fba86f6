//! `automap documents`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, rows};

/// List the current documents, and whom each is attributed to
#[derive(Args)]
pub(crate) struct DocumentsArgs {
    /// Only those that were skipped, with the reason
    #[arg(long)]
    unread: bool,
}

impl Run for DocumentsArgs {
    const GROUP: Group = Group::Trouble;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let only_unread = self.unread;
        let mut documents = client.documents()?;
        documents.retain(|document| !only_unread || document.unread.is_some());
        out.report(&documents, |documents| {
            rows(documents, "No documents.", |it| {
                let to = if it.to.is_empty() { String::new() } else { format!(" → {}", it.to.join(", ")) };
                let unread = it.unread.as_ref().map(|why| format!(" (skipped: {why})")).unwrap_or_default();
                format!(
                    "{}  {:<8} {:<6} {}{to}{unread}",
                    it.date,
                    it.crew.as_deref().unwrap_or("-"),
                    it.station.as_deref().unwrap_or("-"),
                    it.path
                )
            });
        });
        Ok(Exit::Success)
    }
}
