//! Masks credentials before anything is stored, logged or shown.
//!
//! A secret gives itself away by its issuer's prefix or by its place: after a name such as `password=`,
//! in a URL, a header or a command line. Masking too much has a cost as well, since two corrections
//! that differ only in a masked word become one.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

const MASK: &str = "[masked]";
/// No shape below is shorter.
const SHORTEST_BYTES: usize = 10;

const LONGEST_SEARCHED: usize = 2000;
/// No token of [`ISSUED`] or [`PREFIXED`] is shorter.
const SHORTEST_ISSUED: usize = 15;
/// Each match of [`PLACED`], and of [`NAMED`], has one of these.
const IN_EVERY_PLACE: [&str; 9] =
    ["curl", "wget", "http", "mysql", "mariadb", "sshpass", "redis-cli", "login", "<"];
const IN_EVERY_NAME: [&str; 11] =
    ["pass", "pwd", "_pw", "secret", "token", "key", "credential", "auth", "bearer", "sig", "sessionid"];

/// Credentials that their issuer's prefix gives away.
static ISSUED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|ptt|dt|rt|cbt|oas)-[\w-]{16,}
        | (?:\b|_)(?:
            sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{10,} | whsec_[A-Za-z0-9+/]{20,}=*
            | (?: hf | npm | gsk | r8 | sbp | ntn | lin_api | shp(?:at|ss|ca|pa) | do[opr]_v1 | rubygems | phx | nfp )_[A-Za-z0-9]{24,}
            | (?: dckr_pat | figd | gl(?:sa|c) | sntry[su] | pscale_(?:tkn|pw) | sb_secret | lsv2_(?:pt|sk) | fo1 | pcsk )_[\w=+/-]{24,}
            | (?: tskey | GOCSPX | sq0(?:atp|csp) | PMAK | NRAK | nvapi | xkeysib )-[\w-]{16,}
            | (?: xai | pplx | pul | tvly | key )-[A-Za-z0-9]{32,} | pypi-[\w-]{32,}
            | SG\.[\w-]{16,}\.[\w-]{16,} | hv[sbr]\.[\w-]{24,} | dp\.(?:pt|st|sa|ct)\.[\w.-]{32,} | ATATT[\w=-]{40,}
            | (?: dapi | SK )[0-9a-f]{32} | [0-9a-f]{32}-us[0-9]{1,2} | [0-9]{8,10}:AA[\w-]{32,} | \w{14}\.atlasv1\.[\w=-]{40,}
        )
        | x(?:ox[abeprs]|app)-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,} | AGE-SECRET-KEY-\w{20,}
        | hooks\.slack\.com/services/[\w/]{16,} | discord(?:app)?\.com/api/webhooks/[\w/-]{16,}",
    )
});

/// The form that most issuers use, for those not listed above.
static PREFIXED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b[a-z][a-z0-9]{1,9}(?:_[a-z0-9]{1,8})?_([A-Za-z0-9]{30,})\b"));

static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY[A-Z\ ]*-----
        (?: (?s:.)*?-----END\ [A-Z\ ]*-----  |  (?:[\s>]+[A-Za-z0-9+/=]{16,})* )",
    )
});

/// Digits and a slash after the colon are a port and a path.
static URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(://[^ \n/:@]*:)(?:[^ \n/]+|[0-9]*[^ \n/0-9`][^ \n`@]*)@"));

/// The user of a URL, with a password that is masked already or without one.
static URL_USER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)://([\w.~%+=-]{16,})((?::|:\[masked\])?@)"));

/// A secret by its place alone.
static PLACED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        ( (?-u:\b)(?: curl | wget | http )\ [^\n`|;]{0,200}?(?: -u\ ? | --(?:proxy-)?user[\ =] | -a\  | --auth[\ =] )["']?[^\ \n:"'`]*:
        | (?-u:\b)(?: mysql[a-z]* | mariadb )\ [^\n`|;]{0,200}?-p["']? | (?-u:\b)sshpass\ -p\ ?["']?
        | (?-u:\b)(?: redis-cli\ [^\n`|;]{0,200}?-a | (?:docker|podman)\ login\ [^\n`|;]{0,200}?-p )\ ["']?
        | (?-u:\b)login\ [^\ \n]+\ password\ | <(?i-u:password|secret|token|api_?key)>
        ) ( [^\ \t\n"'`<;|]{4,} )"#,
    )
});

