//! A map that remembers which of its rows have yet to be stored.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::Deref;
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Rows are boxed, since a tree's nodes stand half empty.
pub struct Table<K, V> {
    rows: BTreeMap<K, Box<V>>,
    dirty: BTreeSet<K>,
    /// Counts changes, so that what is derived from the rows can be kept.
    pub(crate) revision: u64,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), dirty: BTreeSet::new(), revision: 0 }
    }
}

impl<K: Ord + Clone, V> Table<K, V> {
    /// The row with this key.
    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.rows.get(key).map(Deref::deref)
    }

    /// The rows with their keys, in the keys' order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &V)> + ExactSizeIterator {
        self.rows.iter().map(|(key, row)| (key, &**row))
    }

    /// The rows, in their keys' order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator {
        self.rows.values().map(Deref::deref)
    }

    /// Adds or replaces a row.
    pub fn insert(&mut self, key: K, row: V) {
        self.revision += 1;
        self.dirty.insert(key.clone());
        self.rows.insert(key, Box::new(row));
    }

    /// Adds a row unless there is one with that key; `true` if it did.
    pub(crate) fn insert_new(&mut self, key: K, row: V) -> bool {
        let is_new = !self.rows.contains_key(&key);
        if is_new {
            self.insert(key, row);
        }
        is_new
    }

    /// Adds or replaces a row; `false` if it was there just so.
    pub(crate) fn replace(&mut self, key: K, row: V) -> bool
    where
        V: PartialEq,
    {
        let is_new = self.get(&key) != Some(&row);
        if is_new {
            self.insert(key, row);
        }
        is_new
    }

    pub(crate) fn edit(&mut self, key: &K) -> Option<&mut V> {
        let row = self.rows.get_mut(key)?;
        self.revision += 1;
        self.dirty.insert(key.clone());
        Some(row)
    }

    pub(crate) fn edit_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.revision += 1;
        self.dirty.insert(key.clone());
        self.rows.entry(key).or_default()
    }

    /// Takes a row out.
    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (key, row) = self.rows.remove_entry(key)?;
        self.revision += 1;
        self.dirty.insert(key);
        Some(*row)
    }

    /// Removes the rows that `keep` turns down.
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        self.rows.retain(|key, row| {
            keep(key, row) || {
                self.revision += 1;
                self.dirty.insert(key.clone());
                false
            }
        });
    }
}

/// A table as the store sees it.
pub trait Stored {
    /// Takes one stored row; `false` if it cannot be read.
    fn load(&mut self, key: &str, bytes: &[u8]) -> bool;
    /// The rows changed since the last call; `None` for one that was removed.
    fn take_changes(&mut self) -> Vec<(String, Option<Vec<u8>>)>;
    /// For a store that starts again from nothing.
    fn mark_all_changed(&mut self);
}

impl<K: Ord + Clone + Display + FromStr, V: Serialize + DeserializeOwned> Stored for Table<K, V> {
    fn load(&mut self, key: &str, bytes: &[u8]) -> bool {
        let row =
            key.parse().ok().zip(str::from_utf8(bytes).ok().and_then(|json| serde_json::from_str(json).ok()));
        row.map(|(key, row)| self.rows.insert(key, row)).is_some()
    }

    fn mark_all_changed(&mut self) {
        self.dirty.extend(self.rows.keys().cloned());
    }

    fn take_changes(&mut self) -> Vec<(String, Option<Vec<u8>>)> {
        let stored = |key: &K| self.rows.get(key).and_then(|row| serde_json::to_vec(row).ok());
        std::mem::take(&mut self.dirty).iter().map(|key| (key.to_string(), stored(key))).collect()
    }
}
