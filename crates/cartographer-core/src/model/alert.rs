//! Something that needs the operator. An alert lasts as long as its cause does.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::Id;
use crate::base::text::{clean_line, count, shorten};

pub(crate) const EXAMPLES: usize = 3;

/// What sort of thing an alert is about. The most urgent come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AlertKind {
    /// Memory or the ledger changed without an operation.
    Integrity,
    /// What was read cannot be saved.
    Storage,
    /// The repository cannot be read.
    Bridge,
    /// A hook failed or ran out of time, and let the agent go on.
    Hook,
    /// Somebody is waiting on the operator.
    Waiting,
    /// A session should write its handoff.
    Context,
    /// A retired phrase is in use.
    Relapse,
    /// The operator had to say a fact again.
    Repeat,
    /// Stations disagree about a card.
    Contested,
    /// A routine stopped between two of its phases.
    Cycle,
    /// Nobody knows whether an action that is done once has happened.
    Once,
    /// A commit touched a protected path.
    Protected,
    /// A crew member committed outside their paths.
    Lane,
    /// A fact was promoted from an agent's shell.
    AgentVerdict,
    /// Some settings are not in force.
    Settings,
    /// A commit changed the bridge's settings.
    SettingsEdit,
    /// An operation is of a format that this version cannot read.
    Ledger,
    /// Verdicts are damaged, or not committed or pushed.
    Outbox,
    /// The remote refuses or hangs.
    Remote,
    /// A document or a commit was skipped.
    Unread,
    /// A transcript, or part of one, was not read.
    Transcript,
    /// The reader's command failed.
    Reader,
    /// Changes are noticed late.
    Watch,
    /// Search is incomplete.
    Index,
    /// The map or the memory folder cannot be written.
    Render,
    /// The catalog was damaged, and rebuilt.
    Catalog,
    /// The history was rewritten.
    History,
    /// The clock jumped.
    Clock,
    /// The alert command failed.
    Notifier,
    /// A handoff would mislead the next session.
    Drift,
    /// A crew member keeps working on one folder.
    Loop,
}

/// Something that needs the operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    /// The same for as long as the cause is.
    pub id: Id,
    /// What sort of thing is wrong.
    pub kind: AlertKind,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The bridge file to look at.
    pub path: Option<String>,
    /// It rests on a guess, so it is shown and nobody is notified.
    pub quiet: bool,
    /// Acknowledged or snoozed.
    pub silenced: bool,
    /// One id for each file, card or commit that it is about. A new one ends a dismissal.
    #[serde(default)]
    pub causes: Vec<Id>,
}

impl Alert {
    /// The same `subject` gives the same id, however the message changes.
    pub fn new(kind: AlertKind, subject: &str, message: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        let tidy = |text: &str| shorten(&clean_line(text), 500);
        let id = Id::of("alert/1", &[&kind.to_string(), subject]);
        Self {
            id,
            kind,
            message: tidy(message.as_ref()),
            remedy: tidy(remedy.as_ref()),
            path: None,
            quiet: false,
            silenced: false,
            causes: Vec::new(),
        }
    }

    /// One alert for all `examples` of a cause: "5 documents were skipped: a, b, c and 2 more". `None` without any.
    pub fn gathering(
        kind: AlertKind,
        noun: &str,
        what: &str,
        examples: &[String],
        remedy: &str,
    ) -> Option<Self> {
        let shown: Vec<String> = examples.iter().map(|example| shorten(example, 110)).collect();
        let message = format!("{} {what}: {}", count(examples.len(), noun), some_of(&shown, EXAMPLES));
        let alert = Self::new(kind, &examples.join(" "), message, remedy).caused_by(examples);
        (!examples.is_empty()).then_some(alert)
    }

    /// The same alert, with `keys` that tell its causes apart however they are worded.
    pub(crate) fn caused_by(self, keys: &[String]) -> Self {
        let kind = self.kind.to_string();
        Self { causes: keys.iter().map(|key| Id::of("cause", &[&kind, key])).collect(), ..self }
    }

    /// The same alert, pointing at a bridge file.
    pub fn at(self, path: &str) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }

    /// The bridge cannot be read, or what was read cannot be kept.
    pub fn stops_work(&self) -> bool {
        matches!(self.kind, AlertKind::Storage | AlertKind::Bridge)
    }

    /// Whether its id begins with `prefix`.
    pub fn is_named(&self, prefix: &str) -> bool {
        self.id.has_prefix(prefix)
    }
}

/// `a, b, c and 4 more`.
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}
