//! `automap settings`.

use cartographer_core::base::Result;
use cartographer_core::base::settings::DEFAULT_SETTINGS;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, print};

/// Print the settings in force
#[derive(Args)]
pub(crate) struct SettingsArgs {
    /// Print the commented defaults instead
    #[arg(long)]
    defaults: bool,
}

impl Run for SettingsArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        let defaults = self.defaults;
        let settings = if defaults { Default::default() } else { options.settings()? };
        let text = cartographer_core::base::text::masked(&settings.to_toml());
        let masked = cartographer_core::base::Settings::default().with(&text, "the settings")?;
        out.report(&masked, |_| _ = print(if defaults { DEFAULT_SETTINGS } else { &text }));
        Ok(Exit::Success)
    }
}
