//! The flag that names a crew member.

use clap::Args;

#[derive(Args)]
pub(crate) struct CrewArg {
    /// The crew member
    #[arg(long, value_name = "NAME", env = "AUTOMAP_CREW", hide_env_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(crate) crew: String,
}
