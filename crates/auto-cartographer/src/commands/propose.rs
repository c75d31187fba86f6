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
    /// A word or a path that shows when it matters; may be repeated
    #[arg(long = "cue", value_name = "WORD")]
    cues: Vec<String>,
    #[command(flatten)]
    guards: crate::ui::guard_flags::GuardArgs,
}

impl Run for ProposeArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let guard = match &self.guards.guards()?[..] {
            [] => serde_json::Value::Null,
            [guard] => guard.to_json(),
            _ => {
                return Err(cartographer_core::base::Error::usage(
                    "a proposal takes one guard",
                    "give the one that matters most",
                ));
            }
        };
        let finding = Finding {
            quote: self.quote,
            wording: self.wording,
            kind: Some(self.kind),
            same_as: self.same_as,
            cues: self.cues,
            guard,
            ..Finding::default()
        };
        let here = cartographer_engine::Projects::new(client.home()).around(".".as_ref());
        let card = client.propose(finding, here, client.home().station.clone())?;
        // The card may hold words from other sessions, which the agent is not to see.
        out.report(&serde_json::json!({"id": card.id, "status": card.status}), |_| {
            say!("Card {} is {}. Only the operator promotes.", card.id.short(), card.status);
        });
        Ok(Exit::Success)
    }
}
