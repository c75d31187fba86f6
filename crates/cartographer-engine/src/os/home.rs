//! Finds the bridge, its settings and its state folder.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cartographer_core::base::settings::BRIDGE_SETTINGS_FILE;
use cartographer_core::base::text::{clean_line, slug};
use cartographer_core::base::{Error, Explain, Id, Result, Settings};
use cartographer_core::model::fact::MEMORY_FOLDER;
use cartographer_core::model::ledger::LEDGER_FOLDER;
use cartographer_core::read::discovery::{self, AgentFolder};
use cartographer_core::read::rules::Rules;
use etcetera::BaseStrategy;

use crate::os::files::{self, DISK_REMEDY};
use crate::os::git::{Repo, Tips};
use crate::os::options::{Options, absolute, directories, settings_text};
use crate::os::schedule::Schedule;

/// Says which repository a state folder belongs to.
const OWNER_FILE: &str = "bridge";

pub(crate) const LAST_GOOD_FILE: &str = "bridge-settings.toml";

/// One bridge, with its state folder and the settings in force.
#[derive(Clone, Debug)]
pub struct Home {
    /// What the command line said.
    pub options: Options,
    /// The work tree, or a bare repository's folder.
    pub bridge: PathBuf,
    /// The work tree's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that linked work trees share.
    pub common_dir: PathBuf,
    /// It has no work tree.
    pub is_bare: bool,
    /// This bridge's private folder.
    pub state: PathBuf,
    /// Linked work trees come and go, so they use the main one's outbox.
    pub(crate) outbox: PathBuf,
    /// This machine's name.
    pub station: String,
    /// Every layer of settings, combined.
    pub settings: Settings,
    /// Tells whether two processes would answer alike.
    pub(crate) settings_digest: Id,
    /// When the daemon ticks.
    pub schedule: Schedule,
    /// Keys that the bridge's own file may not set.
    pub(crate) ignored_keys: Vec<String>,
    /// Why that file is not in force. Any agent can break it, so its last good text stands in.
    pub bridge_file_error: Option<Error>,
    /// The user's file as it was read, so that a change to the bridge's file reloads only that.
    pub(crate) user_text: String,
}

/// The bridge's own settings over the defaults, and the keys that it may not set.
fn bridge_layer(bytes: &[u8], origin: &str) -> Result<(Settings, Vec<String>)> {
    if bytes.is_empty() {
        return Ok(Default::default());
    }
    let (settings, ignored) = Settings::default().with_bridge_file(&settings_text(bytes, origin)?, origin)?;
    let usable = settings
        .map
        .schedule
        .parse::<Schedule>()
        .and_then(|_| settings.has_own_rules().then(|| Rules::new(&settings)).transpose());
    usable
        .map(|_| (settings, ignored))
        .map_err(|error| Error::new(format!("bad setting in {origin}: {error}"), error.remedy.clone()))
}

/// The folder that holds each bridge's state, unless another is named.
pub(crate) fn usual_states() -> Result<PathBuf> {
    directories().map(|xdg| xdg.state_dir().unwrap_or(xdg.data_dir()).join("automap"))
}

fn digest(mut settings: Settings) -> Id {
    settings.bridge = None;
    settings.state_dir = None;
    settings.station = None;
    Id::of("settings", &[&settings.to_toml()])
}

impl Options {
    /// The settings for a command that needs no bridge; with one at hand, its rules apply too.
    pub fn settings(&self) -> Result<Settings> {
        let own = self.over(&Settings::default(), &self.user_text()?)?;
        let has_bridge =
            self.bridge.is_some() || Repo::discover(own.bridge.as_deref().unwrap_or(Path::new("."))).is_ok();
        if has_bridge { Ok(Home::find(self)?.settings) } else { Ok(own) }
    }
}

impl Home {
    /// Reads, and writes nothing.
    pub fn find(options: &Options) -> Result<Self> {
        Self::with_user_text(options, options.user_text()?)
    }

    /// The home of `options.bridge` as if the user had no settings.
    pub(crate) fn without_user_settings(options: &Options) -> Result<Self> {
        Self::layered(options, |base| Ok(base.clone()))
    }

    /// The same home after a change to the bridge's own settings.
    pub(crate) fn with_bridge_file_reread(&self) -> Result<Self> {
        Self::with_user_text(
            &Options { bridge: Some(self.bridge.clone()), ..self.options.clone() },
            self.user_text.clone(),
        )
    }

    fn with_user_text(options: &Options, user_text: String) -> Result<Self> {
        let home = Self::layered(options, |base| options.over(base, &user_text))?;
        Ok(Self { user_text, ..home })
    }

