//! What a commit changed, by a tree comparison that skips equal subtrees.

use std::collections::BTreeMap;

use cartographer_core::base::text::{clean_line, decode_commit};
use cartographer_core::base::{Explain, Result};
use cartographer_core::catalog::CommitFacts;
use cartographer_core::model::fact::MEMORY_FOLDER;
use cartographer_core::model::ledger::LEDGER_FOLDER;
use git2::{Commit, Odb, Oid};

use super::{DAMAGE_REMEDY, Repo, Tips, object_id};
use crate::os::files::is_under;

/// Marks the product's own commits.
pub(crate) const TRAILER: &str = "Automap-Operation:";
const MAX_DEPTH: usize = 64;
const MAX_MESSAGE_BYTES: usize = 256 << 10;

/// A regular file that differs. Its path is cleaned, since it is only ever shown.
#[derive(Clone, Debug)]
pub(crate) struct Changed {
    pub(crate) path: String,
    pub(crate) old: Option<Oid>,
    pub(crate) new: Option<Oid>,
}

/// One entry of a raw tree: `mode name\0id`. git2 would parse every entry of both trees, where
/// nearly all are equal; comparing their bytes is several times faster.
#[derive(Clone, Copy)]
struct Entry<'a> {
    raw: &'a [u8],
    name: &'a [u8],
}

impl<'a> Entry<'a> {
    fn first_of(tree: &'a [u8]) -> Option<Self> {
        let nul = memchr::memchr(0, tree)?;
        let space = tree[..nul].iter().position(|byte| *byte == b' ')?;
        Some(Self { raw: tree.get(..nul + 21)?, name: &tree[space + 1..nul] })
    }

    fn is_tree(self) -> bool {
        self.raw.starts_with(b"40000") || self.raw.starts_with(b"040000")
    }

    fn id_if(self, wanted: bool) -> Option<Oid> {
        Oid::from_bytes(&self.raw[self.raw.len() - 20..]).ok().filter(|_| wanted)
    }

    /// git sorts a folder as if its name ended in a slash.
    fn order(self, other: Self) -> std::cmp::Ordering {
        let key = |entry: Self| entry.name.iter().copied().chain(entry.is_tree().then_some(b'/'));
        key(self).cmp(key(other))
    }
}

fn compare(
    odb: &Odb<'_>,
    trees: [Option<Oid>; 2],
    prefix: &str,
    note: &mut dyn FnMut(Changed),
) -> Result<(), git2::Error> {
    let [old, new] = trees.map(|tree| tree.map(|tree| odb.read(tree)).transpose());
    let old = old?;
    let new = new?;
    let [mut old, mut new] =
        [&old, &new].map(|object| object.as_ref().map_or(&[][..], git2::OdbObject::data));
    while old != new {
        while let Some(same) = Entry::first_of(old).filter(|entry| new.starts_with(entry.raw)) {
            old = &old[same.raw.len()..];
            new = &new[same.raw.len()..];
        }
        let pair = match (Entry::first_of(old), Entry::first_of(new)) {
            (Some(before), Some(after)) if before.order(after).is_lt() => [Some(before), None],
            (Some(before), Some(after)) if before.order(after).is_gt() => [None, Some(after)],
            (before, after) => [before, after],
        };
        let Some(entry) = pair[0].or(pair[1]) else { break };
        let [old_length, new_length] = pair.map(|entry| entry.map_or(0, |entry| entry.raw.len()));
        old = &old[old_length..];
        new = &new[new_length..];
        let path = format!("{prefix}{}", String::from_utf8_lossy(entry.name));
        if entry.is_tree() && path.matches('/').count() < MAX_DEPTH {
            compare(odb, pair.map(|entry| entry?.id_if(true)), &format!("{path}/"), note)?;
        } else if let [old, new] =
            pair.map(|entry| entry.and_then(|entry| entry.id_if(entry.raw.starts_with(b"100"))))
            && old != new
        {
            note(Changed { path: clean_line(&path).replace("../", "__/"), old, new });
        }
    }
    Ok(())
}

