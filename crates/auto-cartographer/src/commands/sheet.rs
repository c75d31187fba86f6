//! `automap sheet`.

use std::io::Write;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::Home;
use cartographer_engine::os::files;
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::crew::CrewArg;
use crate::ui::output::{Exit, print, say};

/// Draft an agent's handoff
#[derive(Args)]
pub(crate) struct SheetArgs {
    #[command(flatten)]
    crew: CrewArg,
    /// Create a new file in WAKE/ instead of printing
    #[arg(long)]
    write: bool,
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

impl Run for SheetArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let (stem, text) = client.sheet(self.crew.crew.clone())?;
        crate::ui::connect::remark_if_stranger(client, &self.crew.crew)?;
        let path = self.write.then(|| write_new(client.home(), &stem, &text)).transpose()?;
        out.report(&json!({"path": path, "text": text}), |_| {
            match &path {
                Some(path) => {
                    say!(
                        "{}\nFill in its wake line, then commit it.",
                        client.home().bridge.join(path).display()
                    )
                }
                None => print(&text),
            };
        });
        Ok(Exit::Success)
    }
}
