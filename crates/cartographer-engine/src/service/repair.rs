//! The operator's answer to a breach: accept it, or restore what it changed.

use cartographer_core::ledger::{Intent, LEDGER_FOLDER, LedgerFile, Via};
use cartographer_core::memory::is_sealed;
use cartographer_core::text::{decode, file_name};
use cartographer_core::{Error, ObjectId, Result};

use super::integrity::Tampering;
use super::{Breach, Service};
use crate::clock;
use crate::files::{self, is_under};
use crate::repo::{Repo, oid};

impl Service {
    pub(crate) fn verify(&mut self) -> Result<Vec<Breach>> {
        self.require_history()?;
        self.inspect(&Repo::open(&self.home)?, true);
        (self.stale.memory, self.stale.map) = (true, true);
        Ok(self.breaches.clone())
    }

    /// Ends the breaches that `names` pick, or all, by accepting or by restoring each.
    pub(crate) fn repair(
        &mut self,
        names: Vec<String>,
        accept: bool,
        station: String,
        via: Via,
    ) -> Result<Vec<Breach>> {
        let is_named = |breach: &Breach, name: &str| {
            name.ends_with(&breach.path)
                || file_name(&breach.path) == name
                || breach.fact.is_some_and(|fact| fact.to_string().starts_with(name))
        };
        let mut breaches = self.verify()?;
        if let Some(name) = names.iter().find(|name| !breaches.iter().any(|breach| is_named(breach, name))) {
            return Err(Error::new(
                format!("nothing is wrong with `{name}`"),
                "`automap verify` lists what is",
            ));
        }
        breaches.retain(|breach| names.is_empty() || names.iter().any(|name| is_named(breach, name)));
        let repo = Repo::open(&self.home)?;
        let is_pulled = |commit: &ObjectId| repo.head().is_some_and(|head| repo.contains(head, oid(*commit)));
        if let Some(breach) = breaches.iter().find(|breach| !breach.commit.iter().all(is_pulled)) {
            return Err(Error::new(
                format!("{breach}, which this clone has not pulled"),
                "run `git pull --rebase` first",
            ));
        }
        for breach in &breaches {
            let committed = || repo.bytes(oid(self.marks.touches.get(&breach.path)?.blob?));
            let altered = files::read_regular(&self.home.render_root().join(&breach.path))
                .filter(|bytes| !is_sealed(&breach.path, bytes))
                .or_else(committed);
            if let Some(bytes) = &altered {
                let name = format!("{}-{}", clock::now().as_second(), file_name(&breach.path));
                files::replace(
                    &self.home.state.join("set-aside").join(name),
                    decode(bytes).unwrap_or_default().as_bytes(),
                )?;
            }
            if let Some(intent) = acceptance(breach, altered.as_deref()).filter(|_| accept) {
                self.record(intent, station.clone(), via, false)?;
            }
            self.put_right(&repo, &breach.path)?;
        }
        self.survey.folder.save(&self.home)?;
        self.follow_ledger(&repo, &repo.tips(&self.home))?;
        self.stale.memory = true;
        Ok(breaches)
    }

    fn put_right(&mut self, repo: &Repo, path: &str) -> Result<()> {
        let in_head = repo.file_in_head(path);
        let content = if is_under(path, LEDGER_FOLDER) {
            let original = self.marks.touches.get(path).and_then(|touch| repo.bytes(oid(touch.original?)));
            let file = original.or(in_head.clone()).map(|bytes| LedgerFile::new(file_name(path), &bytes));
            let file = file.filter(|file| file.is_intact() && !self.verdicts.ledger.is_dropped(&file.name));
            file.as_ref()
                .filter(|_| self.marks.touches.get(path).is_some())
                .map(|file| self.outbox().put(file))
                .transpose()?;
            file.map(|file| file.content)
        } else {
            let is_sound = |bytes: &Vec<u8>| is_sealed(path, bytes) && !self.home.is_curator();
            let lagging =
                in_head.clone().filter(is_sound).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            lagging.or_else(|| {
                self.wanted_files().into_iter().find(|(wanted, _)| wanted == path).map(|(_, content)| content)
            })
        };
        let target = files::inside(self.home.render_root(), path)?;
        content
            .as_ref()
            .map_or_else(|| files::remove(&target), |content| files::replace(&target, content.as_bytes()))?;
        if self.marks.touches.get(path).is_some() || (in_head.is_some() && content.is_none()) {
            self.survey.folder.mended.insert(path.to_owned());
        }
        Ok(())
    }
}

/// The operation that makes a breach the truth. An index is only ever redrawn.
fn acceptance(breach: &Breach, altered: Option<&[u8]>) -> Option<Intent> {
    let (file, content) = (breach.path.clone(), altered.and_then(decode));
    match (breach.change, breach.fact) {
        _ if is_under(&file, LEDGER_FOLDER) => Some(Intent::Drop {
            replacement: altered.map(|bytes| LedgerFile::new(file_name(&file), bytes)),
            file: file_name(&file).to_owned(),
        }),
        (Tampering::Removed, Some(fact)) => {
            Some(Intent::Retire { ids: vec![fact.to_string()], why: Some("its file was removed".into()) })
        }
        (Tampering::Edited, Some(fact)) => Some(Intent::Adopt { id: Some(fact), file, content: content? }),
        (Tampering::Added, _) => {
            Some(Intent::Adopt { id: None, file, content: content.filter(|text| !text.trim().is_empty())? })
        }
        _ => None,
    }
}