/// A name, the way in which it is joined to a value, and the value.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        (?: (?<flag> --[a-z-]*(?: password | passphrase | passwd | pass | secret | token | api-?key | (?:access|secret)-key ) \ ["']? )
        | (?<header> (?i-u: authorization["']?:\ *["']?[a-z-]+ | bearer )\  )
        | (?: (?<strong> (?i-u: password | passwd | passphrase | (?:\b|_)pwd | _pass | _pw ) )
            | (?<usual> (?i-u: secret | token | api[_\ -]?key | (?:access|private|secret|account|signing|encryption|master|client|auth)[_-]?key(?:[_-]base)? ) )
            | (?<weak> (?i-u: [_-]key | \bpass | credentials? | \bauth | _auth | [?&](?:sig|signature|key) | \bsessionid ) ) )
          ["'*`]* (?<joint> \ *(?: =>? | :=? ) | \ is\  ) [\ "'*`]*
        )
        (?<value> [^\ \t\n"'`,;&|]{6,} )"#,
    )
});

pub(super) fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.len() < SHORTEST_BYTES {
        return text;
    }
    if text.contains("PRIVATE KEY") {
        replace(&mut text, &PRIVATE_KEY, |found, _| {
            Some(format!("{MASK}{}", "\n".repeat(found[0].matches('\n').count())))
        });
    }
    if text.contains("://") {
        replace(&mut text, &URL_PASSWORD, |found, _| Some(format!("{}{MASK}@", &found[1])));
        replace(&mut text, &URL_USER, |found, _| {
            is_token(&found[1]).then(|| format!("://{MASK}{}", &found[2]))
        });
    }
    // Compiling these takes a hook longer than all else, so a short text is first searched for what each one needs.
    let lower = (text.len() <= LONGEST_SEARCHED).then(|| text.to_ascii_lowercase());
    let may_have =
        |words: &[&str]| lower.as_ref().is_none_or(|lower| words.iter().any(|word| lower.contains(word)));
    if lower
        .as_ref()
        .is_none_or(|lower| lower.split_ascii_whitespace().any(|word| word.len() >= SHORTEST_ISSUED))
    {
        replace(&mut text, &ISSUED, |found, _| {
            // `sk-` also begins ordinary hyphenated names.
            let is_prose = found[0].contains("sk-")
                && found[0].matches('-').count() > 3
                && !found[0].contains(|c: char| c.is_ascii_digit() || c.is_uppercase());
            (!is_prose).then(|| MASK.to_owned())
        });
        replace(&mut text, &PREFIXED, |found, _| {
            (is_random(&found[1]) && !is_hex(&found[1])).then(|| MASK.to_owned())
        });
    }
    if may_have(&IN_EVERY_PLACE) {
        replace(&mut text, &PLACED, |found, _| {
            (!is_reference(&found[2])).then(|| format!("{}{MASK}", &found[1]))
        });
    }
    if may_have(&IN_EVERY_NAME) {
        replace(&mut text, &NAMED, |found, before| {
            let name = found[0].strip_suffix(&found["value"])?;
            is_named_secret(found, before).then(|| format!("{name}{MASK}"))
        });
    }
    text
}

/// `with` is given each match and the text before it, and says what to put there, if anything.
fn replace(text: &mut Cow<'_, str>, regex: &Regex, with: impl Fn(&Captures<'_>, &str) -> Option<String>) {
    if regex.is_match(text) {
        let each = |found: &Captures<'_>| {
            with(found, &text[..found.get_match().start()]).unwrap_or_else(|| found[0].to_owned())
        };
        *text = Cow::Owned(regex.replace_all(text, each).into_owned());
    }
}

/// "The token is expired" is prose; `token=expired` and "the token is 9f8a7b6c" are not.
fn is_named_secret(found: &Captures<'_>, before: &str) -> bool {
    let value = found["value"].trim_end_matches(['.', ')', '*']);
    let has = |group| found.name(group).is_some();
    let joint = found.name("joint").map_or("", |joint| joint.as_str().trim());
    let has_digit_and_letter =
        value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
    match () {
        () if is_reference(value) => false,
        () if has("weak") => joint != "is" && is_random(value) && !is_uuid(value),
        () if joint.contains('=') || (has("strong") && joint == ":") => true,
        () if has("flag") && found["flag"].contains("pass") => {
            !value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        }
        () if !has("strong") && (is_name(value) || is_commit(value, before)) => false,
        () => has_digit_and_letter || value.len() >= 24,
    }
}

/// A variable, a placeholder, a path or a call says where the secret is, and is not it.
fn is_reference(value: &str) -> bool {
    let is_call = value
        .split_once(['(', '['])
        .is_some_and(|(name, _)| name.contains(['.', '_']) && !name.contains(|c: char| c.is_ascii_digit()));
    let is_path = value.starts_with('/') && !is_random(value);
    value.starts_with(['$', '<', '[', '{', '~']) || value.starts_with("--") || is_path || is_call
}

/// Words and small numbers joined by punctuation, such as `orders-db-2` or `DEPLOY_TOKEN_EU`.
fn is_name(value: &str) -> bool {
    let parts = || value.split(['-', '_', '.', '/']);
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() - letters.len() <= 4
            && part.len() <= 20
            && letters.chars().all(char::is_alphabetic)
            && !is_random(part)
    };
    parts().count() > 1 && parts().all(is_word)
}

