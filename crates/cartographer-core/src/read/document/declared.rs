//! The members whom a team's own files name.

use serde::{Deserialize, Serialize};

use super::blocks::Shape;
use super::{Document, field};
use crate::base::text::{plain, shorten, table_cells};
use crate::language::names;
use crate::read::rules::Rules;

const MOST_MEMBERS: usize = 100;
const MOST_ABOUT: usize = 6;
/// Below these lie a framework's blanks, other teams, and those who have left.
const OTHERS_FOLDERS: [&str; 9] =
    ["template", "sample", "example", "fixture", "test", "alumni", "archive", "docs", "node_modules"];
/// One of these, as a whole cell or remark, takes an entry off the crew.
const NO_AGENT: [&str; 7] = ["human", "operator", "tbd", "vacant", "retired", "former", "alumni"];
const NAME_COLUMNS: [&str; 5] = ["name", "agent", "member", "callsign", "crew"];
const ROLE_KEYS: [&str; 4] = ["role", "title", "responsibility", "description"];

/// What sort of file declares members. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Declaration {
    /// It lists the whole team.
    Roster,
    /// It is one member's own.
    Profile,
}

impl Declaration {
    pub(crate) fn at(path: &str) -> Option<Self> {
        let path = path.to_lowercase();
        let mut parts = path.strip_suffix(".md")?.rsplit('/');
        let (stem, folders): (&str, Vec<&str>) = (parts.next()?, parts.collect());
        let is_in_agents = |depth: usize| {
            folders.get(depth).is_some_and(|folder| ["agents", "agent", "crew"].contains(folder))
        };
        match stem {
            _ if folders.iter().any(|folder| OTHERS_FOLDERS.iter().any(|other| folder.contains(other))) => {
                None
            }
            "roster" | "team" | "crew" => Some(Self::Roster),
            "identity" | "soul" => Some(Self::Profile),
            "charter" | "profile" | "agent" if is_in_agents(1) => Some(Self::Profile),
            "readme" | "index" => None,
            _ => is_in_agents(0).then_some(Self::Profile),
        }
    }
}

/// The member whose own folder `path` lies in.
pub(crate) fn folder_owner(path: &str) -> Option<&str> {
    let folders: Vec<&str> = path.split('/').collect();
    let at =
        folders.iter().position(|folder| ["agents", "crew"].contains(&folder.to_lowercase().as_str()))?;
    folders[..folders.len() - 1].get(at + 1).copied().filter(|name| as_name(name).is_some())
}

/// One member, as a file declares them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) role: Option<String>,
    /// Their values and preferences.
    pub(crate) about: Vec<String>,
}

/// `None` for a blank to fill in, or a sentence.
fn as_name(cell: &str) -> Option<String> {
    let text = plain(cell);
    let name = text
        .split(['(', '—', ','])
        .next()?
        .trim_matches(|c: char| !c.is_alphanumeric() && !"{}[]<>_".contains(c));
    let is_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || " -_.".contains(c));
    (is_name && name.len() <= 40 && name.split(' ').count() <= 3).then(|| name.to_owned())
}

fn listed(document: &Document<'_>) -> Vec<Declared> {
    let mut columns = None;
    let member = |index: usize| {
        let source = document.source(index);
        let heading = document.blocks[index]
            .heading
            .map(|heading| document.source(heading).to_lowercase())
            .unwrap_or_default();
        let is_others = ["human", "alumni", "former", "retired", "station", "machine", "context"]
            .iter()
            .any(|word| heading.contains(word));
        let (name, role) = match document.blocks[index].shape {
            Shape::Columns => {
                let cells: Vec<String> =
                    table_cells(source).iter().map(|cell| plain(cell).to_lowercase()).collect();
                let find = |keys: &[&str]| cells.iter().position(|cell| keys.contains(&cell.as_str()));
                columns = find(&NAME_COLUMNS).map(|name| (name, find(&ROLE_KEYS)));
                return None;
            }
            Shape::Row => {
                let ((name, role), cells) = (columns?, table_cells(source));
                (as_name(cells.get(name)?)?, role.and_then(|role| Some(plain(cells.get(role)?))))
            }
            // `**Heron** — keeps the tide tables`. With a colon it is a field, such as the project's name.
            Shape::Item { nested: false, .. } => {
                let (name, role) = source.strip_prefix("**")?.split_once("**")?;
                (
                    as_name(name).filter(|_| !name.ends_with(':'))?,
                    Some(plain(
                        role.trim_start().strip_prefix(['—', '–', '-', '('])?.trim_matches([' ', ')']),
                    )),
                )
            }
            _ => return None,
        };
        let is_no_agent = |part: &str| {
            NO_AGENT.contains(&part.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase().as_str())
        };
        (!is_others && !source.split(['|', '(', ')', '—']).any(is_no_agent)).then(|| Declared {
            name,
            role: role.map(|role| shorten(&role, 200)),
            about: Vec::new(),
        })
    };
    (0..document.blocks.len()).filter_map(member).take(MOST_MEMBERS).collect()
}

fn profile(document: &Document<'_>, rules: &Rules) -> Option<Declared> {
    let fields: Vec<(String, String)> = (0..document.blocks.len())
        .filter_map(|block| field(document.source(block)))
        .chain(document.header.fields.iter().cloned())
        .collect();
    let value = |key: &str| {
        fields.iter().find(|(own, value)| own == key && !value.is_empty()).map(|(_, value)| value.as_str())
    };
    // A definition without a name goes by its file's.
    let by_file = || {
        names::parts(document.path)
            .first()
            .copied()
            .filter(|_| document.text.starts_with("---") && value("description").is_some())
    };
    let by_title = || {
        let folder = document.path.rsplit('/').nth(1)?;
        document.header.title.as_deref().filter(|title| title.eq_ignore_ascii_case(folder))
    };
    let name = value("name").map_or_else(
        || folder_owner(document.path).or_else(by_file).or_else(by_title).and_then(as_name),
        as_name,
    )?;
    let is_about = |block: &usize| {
        let (own, source) = (&document.blocks[*block], document.source(*block));
        let label = field(source)
            .map(|(key, _)| key)
            .into_iter()
            .chain(own.heading.map(|heading| document.source(heading).to_owned()));
        own.level().is_none()
            && own.shape != Shape::Code
            && label.into_iter().any(|label| rules.says("about_self", &label))
    };
    let about = (0..document.blocks.len())
        .filter(is_about)
        .take(MOST_ABOUT)
        .map(|block| shorten(&plain(document.source(block)), 200));
    Some(Declared {
        name,
        role: ROLE_KEYS.into_iter().find_map(value).map(|role| shorten(&plain(role), 200)),
        about: about.collect(),
    })
}

impl Declared {
    pub(crate) fn all_in(document: &Document<'_>, rules: &Rules) -> Vec<Self> {
        match Declaration::at(document.path) {
            Some(Declaration::Roster) => listed(document),
            Some(Declaration::Profile) => profile(document, rules).into_iter().collect(),
            None => Vec::new(),
        }
    }
}
