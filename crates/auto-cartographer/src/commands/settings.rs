//! `automap settings`.

use cartographer_core::{DEFAULT_SETTINGS, Result};
use cartographer_engine::Options;

use crate::output::{Exit, Output, print};

pub(crate) fn show(options: &Options, defaults: bool, out: Output) -> Result<Exit> {
    let settings = if defaults { Default::default() } else { options.settings()? };
    let text = cartographer_core::text::masked(&settings.to_toml());
    let masked = cartographer_core::Settings::default().with(&text, "the settings")?;
    out.report(&masked, |_| _ = print(if defaults { DEFAULT_SETTINGS } else { &text }));
    Ok(Exit::Success)
}
