//! `automap cycle`.

use cartographer_core::base::Result;
use cartographer_core::base::text::marked;
use cartographer_core::model::cycle::Move;
use cartographer_engine::now;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::crew::CrewArg;
use crate::ui::output::{Exit, print};

/// Say which phase of a routine is next, or mark it as done
#[derive(Args)]
pub(crate) struct CycleArgs {
    /// One of `[cycles]` in the settings
    name: String,
    #[command(flatten)]
    crew: CrewArg,
    /// Mark the next phase as done; exit 1 for any other
    #[arg(long, value_name = "PHASE")]
    done: Option<String>,
    /// What whoever resumes the cycle should know
    #[arg(long, value_name = "TEXT", requires = "done", allow_hyphen_values = true)]
    note: Option<String>,
    /// Give up this round, and begin again at the first phase
    #[arg(long, conflicts_with = "done")]
    restart: bool,
}

pub(crate) fn wanted_move(done: Option<String>, note: Option<String>) -> Move {
    done.map_or(Move::Look, |phase| Move::Done { phase, note })
}

impl Run for CycleArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let wanted = if self.restart { Move::Restart } else { wanted_move(self.done, self.note) };
        out.report(
            &cartographer_engine::Routine::open(client)?.cycle(self.name, self.crew.crew, wanted)?,
            |cycle| {
                print(&marked(&format!(
                    "{}\nRemaining: {}",
                    cycle.summary(now()),
                    cycle.remaining.join(", ")
                )));
            },
        );
        Ok(Exit::Success)
    }
}
