//! What has been added to which of the user's files, so that just that can be taken out again.
//!
//! A change is noted before it is made, and forgotten after it is undone, so a kill loses track of nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::Options;
use cartographer_engine::os::files;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::addition::{Addition, Removal};
use super::layout::is_content;
use super::{DISK_REMEDY, Syntax, UserFile, real, unexpected_shape};

const PATIENCE: Duration = Duration::from_secs(30);

/// What version 0.1.0 noted, until `setup` has converted it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OldNotes {
    /// Each file that was edited, with its backup if it was there before.
    pub(crate) files: BTreeMap<PathBuf, Option<PathBuf>>,
    /// What was added to `[sessions] paths` and to `[reader] presets`.
    pub(crate) sessions: Vec<String>,
    pub(crate) presets: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    /// By the file's path with every link followed.
    additions: BTreeMap<PathBuf, Addition>,
    /// The paths by which those files were reached. A link may lead elsewhere by now.
    names: BTreeSet<PathBuf>,
    /// The folders that had to be made for them.
    folders: BTreeSet<PathBuf>,
    /// The files that describe the service.
    services: BTreeSet<PathBuf>,
}

impl Notes {
    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.names.iter().chain(self.additions.keys()).cloned()
    }
}

/// Both kinds of notes share one JSON object.
fn load() -> Result<(Notes, OldNotes)> {
    let file = UserFile::read(&Journal::path()?)?;
    let text = if file.exists() { &file.text } else { "{}" };
    serde_json::from_str(text).and_then(|notes| Ok((notes, serde_json::from_str(text)?))).explain(
        format!("{}, which says what `setup` has changed, is damaged", file.path.display()),
        "delete it, and run this again; `--undo` then looks only in the agents' usual files",
    )
}

/// The files that have been added to, for a caller that changes nothing.
pub(crate) fn noted_files() -> Result<Vec<PathBuf>> {
    load().map(|(notes, old)| notes.paths().chain(old.files.into_keys()).collect())
}

pub(crate) struct Journal {
    notes: Notes,
    pub(crate) old: OldNotes,
    /// Removes all that can be told to be automap's by its looks.
    ours: Removal,
    _lock: File,
}

impl Journal {
    fn path() -> Result<PathBuf> {
        Ok(Options::private_bridge()?.with_file_name("setup.json"))
    }

