//! Reads what is new in the bridge, the spool and the transcripts.

use std::time::{Duration, Instant};

use cartographer_core::base::Result;
use cartographer_core::model::alert::{Alert, AlertKind};

use super::parts::Parts;
use super::stale::Change;
use crate::os::files;
use crate::os::progress::Progress;
use crate::parts::history::{Sources, Step};
use crate::parts::hook::{Letter, Spool};

pub(super) struct Intake<'a> {
    pub(super) parts: &'a mut Parts,
}

impl Intake<'_> {
    /// Reads what is new for about `budget`. What goes wrong becomes an alert, and is tried again on the next call.
    pub(super) fn advance(&mut self, budget: Duration) -> Progress {
        let deadline = Instant::now() + budget;
        let history = self.read_history(deadline);
        if self.parts.watch_over(AlertKind::Bridge, "The bridge cannot be read", history).is_none() {
            self.parts.history.abandon_walk();
        }
        self.follow_crew();
        let letters = self.read_spool();
        let transcripts = self.read_transcripts(deadline);
        self.parts.watch_over(AlertKind::Transcript, "Transcripts cannot be read", transcripts);
        if self.parts.save_or_alert() {
            letters.iter().for_each(|path| drop(files::remove(path)));
        }
        self.parts.progress()
    }

    /// Takes the progress that crew members have made on other stations.
    pub(super) fn follow_crew(&mut self) {
        for progress in self.parts.home().repo().iter().flat_map(crate::parts::relay::fetched) {
            if self
                .parts
                .store
                .catalog
                .record(cartographer_core::catalog::Event::Progressed { progress: Box::new(progress) })
            {
                self.parts.note(Change::Status);
            }
        }
    }

    /// Takes what hooks have left, and gives its files.
    fn read_spool(&mut self) -> Vec<std::path::PathBuf> {
        let (paths, letters): (Vec<_>, Vec<_>) = Spool::of(self.parts.home()).letters().into_iter().unzip();
        for letter in letters.into_iter().flatten() {
            match letter {
                Letter::Events(events) => {
                    events.into_iter().for_each(|event| _ = self.parts.store.catalog.record(event))
                }
                Letter::Trouble(cause) => self.parts.incident(Alert::new(
                    AlertKind::Hook,
                    "failed",
                    format!("A hook let an agent go on unchecked: {cause}"),
                    "if it recurs, run `automap doctor`",
                )),
            }
            self.parts.note(Change::Status);
        }
        paths
    }

    fn read_history(&mut self, deadline: Instant) -> Result<()> {
        let repo = self.parts.home().repo()?;
        if let Some(reloaded) =
            self.parts.configuration.follow_bridge_file(repo.bridge_settings(), self.parts.is_daemon)
        {
            self.parts.note_reload(reloaded);
        }
        // A walk that ends may have changed the ledger, and commits may have landed meanwhile.
        for may_walk in [true, false] {
            let tips = self.parts.home().tips(&repo);
            self.parts.follow_ledger(&repo, &tips);
            let sources = Sources {
                configuration: &self.parts.configuration,
                repo: &repo,
                watchlist: self.parts.verdicts.watchlist(),
            };
            let audit = self.parts.memory.audit(self.parts.verdicts.ledger());
            let step = self.parts.history.step(
                sources,
                tips,
                may_walk.then_some(deadline),
                &mut self.parts.store.catalog,
                audit,
            );
            if let Some(alert) = self.parts.history.take_rewrite() {
                self.parts.incident(alert);
            }
            match step? {
                Step::Finished(tips) => {
                    self.parts.note(Change::Documents);
                    if self.parts.memory.is_affected_by(&repo, &tips) {
                        self.parts.note(Change::Memory);
                    }
                    continue;
                }
                Step::Paused => {
                    self.parts.search.note_backlog(self.parts.store.catalog.bridge.documents.values().len())
                }
                Step::SearchedAgain => self.parts.note(Change::Status),
                Step::Nothing => {}
            }
            break;
        }
        Ok(())
    }

    fn read_transcripts(&mut self, deadline: Instant) -> Result<()> {
        let read = self.parts.transcripts.read(
            &self.parts.configuration,
            self.parts.verdicts.watchlist(),
            &mut self.parts.store.catalog,
            deadline,
        )?;
        if read.files > 0 {
            self.parts.note(if read.signals > 0 { Change::Signals } else { Change::Status });
        }
        Ok(())
    }
}
