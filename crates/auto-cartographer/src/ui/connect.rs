//! Gives a command its client, and says what the user should know about the answers.

use std::path::Path;

use cartographer_core::base::Result;
use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::model::ledger::LEDGER_FOLDER;
use cartographer_engine::{Client, Home, Options};

use crate::ui::output::{Output, remark, report_error};
use crate::ui::progress;

/// A name that nobody has is allowed, since crew members start somewhere, but it is more often a typo.
pub(crate) fn remark_if_stranger(client: &mut Client, name: &str) -> Result<()> {
    let crew: Vec<String> = client.map()?.crew.into_iter().map(|member| member.name).collect();
    if !crew.is_empty() && !crew.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        remark(&format!(
            "note: {name} is not among the known crew ({})",
            cartographer_core::model::alert::some_of(&crew, 12)
        ));
    }
    Ok(())
}

/// The configured bridge wins over the one around this folder, which would surprise whoever has two.
fn remark_if_in_other_bridge(home: &Home) {
    let here = std::env::current_dir().unwrap_or_default();
    // A command that was tried in a project before `setup` has left a map there, and nothing else.
    let is_solo = Options::private_bridge()
        .is_ok_and(|private| private.canonicalize().is_ok_and(|real| real == home.bridge));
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

/// What a command is run with.
pub(crate) struct Context {
    pub(crate) options: Options,
    pub(crate) out: Output,
    client: Option<Client>,
}

impl Context {
    pub(crate) fn new(options: Options, json: bool) -> Self {
        Self { options, out: Output { json }, client: None }
    }

    pub(crate) fn connect(&mut self) -> Result<(&mut Client, Output)> {
        let client = self.client.insert(Client::new(Home::find(&self.options)?, progress::display()));
        remark_if_in_other_bridge(client.home());
        if let Err(error) = client.tidy_up() {
            report_error(&error);
        }
        Ok((client, self.out))
    }

    /// Says whatever made the service's answers doubtful.
    pub(crate) fn close(self) {
        if let Some(mut client) = self.client {
            client.release();
            client.caveats().iter().for_each(|caveat| remark(&format!("note: {caveat}")));
        }
    }
}

/// For a command that needs the service only for a part of its work.
pub(crate) fn with_client<T>(options: &Options, work: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
    let mut context = Context::new(options.clone(), false);
    let result = context.connect().and_then(|(client, _)| work(client));
    context.close();
    result
}
