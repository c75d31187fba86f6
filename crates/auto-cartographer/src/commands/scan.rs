//! `automap scan`.

use cartographer_core::base::Result;
use cartographer_core::model::alert::Alert;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::Exit;
use crate::ui::summary::summarise;

/// Make one pass over all sources, then draw the map
#[derive(Args)]
pub(crate) struct ScanArgs {
    /// Do not contact the remote
    #[arg(long)]
    no_fetch: bool,
}

impl Run for ScanArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let may_fetch = !self.no_fetch;
        let map = client.scan_all(may_fetch)?;
        summarise(&map, client.home(), out);
        Ok(Exit::failure_if(
            map.alerts.iter().any(Alert::stops_work) || client.home().bridge_file_error.is_some(),
        ))
    }
}
