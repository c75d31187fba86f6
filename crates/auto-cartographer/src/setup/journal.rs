//! What `setup` has changed, so that `--undo` takes out just that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartographer_core::{Explain, Result};
use cartographer_engine::{Options, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::installation::read_settings;
use crate::settings_file::{self, real};

const REMEDY: &str = "check the folder's permissions and the free disk space";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Journal {
    /// Each file that was edited, with its backup if it was there before.
    files: BTreeMap<PathBuf, Option<PathBuf>>,
    /// What was added to `[sessions] paths` and to `[reader] presets`.
    pub(super) sessions: Vec<String>,
    pub(super) presets: Vec<String>,
}

/// Without the lists and tables that have nothing in them, which mean the same as none.
fn essence(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| {
            *field = essence(field.take());
            *field != json!({}) && *field != json!([])
        });
    }
    value
}

impl Journal {
    fn path() -> Result<PathBuf> {
        Ok(Options::private_bridge()?.with_file_name("setup.json"))
    }

    pub(super) fn load() -> Result<Self> {
        Ok(read_settings(&Self::path()?)?
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default())
    }

    pub(super) fn save(&self) -> Result<()> {
        files::replace(
            &Self::path()?,
            &serde_json::to_vec_pretty(self)
                .explain("cannot note what was changed", "use paths that are valid UTF-8")?,
        )
    }

    /// Copies a file before its first change. An earlier backup is never overwritten.
    pub(super) fn back_up(&mut self, path: &Path) -> Result<()> {
        let target = real(path);
        if self.files.contains_key(&target) {
            return Ok(());
        }
        let name = |number| {
            format!(
                "{}.before-automap{}.bak",
                path.display(),
                if number > 1 { format!("-{number}") } else { String::new() }
            )
        };
        let backup =
            (1..).map(name).map(PathBuf::from).find(|backup| !backup.exists()).filter(|_| target.exists());
        backup
            .iter()
            .try_for_each(|backup| std::fs::copy(&target, backup).map(drop))
            .explain(format!("cannot back up {}", path.display()), REMEDY)?;
        self.files.insert(target, backup);
        self.save()
    }

    /// Puts back, byte for byte, each file that says again what it said before. Gives the backups of the others.
    pub(super) fn close(self) -> Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        for (path, backup) in self.files {
            let before = backup.as_deref().map(read_settings).transpose().ok().flatten().flatten();
            let said = |text: Option<String>| {
                settings_file::parse(&text.unwrap_or_default(), &path).ok().map(essence)
            };
            let is_as_before =
                read_settings(&path).is_ok_and(|now| said(now).is_some_and(|now| Some(now) == said(before)));
            match backup {
                Some(backup) if is_as_before => std::fs::copy(&backup, &path)
                    .and_then(|_| std::fs::remove_file(&backup))
                    .explain(format!("cannot put {} back", path.display()), REMEDY)?,
                None if is_as_before => _ = std::fs::remove_file(&path),
                backup => kept.extend(backup),
            }
        }
        let _ = std::fs::remove_file(Self::path()?);
        Ok(kept)
    }
}
