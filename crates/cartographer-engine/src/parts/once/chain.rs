//! One key's history: a chain of commits on a ref, each with a record as its message.
//!
//! The remote moves a ref only to a descendant, which makes a push a compare-and-swap. The latest
//! word that this station knows stays on a local ref of the same name, and in a copy outside git. So a
//! remote that has lost a key is one that is behind, and is told again.

use std::fs::File;
use std::time::Duration;

use cartographer_core::base::text::has_private_tag;
use cartographer_core::base::{Error, Explain, Id, Result};
use cartographer_core::model::once::{Record, State};
use git2::Oid;

use super::copies::{Copies, Saved};
use crate::os::git::{DAMAGE_REMEDY, Repo, namespace, object_id, oid};
use crate::os::home::Home;
use crate::os::{clock, files};
use crate::parts::remote::{ONCE, advance_refs, fetch_refs};

const MOST_RACES: usize = 4;

#[derive(Clone)]
pub(super) struct Link {
    pub(super) commit: Oid,
    pub(super) record: Record,
}

pub(super) struct Chain<'a> {
    pub(super) home: &'a Home,
    pub(super) repo: &'a Repo,
    pub(super) remote: Option<&'a str>,
    /// The folders of refs that hold what other remotes had.
    pub(super) other_mirrors: &'a [String],
    /// The key's id.
    pub(super) name: String,
}

pub(super) fn mirror(remote: &str) -> String {
    format!("{}/once", namespace(remote))
}

/// Tells this clone from every other.
pub(super) fn clone_id(home: &Home) -> Id {
    Id::of(
        "clone",
        &[
            &rustix::system::uname().nodename().to_string_lossy(),
            &home.common_dir.to_string_lossy(),
            &home.station,
        ],
    )
}

