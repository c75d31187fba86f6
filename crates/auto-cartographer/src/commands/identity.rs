//! `automap identity`.

use cartographer_core::base::Result;
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::crew::CrewArg;
use crate::ui::output::{Exit, joined, print};

/// Say who a crew member is now, and what has changed
#[derive(Args)]
pub(crate) struct IdentityArgs {
    #[command(flatten)]
    crew: CrewArg,
}

impl Run for IdentityArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let crew = self.crew.crew;
        let identity = client.identity(crew)?;
        out.report(&joined(json!(identity), &json!({"text": identity.text()})), |_| {
            _ = print(&identity.text())
        });
        Ok(Exit::Success)
    }
}