/// Whether a URL's user was generated, unlike `deploy-bot-2` or `ana%40harbour.example`.
fn is_token(user: &str) -> bool {
    let is_long_run = |part: &str| part.len() >= 20 && part.contains(|c: char| c.is_ascii_digit());
    is_hex(&user.to_lowercase().replace('-', ""))
        || user.split(['-', '_', '.', '%']).any(is_long_run)
        || is_random(user) && !is_name(user)
}

fn is_commit(value: &str, before: &str) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(120))..];
    let sentence = near.rsplit(['\n', '.']).next().unwrap_or("").to_lowercase();
    let speaks_of_git = sentence
        .split(|c: char| !c.is_alphabetic())
        .any(|word| ["commit", "revision", "sha", "hash", "merge", "change"].contains(&word));
    is_hex(value) && matches!(value.len(), 7..=12 | 40) && speaks_of_git
}

fn is_hex(value: &str) -> bool {
    value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_uuid(value: &str) -> bool {
    value.len() == 36 && value.split('-').all(is_hex)
}

/// Words keep to one sort of character for long, and generated text does not.
fn is_random(value: &str) -> bool {
    let sort = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let bytes: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = bytes
        .windows(2)
        .filter(|pair| {
            sort(pair[0]) != sort(pair[1]) && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
        })
        .count();
    bytes.len() >= 12 && changes * 4 >= bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: &str = "q7Zk2mP9xW4rT1vB8nL3sD6fH0jC5yAe";

    #[test]
    fn credentials_go_and_their_surroundings_stay() {
        for shape in [
            "use ghp_{} today",
            "key sk-ant-{}.",
            "sign with whsec_{} now",
            "an acme_live_{} key",
            "https://ana:{}@host/repo",
            "https://{}@host/repo",
            "mysql://ana:x/{}@host/tides",
            "Host=pier;Pwd={};Port=1",
            "AccountKey={};Suffix=x",
            "Authorization: Bearer {}",
            "-H 'Authorization: ApiKey {}'",
            "curl -sS -u ana:{} https://host",
            "mysql -u ana -p{} tides",
            "sshpass -p '{}' ssh pier",
            "tidectl --api-key {} sync",
            "SMTP_PASS={} ok",
            "MAPS_KEY: {}",
            r#"{"client_secret": "{}"}"#,
            "machine pier login ana password {}",
            "https://host/blob?sv=1&sig={}&x=1",
            "the token is {}",
        ] {
            let masked = mask(&shape.replace("{}", BODY)).into_owned();
            let (before, after) = shape.split_once("{}").unwrap();
            assert!(
                !masked.contains(&BODY[4..12]) && masked.starts_with(&before[..3]) && masked.ends_with(after),
                "{masked}"
            );
            assert_eq!(mask(&masked), masked);
        }
        assert_eq!(
            mask("DB_PASSWORD=swordfish, https://ana:p@ss1@host"),
            "DB_PASSWORD=[masked], https://ana:[masked]@host"
        );
    }

    #[test]
    fn a_token_as_the_user_of_a_url_goes_whatever_it_looks_like() {
        let hash = "7be01c44".repeat(5);
        for token in [&hash, &hash.to_uppercase(), "0b9f3c1e-7a42-4d8e-9c31-5f6a7b8c9d0e", &BODY[..20]] {
            for (password, shown) in [("", ""), (":", ":"), (":x-oauth-basic", ":[masked]")] {
                assert_eq!(
                    mask(&format!("https://{token}{password}@host/tides at {hash}")),
                    format!("https://[masked]{shown}@host/tides at {hash}")
                );
            }
        }
    }

    #[test]
    fn a_private_key_goes_and_its_lines_stay() {
        assert_eq!(
            mask(&format!("-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----\nx")),
            "[masked]\n\n\nx"
        );
        assert_eq!(mask(&format!("-----BEGIN PRIVATE KEY-----\n{BODY}\ncut off")), "[masked]\n\ncut off");
    }

    #[test]
    fn talk_about_credentials_is_left_alone() {
        for text in [
            "The token is expired.",
            "token: $GITHUB_TOKEN",
            "the task-runner-for-the-nightly-build",
            "The commit that leaked the token is 7be01c44.",
            "The secret is harbour-tides-database-2, and its token: DEPLOY_TOKEN_FOR_STAGING_EU",
            "token = os.environ['TOKEN']",
            "sort_key=created_at, max_tokens=200000, first pass: reading",
            "http://localhost:4873/@harbour/tides",
            "ssh://harbour-deploy-bot-2@pier/tides, https://ines.marques%40harbour.example@host/x",
            "Use --password instead, or curl -u ana:$PASS",
            "Session: 0b9f3c1e-7a42-4d8e-9c31-5f6a7b8c9d0e",
            "test_HarbourTideTablesAreStoredInUtcAlways",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