    /// `with_own` lays the user's settings over others.
    fn layered(options: &Options, with_own: impl Fn(&Settings) -> Result<Settings>) -> Result<Self> {
        let own = with_own(&Settings::default())?;
        let own_has_rules = own.has_own_rules();
        let repo = Repo::discover(
            &options
                .bridge
                .as_deref()
                .map(absolute)
                .or(own.bridge)
                .unwrap_or_else(|| absolute(Path::new("."))),
        )?;
        let (bridge, git_dir, common_dir) = repo.folders();
        let states =
            options.state_dir.as_deref().map(absolute).or(own.state_dir).map_or_else(usual_states, Ok)?;
        let state_of = |bridge: &Path| {
            let name = slug(&bridge.file_name().unwrap_or_default().to_string_lossy(), 24);
            states.join(format!("{name}-{}", Id::of("bridge", &[&bridge.to_string_lossy()]).short()))
        };
        let main_tree = if git_dir == common_dir {
            &bridge
        } else {
            common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(&common_dir)
        };
        let origin = bridge.join(BRIDGE_SETTINGS_FILE).display().to_string();
        let read = bridge_layer(&repo.bridge_settings(), &origin);
        let last_good = || {
            bridge_layer(&fs::read(state_of(&bridge).join(LAST_GOOD_FILE)).unwrap_or_default(), &origin)
                .unwrap_or_default()
        };
        let (shared, ignored_keys) = read.clone().unwrap_or_else(|_| last_good());
        let settings = with_own(&shared)?;
        if own_has_rules {
            Rules::new(&settings)?;
        }
        let host = clean_line(
            rustix::system::uname().nodename().to_string_lossy().split('.').next().unwrap_or("station"),
        );
        Ok(Self {
            options: options.clone(),
            state: state_of(&bridge),
            outbox: state_of(main_tree).join("outbox"),
            bridge_file_error: read.err(),
            station: settings.station.clone().unwrap_or(host),
            schedule: settings.map.schedule.parse()?,
            settings_digest: digest(settings.clone()),
            is_bare: repo.is_bare(),
            bridge,
            git_dir,
            common_dir,
            settings,
            ignored_keys,
            user_text: String::new(),
        })
    }

    /// Creates the state folder, or takes over the one that this bridge had before it was moved.
    pub(crate) fn prepare_state(&self) -> Result<()> {
        if self.state.join(OWNER_FILE).exists() {
            return Ok(());
        }
        let identity = fs::metadata(&self.git_dir)
            .map(|folder| format!("{} {} {:?}", folder.dev(), folder.ino(), folder.created().ok()))
            .unwrap_or_default();
        let was_ours = |folder: &PathBuf| {
            let owner = fs::read_to_string(folder.join(OWNER_FILE)).unwrap_or_default();
            owner.split_once('\n').is_some_and(|(theirs, path)| {
                theirs == identity && theirs.contains("Some") && !Path::new(path).exists()
            })
        };
        if let Some(earlier) =
            self.state.parent().map(files::list).unwrap_or_default().into_iter().find(was_ours)
        {
            fs::rename(earlier, &self.state)
                .explain("cannot take over the moved bridge's state", DISK_REMEDY)?;
        }
        files::private_folder(&self.state)?;
        files::replace(
            &self.state.join(OWNER_FILE),
            format!("{identity}\n{}", self.bridge.display()).as_bytes(),
        )
    }

    pub(crate) fn repo(&self) -> Result<Repo> {
        Repo::open(&self.bridge)
    }

    pub(crate) fn tips(&self, repo: &Repo) -> Tips {
        repo.tips(&self.settings.sync.branches)
    }

    /// Where hooks leave word for the service.
    pub fn spool(&self) -> PathBuf {
        self.state.join("spool")
    }

    /// Whether it is the bridge that `setup` makes for one person.
    pub fn is_private(&self) -> bool {
        Options::private_bridge().is_ok_and(|path| path.canonicalize().is_ok_and(|path| path == self.bridge))
    }

    /// Where the map and the memory folder go.
    pub fn render_root(&self) -> &Path {
        if self.is_bare { &self.state } else { &self.bridge }
    }

    /// A work tree without a commit yet.
    pub fn is_new(&self) -> bool {
        !self.is_bare && self.repo().is_ok_and(|repo| repo.head().is_none())
    }

    /// Whether the work tree has a ledger folder.
    pub fn has_ledger(&self) -> bool {
        self.bridge.join(LEDGER_FOLDER).exists()
    }

    /// Whether this is the station that commits the memory files.
    pub fn is_curator(&self) -> bool {
        self.settings.curator.as_ref().is_some_and(|curator| curator.eq_ignore_ascii_case(&self.station))
    }

    /// Whether `path` is a text document in one of the folders that are read.
    pub(crate) fn is_document(&self, path: &str) -> bool {
        files::is_named_as_text(path) && self.is_in_folders(path)
    }

    /// Whether `path` declares the team. Such a file is read for that alone, even outside `folders`.
    pub(crate) fn is_team_file(&self, path: &str) -> bool {
        cartographer_core::read::document::may_declare(path) && !self.settings.exclude.is_match(path)
    }

    /// Whether a retired phrase in `path` is a relapse. That goes for scripts too.
    pub(crate) fn is_watched(&self, path: &str) -> bool {
        let is_own = [LEDGER_FOLDER, MEMORY_FOLDER].iter().any(|folder| files::is_under(path, folder));
        self.is_in_folders(path) && !is_own && path != BRIDGE_SETTINGS_FILE
    }

    fn is_in_folders(&self, path: &str) -> bool {
        self.settings.is_in_folders(path) && !self.settings.exclude.is_match(path)
    }

    /// The places outside `folders` where agents seem to write, going by the files in HEAD.
    pub fn agent_folders(&self) -> Result<Vec<AgentFolder>> {
        let paths = self.repo()?.paths_in_head();
        Ok(discovery::agent_folders(paths.iter().map(String::as_str), &self.settings))
    }
}
