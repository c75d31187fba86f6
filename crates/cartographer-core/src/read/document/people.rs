//! Tells the names of people and stations from the words around them.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;
use crate::language::names;

/// Words that stand where names do, and are not names.
const NOT_NAMES: &str = "a an the of on at in by to for from and via with re all crew fleet everyone team both \
    am pm pt pst pdt et est edt utc gmt cet ok no none not na tbd unknown self me i my we us our this it \
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun \
    january february march april may june july august september october november december \
    jan feb mar apr jun jul aug sep sept oct nov dec morning afternoon evening night shift late today week day \
    opus sonnet haiku gpt model agent operator station session bridge head filed written version signal \
    mail wake sheet relay engine status memory log logs daily map close closed handoff note notes report \
    canon canonical candidate draft correction corrections decision decisions rule standard lesson \
    skill readme index template ack final go new id md ai api cli direct update summary plan next future whoever \
    urgent important critical high low open done draft live active pending complete completed verified confirmed approved \
    contact story telling boot research audit review reference protocol process system auto automated automation daemon \
    script cron user human owner admin assistant author unknown various multiple same other previous current original \
    llm mcp pr ci ui url git github re fw cc fyi eod eta asap wip todo tldr adr rfc";

/// `worker1` and `agent-2`. In capitals it would be a station.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[A-Za-z][a-z]{2,16}-?[0-9]{1,2}\z"));
static MARKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) [◆◈◇♦◊⬡⬢⬣⟐✦✧★☆▲△▼■□◉◎⊕⊙∴]\ ?(?:[A-Z]+[0-9]+\ ?)?([A-Za-z][A-Za-zÀ-ɏ]+)(?:[^0-9A-Za-z]|$)
        | ^[☀-➿🌀-🫿]+\x{fe0f}?\ ?([A-Z][a-zÀ-ɏ]+)(?:\ [|(]|$)
        | (?-u:\b)([A-Z][A-Za-zÀ-ɏ]+)\ \(?[^A-Za-z0-9\n|,`]{0,2}(?i-u:opus|sonnet|haiku|claude|gpt|codex|gemini)(?-u:\b)",
    )
});

pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

pub(super) fn is_capitals(word: &str) -> bool {
    !word.contains(char::is_lowercase)
}

pub(super) fn is_name(word: &str) -> bool {
    static EXCLUDED: LazyLock<rustc_hash::FxHashSet<&str>> =
        LazyLock::new(|| NOT_NAMES.split_whitespace().collect());
    (2..=20).contains(&word.len())
        && word.starts_with(char::is_alphabetic)
        && !EXCLUDED.contains(word.to_lowercase().as_str())
        && !is_model_version(word)
}

fn is_model_version(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < word.len()
        && ["opus", "sonnet", "haiku", "gpt", "v"].iter().any(|model| model.eq_ignore_ascii_case(stem))
}

/// `MV`, where `value` has "Mara Voss" and `first` is "Mara".
pub(super) fn initials(value: &str, first: &str) -> Option<String> {
    let last = tokens(
        value.split_once(first)?.1.strip_prefix(' ').filter(|rest| rest.starts_with(char::is_uppercase))?,
    )
    .next()?;
    (is_person(last) && !is_capitals(last))
        .then(|| first.chars().take(1).chain(last.chars().take(1)).collect())
}

pub(super) fn is_person(word: &str) -> bool {
    is_name(word) && word.chars().all(char::is_alphabetic) && names::split_case(word).len() == 1
}

pub(super) fn is_station(word: &str, author_is_known: bool) -> bool {
    is_capitals(word)
        && word.len() <= 8
        && (author_is_known && word.len() > 2 || word.ends_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn captured<'a>(regex: &Regex, text: &'a str) -> Option<&'a str> {
    regex
        .captures_iter(text)
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|name| name.as_str())
        .find(|name| is_name(name))
}

/// A name with a glyph before it or a model after it.
pub(super) fn marked_name(text: &str) -> Option<&str> {
    captured(&MARKED, text)
}

/// The name in `Heron, on DESK`, `DESK Heron` or `tides/heron`.
pub(super) fn leading_name<'a>(value: &'a str) -> Option<&'a str> {
    let value = if value.contains(' ') { value } else { value.rsplit('/').next()? };
    if NUMBERED.is_match(value) && !is_model_version(&value.replace('-', "")) {
        return Some(value);
    }
    // A shift, a weekday or a branch may follow the name.
    let value = value.split(['—', '–', ',', '|', '·']).find(|part| tokens(part).any(is_name))?.trim();
    // `label-app` and `label-cli` are two names.
    let slug = value.split(' ').next().filter(|word| {
        word.contains('-')
            && word.split('-').all(|part| {
                !part.is_empty() && part.chars().skip(1).all(|c| c.is_lowercase() || c.is_ascii_digit())
            })
    });
    if let Some(slug) = slug.filter(|slug| slug.split('-').next().is_some_and(is_name)) {
        return Some(slug);
    }
    // `DESKHeron` is a station and a name.
    let parts = |word: &'a str| {
        if word.chars().take(2).all(char::is_uppercase) { names::split_case(word) } else { vec![word] }
    };
    let mut people = tokens(value).flat_map(parts).take(4).filter(|word| is_person(word));
    let first = people.next()?;
    let capitalised = |word: &&str| word.starts_with(char::is_uppercase) && !is_capitals(word);
    if is_capitals(first) {
        people.find(capitalised)
    } else {
        Some(first).filter(|name| capitalised(name) || value.starts_with(name))
    }
}

pub(super) fn split_first(part: &str) -> &str {
    names::split_case(part).first().copied().unwrap_or(part)
}
