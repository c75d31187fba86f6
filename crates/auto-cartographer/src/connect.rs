//! Gives a command its client, and says what the user should know about the answers.

use std::path::Path;

use cartographer_core::ledger::LEDGER_FOLDER;
use cartographer_core::{BRIDGE_SETTINGS_FILE, Result};
use cartographer_engine::{Client, Home, Options};

use crate::output::{remark, report_error};
use crate::progress;
use crate::settings_file::real;

/// A name that nobody has is allowed, since crew members start somewhere, but it is more often a typo.
pub(crate) fn remark_if_stranger(client: &mut Client, name: &str) -> Result<()> {
    let crew: Vec<String> = client.map()?.crew.into_iter().map(|member| member.name).collect();
    if !crew.is_empty() && !crew.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        remark(&format!(
            "note: {name} is not among the known crew ({})",
            cartographer_core::alert::some_of(&crew, 12)
        ));
    }
    Ok(())
}

/// The configured bridge wins over the one around this folder, which would surprise whoever has two.
fn remark_if_in_other_bridge(home: &Home) {
    let here = std::env::current_dir().unwrap_or_default();
    // A command that was tried in a project before `setup` has left a map there, and nothing else.
    let is_solo = Options::private_bridge().is_ok_and(|private| real(&private) == home.bridge);
    let is_bridge = |folder: &&Path| {
        let has = |sign: &str| folder.join(sign).exists();
        has(LEDGER_FOLDER) || has(BRIDGE_SETTINGS_FILE) || !is_solo && has("STATUS/AUTOMAP.md")
    };
    if home.options.bridge.is_none()
        && here.ancestors().find(is_bridge).is_some_and(|other| !other.starts_with(&home.bridge))
    {
        remark(&format!(
            "note: this is about the configured bridge {}; --bridge . picks the one here",
            home.bridge.display()
        ));
    }
}

/// Runs `work` with a client, and says afterwards whatever made its answer doubtful.
pub(crate) fn with_client<T>(options: &Options, work: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
    let mut client = Client::new(Home::find(options)?, progress::display());
    remark_if_in_other_bridge(client.home());
    if let Err(error) = client.tidy_up() {
        report_error(&error);
    }
    let result = work(&mut client);
    client.release();
    client.caveats().iter().for_each(|caveat| remark(&format!("note: {caveat}")));
    result
}
