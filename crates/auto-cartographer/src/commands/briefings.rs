//! `story`, `lace` and `sheet`.

use std::io::Write;

use cartographer_core::briefing::{DEFAULT_BUDGET, Knot};
use cartographer_core::{Error, Explain, Result};
use cartographer_engine::{Client, Home, Projects, files};
use clap::Args;
use serde_json::json;

use crate::output::{Exit, Output, print, say};

#[derive(Args)]
pub(crate) struct CrewArg {
    /// The crew member
    #[arg(long, value_name = "NAME", env = "AUTOMAP_CREW", hide_env_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(super) crew: String,
}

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

#[derive(Args)]
pub(crate) struct SheetArgs {
    #[command(flatten)]
    crew: CrewArg,
    /// Create a new file in WAKE/ instead of printing
    #[arg(long)]
    write: bool,
}

pub(crate) fn story(client: &mut Client, args: StoryArgs, out: Output) -> Result<Exit> {
    // The daemon stands in another folder.
    let project = args
        .project
        .map(|word| Projects::path_in(&word).map_or(word, |path| path.to_string_lossy().into_owned()));
    out.report(&client.story(args.crew.unwrap_or_default(), project, args.budget, args.since)?, |story| {
        _ = print(&story.text)
    });
    Ok(Exit::Success)
}

pub(crate) fn lace(client: &mut Client, CrewArg { crew }: CrewArg, out: Output) -> Result<Exit> {
    let checks = client.lace(crew)?;
    out.report(&checks, |checks| {
        let lace = |lace: &[cartographer_core::briefing::Check]| {
            let lines: String = lace
                .iter()
                .map(|check| format!("\n  {:<8} {}: {}", check.state, check.check, check.detail))
                .collect();
            format!("{}{lines}", lace[0].lace.to_uppercase())
        };
        print(&cartographer_core::text::marked(
            &checks.chunk_by(|a, b| a.lace == b.lace).map(lace).collect::<Vec<_>>().join("\n"),
        ));
    });
    Ok(Exit::failure_if(checks.iter().any(|check| check.state == Knot::Loose)))
}

pub(crate) fn sheet(client: &mut Client, args: SheetArgs, out: Output) -> Result<Exit> {
    let (stem, text) = client.sheet(args.crew.crew.clone())?;
    crate::connect::remark_if_stranger(client, &args.crew.crew)?;
    let path = args.write.then(|| write_new(client.home(), &stem, &text)).transpose()?;
    out.report(&json!({"path": path, "text": text}), |_| {
        match &path {
            Some(path) => {
                say!("{}\nFill in its wake line, then commit it.", client.home().bridge.join(path).display())
            }
            None => print(&text),
        };
    });
    Ok(Exit::Success)
}

/// Creates the file under a name that nothing has yet, and gives its path in the bridge.
fn write_new(home: &Home, stem: &str, text: &str) -> Result<String> {
    if home.is_bare {
        return Err(Error::new(
            "the bridge is bare, so it has no WAKE folder to write in",
            "leave out --write, or use a clone",
        ));
    }
    let folder = ["WAKE", "wake", "Wake"]
        .into_iter()
        .find(|folder| home.bridge.join(folder).exists())
        .unwrap_or("WAKE");
    let names = (1..).map(|number| {
        if number == 1 { format!("{folder}/{stem}.md") } else { format!("{folder}/{stem}_{number}.md") }
    });
    let path =
        names.into_iter().find(|path| home.bridge.join(path).symlink_metadata().is_err()).unwrap_or_default();
    let target = files::inside(&home.bridge, &path)?;
    let write = || {
        std::fs::create_dir_all(home.bridge.join(folder))
            .and_then(|()| std::fs::File::create_new(&target)?.write_all(text.as_bytes()))
    };
    write()
        .explain(
            format!("cannot create {}", target.display()),
            "check the folder's permissions, or leave out --write",
        )
        .map(|()| path)
}
