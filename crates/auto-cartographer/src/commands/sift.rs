//! `repeats`, `sift` and `propose`.

use std::path::PathBuf;

use cartographer_core::alert::AlertKind;
use cartographer_core::sift::{Answer, Finding, ReaderCommand, Receipt};
use cartographer_core::signal::Kind;
use cartographer_core::text::{count, unicode};
use cartographer_core::{Error, Explain, Result};
use cartographer_engine::{Client, Reading, StartedBy};
use clap::Args;

use crate::output::{Exit, Output, remark, rows, say};

#[derive(Args)]
pub(crate) struct SiftArgs {
    /// Take a reader's answer to a batch from this file, or with - from standard input
    #[arg(long, value_name = "FILE")]
    answer: Option<PathBuf>,
    /// Also try the prompts that were set aside because the reader kept failing on them
    #[arg(long, conflicts_with = "answer")]
    retry: bool,
}

#[derive(Args)]
pub(crate) struct ProposeArgs {
    /// The operator's words, exactly
    #[arg(long, value_name = "TEXT")]
    quote: String,
    /// One sentence that makes sense alone
    #[arg(long, value_name = "TEXT")]
    wording: Option<String>,
    /// correction or decision
    #[arg(long, default_value = "decision")]
    kind: Kind,
    /// A card or fact that it says again
    #[arg(long, value_name = "ID")]
    same_as: Option<String>,
}

pub(crate) fn repeats(client: &mut Client, out: Output) -> Result<Exit> {
    out.report(&client.repeats()?, |repeats| {
        rows(repeats, "Nothing has been said twice.", |repeat| {
            let state = if repeat.fact.is_some() { "fact" } else { "card" };
            format!("{}  {:>3}×  {state}  {}", repeat.card.short(), repeat.count, repeat.title)
        })
    });
    Ok(Exit::Success)
}

fn tell(receipt: &Receipt) {
    say!("Read {}, and took {}.", count(receipt.prompts, "prompt"), count(receipt.accepted.len(), "signal"));
    receipt.refused.iter().for_each(|reason| remark(&format!("Refused {reason}.")));
}

pub(crate) fn sift(client: &mut Client, args: &SiftArgs, out: Output) -> Result<Exit> {
    if args.retry {
        client.retry_prompts()?;
    }
    if let Some(path) = &args.answer {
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
        out.report(&client.next_batch(Vec::new())?, |_| {});
    } else if ReaderCommand::all(&client.home().settings.reader).is_empty() {
        let remedy = "set `presets` or `command` under `[reader]` in your settings; `automap settings --defaults` says what each is sent";
        return Err(Error::new("no reader is turned on", remedy));
    } else {
        cartographer_engine::sift(client, StartedBy::User, |reading| match reading {
            Reading::Waiting => {
                remark("The reader is at work for the daemon or another command. Waiting for it.")
            }
            Reading::Starting(login) => out.tell(login),
            Reading::Answered(receipt) => tell(receipt),
            Reading::Failed(cause) => remark(&format!("A batch goes to the back: {cause}.")),
        })?;
        for alert in client.map()?.alerts.iter().filter(|alert| alert.kind == AlertKind::Reader) {
            remark(&format!("{}; {}.", alert.message, alert.remedy));
        }
        say!("No more prompts wait for the reader. `automap review` has what it found.");
    }
    Ok(Exit::Success)
}

pub(crate) fn propose(client: &mut Client, args: ProposeArgs, out: Output) -> Result<Exit> {
    let mut finding = Finding::default();
    finding.quote = args.quote;
    finding.wording = args.wording;
    finding.kind = Some(args.kind);
    finding.same_as = args.same_as;
    let card = client.propose(finding, client.home().station.clone())?;
    // The card may hold words from other sessions, which the agent is not to see.
    out.report(&serde_json::json!({"id": card.id, "status": card.status}), |_| {
        say!("Card {} is {}. Only the operator promotes.", card.id.short(), card.status);
    });
    Ok(Exit::Success)
}
