//! The last home that was found whole. Hooks guard from it while the settings or the bridge cannot be read.
//!
//! Writes `home.json` in the state folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cartographer_core::base::{Error, Id, Result, Settings};
use serde::{Deserialize, Serialize};

use crate::os::files;
use crate::os::home::{Home, usual_states};
use crate::os::options::{Options, absolute};

const FILE: &str = "home.json";

#[derive(PartialEq, Serialize, Deserialize)]
struct LastHome {
    /// Every path that has led to this bridge, since installed hooks keep the one from before a move.
    names: BTreeSet<PathBuf>,
    /// The user's settings file, if that names this bridge.
    named_in: Option<PathBuf>,
    bridge: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    is_bare: bool,
    outbox: PathBuf,
    station: String,
    /// As TOML, so that another version can lay them over its defaults.
    settings: String,
}

impl LastHome {
    fn into_home(self, options: &Options, state: PathBuf) -> Option<Home> {
        let settings = Settings::default().with(&self.settings, FILE).unwrap_or_default();
        Some(Home {
            options: options.clone(),
            bridge: self.bridge,
            git_dir: self.git_dir,
            common_dir: self.common_dir,
            is_bare: self.is_bare,
            state,
            outbox: self.outbox,
            station: self.station,
            schedule: settings.map.schedule.parse().ok()?,
            settings,
            settings_digest: Id::default(),
            ignored_keys: Vec::new(),
            bridge_file_error: None,
            user_text: String::new(),
        })
    }
}

/// Keeps a home that was found whole. If that fails, the one before it serves.
pub(crate) fn remember(home: &Home) {
    let known: Option<LastHome> = files::load(&home.state.join(FILE));
    let leads_here = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path.starts_with(&home.bridge));
    let configured = home.settings.bridge.clone().filter(leads_here);
    let mut names = known.as_ref().map(|known| known.names.clone()).unwrap_or_default();
    names.extend([home.options.bridge.as_deref().map(absolute), configured.clone()].into_iter().flatten());
    names.insert(home.bridge.clone());
    // These commands may hold a token, and no hook needs them.
    let (mut settings, defaults) = (home.settings.clone(), Settings::default());
    (settings.alerts, settings.reader) = (defaults.alerts, defaults.reader);
    let last = LastHome {
        names,
        named_in: configured.and(home.options.config_path().ok()),
        bridge: home.bridge.clone(),
        git_dir: home.git_dir.clone(),
        common_dir: home.common_dir.clone(),
        is_bare: home.is_bare,
        outbox: home.outbox.clone(),
        station: home.station.clone(),
        settings: settings.to_toml(),
    };
    if known.as_ref() != Some(&last) {
        let _ = files::cache(&home.state, FILE, &last);
    }
}

/// The home that `options` last led to. It does not touch the bridge, which may hang.
pub(crate) fn recall(options: &Options) -> Option<Home> {
    let Options { bridge, state_dir, .. } = options.with_salvaged_places();
    // Sound settings that name no bridge are not to be read as naming their last.
    let broken_file = options.config_path().ok().filter(|_| options.named_bridge().is_err());
    let is_meant = |last: &LastHome| match &bridge {
        Some(bridge) => last.names.contains(bridge),
        None => broken_file.is_some() && last.named_in == broken_file,
    };
    let states = files::list(&state_dir.or_else(|| usual_states().ok())?).into_iter();
    let meant = states.filter_map(|state| Some((files::load(&state.join(FILE)).filter(is_meant)?, state)));
    let (last, state) =
        meant.max_by_key(|(_, state)| state.join(FILE).metadata().and_then(|file| file.modified()).ok())?;
    last.into_home(options, state)
}

/// The home for a hook in `folder`. With it comes what is wrong, if it only stands in for the real one.
pub(crate) fn find_for_hook(options: &Options, folder: &Path) -> Result<(Home, Option<Error>)> {
    let places = options.with_salvaged_places();
    let in_folder = |find: fn(&Options) -> Result<Home>, options: &Options| {
        // With no bridge named anywhere, the session's own folder is the place to look.
        let bridge = places.bridge.is_none().then(|| folder.to_owned())?;
        find(&Options { bridge: Some(bridge), ..options.clone() }).ok().filter(Home::has_ledger)
    };
    let trouble = match Home::find(options).or_else(|error| in_folder(Home::find, options).ok_or(error)) {
        Ok(home) => return Ok(unless_unmounted(home, places.bridge.as_deref())),
        Err(trouble) => trouble,
    };
    let stand_in = recall(options).or_else(|| {
        let found = Home::without_user_settings(&places).ok();
        let found = found.filter(|home| places.bridge.is_some() || home.has_ledger());
        let found = found.or_else(|| in_folder(Home::without_user_settings, &places))?;
        recall(&Options { bridge: Some(found.bridge.clone()), ..places.clone() }).or(Some(found))
    });
    stand_in.map(|home| (home, Some(trouble.clone()))).ok_or(trouble)
}

/// An empty mount point inside another repository would pass for a folder of that one.
fn unless_unmounted(found: Home, named: Option<&Path>) -> (Home, Option<Error>) {
    let empty = named.filter(|named| *named != found.bridge && !found.is_bare && !found.has_ledger());
    match empty.and_then(|named| Some((named, recall(&found.options)?))) {
        Some((named, last)) if last.bridge.starts_with(&found.bridge) && last.bridge != found.bridge => {
            let message = format!("{} is no longer a git repository", named.display());
            (last, Some(Error::new(message, "put the bridge back")))
        }
        _ => (found, None),
    }
}
