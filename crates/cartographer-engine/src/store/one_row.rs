//! A single value that is stored in the catalog.

use std::ops::{Deref, DerefMut};

use cartographer_core::catalog::Stored;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// It is offered at every save, and the store passes over a row that has not changed.
#[derive(Default)]
pub(crate) struct OneRow<T>(T);

impl<T> Deref for OneRow<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for OneRow<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Serialize + DeserializeOwned> Stored for OneRow<T> {
    fn load(&mut self, _: &str, bytes: &[u8]) -> bool {
        serde_json::from_slice(bytes).map(|value| self.0 = value).is_ok()
    }

    fn take_changes(&mut self) -> Vec<(String, Option<Vec<u8>>)> {
        vec![(String::new(), serde_json::to_vec(&self.0).ok())]
    }

    fn mark_all_changed(&mut self) {}
}
