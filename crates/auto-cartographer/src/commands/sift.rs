//! `automap sift`.

use std::path::PathBuf;

use cartographer_core::base::preset::ReaderCommand;
use cartographer_core::base::text::unicode;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::features::reader::{Answer, Receipt};
use cartographer_core::model::alert::AlertKind;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, remark, say};

/// Have a reader go through your prompts; with --json, print the next batch instead
#[derive(Args)]
pub(crate) struct SiftArgs {
    /// Take a reader's answer to a batch from this file, or with - from standard input
    #[arg(long, value_name = "FILE")]
    answer: Option<PathBuf>,
    /// Also try the prompts that were set aside because the reader kept failing on them
    #[arg(long, conflicts_with = "answer")]
    retry: bool,
}

fn tell(receipt: &Receipt) {
    say!("{}", crate::ui::reading::summary(receipt));
    receipt.refused.iter().for_each(|reason| remark(&format!("Refused {reason}.")));
}

impl Run for SiftArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        if self.retry {
            client.retry_prompts()?;
        }
        if let Some(path) = &self.answer {
            let file = if path == "-" { "/dev/stdin".as_ref() } else { path.as_path() };
            let bytes =
                std::fs::read(file).explain(format!("cannot read {}", path.display()), "check --answer")?;
            let answer = Answer::find_in(&unicode(&bytes).map_err(|cause| cause.about(path.display()))?)?;
            let receipt = client.take_answer(answer)?;
            out.report(&receipt, tell);
            if let Some(cause) = receipt.unusable() {
                return Err(Error::new(cause, "the batch still waits; answer as its `instructions` say"));
            }
        } else if out.json {
            out.report(&client.next_batch(Default::default())?, |_| {});
        } else if ReaderCommand::all(&client.home().settings.reader).is_empty() {
            let remedy = "set `presets` or `command` under `[reader]` in your settings; `automap settings --defaults` says what each is sent";
            return Err(Error::new("no reader is turned on", remedy));
        } else {
            crate::ui::reading::read(client, Default::default(), out)?;
            for alert in client.map()?.alerts.iter().filter(|alert| alert.kind == AlertKind::Reader) {
                remark(&format!("{}; {}.", alert.message, alert.remedy));
            }
            say!("No more prompts wait for the reader. `automap review` has what it found.");
        }
        Ok(Exit::Success)
    }
}
