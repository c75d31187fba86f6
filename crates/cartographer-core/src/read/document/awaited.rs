//! Whom a sentence says that the work waits for.

use std::sync::LazyLock;

use regex::Regex;

use super::address::is_operator;
use super::people::is_name;
use crate::base::text::pattern;

/// `WHO` stands for the one who has to act.
const FORMS: [&str; 9] = [
    r"(?:waiting|blocked|holding|stuck) (?:on|for|by):? WHO",
    r"(?:needs?|needing|awaiting|pending|requires) WHO(?:'s| to| go| approval| decision| input| answer| review| sign|$)",
    r"(?:needs?|needed|required|awaiting)\b[^.;]{0,60}? from WHO",
    r"(?:decision|approval|action|input|review) (?:needed|required)[ :(]+(?:from )?WHO",
    r"until WHO (?:has|[a-z]+s)\b",
    r"(?:(?:decision|questions?|call|asks?|requests?) for|escalated to|^for|^owner:) WHO(?:[^ a-z']|$)",
    r"WHO (?:still )?(?:needs|has) to",
    r"if WHO could",
    r"(?:asked|sent) WHO\b.*\bno (?:answer|reply|word)",
];

static FORM: LazyLock<Regex> = LazyLock::new(|| {
    let forms = FORMS.map(|form| form.replace("WHO", r"(?:the |a )?@?([^ ,.;:'()?!]+)"));
    pattern(&format!(r"(?i)(?-u:\b)(?:{})", forms.join("|").replace(r"\b", r"(?-u:\b)")))
});

pub(super) fn in_sentence(sentence: &str) -> Vec<String> {
    let may_be_somebody = |word: &&str| is_name(word) || is_operator(word);
    let sentence = sentence.trim().replace('’', "'");
    let named = FORM.captures_iter(&sentence).filter_map(|found| found.iter().skip(1).flatten().next());
    named.map(|name| name.as_str()).filter(may_be_somebody).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_one_who_has_to_act_is_found_and_no_bystander() {
        for (sentence, expected) in [
            ("Waiting on the operator for the key.", "operator"),
            ("Not launched: awaiting Mara's sign-off.", "Mara"),
            ("I need a new chart from Mara", "Mara"),
            ("Input required (Mara): red or green?", "Mara"),
            ("Approval needed from Mara.", "Mara"),
            ("The slip stays shut until Mara pays.", "Mara"),
            ("Questions for Mara", "Mara"),
            ("Mara has to sign the lease.", "Mara"),
            ("It would help if Mara could call the pilot.", "Mara"),
            ("Asked Mara on Monday, no reply.", "Mara"),
            ("Blocked on Otter; Mara is away until Monday.", "Otter"),
            ("Mara is waiting on us.", ""),
            ("For Mara's sake I tidied up.", ""),
            ("It needs a human readable name.", ""),
        ] {
            assert_eq!(in_sentence(sentence).join(" "), expected, "{sentence}");
        }
    }
}
