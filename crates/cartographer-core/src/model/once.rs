//! What is known of an action that must happen only once, whichever station does it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::text::{CommandLine, as_code, clean_json, clean_line, shorten};
use crate::base::time::{MINUTE, age, ago, clock};
use crate::base::{Id, Settings};
use crate::model::alert::{Alert, AlertKind};

const LONGEST_SHOWN_KEY: usize = 200;
const SHOWN_ID_DIGITS: usize = 12;

/// A hash of the whole key. Keys that are shown alike differ in it. It names stored refs, so it is frozen.
pub fn id_of(key: &str) -> String {
    blake3::hash(key.as_bytes()).to_hex()[..32].to_owned()
}

fn shown(key: &str) -> String {
    shorten(&clean_line(key), LONGEST_SHOWN_KEY)
}

/// Where a key stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    /// Nobody has it: it is new, or its command failed, or the operator has freed it.
    Free,
    /// A station is running its command.
    Running,
    /// Its command succeeded.
    Done,
    /// Its run was killed, so the action may or may not have happened.
    Doubt,
    /// It was done, for a time that has passed.
    Expired,
}

/// The latest word on a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The key, without private text and with any secret masked.
    pub key: String,
    /// [`id_of`] the key as it was given.
    #[serde(default)]
    pub id: String,
    /// Where it stands.
    pub state: State,
    /// The station that ran the command.
    pub station: String,
    /// When it came to stand so.
    pub at: Timestamp,
    /// When it stops being done.
    pub until: Option<Timestamp>,
    /// The same for all records of one run, and for no others.
    pub run: Id,
    /// The clone that the run began in, since two may share a station's name.
    pub clone: Id,
    /// A station that did it too, while one of the two was offline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also_on: Option<String>,
}

impl Record {
    /// The claim with which a run begins.
    pub fn claim(
        key: &str,
        station: &str,
        clone: Id,
        run: Id,
        at: Timestamp,
        until: Option<Timestamp>,
    ) -> Self {
        let (id, key, station) = (id_of(key), shown(key), station.to_owned());
        Self { key, id, state: State::Running, station, at, until, run, clone, also_on: None }
    }

    /// Reads one that any station may have written for the key with this `id`.
    pub fn parse(id: &str, json: &str) -> Option<Self> {
        let record: Self = clean_json(json).ok()?;
        Some(Self {
            key: shown(&record.key),
            id: id.to_owned(),
            station: shorten(&record.station, 64),
            ..record
        })
    }

    /// Whether both tell of one moment of one run.
    pub fn is_same_event(&self, other: &Self) -> bool {
        (self.run, self.state, self.at) == (other.run, other.state, other.at)
    }

    /// The id to show, where the key as it is shown is not the one that was given.
    fn needed_id(&self) -> Option<&str> {
        (id_of(&self.key) != self.id).then(|| self.id.get(..SHOWN_ID_DIGITS).unwrap_or(&self.id))
    }

    /// The same run, at a later stage.
    pub fn then(&self, state: State, at: Timestamp) -> Self {
        Self { state, at, ..self.clone() }
    }

    /// With expiry taken into account.
    pub fn as_of(self, now: Timestamp) -> Self {
        let has_expired = self.state == State::Done && self.until.is_some_and(|until| until <= now);
        Self { state: if has_expired { State::Expired } else { self.state }, ..self }
    }

    /// Whether its command may be run.
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Free | State::Expired)
    }

    /// Where it stands, in words.
    pub fn summary(&self, now: Timestamp) -> String {
        let (station, when) = (&self.station, ago(self.at, now));
        let also = self.also_on.as_ref().map(|other| format!(" and on {other}")).unwrap_or_default();
        let until = self.until.map(|until| format!(", until {}", clock(until))).unwrap_or_default();
        let standing = match self.state {
            State::Free => "is not done".to_owned(),
            State::Running => format!("is being run on {station}, since {}", clock(self.at)),
            State::Done => format!("was done on {station}{also}, {when}{until}"),
            State::Doubt => format!(
                "is in doubt: its run on {station} was cut off, and may or may not have had its effect"
            ),
            State::Expired => format!("was done on {station} {when}, and has expired"),
        };
        match self.needed_id() {
            Some(id) if self.key.is_empty() => format!("id {id} {standing}"),
            Some(id) => format!("{} (id {id}) {standing}", as_code(&self.key)),
            None => format!("{} {standing}", as_code(&self.key)),
        }
    }

    /// How the operator settles it.
    pub fn remedy(&self) -> String {
        let once = CommandLine::new("automap once");
        // Any other key would make the command hard to read, or to edit.
        let is_plain = self.key.starts_with(char::is_alphanumeric)
            && self.key.chars().all(|c| c.is_alphanumeric() || " -_./".contains(c));
        let named = if is_plain && self.needed_id().is_none() {
            once.operand(&self.key)
        } else {
            once.option("id", self.id.get(..SHOWN_ID_DIGITS).unwrap_or(&self.id))
        };
        let done = named.flag("--settle done");
        format!("the operator finds out whether it happened, and runs `{done}`, or `--settle again`")
    }

    pub(crate) fn alert(&self, settings: &Settings, now: Timestamp) -> Option<Alert> {
        let is_overdue = self.state == State::Running
            && age(self.at, now) > i64::from(settings.upkeep.stall_minutes) * MINUTE;
        let remedy = match self.state {
            State::Done if self.also_on.is_some() => {
                "it has happened twice; tell whoever that concerns, then `automap ack` this alert".to_owned()
            }
            state if state == State::Doubt || is_overdue => self.remedy(),
            _ => return None,
        };
        Some(Alert::new(
            AlertKind::Once,
            &format!("{} {}", self.run, self.also_on.is_some()),
            format!("The action {}", self.summary(now)),
            remedy,
        ))
    }
}
