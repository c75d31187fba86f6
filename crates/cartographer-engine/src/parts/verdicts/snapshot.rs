//! The facts in force in one small file, so that a hook need not replay the ledger before each tool call.

use cartographer_core::base::{Id, ObjectId, Result};
use cartographer_core::guards::Rulebook;
use cartographer_core::model::ledger::{LEDGER_FOLDER, Ledger};
use cartographer_core::views::briefing::StoryDraft;
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::gathering::{Copies, Gathering};
use super::outbox::Outbox;
use super::readable::{check_readable, replaced_files};
use crate::os::git::{Repo, Tips, object_id, oid};
use crate::os::home::Home;
use crate::os::{clock, files};

const FILE: &str = "rulebook.json";
/// The part of it that a call of a tool needs.
const FILE_FOR_TOOLS: &str = "guards.json";

/// What a snapshot was made from.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Basis {
    /// Changes whenever the ledger may have.
    edition: Id,
    tips: Vec<ObjectId>,
    /// Ledger files that a commit changed or removed, and that still count.
    originals: Vec<(String, ObjectId)>,
}

impl Basis {
    /// It has to be taken before the ledger is read.
    pub(super) fn of(repo: &Repo, tips: &Tips, outbox: &Outbox, originals: &[(String, Oid)]) -> Self {
        let tips = [tips.head, tips.upstream];
        let trees = tips.map(|tip| repo.entry_at(tip?, LEDGER_FOLDER));
        Self {
            edition: Id::of(
                env!("CARGO_PKG_VERSION"),
                &["3", &format!("{trees:?} {:?}", outbox.folder_stamps())],
            ),
            tips: tips.into_iter().flatten().map(object_id).collect(),
            originals: originals.iter().map(|(name, blob)| (name.clone(), object_id(*blob))).collect(),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedRulebook {
    basis: Basis,
    /// Facts that only the catalog shows to be contested.
    withheld: Vec<Id>,
    pub(crate) rulebook: Rulebook,
    pub(crate) story: StoryDraft,
}

impl SavedRulebook {
    pub(super) fn of(ledger: &Ledger, basis: Basis, withheld: Vec<Id>) -> Self {
        let mut rulebook = Rulebook::of(ledger, clock::now());
        rulebook.withhold(&withheld);
        Self { basis, withheld, rulebook, story: StoryDraft::of_ledger(ledger, clock::now()) }
    }

    /// The last one that was saved, however old.
    pub(crate) fn load(home: &Home) -> Option<Self> {
        files::load(&home.state.join(FILE))
    }

    /// The same with only the facts that bear on a call of a tool.
    pub(crate) fn load_for_tools(home: &Home) -> Option<Self> {
        files::load(&home.state.join(FILE_FOR_TOOLS)).or_else(|| Self::load(home))
    }

    pub(super) fn save(&self, home: &Home) -> Result<()> {
        let for_tools = Self {
            basis: self.basis.clone(),
            withheld: self.withheld.clone(),
            rulebook: self.rulebook.for_tools(),
            story: StoryDraft::default(),
        };
        files::cache(&home.state, FILE_FOR_TOOLS, &for_tools).and(files::cache(&home.state, FILE, self))
    }

    /// Makes and saves the next one, if the ledger has changed. A bridge that can be read only in part is an error.
    pub(crate) fn successor(&self, home: &Home) -> Result<Option<Self>> {
        let repo = home.repo()?;
        let (tips, outbox) = (home.tips(&repo), Outbox::at(&home.outbox));
        if Basis::of(&repo, &tips, &outbox, &[]).edition == self.basis.edition {
            return Ok(None);
        }
        check_readable(&repo, &tips)?;
        let mut originals = replaced_files(&repo, &tips, self.basis.tips.iter().copied().map(oid));
        originals.extend(self.basis.originals.iter().map(|(name, blob)| (name.clone(), oid(*blob))));
        originals.sort();
        originals.dedup();
        let basis = Basis::of(&repo, &tips, &outbox, &originals);
        let ledger =
            Gathering::new(&repo, &tips, &outbox, &originals, Copies::new()).ledger(Ledger::default());
        let next = Self::of(&ledger, basis, self.withheld.clone());
        // Without it the next call is only slower.
        let _ = home.prepare_state().and_then(|()| next.save(home));
        Ok(Some(next))
    }
}
