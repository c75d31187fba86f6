//! Who wrote a document, where, when and to whom, as far as the document itself says.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::address::{addresses, normalise_recipients, recipients};
use super::people::{
    captured, initials, is_capitals, is_name, is_person, is_station, leading_name, marked_name, split_first,
    tokens,
};
use super::{Document, dates};
use crate::base::text::pattern;
use crate::language::names::{self, title_case};

const AUTHOR_KEYS: [&str; 12] = [
    "from",
    "caught by",
    "captured by",
    "logged by",
    "recorded by",
    "filed by",
    "author",
    "written by",
    "by",
    "crew",
    "agent",
    "crew member",
];
/// A path with one of these words may name its author.
const SIGNED_FILES: [&str; 11] =
    ["wake", "mail", "status", "inbox", "handoff", "handoffs", "sheet", "board", "log", "logs", "relay"];
const MAX_HINTS: usize = 8;

static SIGNATURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[*_]*(?:—|–|--)\ ?[^A-Za-z0-9]*([A-Z][A-Za-zÀ-ɏ]+)(?:$|[,*_]| [^a-z])"));
static BY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?i-u:(?:filed |written )?by) [^A-Za-z]*([A-Za-z][A-Za-zÀ-ɏ]+)"));

/// A name in capitals may be a crew member or a station. Only the whole bridge can tell, so such
/// words are kept as hints for the roster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Byline {
    /// The author.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crew: Option<String>,
    /// Where it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    /// The document's own date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Date>,
    /// The recipients.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    /// The owner that the file name suggests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) owner: Option<String>,
    /// Words that may name the author or the station, likeliest first, joined by spaces.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) hints: String,
    /// Whom the document names as the one who rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) authority: Option<String>,
    /// The author is marked as an agent, by a glyph or a model.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_agent: bool,
    /// A field names the station, rather than a word in capitals suggesting it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_station_declared: bool,
    /// Those of the author, where the full name is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) initials: Option<String>,
}

impl Byline {
    pub(crate) fn read(document: &Document<'_>, subject: &str) -> Self {
        let header = &document.header;
        let title = header.title.as_deref().unwrap_or("");
        let parts = names::parts(document.path);
        let bylines: Vec<&str> = header
            .all(&AUTHOR_KEYS)
            .chain(header.all(&["filed", "", "session", "origin", "source", "date"]))
            .collect();
        let footer =
            document.text.trim_end().lines().next_back().filter(|line| line.len() < 80).unwrap_or("");
        let marked = bylines.iter().find_map(|line| marked_name(line));
        let crew = (header
            .all(&AUTHOR_KEYS)
            .find_map(|value| marked_name(value).or_else(|| leading_name(value))))
        .or_else(|| header.all(&[""]).find_map(|line| captured(&BY, line)))
        .or(marked)
        .or_else(|| {
            header.all(&["filed"]).find_map(|value| leading_name(value).filter(|name| !is_capitals(name)))
        })
        .or_else(|| captured(&SIGNATURE, footer))
        .or_else(|| marked_name(footer));

        let (senders, addressees) = addresses(&parts, title);
        let others = |word: &&str| is_name(word) && crew.is_none_or(|crew| !crew.eq_ignore_ascii_case(word));
        let declared_station = header
            .all(&["station", "station of origin", "machine", "host"])
            .find_map(|value| tokens(value).find(others));
        let station = declared_station.or_else(|| {
            bylines
                .iter()
                .flat_map(|line| tokens(line))
                .filter(others)
                .find(|word| is_station(word, crew.is_some()))
        });

        let mut hints: Vec<&str> =
            header.all(&AUTHOR_KEYS).flat_map(tokens).chain(senders.iter().copied()).collect();
        let owner = if senders.is_empty() {
            owner(&parts)
        } else {
            senders.iter().copied().rfind(|word| is_person(word))
        };
        let folder_owner = super::declared::folder_owner(document.path);
        // In the name of any other file, a word such as "network" is its subject.
        let is_dated = dates::find(&parts.join("_")).is_some() || dates::find(&parts.join("-")).is_some();
        let is_someones = is_dated
            || tokens(document.path).any(|word| SIGNED_FILES.contains(&word.to_lowercase().as_str()));
        if senders.is_empty() && is_someones {
            hints.extend(
                parts
                    .iter()
                    .rev()
                    .filter(|part| names::split_case(part).iter().filter(|word| word.len() > 1).count() == 1),
            );
        }
        // A folder of mail may be its recipient's, but one of handoffs is its writer's.
        if let [.., shelf, folder, _] = document.path.split('/').collect::<Vec<_>>()[..]
            && ["wake", "handoffs", "status"].contains(&shelf.to_lowercase().as_str())
        {
            hints.push(folder);
        }
        hints.extend(
            header
                .all(&["filed", "", "session", "origin"])
                .flat_map(tokens)
                .filter(|word| !word.starts_with(char::is_lowercase)),
        );
        hints.extend(subject_tail(subject));

        let listed: Vec<&str> = header.all(&["to", "recipients"]).take(1).flat_map(recipients).collect();
        let dated =
            |keys: &[&str]| header.all(keys).filter(|value| !value.contains('/')).find_map(dates::find);
        Self {
            crew: crew.map(title_case),
            station: station.map(str::to_uppercase),
            date: (dated(&["date", "filed", "written", "sent", "filed by"])
                .or_else(|| dates::find(&parts.join("_"))))
            .or_else(|| dates::find(title))
            .or_else(|| {
                header
                    .fields
                    .iter()
                    .filter(|(key, _)| key != "supersedes")
                    .find_map(|(_, value)| dates::find(value))
            }),
            to: normalise_recipients(if listed.is_empty() { addressees } else { listed }),
            owner: folder_owner.or(owner).map(title_case),
            hints: join_hints(hints),
            authority: header
                .all(&["authority", "operator", "requested by", "approved by"])
                .find_map(leading_name)
                .map(title_case),
            is_agent: crew.is_some()
                && (marked == crew || header.first(&["agent"]).and_then(leading_name) == crew),
            is_station_declared: declared_station.is_some(),
            initials: crew.and_then(|crew| header.all(&AUTHOR_KEYS).find_map(|value| initials(value, crew))),
        }
    }

