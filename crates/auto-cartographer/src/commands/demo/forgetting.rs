//! The demo's second half: what is carried across a forgetting.

use cartographer_core::base::Result;
use cartographer_core::model::cycle::Move;
use cartographer_core::model::once::State;
use cartographer_engine::{Claim, Client, Home, Once, now};

use super::announce;
use super::sample::Station;
use crate::ui::output::say;

pub(super) fn show(client: &mut Client, desk: &Station, pier: &Station) -> Result<()> {
    announce("Heron's context is compacted, and the summary leaves things out (automap rotations):");
    desk.compact("The moorings are drawn. Their lengths go in metres.")?;
    client.scan_all(false)?;
    for rotation in client.rotations(None)?.scored {
        rotation.score.iter().for_each(|score| _ = say!("  score {score:.2}"));
        rotation.lost.iter().for_each(|lost| _ = say!("  lost {}: {}", lost.kind, lost.text));
    }

    announce("Both stations set out to send the storm warning (automap once):");
    for station in [pier, desk] {
        let home = Home::find(&station.options())?;
        match Once::open(&home)?.claim("storm-warning", None, false)? {
            Claim::Granted(run) => run.finish(State::Done).map(|_| say!("  {} sends it", home.station))?,
            Claim::Refused(record) => say!("  {} does not: {}", home.station, record.summary(now())),
        };
    }

    announce("Heron is cut off in its heartbeat, and asks where it was (automap cycle):");
    let done = Move::Done { phase: "pull".into(), note: Some("one new letter".into()) };
    say!(
        "  {}",
        cartographer_engine::Routine::open(client)?
            .cycle("heartbeat".into(), "Heron".into(), done)?
            .summary(now())
    );

    announce("Who Heron is now (automap identity):");
    let portrait = client.identity("Heron".into())?.portrait;
    for line in [portrait.role, portrait.work, portrait.relations].iter().filter_map(|lines| lines.first()) {
        say!("  {} ({})", line.text, line.source);
    }

    announce("Memory audits itself (automap memory audit):");
    client.audit()?.iter().for_each(|finding| _ = say!("  {}: {}", finding.kind, finding.message));
    client.map().map(drop)
}
