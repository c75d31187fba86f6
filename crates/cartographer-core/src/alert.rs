//! Something that needs the operator. An alert lasts as long as its cause does.

use serde::{Deserialize, Serialize};

use crate::Id;
use crate::text::{clean_line, shorten};
use crate::word_enum::words;

words! {
    /// In order of rank.
    AlertKind {
        Integrity = "integrity",
        Storage = "storage",
        Bridge = "bridge",
        Context = "context",
        Relapse = "relapse",
        Contested = "contested",
        Protected = "protected",
        Lane = "lane",
        AgentVerdict = "agent-verdict",
        Settings = "settings",
        SettingsEdit = "settings-edit",
        Ledger = "ledger",
        Outbox = "outbox",
        Remote = "remote",
        Unread = "unread",
        Transcript = "transcript",
        Watch = "watch",
        Index = "index",
        Render = "render",
        Catalog = "catalog",
        History = "history",
        Clock = "clock",
        Notifier = "notifier",
        Drift = "drift",
        Loop = "loop",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    pub id: Id,
    pub kind: AlertKind,
    pub message: String,
    pub remedy: String,
    /// The bridge file to look at.
    pub path: Option<String>,
    /// It rests on a guess, so it is shown and nobody is notified.
    pub quiet: bool,
    /// Acknowledged or snoozed.
    pub silenced: bool,
}

impl Alert {
    /// The same `subject` gives the same id, however the message changes.
    pub fn new(kind: AlertKind, subject: &str, message: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        let tidy = |text: &str| shorten(&clean_line(text), 400);
        let id = Id::of("alert/1", &[&kind.to_string(), subject]);
        Self {
            id,
            kind,
            message: tidy(message.as_ref()),
            remedy: tidy(remedy.as_ref()),
            path: None,
            quiet: false,
            silenced: false,
        }
    }

    pub fn at(self, path: &str) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }

    /// The bridge cannot be read, or what was read cannot be kept.
    pub fn stops_work(&self) -> bool {
        matches!(self.kind, AlertKind::Storage | AlertKind::Bridge)
    }

    pub fn is_named(&self, prefix: &str) -> bool {
        self.id.has_prefix(prefix)
    }
}

/// `a, b, c and 4 more`.
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}
