//! `automap allow`.

use cartographer_core::base::{Error, Result};
use cartographer_core::model::ledger::Via;
use cartographer_engine::{Home, allow_last_refusal};
use clap::Args;

use super::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, say};
use crate::ui::recording::via;

/// Let the call that a guard has just refused through, once; you can type this to the agent too
#[derive(Args)]
pub(crate) struct AllowArgs {
    /// Leave those guards open until the agent's session ends
    #[arg(long)]
    session: bool,
}

impl Run for AllowArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        if via() == Via::Agent {
            return Err(Error::new(
                "this is an agent's shell, and only the operator lifts a guard",
                "ask them to type `automap allow` as their next prompt",
            ));
        }
        let line = allow_last_refusal(&Home::find(&context.options)?, self.session)?;
        context.out.report(&serde_json::json!({"allowed": true, "message": line}), |_| {
            _ = say!("{line} Tell the agent to try again.")
        });
        Ok(Exit::Success)
    }
}