impl Repo {
    pub(crate) fn difference(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Changed>> {
        let mut changed = Vec::new();
        self.each_difference([old, new], &mut |change| changed.push(change)).map(|()| changed)
    }

    fn each_difference(&self, trees: [Option<Oid>; 2], note: &mut dyn FnMut(Changed)) -> Result<()> {
        self.git
            .odb()
            .and_then(|odb| compare(&odb, trees, "", note))
            .explain("cannot read a tree", DAMAGE_REMEDY)
    }

    pub(crate) fn paths_in_head(&self) -> Vec<String> {
        let files = self.head().and_then(|head| self.difference(None, self.tree_id(head).ok()).ok());
        files.into_iter().flatten().map(|file| file.path).collect()
    }

    pub(crate) fn tree_id(&self, commit: Oid) -> Result<Oid> {
        Ok(self.commit(commit)?.tree_id())
    }

    /// What the commit changed. A merge changed only what none of its parents has, and any ledger
    /// file that one of them had.
    pub(crate) fn changes(&self, commit: &Commit<'_>) -> Result<Vec<Changed>> {
        let against = |parent: Option<Oid>| {
            self.difference(parent.map(|parent| self.tree_id(parent)).transpose()?, Some(commit.tree_id()))
        };
        let mut parents = commit.parent_ids();
        let mut changed = against(parents.next())?;
        let loses_verdict = |change: &Changed| change.old.is_some() && is_under(&change.path, LEDGER_FOLDER);
        for parent in parents {
            let mut other: BTreeMap<String, Changed> =
                against(Some(parent))?.into_iter().map(|change| (change.path.clone(), change)).collect();
            changed.retain(|change| other.remove(&change.path).is_some() || loses_verdict(change));
            changed.extend(other.into_values().filter(loses_verdict));
        }
        Ok(changed)
    }

    /// The files as the fleet has them: HEAD's, with what the other tips have changed since they parted.
    pub(crate) fn view(&self, tips: &Tips) -> Result<BTreeMap<String, Oid>> {
        let mut files = BTreeMap::new();
        for (index, tip) in tips.all().enumerate() {
            let base = tips.head.filter(|_| index > 0).and_then(|head| self.git.merge_base(head, tip).ok());
            let trees = [base.map(|base| self.tree_id(base)).transpose()?, Some(self.tree_id(tip)?)];
            self.each_difference(trees, &mut |change| match change.new {
                // Where both sides changed a file, this station's version stands.
                _ if index > 0 && files.get(&change.path).copied() != change.old => {}
                Some(blob) => drop(files.insert(change.path, blob)),
                None => drop(files.remove(&change.path)),
            })?;
        }
        Ok(files)
    }

    /// The facts of a commit, and its message.
    pub(crate) fn describe(commit: &Commit<'_>, changed: &[Changed]) -> (CommitFacts, String) {
        let bytes = commit.message_raw_bytes();
        let encoding = commit.message_encoding().ok().flatten();
        let message = decode_commit(&bytes[..bytes.len().min(MAX_MESSAGE_BYTES)], encoding);
        let mut facts = CommitFacts {
            id: object_id(commit.id()),
            at: jiff::Timestamp::from_second(commit.author().when().seconds()).unwrap_or_default(),
            author: cartographer_core::base::text::shorten(
                &decode_commit(commit.author().name_bytes(), encoding),
                64,
            ),
            subject: message.lines().next().unwrap_or("").trim().to_owned(),
            paths: changed.iter().take(10_000).map(|change| change.path.clone()).collect(),
            is_root: commit.parent_count() == 0,
            ..CommitFacts::default()
        };
        let is_own_path =
            |change: &Changed| is_under(&change.path, LEDGER_FOLDER) || is_under(&change.path, MEMORY_FOLDER);
        facts.is_own = message.lines().any(|line| line.trim_start().starts_with(TRAILER))
            && changed.iter().all(is_own_path);
        (facts, message)
    }
}
