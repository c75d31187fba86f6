//! Lets the operator reword a fact in their editor.

use std::process::Command;
use std::time::{Duration, SystemTime};

use cartographer_core::base::text::{clean, try_decode};
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::model::fact::Wording;
use cartographer_core::model::ledger::Intent;
use cartographer_engine::Client;

use crate::ui::output::has_terminal;
use crate::ui::recording::record;

const HELP: &str = "#: The first line is the title, and the rest is what the next agent is told.\n#: Save to promote. Leave without saving to cancel.\n";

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

    let saved = edit(&editor, &format!("{title}\n\n{text}\n\n{HELP}"))?;
    let own = clean(&saved.lines().filter(|line| !line.starts_with("#:")).collect::<Vec<_>>().join("\n"));
    let (title, text) = own.trim().split_once('\n').unwrap_or((own.trim(), own.trim()));
    if title.is_empty() {
        return Err(Error::new("the file was empty, so nothing is promoted", "leave at least a title in it"));
    }
    wording.title = Some(title.to_owned());
    wording.text = Some(text.to_owned());
    Ok(wording)
}

/// What the operator saved in place of `draft`.
fn edit(editor: &str, draft: &str) -> Result<String> {
    let run = || -> std::io::Result<_> {
        let file = tempfile::Builder::new().prefix("automap-").suffix(".md").tempfile()?;
        std::fs::write(&file, draft)?;
        // Editors exit with 0 whether or not they saved. An earlier time shows even an unchanged save.
        file.as_file().set_modified(SystemTime::now() - Duration::from_secs(60))?;
        let written = std::fs::metadata(&file)?.modified()?;
        let status =
            Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status()?;
        let was_saved = std::fs::metadata(&file)?.modified()? != written;
        Ok((status, was_saved.then(|| std::fs::read(&file)).transpose()?))
    };
    match run().explain(format!("cannot run the editor `{editor}`"), "check $EDITOR")? {
        (status, _) if !status.success() => {
            Err(Error::new(format!("the editor `{editor}` failed, so nothing is promoted"), "check $EDITOR"))
        }
        (_, None) => Err(Error::new(
            "the file was not saved, so nothing is promoted",
            "save it, changed or not; an editor with its own window needs its flag to wait",
        )),
        (_, Some(bytes)) => try_decode(&bytes).map_err(|cause| cause.about("what the editor saved")),
    }
}
