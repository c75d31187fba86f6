//! Plain `automap`.

use cartographer_core::base::Result;
use cartographer_engine::Home;
use clap::CommandFactory;

use crate::args::Automap;
use crate::ui::connect::Context;
use crate::ui::output::{Exit, say};

/// Before `setup` there is nothing to report, and the repository around this folder is not to be taken for a bridge.
pub(crate) fn run(context: &mut Context) -> Result<Exit> {
    if context.options.named_bridge()?.is_none()
        && !Home::find(&context.options).is_ok_and(|home| home.has_ledger())
    {
        let _ = crate::help::short(Automap::command()).print_help();
        return Ok(Exit::Success);
    }
    let (client, out) = context.connect()?;
    out.report(&client.overview()?, |overview| _ = say!("{overview}\n`automap --help` lists the commands."));
    Ok(Exit::Success)
}
