//! `automap rotations`.

use cartographer_core::base::Result;
use cartographer_core::base::text::count;
use cartographer_core::base::time::clock;
use cartographer_core::features::rotations::Rotation;
use cartographer_core::model::ledger::Via;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, remark, rows, say};
use crate::ui::recording::via;

pub(crate) const SHOWN_ROTATIONS: usize = 20;

/// Score what survived each compaction and handoff, and list what was lost
#[derive(Args)]
pub(crate) struct RotationsArgs {
    /// Only this crew member's
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
}

fn rotation_rows(it: &Rotation) -> String {
    let lost: String =
        it.lost.iter().map(|lost| format!("\n      lost {}: {}", lost.kind, lost.text)).collect();
    let crew = it.crew.as_deref().unwrap_or("-");
    format!(
        "{}  {}  {crew}  {} {}: kept {} of {}{lost}",
        it.score.map_or("   -".into(), |score| format!("{score:.2}")),
        clock(it.at),
        it.kind,
        it.session,
        it.kept,
        it.kept + it.lost.len()
    )
}

impl Run for RotationsArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let mut rotations = client.rotations(self.crew)?;
        rotations.scored.iter_mut().filter(|_| via() == Via::Agent).for_each(Rotation::hide_transcript_text);
        out.report(&rotations.scored, |all| {
            let (earlier, shown) = all.split_at(all.len().saturating_sub(SHOWN_ROTATIONS));
            if !earlier.is_empty() {
                say!("--json has {} too.", count(earlier.len(), "earlier rotation"));
            }
            rows(
                shown,
                "No compaction with a summary, and no handoff with a successor, has been seen.",
                rotation_rows,
            );
        });
        if rotations.unscored > 0 {
            remark(&format!(
                "note: {} left no summary that can be read, and so no score",
                count(rotations.unscored, "compaction")
            ));
        }
        Ok(Exit::Success)
    }
}
