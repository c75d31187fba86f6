//! `rotations`, `cycle` and `identity`: what lasts across a forgetting.

use cartographer_core::Result;
use cartographer_core::cycle::Move;
use cartographer_core::ledger::Via;
use cartographer_core::rotations::Rotation;
use cartographer_core::text::{count, marked};
use cartographer_core::time::clock;
use cartographer_engine::{Client, now};
use clap::Args;
use serde_json::json;

use super::briefings::CrewArg;
use crate::output::{Exit, Output, joined, print, remark, rows, say};
use crate::recording::via;

pub(crate) const SHOWN_ROTATIONS: usize = 20;

#[derive(Args)]
pub(crate) struct RotationsArgs {
    /// Only this crew member's
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
}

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

fn rotation_rows(it: &Rotation) -> String {
    let lost: String =
        it.lost.iter().map(|lost| format!("\n      lost {}: {}", lost.kind, lost.text)).collect();
    let crew = it.crew.as_deref().unwrap_or("-");
    format!(
        "{:.2}  {}  {crew}  {} {}: kept {} of {}{lost}",
        it.score,
        clock(it.at),
        it.kind,
        it.session,
        it.kept,
        it.kept + it.lost.len()
    )
}

pub(crate) fn rotations(client: &mut Client, args: RotationsArgs, out: Output) -> Result<Exit> {
    let mut rotations = client.rotations(args.crew)?;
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

pub(crate) fn wanted_move(done: Option<String>, note: Option<String>) -> Move {
    done.map_or(Move::Look, |phase| Move::Done { phase, note })
}

pub(crate) fn cycle(client: &mut Client, args: CycleArgs, out: Output) -> Result<Exit> {
    let wanted = if args.restart { Move::Restart } else { wanted_move(args.done, args.note) };
    out.report(&client.cycle(args.name, args.crew.crew, wanted)?, |cycle| {
        print(&marked(&format!("{}\nRemaining: {}", cycle.summary(now()), cycle.remaining.join(", "))));
    });
    Ok(Exit::Success)
}

pub(crate) fn identity(client: &mut Client, CrewArg { crew }: CrewArg, out: Output) -> Result<Exit> {
    let identity = client.identity(crew)?;
    out.report(&joined(json!(identity), &json!({"text": identity.text()})), |_| _ = print(&identity.text()));
    Ok(Exit::Success)
}
