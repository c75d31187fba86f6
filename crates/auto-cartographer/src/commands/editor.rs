//! Lets the operator reword a fact in their editor.

use std::process::Command;

use cartographer_core::ledger::Intent;
use cartographer_core::memory::Wording;
use cartographer_core::text::decode;
use cartographer_core::{Error, Explain, Result};
use cartographer_engine::Client;

use super::verdicts::record;
use crate::output::has_terminal;

const HELP: &str = "#: The first line is the title, and the rest is what the next agent is told.\n#: Save an empty file to cancel.\n";

/// `wording`, with the title and text that the operator saved.
pub(crate) fn reword(client: &mut Client, id: &str, mut wording: Wording) -> Result<Wording> {
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
    let editor = chosen.or(has_terminal().then(|| "vi".into())).ok_or_else(|| {
        Error::usage("--edit needs a terminal or $EDITOR", "use --title and --text instead")
    })?;
    let plan = record(
        client,
        Intent::Promote { ids: vec![id.to_owned()], wording: Box::new(wording.clone()) },
        true,
    )?;
    let (title, text) = plan
        .outcomes
        .into_iter()
        .rfind(|outcome| outcome.text.is_some())
        .map(|draft| (draft.title, draft.text.unwrap_or_default()))
        .unwrap_or_default();
    client.release();

    let edit = || -> std::io::Result<Option<Vec<u8>>> {
        let file = tempfile::Builder::new().prefix("automap-").suffix(".md").tempfile()?;
        std::fs::write(&file, format!("{title}\n\n{text}\n\n{HELP}"))?;
        let status =
            Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status()?;
        status.success().then(|| std::fs::read(&file)).transpose()
    };
    let saved = edit().explain(format!("cannot run the editor `{editor}`"), "check $EDITOR")?;
    let saved = saved.and_then(|bytes| decode(&bytes)).ok_or_else(|| {
        Error::new(format!("the editor `{editor}` failed, so nothing is promoted"), "check $EDITOR")
    })?;
    let own = saved.lines().filter(|line| !line.starts_with("#:")).collect::<Vec<_>>().join("\n");
    let (title, text) = own.trim().split_once('\n').unwrap_or((own.trim(), own.trim()));
    if title.is_empty() {
        return Err(Error::new("the file was empty, so nothing is promoted", "leave at least a title in it"));
    }
    (wording.title, wording.text) = (Some(title.to_owned()), Some(text.to_owned()));
    Ok(wording)
}