impl Chain<'_> {
    pub(super) fn own_ref(&self) -> String {
        format!("{ONCE}/{}", self.name)
    }

    /// Whoever writes the chain or runs its command holds this, and loses it by dying.
    pub(super) fn lock(&self, patience: Duration) -> Result<Option<File>> {
        Copies::of(self.home).lock(&self.name, patience)
    }

    fn link(&self, commit: Oid) -> Result<Link> {
        let record =
            Record::parse(&self.name, &String::from_utf8_lossy(self.repo.commit(commit)?.message_bytes()));
        let unknown = || {
            Error::new(
                format!("the record at {} is not understood", self.own_ref()),
                "upgrade automap on this station",
            )
        };
        Ok(Link { commit, record: record.ok_or_else(unknown)?.as_of(clock::now()) })
    }

    fn in_folder(&self, folder: &str) -> Result<Option<Link>> {
        let commit = self.repo.git.refname_to_id(&format!("{folder}/{}", self.name)).ok();
        commit.map(|commit| self.link(commit)).transpose()
    }

    /// The copy's commit, or a new one if git has dropped that.
    fn copied(&self) -> Result<Option<Link>> {
        let restore = |saved: Saved| {
            self.link(oid(saved.commit)).or_else(|_| self.link(self.append(None, saved.record)?.commit))
        };
        Copies::of(self.home).load(&self.name).map(restore).transpose()
    }

    /// What this station knows without the remote, and what the remote had when it was last asked.
    fn ends(&self) -> Result<(Option<Link>, Option<Link>)> {
        let mut own = self.copied()?;
        for folder in [ONCE].into_iter().chain(self.other_mirrors.iter().map(String::as_str)) {
            own = self.later(own, self.in_folder(folder)?);
        }
        Ok((own, self.remote.map_or(Ok(None), |remote| self.in_folder(&mirror(remote)))?))
    }

    fn later(&self, own: Option<Link>, theirs: Option<Link>) -> Option<Link> {
        match (own, theirs) {
            (Some(own), Some(theirs)) if self.is_overtaken(&own, &theirs) => Some(theirs),
            (own, theirs) => own.or(theirs),
        }
    }

    /// Whether `event` is in the history of `tip`, even as another commit: a chain that was lost begins anew.
    fn has_seen(&self, tip: &Link, event: &Link) -> bool {
        let history = self.repo.commits([tip.commit], []).unwrap_or_default();
        history
            .into_iter()
            .any(|commit| self.link(commit).is_ok_and(|it| it.record.is_same_event(&event.record)))
    }

    /// Whether the remote's end makes this station's pointless.
    fn is_overtaken(&self, own: &Link, theirs: &Link) -> bool {
        let fork = self.repo.git.merge_base(own.commit, theirs.commit).ok();
        let knew_the_run = || {
            fork.and_then(|fork| self.link(fork).ok()).is_some_and(|fork| fork.record.run == own.record.run)
        };
        match own.record.state {
            _ if fork == Some(own.commit) => true,
            _ if fork == Some(theirs.commit) => false,
            _ if self.has_seen(theirs, own) => true,
            _ if self.has_seen(own, theirs) => false,
            State::Done => theirs.record.state == State::Done && theirs.record.run == own.record.run,
            _ => own.record.is_open() || theirs.record.state == State::Done || knew_the_run(),
        }
    }

    /// The latest word, as far as this station knows.
    pub(super) fn tip(&self) -> Result<Option<Link>> {
        self.ends().map(|(own, theirs)| self.later(own, theirs))
    }

    /// Keeps the latest word, which a fetch could otherwise prune. Needs the lock.
    pub(super) fn remember(&self) -> Result<()> {
        let Some(tip) = self.tip()? else { return Ok(()) };
        if self.kept() != Some(tip.commit) {
            self.keep(&tip)?;
        }
        self.other_mirrors.iter().for_each(|folder| self.repo.delete_ref(&format!("{folder}/{}", self.name)));
        Ok(())
    }

    /// The commit on which the ref and the copy agree.
    fn kept(&self) -> Option<Oid> {
        let copied = oid(Copies::of(self.home).load(&self.name)?.commit);
        self.repo.git.refname_to_id(&self.own_ref()).ok().filter(|commit| *commit == copied)
    }

    pub(super) fn is_running_here(&self, record: &Record) -> bool {
        record.state == State::Running && record.clone == clone_id(self.home)
    }

    pub(super) fn append(&self, parent: Option<Oid>, record: Record) -> Result<Link> {
        Ok(Link {
            commit: self.repo.note(parent, &record).explain("cannot record the key", files::DISK_REMEDY)?,
            record,
        })
    }

    /// Needs the lock.
    pub(super) fn keep(&self, link: &Link) -> Result<()> {
        let saved = Saved { commit: object_id(link.commit), record: link.record.clone() };
        let copied = Copies::of(self.home).save(&self.name, &saved);
        crate::parts::hook::Ready::of(self.home).discard_drafts();
        // Only a writer that was killed can have left this.
        files::remove(&self.home.common_dir.join(format!("{}.lock", self.own_ref())))?;
        let moved = self.repo.git.reference(&self.own_ref(), link.commit, true, "once");
        moved.map(drop).explain("cannot record the key", DAMAGE_REMEDY).and(copied)
    }

    /// Needs the lock, whose having been free shows that a run of this clone's is dead.
    pub(super) fn notice_death(&self) -> Result<()> {
        match self.tip()?.filter(|tip| self.is_running_here(&tip.record)) {
            Some(dead) => {
                self.keep(&self.append(Some(dead.commit), dead.record.then(State::Doubt, dead.record.at))?)
            }
            None => Ok(()),
        }
    }

    pub(super) fn fetch_from(&self, remote: &str) -> Result<(), String> {
        // As a pattern, a ref that does not exist yet is no error. No hash begins with another.
        let refspec = format!("+{}*:{}/{}*", self.own_ref(), mirror(remote), self.name);
        fetch_refs(self.home, remote, [refspec]).map(drop)
    }

    pub(super) fn fetch(&self) -> Result<(), String> {
        self.remote.map_or(Ok(()), |remote| self.fetch_from(remote))
    }

    pub(super) fn push(&self, link: &Link) -> Result<(), String> {
        self.remote.map_or(Ok(()), |remote| advance_refs(self.home, remote, &[(link.commit, self.own_ref())]))
    }

    /// Whether a push of `own` would carry a key that an earlier release stored with its private text.
    fn would_leak(&self, own: &Link, theirs: Option<Oid>) -> Result<bool> {
        let is_private = |commit| {
            self.repo
                .commit(commit)
                .is_ok_and(|it| has_private_tag(&String::from_utf8_lossy(it.message_bytes())))
        };
        Ok(self.repo.commits([own.commit], theirs)?.into_iter().any(is_private))
    }

    /// What the remote should be given now, put on top of what it has. Needs the lock.
    pub(super) fn outgoing(&self) -> Result<Option<Link>> {
        self.remember()?;
        let (Some(own), theirs) = self.ends()? else { return Ok(None) };
        let base = theirs.as_ref().map(|theirs| theirs.commit);
        if base == Some(own.commit) {
            return Ok(None);
        }
        if base.is_none_or(|base| self.repo.contains(own.commit, base)) && !self.would_leak(&own, base)? {
            return Ok(Some(own));
        }
        let rival =
            theirs.filter(|theirs| theirs.record.run != own.record.run && !self.has_seen(&own, theirs));
        let mut record = own.record;
        match rival.map(|rival| rival.record) {
            // The other run has the last word first.
            Some(Record { state: State::Running | State::Doubt, .. }) => return Ok(None),
            Some(Record { state: State::Done, station, .. }) => record.also_on = Some(station),
            _ => {}
        }
        let link = self.append(base, record)?;
        self.keep(&link).map(|()| Some(link))
    }

    /// Brings both ends up to date, or says why the remote is out of reach. Needs the lock.
    pub(super) fn exchange(&self) -> Result<Option<String>> {
        self.remember()?;
        let mut obstacle = None;
        for _ in 0..MOST_RACES {
            let fetched = self.fetch();
            self.notice_death()?;
            if fetched.is_err() {
                return Ok(fetched.err());
            }
            obstacle = self.outgoing()?.and_then(|link| self.push(&link).err());
            if obstacle.is_none() {
                break;
            }
        }
        Ok(obstacle)
    }
}
