//! `automap map`.

use cartographer_core::base::Result;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, print};

/// Redraw and print the fleet map
#[derive(Args)]
pub(crate) struct MapArgs;

impl Run for MapArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let map = client.map()?;
        let markdown = if out.json { String::new() } else { map.markdown()? };
        out.report(&map, |_| _ = print(&markdown));
        Ok(Exit::Success)
    }
}
