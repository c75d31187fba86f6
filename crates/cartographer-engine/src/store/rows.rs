//! The tables as rows of sled, and the digest over all of them.

use cartographer_core::catalog::Stored;
use rustc_hash::FxHashMap;

pub(crate) type NamedTable<'a> = (&'static str, &'a mut dyn Stored);
pub(super) type Tables<'a> = [NamedTable<'a>];

/// The tables that hold a transcript's text only while the transcript exists.
const PRIVATE_TABLES: [&str; 3] = ["prompt", "session", "compaction"];

/// The rows that differ from those stored.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) batch: sled::Batch,
    pub(super) count: usize,
    /// A row of one of the [`PRIVATE_TABLES`] has gone.
    pub(super) removes_private: bool,
}

#[derive(Clone, Copy)]
struct Row {
    number: u64,
    digest: u64,
}

/// A row's key is its number, then `table/name`. Names are hashes; without the number, new rows
/// would fall all over sled's pages, and each save would rewrite most of them.
#[derive(Default)]
pub(super) struct Rows {
    /// By the hash of `table/name`.
    stored: FxHashMap<u64, Row>,
    next_number: u64,
    pub(super) digest: u64,
}

fn hash(parts: &[&[u8]]) -> u64 {
    parts.iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part, seed))
}

impl Rows {
    /// Puts a stored row into its table; `None` if it cannot be read.
    pub(super) fn load(&mut self, tables: &mut Tables<'_>, key: &[u8], value: &[u8]) -> Option<()> {
        let (number, path) = key.split_first_chunk()?;
        let row = Row { number: u64::from_be_bytes(*number), digest: hash(&[key, value]) };
        self.stored.insert(hash(&[path]), row);
        self.next_number = self.next_number.max(row.number.checked_add(1)?);
        self.digest ^= row.digest;
        let (table, name) = std::str::from_utf8(path).ok()?.split_once('/')?;
        tables.iter_mut().any(|(known, rows)| *known == table && rows.load(name, value)).then_some(())
    }

    pub(super) fn take_changes(&mut self, tables: &mut Tables<'_>) -> Changes {
        let mut changes = Changes::default();
        for (table, rows) in tables {
            for (name, value) in rows.take_changes() {
                let path = format!("{table}/{name}").into_bytes();
                let path_hash = hash(&[&path]);
                let old = self.stored.remove(&path_hash);
                let number = old.map_or(self.next_number, |old| old.number);
                self.next_number = self.next_number.max(number + 1);
                let key = [&number.to_be_bytes()[..], &path].concat();
                let new = value.as_ref().map(|value| Row { number, digest: hash(&[&key, value]) });
                self.stored.extend(new.map(|new| (path_hash, new)));
                let difference = old.iter().chain(&new).fold(0, |digest, row| digest ^ row.digest);
                self.digest ^= difference;
                changes.count += usize::from(difference != 0);
                match value {
                    _ if difference == 0 => {}
                    Some(value) => changes.batch.insert(key, value),
                    None => {
                        changes.batch.remove(key);
                        changes.removes_private |= PRIVATE_TABLES.contains(table);
                    }
                }
            }
        }
        changes
    }
}
