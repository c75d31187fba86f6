//! Masks credentials before anything is stored, logged or shown.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

const MASK: &str = "[masked]";

/// Credentials that their issuer's prefix gives away.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
        | (?:\b|_)(?: sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{10,} | hf_[A-Za-z0-9]{24,} | npm_[A-Za-z0-9]{24,}
            | pypi-[\w-]{32,} | tskey-[\w-]{16,} | SG\.[\w-]{16,}\.[\w-]{16,} )
        | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,} | AGE-SECRET-KEY-\w{20,}
        | hooks\.slack\.com/services/[\w/]{16,} | discord\.com/api/webhooks/[\w/-]{16,}",
    )
});
static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY[A-Z\ ]*-----
        (?: (?s:.)*?-----END\ [A-Z\ ]*-----  |  (?:[\s>]+[A-Za-z0-9+/=]{16,})* )",
    )
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^ \n/:@]*:)[^ \n/]+@"));
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        ( (?i-u: password | passwd | passphrase | secret | token | api[_\ -]?key | access[_-]?key | private[_-]?key )
            ["'*`]* (?: \ *[:=] | \ is\  ) [\ "'*`]*
        | (?i-u: bearer | authorization:\ basic )\  )
        ( [^\ \t\n"'`,;&|]{6,} )"#,
    )
});

pub(super) fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains("PRIVATE KEY") {
        replace(&mut text, &PRIVATE_KEY, |found| {
            format!("{MASK}{}", "\n".repeat(found[0].matches('\n').count()))
        });
    }
    if text.contains("://") {
        replace(&mut text, &URL_PASSWORD, |found| format!("{}{MASK}@", &found[1]));
    }
    if text.len() < 12 {
        return text;
    }
    replace(&mut text, &TOKEN, |found| {
        // `sk-` also begins ordinary hyphenated names.
        let is_prose =
            found[0].contains("sk-") && !found[0].contains(|c: char| c.is_ascii_digit() || c.is_uppercase());
        if is_prose && found[0].matches('-').count() > 3 { found[0].to_owned() } else { MASK.to_owned() }
    });
    replace(&mut text, &ASSIGNED, |found| {
        if looks_secret(&found[1], &found[2]) { format!("{}{MASK}", &found[1]) } else { found[0].to_owned() }
    });
    text
}

fn replace(text: &mut Cow<'_, str>, regex: &Regex, with: impl FnMut(&Captures<'_>) -> String) {
    if regex.is_match(text) {
        *text = Cow::Owned(regex.replace_all(text, with).into_owned());
    }
}

/// "The token is expired" is prose; `token=expired` and "the token is 9f8a7b6c" are not.
fn looks_secret(label: &str, value: &str) -> bool {
    let value = value.trim_end_matches(['.', ')', '*']);
    if value.starts_with(['$', '<', '[', '{', '~', '/']) {
        return false;
    }
    let mixed = value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
    let is_password = label.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("pass"));
    label.contains('=') || mixed || value.len() >= 24 || (is_password && label.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_their_surroundings_stay() {
        let body = "a1B2".repeat(10);
        let cases = [
            (format!("use ghp_{body} today"), "use [masked] today"),
            (format!("key sk-ant-{body}."), "key [masked]."),
            ("https://ana:p@ss1@host/repo".into(), "https://ana:[masked]@host/repo"),
            ("DB_PASSWORD=swordfish ok".into(), "DB_PASSWORD=[masked] ok"),
            (format!("Authorization: Bearer {body}"), "Authorization: Bearer [masked]"),
            (
                format!("-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\nx"),
                "[masked]\n\n\nx",
            ),
            (format!("-----BEGIN PRIVATE KEY-----\n{body}\ncut off"), "[masked]\n\ncut off"),
        ];
        for (text, masked) in cases {
            assert_eq!(mask(&text), masked);
            assert_eq!(mask(masked), masked);
        }
    }

    #[test]
    fn talk_about_credentials_is_left_alone() {
        for text in ["The token is expired.", "token: $GITHUB_TOKEN", "the task-runner-for-the-nightly-build"]
        {
            assert_eq!(mask(text), text);
        }
    }
}
