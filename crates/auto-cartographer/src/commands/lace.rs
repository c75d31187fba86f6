//! `automap lace`.

use cartographer_core::base::{Error, Result};
use cartographer_core::model::ledger::Via;
use cartographer_core::views::briefing::{Answers, Knot};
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
    /// Answer a check's question, as in "next step=mend the pump"; may be repeated
    #[arg(long = "answer", value_name = "CHECK=TEXT", value_parser = answer)]
    answers: Vec<(String, String)>,
    /// Tell the story back in a few lines, for the operator to confirm
    #[arg(long = "yield", value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    synthesis: Option<String>,
    /// For the operator: confirm the yield, which completes the check
    #[arg(long, conflicts_with_all = ["answers", "synthesis"])]
    confirm: bool,
}

fn answer(text: &str) -> Result<(String, String), &'static str> {
    let (check, answer) = text
        .split_once('=')
        .filter(|(_, answer)| !answer.trim().is_empty())
        .ok_or("write it as CHECK=TEXT")?;
    Ok((check.to_owned(), answer.to_owned()))
}

impl Run for LaceArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        if self.confirm && crate::ui::recording::via() == Via::Agent {
            return Err(Error::new(
                "only the operator confirms a yield",
                "they can run this in a terminal of their own",
            ));
        }
        let given = Answers { answers: self.answers, synthesis: self.synthesis, confirms: self.confirm };
        let is_saying = given != Answers::default();
        let checks = cartographer_engine::Routine::open(client)?.lace(self.crew.crew, given)?;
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
        Ok(Exit::failure_if(!is_saying && checks.iter().any(|check| check.state == Knot::Loose)))
    }
}
