//! The settings, layered from TOML over the commented defaults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::base::globs::path_set;
use crate::base::pack::Pack;
use crate::base::text::{clean, clean_line};
use crate::base::{Error, Explain, Globs, Result};

/// Every setting with its default and a comment, as TOML.
pub const DEFAULT_SETTINGS: &str = include_str!("../../config/default.toml");
/// The name of the bridge's own settings file.
pub const BRIDGE_SETTINGS_FILE: &str = ".automap.toml";

/// What the bridge's own file may set. Any agent can write it, so no command or outside path.
const CONTENT_KEYS: [&str; 14] = [
    "boot_files",
    "cycles",
    "upkeep",
    "folders",
    "exclude",
    "operator",
    "curator",
    "stations",
    "crew",
    "cards",
    "rules",
    "map",
    "memory",
    "integrity",
];

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $visibility:vis $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name { $($(#[$attribute])* $visibility $field: $type,)* }
    )*};
}

tables! {
    /// `config/default.toml` explains each field.
    Settings {
        /// The repository.
        pub bridge: Option<PathBuf>,
        /// Holds a private folder for each bridge.
        pub state_dir: Option<PathBuf>,
        /// This machine's name.
        pub station: Option<String>,
        /// The folders whose documents are read.
        pub folders: Vec<String>,
        /// What is left out of those.
        pub exclude: Globs,
        pub(crate) operator: Option<String>,
        /// The station that commits the memory files.
        pub curator: Option<String>,
        pub(crate) stations: Vec<String>,
        pub(crate) crew: BTreeMap<String, Member>,
        pub(crate) cards: CardSettings,
        pub(crate) rules: Pack,
        /// When the map is drawn.
        pub map: MapSettings,
        /// Which transcripts are read.
        pub sessions: SessionSettings,
        /// What is fetched and published.
        pub sync: SyncSettings,
        /// Who reads the prompts, beside the rules.
        pub reader: ReaderSettings,
        /// Who is told of alerts.
        pub alerts: AlertSettings,
        pub(crate) memory: MemorySettings,
        pub(crate) integrity: IntegritySettings,
        /// The model for search by meaning.
        pub search: SearchSettings,
        pub(crate) boot_files: Vec<String>,
        pub(crate) cycles: BTreeMap<String, Vec<String>>,
        pub(crate) upkeep: UpkeepSettings,
    }
    /// `[upkeep]`.
    UpkeepSettings {
        pub(crate) boot_bytes: u64,
        pub(crate) boot_days: u32,
        pub(crate) stall_minutes: u32,
        pub(crate) identity_days: u32,
        /// A yield waits for the operator.
        pub(crate) confirm_lace: bool,
    }
    /// One entry of the roster.
    Member {
        #[serde(default)] pub(crate) aliases: Vec<String>,
        #[serde(default)] pub(crate) lanes: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")] pub(crate) role: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] pub(crate) boot_files: Vec<String>,
    }
    /// `[cards]`.
    CardSettings {
        pub(crate) threshold: f64,
        pub(crate) stage_phases: bool,
        pub(crate) compression_days: u32,
    }
    /// `[map]`.
    MapSettings {
        /// When the daemon ticks, in crontab syntax.
        pub schedule: String,
        pub(crate) idle_minutes: u32,
        pub(crate) silent_hours: u32,
    }
    /// `[sessions]`.
    SessionSettings {
        /// Folders of transcripts.
        pub paths: Vec<PathBuf>,
        /// If any are given, only sessions in these folders are read.
        pub projects: Vec<PathBuf>,
        pub(crate) threshold: f64,
        pub(crate) max_hours: u32,
        pub(crate) windows: BTreeMap<String, u64>,
        pub(crate) crew_by_model: BTreeMap<String, String>,
        /// Whose a session is, by its folder.
        pub crew_by_folder: BTreeMap<PathBuf, String>,
    }
    /// `[sync]`.
    SyncSettings {
        /// Fetch on each tick.
        pub fetch: bool,
        /// Push a heartbeat on each tick.
        pub publish: bool,
        /// Deliver each verdict as it is given.
        pub push_verdicts: bool,
        /// Further branches to read.
        pub branches: Vec<String>,
        /// The time limit of a fetch or a push.
        pub timeout_seconds: u32,
    }
    /// `[reader]`.
    ReaderSettings {
        pub(crate) presets: Vec<crate::base::preset::Preset>,
        /// The user's own reader: a program and its arguments.
        pub command: Vec<String>,
        pub(crate) any_agent: bool,
        /// The reader also gets the bridge's documents, and instruction files.
        pub documents: bool,
        /// For each preset, a model other than its client's usual one.
        pub models: BTreeMap<String, String>,
        /// The model that the preset `ollama` runs.
        pub ollama_model: String,
        /// Agents may ask for batches over MCP.
        pub mcp: bool,
        /// How many batches the daemon gives out in a day.
        pub batches_per_day: usize,
        /// The time limit for one batch.
        pub timeout_seconds: u32,
    }
    /// `[alerts]`.
    AlertSettings {
        /// A program and its arguments, which gets each new alert.
        pub command: Vec<String>,
    }
    /// `[memory]`.
    MemorySettings {
        pub(crate) index_bytes: usize,
        pub(crate) index_lines: usize,
        pub(crate) stale_days: u32,
    }
    /// `[integrity]`.
    IntegritySettings {
        pub(crate) protected: Vec<String>,
    }
    /// `[search]`.
    SearchSettings {
        /// A model's name or folder; empty turns it off.
        pub model: String,
    }
}

