//! One key's history: a chain of commits on a ref, each with a record as its message.
//!
//! The remote moves a ref only to a descendant, which makes a push a compare-and-swap. What this
//! station has written waits on a local ref of the same name until the remote has it.

use std::fs::File;
use std::time::Duration;

use cartographer_core::once::{Record, State};
use cartographer_core::{Error, Explain, Id, Result};
use git2::Oid;

use crate::home::Home;
use crate::remote::{ONCE, advance_ref, fetch_refs};
use crate::repo::{DAMAGE_REMEDY, Repo, namespace};
use crate::{clock, files};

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
    /// A hash of the key.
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
    fn own_ref(&self) -> String {
        format!("{ONCE}/{}", self.name)
    }

    /// Whoever writes the chain or runs its command holds this, and loses it by dying.
    pub(super) fn lock(&self, patience: Duration) -> Result<Option<File>> {
        // Beside the outbox, which all work trees of a clone share.
        let folder = self.home.outbox.with_file_name("once");
        files::private_folder(&folder)?;
        files::lock(&folder.join(&self.name), patience)
    }

    fn link(&self, commit: Oid) -> Result<Link> {
        let record = Record::parse(&String::from_utf8_lossy(self.repo.commit(commit)?.message_bytes()));
        let unknown = || {
            Error::new(
                format!("the record at {} is not understood", self.own_ref()),
                "upgrade automap on this station",
            )
        };
        Ok(Link { commit, record: record.ok_or_else(unknown)?.as_of(clock::now()) })
    }

    /// What this station has written, and what the remote had when it was last asked.
    fn ends(&self) -> Result<(Option<Link>, Option<Link>)> {
        let at = |name: String| {
            self.repo.git.refname_to_id(&name).ok().map(|commit| self.link(commit)).transpose()
        };
        Ok((
            at(self.own_ref())?,
            self.remote.map_or(Ok(None), |remote| at(format!("{}/{}", mirror(remote), self.name)))?,
        ))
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
            State::Done => theirs.record.state == State::Done && theirs.record.run == own.record.run,
            _ => own.record.is_open() || theirs.record.state == State::Done || knew_the_run(),
        }
    }

    /// The latest word, as far as this station knows.
    pub(super) fn tip(&self) -> Result<Option<Link>> {
        Ok(match self.ends()? {
            (Some(own), Some(theirs)) if self.is_overtaken(&own, &theirs) => Some(theirs),
            (own, theirs) => own.or(theirs),
        })
    }

    pub(super) fn is_running_here(&self, record: &Record) -> bool {
        record.state == State::Running && record.clone == clone_id(self.home)
    }

    pub(super) fn append(&self, parent: Option<Oid>, record: Record) -> Result<Link> {
        let git = &self.repo.git;
        let write = || -> Result<Oid, Box<dyn std::error::Error>> {
            let tree = git.find_tree(git.treebuilder(None)?.write()?)?;
            let author = git2::Signature::now("automap", "automap@localhost")?;
            let parent = parent.map(|parent| git.find_commit(parent)).transpose()?;
            Ok(git.commit(
                None,
                &author,
                &author,
                &serde_json::to_string(&record)?,
                &tree,
                &Vec::from_iter(&parent),
            )?)
        };
        Ok(Link { commit: write().explain("cannot record the key", files::DISK_REMEDY)?, record })
    }

    /// Needs the lock.
    pub(super) fn keep(&self, link: &Link) -> Result<()> {
        // Only a writer that was killed can have left this.
        files::remove(&self.home.common_dir.join(format!("{}.lock", self.own_ref())))?;
        self.repo
            .git
            .reference(&self.own_ref(), link.commit, true, "once")
            .map(drop)
            .explain("cannot record the key", DAMAGE_REMEDY)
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

    pub(super) fn fetch(&self) -> Result<(), String> {
        // As a pattern, a ref that does not exist yet is no error. No hash begins with another.
        let fetch = |remote| {
            fetch_refs(self.home, remote, [format!("+{}*:{}/{}*", self.own_ref(), mirror(remote), self.name)])
                .map(drop)
        };
        self.remote.map_or(Ok(()), fetch)
    }

    pub(super) fn push(&self, link: &Link) -> Result<(), String> {
        self.remote.map_or(Ok(()), |remote| advance_ref(self.home, remote, link.commit, &self.own_ref()))
    }

    /// What the remote should be given now, put on top of what it has. Needs the lock.
    pub(super) fn outgoing(&self) -> Result<Option<Link>> {
        let (own, theirs) = match self.ends()? {
            (Some(own), Some(theirs))
                if !self.repo.contains(own.commit, theirs.commit) || own.commit == theirs.commit =>
            {
                (own, theirs)
            }
            (own, _) => return Ok(own),
        };
        if self.is_overtaken(&own, &theirs) {
            self.repo.delete_ref(&self.own_ref());
            return Ok(None);
        }
        // The other run has the last word first.
        if theirs.record.run != own.record.run && matches!(theirs.record.state, State::Running | State::Doubt)
        {
            return Ok(None);
        }
        let mut record = own.record;
        record.also_on = (theirs.record.state == State::Done).then_some(theirs.record.station);
        let link = self.append(Some(theirs.commit), record)?;
        self.keep(&link).map(|()| Some(link))
    }

    /// Brings both ends up to date, or says why the remote is out of reach. Needs the lock.
    pub(super) fn exchange(&self) -> Result<Option<String>> {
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