    /// For a commit: `Fix the tide table | Heron DESK 041226`.
    pub(crate) fn of_subject(subject: &str) -> Self {
        let tail = subject_tail(subject);
        let crew = tail
            .iter()
            .copied()
            .find(|word| is_person(word) && !is_capitals(word))
            .filter(|_| tail.len() <= 3);
        let station = tail.iter().copied().find(|word| is_name(word) && is_station(word, crew.is_some()));
        let is_signed = station.is_some() || subject.rsplit('|').next().and_then(dates::find).is_some();
        let prefix = subject.split_once(':').map(|(prefix, _)| prefix).filter(|prefix| !prefix.contains(' '));
        Self {
            crew: crew.filter(|_| is_signed).map(title_case),
            station: station.map(str::to_owned),
            hints: join_hints(tail.into_iter().chain(prefix).collect()),
            ..Self::default()
        }
    }

    /// A byline that is known for certain.
    pub fn of(crew: Option<&str>, station: Option<&str>) -> Self {
        Self {
            crew: crew.map(str::to_owned),
            station: station.map(str::to_owned),
            is_station_declared: true,
            ..Self::default()
        }
    }
}

/// The part of a file name before its date, or after the word that says it is a handoff.
fn owner<'a>(parts: &[&'a str]) -> Option<&'a str> {
    let is_handoff = parts.iter().any(|part| ["wake", "sheet"].contains(&part.to_lowercase().as_str()));
    let date = parts.iter().position(|part| part.len() == 6 && dates::find(part).is_some());
    let before_date =
        parts[..date.unwrap_or(0)].last().copied().filter(|part| is_person(part) && !is_capitals(part));
    before_date.or_else(|| parts.iter().copied().find(|part| is_handoff && is_person(part)))
}

fn subject_tail(subject: &str) -> Vec<&str> {
    subject.rsplit_once('|').map_or_else(Vec::new, |(_, tail)| tokens(tail).take(6).collect())
}

fn join_hints(words: Vec<&str>) -> String {
    let mut hints: Vec<&str> = Vec::new();
    // `HeronO` in a session code is Heron on Opus.
    for word in words.into_iter().map(split_first).filter(|word| is_name(word)) {
        if hints.len() < MAX_HINTS && !hints.iter().any(|known| known.eq_ignore_ascii_case(word)) {
            hints.push(word);
        }
    }
    hints.join(" ")
}