impl Default for Settings {
    fn default() -> Self {
        toml::from_str(DEFAULT_SETTINGS).expect("the built-in defaults are valid")
    }
}

impl Settings {
    /// These settings with `text` laid over them. `origin` names the text in an error.
    pub fn with(&self, text: &str, origin: &str) -> Result<Self> {
        self.overlay(parse(text, origin)?, origin)
    }

    /// These settings with a rule pack added. `text` is a pack, or a settings file with `[rules]`.
    pub fn with_pack(&self, text: &str, origin: &str) -> Result<Self> {
        let mut pack = parse(text, origin)?;
        let rules = pack.remove("rules").unwrap_or(Value::Table(pack));
        self.overlay(Table::from_iter([("rules".to_owned(), rules)]), origin)
    }

    /// [`Self::with`] for the bridge's own file. Also gives the keys that it may not set.
    pub fn with_bridge_file(&self, text: &str, origin: &str) -> Result<(Self, Vec<String>)> {
        let (content, barred): (Table, Table) =
            parse(text, origin)?.into_iter().partition(|(key, _)| CONTENT_KEYS.contains(&key.as_str()));
        Ok((self.overlay(content, origin)?, barred.keys().map(|key| clean_line(key)).collect()))
    }

    fn overlay(&self, layer: Table, origin: &str) -> Result<Self> {
        let remedy = format!("mend {origin}; `automap settings --defaults` shows every setting");
        let mut table = Table::try_from(self).explain("cannot combine the settings", &remedy)?;
        merge(&mut table, layer);
        let problem = |cause: String| {
            Error::new(format!("bad setting in {origin}: {}", clean_line(cause.trim())), &remedy)
        };
        let settings: Self = table.try_into().map_err(|error| problem(error.to_string()))?;
        settings.validate().map_err(problem)?;
        Ok(settings)
    }

    fn validate(&self) -> Result<(), String> {
        let require = |holds: bool, rule: &str| if holds { Ok(()) } else { Err(rule.to_owned()) };
        require((0.0..=1.0).contains(&self.cards.threshold), "`cards.threshold` must be from 0 to 1")?;
        require(
            (1.0..=100.0).contains(&self.sessions.threshold),
            "`sessions.threshold` is a percentage, from 1 to 100",
        )?;
        require(self.sessions.windows.values().all(|size| *size > 0), "`sessions.windows` must be above 0")?;
        require(self.sync.timeout_seconds > 0, "`sync.timeout_seconds` must be above 0")?;
        require(self.reader.timeout_seconds > 0, "`reader.timeout_seconds` must be above 0")?;
        require(self.memory.index_bytes >= 1000, "`memory.index_bytes` must be at least 1000")?;
        require(self.memory.index_lines >= 10, "`memory.index_lines` must be at least 10")?;
        let boot_files = self.crew.values().flat_map(|member| &member.boot_files).chain(&self.boot_files);
        let folders = self.folders.iter().map(|path| ("folders", path));
        for (key, path) in folders.chain(boot_files.map(|path| ("boot_files", path))) {
            let inside = !path.starts_with(['/', '~']) && path.split('/').all(|part| part != "..");
            require(inside, &format!("`{key}` has `{path}`, which is outside the bridge"))?;
        }
        for (name, phases) in &self.cycles {
            let is_repeated = |(at, phase): (usize, &String)| {
                phases[..at].iter().any(|earlier| earlier.eq_ignore_ascii_case(phase))
            };
            let valid = !phases.is_empty() && !phases.iter().enumerate().any(is_repeated);
            require(valid, &format!("`cycles.{name}` needs at least one phase, and each only once"))?;
        }
        for branch in &self.sync.branches {
            let plain = branch.chars().all(|c| c.is_alphanumeric() || "/*._-".contains(c));
            let valid = plain && !branch.is_empty() && branch.matches('*').count() <= 1;
            require(valid, &format!("`sync.branches` has `{branch}`; write a name with at most one `*`"))?;
        }
        let names = self.crew.keys().chain(&self.stations).chain(&self.operator).chain(&self.curator);
        for name in names.chain(&self.station).chain(self.cycles.keys()).chain(self.cycles.values().flatten())
        {
            let valid = !name.trim().is_empty() && name.len() <= 64 && clean_line(name) == *name;
            require(valid, &format!("`{name}` is not a name: use 1 to 64 ordinary characters"))?;
        }
        let mut lists = self.crew.values().map(|member| &member.lanes).chain([&self.integrity.protected]);
        lists.try_for_each(|patterns| path_set(patterns).map(drop).map_err(|error| error.to_string()))
    }

