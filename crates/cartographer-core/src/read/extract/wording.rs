//! Words a card: its title, and what was wrong and right.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::{LONGEST_TITLE, as_typed, pattern, plain, shorten, without_code_marks};
use crate::language::label::{statement, typed_statement};
use crate::language::tokens::Words;
use crate::read::document::dates;
use crate::read::rules::Rules;

/// A heading of this many words or fewer is taken for a topic, even with a verb in it.
const LONGEST_TOPIC: usize = 3;

static RIGHT_NOT_WRONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: (?:is|are|was|were|use|uses|means|to|on|at|in|called|named)|'s|^[Uu]se)(?: actually| called| named)? ([^,;:.—(]{1,60}?)(?:,| and| —| \(| --?) ?(?i-u:not) ([^,;:—()!?]{1,60}?)(?:[,;:—()!?]|\. |\.?$| as | so | which )",
    )
});
static NOT_WRONG_BUT_RIGHT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:n't|(?i-u:\bnot)) ([^,;:.—]{1,60}?)(?:,? but|[,;—.] ?(?i-u:it's|it is|they are)) ([^,;:—]{1,60}?)(?:[,;:—]|\. |\.?$)",
    )
});

static RETRACTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?: (?: ^ | [.:]\ | (?-u:\b)(?i-u: i|we|you|my|our|your )(?:'[a-z]+)?\  (?:[^\ ]+\ ){0,4}? ) )(?i-u: said | says | wrote | reported | claimed | assumed | thought | believed | (?:told|telling)\ [A-Za-z]+ )
        (?: (?:\ [^\ ]+){0,4}?\ that )? \ (.{8,160}?) (?: [.;] | \ — | ,\ but )
        \ (?: (?i-u: it|they|that|this|he|she|there )(?:'s|\ [a-z]+)(?:n't|\ not|\ wrong) (?:,\ and\ [^.]+)? [.:;,]\  )? (.{4,})",
    )
});

static SET_RIGHT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        (?-u:\b)(?i-u: said | stated | wrote | reported | claimed | assumed | thought | believed | told\ [a-z]+ ) (?:\ that)? [:,]? \ (.{4,300}?)
        [.;,]? \ (?: [^\ .;:\x22”]+\  ){1,2}? (?i-u: corrected (?:\ (?:me|us|it|this|that))? ) (?: [:,] | \ — ) \ (.{4,})",
    )
});

/// The opening of `text`: whole sentences, enough of them to say something.
pub(super) fn opening(text: &str) -> String {
    let text = typed_statement(text);
    let ends = Words::read(&text, |_| ()).sentences.into_iter().map(|sentence| sentence.bytes.end);
    let mut end = 0;
    for next in ends {
        if end >= 45 && next > 100 {
            break;
        }
        end = next;
    }
    without_code_marks(without_full_stop(&text[..end]))
}

/// A dot that stands alone, as in `git add .`, is a word.
fn without_full_stop(text: &str) -> &str {
    let bare = text.trim_end_matches('.');
    if bare.ends_with([' ', '/']) { text } else { bare }
}

/// The title for a listed entry: the lesson that it draws, if it marks one, and else its opening.
pub(super) fn point(said: &str, rules: &Rules) -> String {
    let sentences = Words::read(said, |_| ()).sentences;
    let lesson = sentences.iter().skip(1).map(|sentence| &said[sentence.bytes.clone()]).find(|sentence| {
        rules.opens("moral", &rules.tokens(sentence)) && sentence.split(' ').count() > LONGEST_TOPIC + 2
    });
    opening(lesson.unwrap_or(said))
}

fn telling_words(heading: &str) -> usize {
    heading
        .split_whitespace()
        .filter(|word| dates::find(word).is_none() && word.contains(char::is_alphabetic))
        .count()
}

/// Whether a heading says something, rather than naming a topic.
pub(super) fn is_statement(heading: &str, rules: &Rules) -> bool {
    let heading = statement(heading);
    telling_words(&heading) > LONGEST_TOPIC && rules.says("verb", &heading)
}

/// Whether a heading has more than a number and a word such as "Summary".
pub(super) fn names_a_topic(heading: &str, rules: &Rules) -> bool {
    telling_words(heading) > 0 && !rules.says("empty_heading", &heading.replace('_', " "))
}

/// A heading that states its fact is the title; one that only names a topic leads it.
pub(super) fn headed(heading: &str, body: &str, rules: &Rules) -> String {
    let heading = statement(heading);
    let body = opening(body);
    let both = format!("{}: {body}", heading.trim_end_matches(':'));
    if body.is_empty() || is_statement(&heading, rules) {
        heading
    } else if names_a_topic(&heading, rules) && both.chars().count() <= LONGEST_TITLE {
        both
    } else {
        body
    }
}

pub(super) fn as_sentence(text: &str) -> String {
    let text = text.trim_end_matches([':', ' ']);
    if text.ends_with(['.', '!', '?', '。']) { text.to_owned() } else { format!("{text}.") }
}

/// The wrong and the right form in "X, not Y" or "not Y but X".
pub(crate) fn contrast(text: &str) -> Option<(String, String)> {
    let text = plain(text);
    let part = |found: &regex::Captures<'_>, group: usize| trimmed(&found[group]);
    let pair = RIGHT_NOT_WRONG.captures(&text).map(|found| (part(&found, 2), part(&found, 1)));
    pair.or_else(|| NOT_WRONG_BUT_RIGHT.captures(&text).map(|found| (part(&found, 1), part(&found, 2))))
}

/// The wrong and the right form in "I said X. It is Y."
pub(super) fn retraction(text: &str) -> Option<(String, String)> {
    RETRACTED.captures(&as_typed(text)).map(|found| (tidy(&found[1]), trimmed(&opening(&found[2]))))
}

/// The wrong and the right form in "I said X. She corrected: Y."
pub(super) fn set_right(text: &str) -> Option<(String, String)> {
    SET_RIGHT.captures(text).map(|found| (tidy(&found[1]), trimmed(&opening(&found[2]))))
}

pub(super) fn tidy(form: &str) -> String {
    trimmed(&plain(form))
}

fn trimmed(form: &str) -> String {
    const QUOTES: [char; 4] = ['"', '“', '”', ' '];
    shorten(without_full_stop(form.trim_matches(QUOTES)).trim_matches(QUOTES), 200)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_state_the_fact_without_the_label() {
        let rules = Rules::new(&crate::base::Settings::default()).unwrap();
        let headed = |heading, body| headed(heading, body, &rules);
        assert_eq!(
            headed("DECISION 007 — Tides are stored in UTC (CANONICAL)", "x"),
            "Tides are stored in UTC"
        );
        assert_eq!(
            headed("2. Pier codes", "They have three letters."),
            "Pier codes: They have three letters"
        );
        assert_eq!(opening("**Decision:** ship on Tuesdays."), "ship on Tuesdays");
    }

    #[test]
    fn a_contrast_gives_both_forms() {
        let pair = Some(("oldpier".into(), "newquay".into()));
        assert_eq!(contrast("The host is **newquay**, not `oldpier`."), pair);
        assert_eq!(contrast("It is not oldpier but newquay, sorry"), pair);
    }
}
