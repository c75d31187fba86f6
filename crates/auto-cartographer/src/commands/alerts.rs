//! `automap alerts`.

use cartographer_core::base::Result;
use cartographer_core::model::alert::Alert;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, rows};
use crate::ui::summary::alert_row;

/// List what needs the operator
#[derive(Args)]
pub(crate) struct AlertsArgs {
    /// Also those that are acknowledged or snoozed
    #[arg(long)]
    all: bool,
}

impl Run for AlertsArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let all = self.all;
        let map = client.map()?;
        let alerts: Vec<Alert> =
            map.alerts.into_iter().chain(map.silenced.into_iter().filter(|_| all)).collect();
        out.report(&alerts, |alerts| rows(alerts, "No alerts.", alert_row));
        Ok(Exit::Success)
    }
}
