//! The facts in force in one small file, so that a hook need not replay the ledger before each tool call.

use cartographer_core::guard::Rulebook;
use cartographer_core::ledger::{LEDGER_FOLDER, Ledger};
use cartographer_core::{Id, Result};
use serde::{Deserialize, Serialize};

use super::outbox::Outbox;
use crate::home::Home;
use crate::repo::{Repo, Tips};
use crate::{clock, files};

const FILE: &str = "rulebook.json";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// The [`edition`] that it was made from.
    pub(super) edition: Id,
    /// Facts that only the catalog shows to be contested.
    pub(super) withheld: Vec<Id>,
    pub(super) rulebook: Rulebook,
}

/// Changes whenever the ledger may have. It has to be taken before the ledger is read.
pub(super) fn edition(repo: &Repo, tips: &Tips, outbox: &Outbox) -> Id {
    let trees = [tips.head, tips.upstream].map(|tip| repo.entry_at(tip?, LEDGER_FOLDER));
    Id::of(env!("CARGO_PKG_VERSION"), &[&format!("{trees:?} {:?}", outbox.folder_stamps())])
}

impl Snapshot {
    pub(super) fn of(ledger: &Ledger, edition: Id, withheld: Vec<Id>) -> Self {
        let mut rulebook = Rulebook::of(ledger, clock::now());
        rulebook.withhold(&withheld);
        Self { edition, withheld, rulebook }
    }

    pub(super) fn load(home: &Home) -> Self {
        files::load(&home.state.join(FILE)).unwrap_or_default()
    }

    pub(super) fn save(&self, home: &Home) -> Result<()> {
        files::cache(&home.state, FILE, self)
    }
}
