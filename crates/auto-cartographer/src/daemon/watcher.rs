//! Turns file events into hints.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cartographer_core::base::{Error, Result};
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_engine::{Hint, Home};
use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustix::io::Errno;

use super::{Inbox, Message};

/// The folders to watch. `HEAD` is replaced, not changed, so its folder is watched and not the file.
fn wanted(home: &Home) -> BTreeMap<PathBuf, RecursiveMode> {
    let is_source = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| home.settings.folders.iter().any(|folder| name.eq_ignore_ascii_case(folder)))
    };
    let sources = std::fs::read_dir(&home.bridge)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(is_source);
    let memory =
        ["MEMORY", "MEMORY/ledger", "MEMORY/permanent"].map(|folder| home.render_root().join(folder));
    let flat = [&home.bridge, &home.git_dir, &home.common_dir]
        .into_iter()
        .cloned()
        .chain(sources)
        .chain(memory)
        .chain([home.spool()]);
    // A database changes in the journal beside it.
    let databases = home.settings.sessions.paths.iter().filter(|path| path.is_file());
    let flat = flat.chain(databases.filter_map(|path| path.parent()).map(Path::to_owned));
    let deep = home.settings.sessions.paths.iter().cloned().chain([home.common_dir.join("refs")]);
    flat.map(|path| (path, RecursiveMode::NonRecursive))
        .chain(deep.map(|path| (path, RecursiveMode::Recursive)))
        .collect()
}

fn hint(home: &Home, path: &Path) -> Option<Hint> {
    let name = path.file_name()?.to_string_lossy();
    if name.ends_with(".lock") || name.starts_with(".automap-tmp") || name.starts_with("AUTOMAP.") {
        return None;
    }
    if path.starts_with(&home.common_dir) || path.starts_with(&home.git_dir) {
        let is_ref = path.starts_with(home.common_dir.join("refs"))
            || ["HEAD", "packed-refs", "shallow", "config", "MERGE_HEAD", "rebase-merge", "rebase-apply"]
                .contains(&&*name);
        return is_ref.then_some(Hint::Refs);
    }
    let is_memory = path.starts_with(home.render_root().join("MEMORY"));
    let own_file = path.with_file_name(name.trim_end_matches("-wal"));
    let is_transcript = home.settings.sessions.paths.iter().any(|folder| own_file.starts_with(folder));
    Some(if is_memory {
        Hint::WorkTree
    } else if is_transcript {
        Hint::Transcript(path.to_owned())
    } else {
        Hint::Refs
    })
}

fn refusal(error: &notify::Error) -> Error {
    let code = if let ErrorKind::Io(cause) = &error.kind { Errno::from_io_error(cause) } else { None };
    let place = error.paths.first().map_or("a folder".into(), |path| path.display().to_string());
    let (cause, remedy) = match (&error.kind, code) {
        (ErrorKind::MaxFilesWatch, _) => (
            "the limit of inotify watches is reached".into(),
            "`sudo sysctl fs.inotify.max_user_watches=524288`, or narrow `[sessions] paths`",
        ),
        (_, Some(Errno::MFILE)) => (
            "the limit of inotify instances or of open files is reached".into(),
            "`sudo sysctl fs.inotify.max_user_instances=1024`, or raise `ulimit -n`",
        ),
        (ErrorKind::PathNotFound | ErrorKind::WatchNotFound, _) | (_, Some(Errno::NOENT)) => {
            (format!("{place} has gone"), "put it back, or take it out of the settings")
        }
        (_, Some(Errno::ACCESS)) => (format!("{place} may not be read"), "mend its permissions"),
        _ => (error.to_string(), "restart the daemon"),
    };
    Error::new(
        format!("cannot watch for changes: {cause}"),
        format!("{remedy}; until then each tick catches up"),
    )
}

/// What an event that gives no hint means.
fn incident(event: notify::Result<Event>) -> Alert {
    match event.map_err(|error| refusal(&error)) {
        Ok(_) => Alert::new(
            AlertKind::Watch,
            "overflow",
            "File events were lost, so everything was compared again",
            "if it recurs, raise `fs.inotify.max_queued_events`",
        ),
        Err(error) => Alert::new(
            AlertKind::Watch,
            &error.remedy,
            format!("Changes are noticed late: {error}"),
            &error.remedy,
        ),
    }
}

pub(crate) struct Watcher {
    inner: RecommendedWatcher,
    /// Each with its inode and birth: a folder that was made again is silent until it is watched anew.
    watched: BTreeMap<PathBuf, (u64, Option<std::time::SystemTime>)>,
}

impl Watcher {
    pub(crate) fn new(home: &Home, inbox: Inbox) -> Result<Self> {
        let home = home.clone();
        let forward = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => event
                .paths
                .iter()
                .filter_map(|path| hint(&home, path))
                .for_each(|hint| _ = inbox.send(Message::Hint(hint))),
            event => {
                let _ = inbox
                    .send(Message::Incident(incident(event)))
                    .and_then(|()| inbox.send(Message::Hint(Hint::Everything)));
            }
        };
        // By default, reading a watched file would be an event too.
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(true);
        Ok(Self {
            inner: RecommendedWatcher::new(forward, config).map_err(|error| refusal(&error))?,
            watched: BTreeMap::new(),
        })
    }

    /// Watches what is wanted and exists. `true` if something is new, and may have changed unseen.
    pub(crate) fn update(&mut self, home: &Home) -> Result<bool> {
        let identity =
            |path: &Path| std::fs::metadata(path).ok().map(|folder| (folder.ino(), folder.created().ok()));
        for (path, _) in self.watched.extract_if(.., |path, known| identity(path) != Some(*known)) {
            let _ = self.inner.unwatch(&path);
        }
        let (mut has_new, mut failure) = (false, None);
        for (path, mode) in wanted(home) {
            if let Some(identity) = identity(&path).filter(|_| !self.watched.contains_key(&path)) {
                // One folder that fails must not keep the others from being watched.
                if let Err(error) = self.inner.watch(&path, mode) {
                    failure = Some(refusal(&error));
                    continue;
                }
                self.watched.insert(path, identity);
                has_new = true;
            }
        }
        failure.map_or(Ok(has_new), Err)
    }

    pub(crate) fn folders(&self) -> usize {
        self.watched.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_failure_of_the_watcher_has_its_own_remedy() {
        let folder = tempfile::tempdir().unwrap();
        let gone = notify::recommended_watcher(|_| {})
            .unwrap()
            .watch(&folder.path().join("quay"), RecursiveMode::NonRecursive);
        for (event, words) in [
            (Err(gone.unwrap_err()), "quay has gone"),
            (Err(notify::Error::new(ErrorKind::MaxFilesWatch)), "max_user_watches"),
            (Err(notify::Error::io(Errno::MFILE.into())), "max_user_instances"),
            (Err(notify::Error::io(Errno::ACCESS.into())), "permissions"),
            (Ok(Event::default().set_flag(notify::event::Flag::Rescan)), "max_queued_events"),
        ] {
            let Alert { message, remedy, .. } = incident(event);
            assert!(format!("{message} {remedy}").contains(words), "{message} {remedy}");
        }
    }
}