    /// Whether a bridge path lies in `folders`, whatever `exclude` says.
    pub fn is_in_folders(&self, path: &str) -> bool {
        self.folders.iter().any(|folder| crate::base::globs::lies_in(path, folder))
    }

    /// Whether `[crew]` names anybody.
    pub fn has_roster(&self) -> bool {
        !self.crew.is_empty()
    }

    /// Whether two names are one crew member's, by the roster's aliases.
    pub fn is_same_crew(&self, one: &str, other: &str) -> bool {
        let is_both = |(name, member): (&String, &Member)| {
            [one, other]
                .iter()
                .all(|it| member.aliases.iter().chain([name]).any(|own| own.eq_ignore_ascii_case(it)))
        };
        one.eq_ignore_ascii_case(other) || self.crew.iter().any(is_both)
    }

    /// Whether `[rules]` adds or switches off anything.
    pub fn has_own_rules(&self) -> bool {
        self.rules != Pack::default()
    }

    /// These settings as the text of a settings file.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).unwrap_or_default()
    }

    pub(crate) fn member(&self, crew: &str) -> Option<&Member> {
        self.crew.iter().find(|(name, _)| name.eq_ignore_ascii_case(crew)).map(|(_, member)| member)
    }

    pub(crate) fn is_rule_off(&self, id: &str) -> bool {
        self.rules.off.iter().any(|off| off == id)
    }

    /// The crew member that a session's model, or else its folder, stands for.
    pub fn crew_for(&self, model: Option<&str>, folder: Option<&Path>) -> Option<&str> {
        let model = model.unwrap_or("").to_lowercase();
        let by_model =
            self.sessions.crew_by_model.iter().filter(|(part, _)| model.contains(&part.to_lowercase()));
        let by_folder = || {
            self.sessions
                .crew_by_folder
                .iter()
                .rfind(|(parent, _)| folder.is_some_and(|folder| folder.starts_with(parent)))
        };
        by_model
            .max_by_key(|(part, _)| part.len())
            .map(|(_, crew)| crew)
            .or_else(|| Some(by_folder()?.1))
            .map(String::as_str)
    }

    /// Changes whenever the same transcripts would give other cards.
    pub fn hearing_recipe(&self) -> String {
        format!("{:?}", (&self.rules, self.cards.threshold))
    }

    /// Changes whenever the same history would give other cards.
    pub fn recipe(&self) -> String {
        format!(
            "{:?}",
            (
                &self.folders,
                &self.exclude,
                &self.rules,
                self.cards.threshold,
                self.sessions.threshold,
                self.reader.documents
            )
        )
    }
}

fn parse(text: &str, origin: &str) -> Result<Table> {
    text.parse().map_err(|error: toml::de::Error| {
        Error::new(
            format!("{origin} is not valid TOML: {}", clean(error.to_string().trim())),
            format!("mend {origin}"),
        )
    })
}

fn merge(base: &mut Table, layer: Table) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(more)) => merge(inner, more),
            // A user's rules add to the bridge's.
            (Some(Value::Array(rules)), Value::Array(more)) if key == "rule" => rules.extend(more),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bridge_file_describes_content_only() {
        let text =
            "curator = 'DESK'\nstate_dir = '/x'\n[alerts]\ncommand = ['sh']\n[sessions]\npaths = ['/']";
        let (settings, barred) = Settings::default().with_bridge_file(text, "it").unwrap();
        assert_eq!(settings, Settings { curator: Some("DESK".into()), ..Settings::default() });
        assert_eq!(barred.len(), 3);
    }

    #[test]
    fn a_bad_setting_is_named() {
        for (text, named) in [
            ("[map]\nshedule = ''", "shedule"),
            ("[cards]\nthreshold = 'high'", "cards.threshold"),
            ("folders = ['../x']", "../x"),
            ("[map", "line 1"),
        ] {
            let error = Settings::default().with(text, "config.toml").unwrap_err();
            assert!(error.message.contains(named) && error.message.contains("config.toml"), "{error}");
        }
    }
}
