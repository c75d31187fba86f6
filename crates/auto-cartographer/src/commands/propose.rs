//! `automap propose`.

use cartographer_core::base::Result;
use cartographer_core::base::kind::Kind;
use cartographer_core::features::reader::Finding;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::filters::word;
use crate::ui::output::{Exit, say};

/// For an agent: offer what the operator has just said, for them to keep
#[derive(Args)]
pub(crate) struct ProposeArgs {
    /// The operator's words, exactly
    #[arg(long, value_name = "TEXT")]
    quote: String,
    /// One sentence that makes sense alone
    #[arg(long, value_name = "TEXT")]
    wording: Option<String>,
    /// correction or decision
    #[arg(long, default_value = "decision", value_parser = word::<Kind>)]
    kind: Kind,
    /// A card or fact that it says again
    #[arg(long, value_name = "ID")]
    same_as: Option<String>,
}

impl Run for ProposeArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let mut finding = Finding::default();
        finding.quote = self.quote;
        finding.wording = self.wording;
        finding.kind = Some(self.kind);
        finding.same_as = self.same_as;
        let card = client.propose(finding, client.home().station.clone())?;
        // The card may hold words from other sessions, which the agent is not to see.
        out.report(&serde_json::json!({"id": card.id, "status": card.status}), |_| {
            say!("Card {} is {}. Only the operator promotes.", card.id.short(), card.status);
        });
        Ok(Exit::Success)
    }
}
