//! `automap lace`.

use cartographer_core::base::Result;
use cartographer_core::views::briefing::Knot;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::crew::CrewArg;
use crate::ui::output::{Exit, print};

/// Run an agent's checks of its past, present and future; exit 1 if one fails
#[derive(Args)]
pub(crate) struct LaceArgs {
    #[command(flatten)]
    crew: CrewArg,
}

impl Run for LaceArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let crew = self.crew.crew;
        let checks = client.lace(crew)?;
        out.report(&checks, |checks| {
            let lace = |lace: &[cartographer_core::views::briefing::Check]| {
                let lines: String = lace
                    .iter()
                    .map(|check| format!("\n  {:<8} {}: {}", check.state, check.check, check.detail))
                    .collect();
                format!("{}{lines}", lace[0].lace.to_uppercase())
            };
            print(&cartographer_core::base::text::marked(
                &checks.chunk_by(|a, b| a.lace == b.lace).map(lace).collect::<Vec<_>>().join("\n"),
            ));
        });
        Ok(Exit::failure_if(checks.iter().any(|check| check.state == Knot::Loose)))
    }
}