    pub(crate) fn open(ours: Removal) -> Result<Self> {
        let path = Self::path()?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)
            .explain(format!("cannot create {}", folder.display()), DISK_REMEDY)?;
        let lock = files::lock(&path.with_extension("lock"), PATIENCE)?.ok_or_else(|| {
            Error::new("another `automap setup` is running", "let it finish, then try again")
        })?;
        let (notes, old) = load()?;
        Ok(Self { notes, old, ours, _lock: lock })
    }

    pub(crate) fn save(&self) -> Result<()> {
        #[derive(Serialize)]
        struct Both<'a> {
            #[serde(flatten)]
            notes: &'a Notes,
            #[serde(flatten)]
            old: &'a OldNotes,
        }
        let bytes = serde_json::to_vec_pretty(&Both { notes: &self.notes, old: &self.old })
            .explain("cannot note what is changed", "use paths that are valid UTF-8")?;
        files::replace(&Self::path()?, &bytes)
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.notes.paths().collect()
    }

    pub(crate) fn services(&self) -> Vec<PathBuf> {
        self.notes.services.iter().cloned().collect()
    }

    /// The user may have moved the file since, and left a link in its place.
    fn key_of(&self, file: &UserFile) -> PathBuf {
        self.notes.additions.keys().find(|path| real(path) == file.path).unwrap_or(&file.path).clone()
    }

    fn addition_to(&self, file: &UserFile, syntax: Syntax) -> Addition {
        let noted = self.notes.additions.get(&self.key_of(file)).cloned();
        let mut addition = noted.unwrap_or_else(|| Addition::new(syntax, false));
        addition.is_new |= !file.exists();
        addition
    }

    fn note_folders(&mut self, file: &Path) {
        let absent = file.ancestors().skip(1).take_while(|folder| !folder.exists());
        self.notes.folders.extend(absent.map(Path::to_owned));
    }

    fn note(&mut self, name: &Path, file: &UserFile, addition: Addition) -> Result<()> {
        self.notes.names.extend(std::path::absolute(name));
        self.notes.additions.insert(self.key_of(file), addition);
        self.note_folders(&file.path);
        self.save()
    }

    pub(crate) fn note_service(&mut self, file: &Path) -> Result<()> {
        self.notes.services.insert(file.to_owned());
        self.note_folders(&real(file));
        self.save()
    }

    /// Applies `change`, which gives `None` where the file's shape is not the expected one.
    pub(crate) fn add(&mut self, name: &Path, change: impl FnOnce(&mut Value) -> Option<()>) -> Result<()> {
        self.edit(name, Syntax::of(name), |settings, _| change(settings))
    }

    /// Adds to a list in automap's own settings the words that it lacks.
    pub(crate) fn add_words(
        &mut self,
        config: &Path,
        table: &str,
        key: &str,
        words: &[String],
    ) -> Result<()> {
        if words.is_empty() {
            return Ok(());
        }
        self.edit(config, Syntax::Toml, |settings, addition| {
            let fields = settings.as_object_mut()?.entry(table).or_insert(json!({})).as_object_mut()?;
            let list = fields.entry(key).or_insert(json!([])).as_array_mut()?;
            for word in words {
                if list.iter().all(|known| known != word) {
                    list.push(word.as_str().into());
                    addition.words.entry(format!("/{table}/{key}")).or_default().push(word.clone());
                }
            }
            Some(())
        })
    }

    fn edit(
        &mut self,
        name: &Path,
        syntax: Syntax,
        change: impl FnOnce(&mut Value, &mut Addition) -> Option<()>,
    ) -> Result<()> {
        let file = UserFile::read(name)?;
        let mut addition = self.addition_to(&file, syntax);
        let own = addition.taken_out(&file.text, self.ours, name)?;
        let mut settings = addition.syntax.parse(&file.text, name)?;
        change(&mut settings, &mut addition).ok_or_else(|| unexpected_shape(name))?;
        let edited = addition.syntax.saying(&file.text, &settings, name)?;
        addition.note(&own, &edited, self.ours, name)?;
        self.note(name, &file, addition)?;
        file.write(&edited)
    }

    /// Takes on a file that was added to earlier, when it said `before`, or was not there.
    pub(crate) fn adopt(&mut self, name: &Path, file: &UserFile, before: Option<&str>) -> Result<()> {
        let mut addition = Addition::new(Syntax::of(name), before.is_none());
        // Where either text is broken the layout is unknown, and the entries can still be taken out later.
        let _ = addition
            .taken_out(before.unwrap_or_default(), self.ours, name)
            .and_then(|own| addition.note(&own, &file.text, self.ours, name));
        self.note(name, file, addition)
    }

    /// Takes on words that were added earlier to a list in automap's own settings.
    pub(crate) fn adopt_words(&mut self, config: &Path, list: &str, words: &[String]) -> Result<()> {
        let file = UserFile::read(config)?;
        let mut addition = self.addition_to(&file, Syntax::Toml);
        addition.words.entry(list.to_owned()).or_default().extend_from_slice(words);
        self.note(config, &file, addition)
    }

    /// The file's text with nothing of automap's.
    pub(crate) fn own_text(&self, name: &Path) -> Result<String> {
        let file = UserFile::read(name)?;
        self.addition_to(&file, Syntax::of(name)).taken_out(&file.text, self.ours, name)
    }

    /// Takes out the noted words and what `removal` removes. Says whether there was any.
    pub(crate) fn take_out(&mut self, name: &Path, removal: Removal) -> Result<bool> {
        let file = UserFile::read(name)?;
        let addition = self.addition_to(&file, Syntax::of(name));
        let left = addition.taken_out(&file.text, removal, name)?;
        let has_changed = left != file.text;
        match () {
            () if !has_changed => file.sweep(),
            () if addition.is_new && !left.contains(is_content) => file.remove()?,
            () => file.write(&left)?,
        }
        if addition.taken_out(&left, self.ours, name)? == left {
            self.notes.additions.remove(&self.key_of(&file));
            self.notes.names.retain(|name| real(name) != file.path);
        }
        self.remove_empty_folders();
        self.save().map(|()| has_changed)
    }

    fn remove_empty_folders(&mut self) {
        self.notes.folders.iter().rev().for_each(|folder| _ = std::fs::remove_dir(folder));
        self.notes.folders.retain(|folder| folder.exists());
    }

    /// Ends a complete undo.
    pub(crate) fn close(mut self) -> Result<()> {
        self.remove_empty_folders();
        let file = UserFile::read(&Self::path()?)?;
        if file.exists() { file.remove() } else { Ok(()) }
    }
}
