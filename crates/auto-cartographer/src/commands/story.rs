//! `automap story`.

use cartographer_core::base::Result;
use cartographer_core::views::briefing::DEFAULT_BUDGET;
use cartographer_engine::Projects;
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, print};

/// Brief a waking agent
#[derive(Args)]
pub(crate) struct StoryArgs {
    /// The crew member; required without --since
    #[arg(
        long,
        value_name = "NAME",
        env = "AUTOMAP_CREW",
        hide_env_values = true,
        required_unless_present = "since"
    )]
    crew: Option<String>,
    /// The most characters
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Leave out the facts of projects other than the one with this path or name
    #[arg(long, value_name = "PATH")]
    project: Option<String>,
    /// Say only what was promoted or retired since the story with this stamp
    #[arg(long, value_name = "STAMP")]
    since: Option<String>,
}

impl Run for StoryArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        // The daemon stands in another folder.
        let project = self
            .project
            .map(|word| Projects::path_in(&word).map_or(word, |path| path.to_string_lossy().into_owned()));
        out.report(
            &client.story(self.crew.unwrap_or_default(), project, self.budget, self.since)?,
            |story| _ = print(&story.text),
        );
        Ok(Exit::Success)
    }
}
