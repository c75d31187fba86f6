//! The settings in force while a service runs, and the rules compiled from them.
//!
//! Reads the bridge's settings file. Writes its last good text, and the last good home, to the state folder.

use std::cell::OnceCell;
use std::sync::Arc;

use cartographer_core::base::{Error, Result};
use cartographer_core::read::rules::Rules;

use crate::os::home::{Home, LAST_GOOD_FILE};
use crate::os::{files, last_home};

pub(crate) struct Configuration {
    pub(crate) home: Home,
    /// Most commands find nothing new to read, and never need them.
    rules: OnceCell<Arc<Rules>>,
    /// The bridge's settings file as it was last seen.
    bridge_file: Option<Vec<u8>>,
}

impl Configuration {
    pub(crate) fn new(home: &Home) -> Self {
        Self { home: home.clone(), rules: OnceCell::new(), bridge_file: None }
    }

    pub(crate) fn rules(&self) -> Result<&Arc<Rules>> {
        if let Some(rules) = self.rules.get() {
            return Ok(rules);
        }
        let rules = Rules::new(&self.home.settings)?;
        Ok(self.rules.get_or_init(|| Arc::new(rules)))
    }

    /// Takes new settings, or keeps the old ones and says why.
    pub(crate) fn replace(&mut self, home: Home) -> Result<()> {
        let rules = Rules::new(&home.settings)?;
        if home.state != self.home.state {
            return Err(Error::new(
                "the bridge and the state folder cannot change while it runs",
                "restart the daemon",
            ));
        }
        last_home::remember(&home);
        self.home = home;
        self.rules = Arc::new(rules).into();
        Ok(())
    }

    /// Follows the bridge's file, which now holds `text`. `None` if there was nothing to reload.
    pub(crate) fn follow_bridge_file(&mut self, text: Vec<u8>, is_daemon: bool) -> Option<Result<()>> {
        if self.bridge_file.as_ref() == Some(&text) {
            return None;
        }
        // A command has only just read it, but a daemon may have waited long for the catalog.
        let reloaded = (self.bridge_file.is_some() || is_daemon)
            .then(|| self.replace(self.home.with_bridge_file_reread()?));
        let last_good = std::fs::read(self.home.state.join(LAST_GOOD_FILE)).unwrap_or_default();
        if self.home.bridge_file_error.is_none() && last_good != text {
            let _ = files::redraw(&self.home.state, LAST_GOOD_FILE, &text);
        }
        last_home::remember(&self.home);
        self.bridge_file = Some(text);
        reloaded
    }
}
