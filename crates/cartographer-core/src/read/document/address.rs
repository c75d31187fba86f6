//! Who a document is from and to, by its file name, title or `To` field.

use std::sync::LazyLock;

use regex::Regex;

use super::people::{is_capitals, is_name, leading_name, marked_name, split_first, tokens};
use crate::base::text::pattern;
use crate::language::names::{self, title_case};

pub(crate) const EVERYONE: &str = "ALL";
/// What the operator is called without a name.
pub(crate) const OPERATOR_WORDS: [&str; 3] = ["operator", "human", "owner"];

static ADDRESSED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([A-Za-z0-9]+)(?: \([^)]*\))? (?:→|->|TO) ([^:—|]+)"));

/// Senders and addressees from `A_TO_B`, `AToB`, `a-to-b` or a title with an arrow.
pub(super) fn addresses<'a>(parts: &[&'a str], title: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let is_party = |word: &&str| is_name(word) || is_everyone(word) || is_operator(word);
    let split = |part: &&'a str| names::split_case(part);
    if let Some(at) = parts.iter().position(|part| *part == "TO").filter(|at| (1..=4).contains(at)) {
        let senders: Vec<_> = parts[..at].iter().flat_map(split).filter(|word| is_name(word)).collect();
        let is_topic =
            |part: &&str| split(&parts[at + 1])[0] != split_first(part) && names::split_case(part).len() > 1;
        let named = parts[at + 1..]
            .iter()
            .take_while(|part| part.starts_with(char::is_alphabetic) && !is_topic(part));
        let addressees: Vec<_> = named.take(3).flat_map(split).filter(is_party).collect();
        // A session code such as DESK_TO_0412 has a number where the addressee would be.
        if !senders.is_empty() && !addressees.is_empty() {
            return (senders, addressees);
        }
    }
    if let Some(found) =
        ADDRESSED.captures(title).filter(|_| title.to_lowercase().contains("mail") || title.len() < 40)
        && let (Some(sender), Some(list)) = (found.get(1), found.get(2))
        && is_name(sender.as_str())
    {
        return (vec![sender.as_str()], recipients(list.as_str()));
    }
    (Vec::new(), Vec::new())
}

fn is_everyone(word: &str) -> bool {
    ["all", "crew", "everyone", "fleet", "team"].contains(&word.to_lowercase().as_str())
}

pub(super) fn is_operator(word: &str) -> bool {
    OPERATOR_WORDS.iter().any(|own| own.eq_ignore_ascii_case(word))
}

pub(super) fn recipients(list: &str) -> Vec<&str> {
    let entries = list
        .split([',', '+', '&', ';', '|'])
        .flat_map(|entry| entry.split(" and "))
        .flat_map(|entry| entry.split(" AND "));
    let name = |entry| {
        let everyone = tokens(entry).take(2).find(|word| is_everyone(word));
        everyone
            .or_else(|| marked_name(entry))
            .or_else(|| leading_name(entry))
            .or_else(|| tokens(entry).next().filter(|word| is_name(word)))
            .or_else(|| tokens(entry).take(2).find(|word| is_operator(word)))
    };
    entries.filter_map(name).take(12).collect()
}

pub(super) fn normalise_recipients(names: Vec<&str>) -> Vec<String> {
    if names.iter().any(|name| is_everyone(name)) {
        return vec![EVERYONE.to_owned()];
    }
    names.into_iter().map(|name| if is_capitals(name) { name.to_owned() } else { title_case(name) }).collect()
}
