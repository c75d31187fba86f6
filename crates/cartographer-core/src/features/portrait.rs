//! A snapshot of who a crew member is, as lines that each name their source.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Settings;
use crate::base::text::{RENDER_MARK, markdown, marked};
use crate::base::time::{DAY, age, clock};

/// One statement about a crew member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// What it says.
    pub text: String,
    /// The file, commit or fact that it comes from.
    pub source: String,
}

impl Line {
    pub(crate) fn new(text: impl Into<String>, source: impl Into<String>) -> Self {
        Self { text: text.into(), source: source.into() }
    }
}

/// A crew member at one time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portrait {
    /// Their name.
    pub crew: String,
    /// When it was taken.
    pub taken: Timestamp,
    /// What they are for.
    pub role: Vec<Line>,
    /// The values and preferences that their own files declare.
    #[serde(default)]
    pub values: Vec<Line>,
    /// What they are doing.
    pub work: Vec<Line>,
    /// The facts that hold for them above all.
    pub corrections: Vec<Line>,
    /// Whom they write to and hear from.
    pub relations: Vec<Line>,
}

/// A portrait, and how it differs from the one before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// The present.
    #[serde(flatten)]
    pub portrait: Portrait,
    /// When the snapshot was taken that it is compared with.
    pub since: Option<Timestamp>,
    /// What is new, and what has gone.
    pub changes: Vec<Line>,
}

/// Each crew member's last two snapshots, the newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Album(BTreeMap<String, Vec<Portrait>>);

impl Album {
    pub(crate) fn of(&self, crew: &str) -> &[Portrait] {
        self.0.get(&crew.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// Whether it is time for a new snapshot.
    pub fn is_due(&self, crew: &str, settings: &Settings, now: Timestamp) -> bool {
        self.of(crew)
            .first()
            .is_none_or(|last| age(last.taken, now) >= i64::from(settings.upkeep.identity_days) * DAY)
    }

    /// Adds one.
    pub fn keep(&mut self, portrait: Portrait) {
        let kept = self.0.entry(portrait.crew.to_lowercase()).or_default();
        kept.insert(0, portrait);
        kept.truncate(2);
    }
}

impl Portrait {
    fn sections(&self) -> [(&'static str, &[Line]); 5] {
        [
            ("Role", &self.role),
            ("Values and preferences", &self.values),
            ("Current work", &self.work),
            ("Standing corrections", &self.corrections),
            ("Relations", &self.relations),
        ]
    }

    fn lines_beyond<'a>(&'a self, other: &'a Self, label: &'a str) -> impl Iterator<Item = Line> {
        let pairs = self.sections().into_iter().zip(other.sections());
        let own = pairs.flat_map(|((_, ours), (_, theirs))| {
            ours.iter().filter(|line| theirs.iter().all(|it| it.text != line.text))
        });
        own.map(move |line| Line::new(format!("{label}: {}", line.text), &line.source))
    }

    /// Compares it with the newest of the `earlier` snapshots that differs.
    pub(crate) fn against(self, earlier: &[Self]) -> Identity {
        let compare = |old: &Self| {
            (
                Some(old.taken),
                self.lines_beyond(old, "New").chain(old.lines_beyond(&self, "No longer")).collect::<Vec<_>>(),
            )
        };
        let differing = earlier.iter().map(compare).find(|(_, changes)| !changes.is_empty());
        let (since, changes) = differing.unwrap_or((earlier.get(1).map(|old| old.taken), Vec::new()));
        Identity { portrait: self, since, changes }
    }
}

impl Identity {
    fn written(&self, escape: fn(&str) -> String) -> String {
        let since = format!("Changed since {}", self.since.map_or("the last snapshot".into(), clock));
        let section = |(heading, lines): (&str, &[Line])| {
            let listed: String = lines
                .iter()
                .map(|line| format!("\n- {} ({})", escape(&line.text), escape(&line.source)))
                .collect();
            format!("\n\n## {heading}{}", if lines.is_empty() { "\nNothing is on record." } else { &listed })
        };
        let sections: String =
            self.portrait.sections().into_iter().chain([(&*since, &self.changes[..])]).map(section).collect();
        format!("# {}, {}{sections}", escape(&self.portrait.crew), clock(self.portrait.taken))
    }

    /// For a terminal or an agent.
    pub fn text(&self) -> String {
        marked(&self.written(str::to_owned))
    }

    /// For its file.
    pub fn markdown(&self) -> String {
        format!("{}\n\n{RENDER_MARK} identity -->\n", self.written(|text| markdown(text).to_string()))
    }
}
