//! Splits text into sentences of tokens, the unit that rules match.

use std::ops::Range;

/// What a token is, beyond its spelling.
pub(crate) mod class {
    pub(crate) const CAPITALISED: u16 = 1;
    pub(crate) const CAPITALS: u16 = 1 << 1;
    pub(crate) const NUMBER: u16 = 1 << 2;
    pub(crate) const TIME: u16 = 1 << 3;
    pub(crate) const PAST: u16 = 1 << 4;
    pub(crate) const PROGRESSIVE: u16 = 1 << 5;
    /// Inline code, a path or a file name: cited, not said.
    pub(crate) const CODE: u16 = 1 << 6;
    pub(crate) const WORD: u16 = 1 << 7;
    /// Inside a short quotation: mentioned, not said.
    pub(crate) const MENTIONED: u16 = 1 << 8;
    /// A share that would make a context window full.
    pub(crate) const FULL: u16 = 1 << 9;
    /// Inside a quotation of any length.
    pub(crate) const QUOTED: u16 = 1 << 10;
}

/// Quotations of up to this many tokens are taken for mentions.
const MENTION_TOKENS: usize = 7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<W> {
    pub(crate) word: W,
    pub(crate) class: u16,
    pub(crate) start: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Sentence {
    pub(crate) tokens: Range<usize>,
    pub(crate) bytes: Range<usize>,
    pub(crate) question: bool,
}

/// Tokenised text. `W` is whatever the caller makes of a lower-case word.
pub(crate) struct Words<W> {
    pub(crate) tokens: Vec<Token<W>>,
    pub(crate) sentences: Vec<Sentence>,
}

impl<W> Words<W> {
    pub(crate) fn read(text: &str, mut intern: impl FnMut(&str) -> W) -> Self {
        let mut words = Self { tokens: Vec::with_capacity(text.len() / 5), sentences: Vec::new() };
        let mut at = 0;
        let mut sentence_start = 0;
        let mut open_quote = None;
        let mut lower = String::new();
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            let start = at;
            let mut push = |word: &str, class| words.tokens.push(Token { word: intern(word), class, start });
            at += c.len_utf8();
            match c {
                ' ' | '\n' => {}
                _ if is_unspaced(c) => push(&rest[..c.len_utf8()], class::WORD),
                _ if c.is_alphanumeric() => {
                    let word = &rest[..word_length(rest)];
                    at = start + word.len();
                    push_word(word, &mut lower, &mut push);
                }
                '`' => {
                    if let Some(length) = rest[1..].find('`').filter(|length| *length > 0) {
                        push(&rest[1..=length].to_lowercase(), class::CODE);
                        at += length + 1;
                    }
                }
                '"' | '“' | '”' => match open_quote.take() {
                    Some(first) => {
                        let is_short = words.tokens.len() - first <= MENTION_TOKENS;
                        let quoted = if is_short { class::QUOTED | class::MENTIONED } else { class::QUOTED };
                        words.tokens[first..].iter_mut().for_each(|token| token.class |= quoted);
                    }
                    None => open_quote = Some(words.tokens.len()),
                },
                '.' | '!' | '?' | '。' | '？' | '！' => {
                    let after = text[at..].trim_start_matches(['.', '!', '?', '"', '”', '*', '_', ')']);
                    if after.is_empty() || after.starts_with([' ', '\n']) || !c.is_ascii() {
                        let end = text.len() - after.len();
                        words.close(sentence_start..end, text[start..end].contains(['?', '？']));
                        sentence_start = end;
                    }
                }
                '-' | '=' if text[at..].starts_with('>') => push("→", 0),
                '，' | '、' => push(",", 0),
                '：' => push(":", 0),
                '；' => push(";", 0),
                '→' | '⇒' | '➜' => push("→", 0),
                '-' if text[..start].ends_with(char::is_alphanumeric) => {}
                '-' | '–' | '—' => {
                    at = text.len() - text[at..].trim_start_matches('-').len();
                    push("-", 0);
                }
                ':' | ',' | ';' | '%' | '/' | '(' | ')' | '=' | '|' | '·' | '✅' | '❌' | '✓' | '✗' => {
                    push(&rest[..c.len_utf8()], 0);
                }
                _ => {}
            }
        }
        words.close(sentence_start..text.len(), false);
        words
    }

    fn close(&mut self, bytes: Range<usize>, question: bool) {
        let first = self.sentences.last().map_or(0, |sentence| sentence.tokens.end);
        if first < self.tokens.len() {
            self.sentences.push(Sentence { tokens: first..self.tokens.len(), bytes, question });
        }
    }
}

/// Scripts without spaces, and Korean with its particles joined on, are matched a character at a time.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{0e00}'..='\u{0e7f}' | '\u{ac00}'..='\u{d7a3}')
}

/// A word runs on through the punctuation inside `don't`, `a/b.md`, `191,400` and `09:30`.
fn word_length(text: &str) -> usize {
    let mut end = text.bytes().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(text.len());
    let mut chars = text[end..].chars().peekable();
    let mut is_path = false;
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let joins = match c {
            '\'' | '’' => next.is_alphabetic(),
            '_' | '.' => next.is_alphanumeric(),
            '/' => next.is_alphabetic(),
            '-' => is_path && next.is_alphanumeric(),
            ',' | ':' => next.is_ascii_digit() && text[..end].ends_with(|c: char| c.is_ascii_digit()),
            _ => c.is_alphanumeric() && !is_unspaced(c),
        };
        if !joins {
            break;
        }
        is_path |= c == '/' || c == '_';
        end += c.len_utf8();
    }
    end
}

fn push_word(word: &str, lower: &mut String, push: &mut impl FnMut(&str, u16)) {
    lower.clear();
    if word.is_ascii() {
        lower.push_str(word);
        lower.make_ascii_lowercase();
    } else {
        lower.extend(word.chars().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }));
    }
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        let is_time = lower.contains(':') || lower.ends_with("am") || lower.ends_with("pm");
        return push(lower, if is_time { class::TIME } else { class::NUMBER });
    }
    if word.bytes().any(|byte| matches!(byte, b'_' | b'/' | b'.')) {
        return push(lower, class::CODE);
    }
    let mut class = class::WORD;
    if word.starts_with(char::is_uppercase) {
        class |= class::CAPITALISED;
        if word.len() > 1 && !word.contains(char::is_lowercase) {
            class |= class::CAPITALS;
        }
    }
    if let Some((stem, ending)) = contraction(lower) {
        push(stem, class);
        return push(ending, class::WORD);
    }
    if lower.len() > 4 && lower.ends_with("ed") {
        class |= class::PAST;
    } else if lower.len() > 4 && lower.ends_with("ing") {
        class |= class::PROGRESSIVE;
    }
    push(lower, class);
}

/// Spells out a contraction, with or without its apostrophe, so that rules need one form only.
fn contraction(word: &str) -> Option<(&str, &'static str)> {
    match word {
        "can't" | "cant" | "cannot" => return Some(("can", "not")),
        "won't" | "wont" => return Some(("will", "not")),
        "let's" | "lets" => return Some(("let", "us")),
        "dont" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "werent" | "hasnt" | "havent"
        | "shouldnt" | "wouldnt" | "couldnt" | "mustnt" => return Some((&word[..word.len() - 2], "not")),
        "thats" | "theres" | "whats" => return Some((&word[..word.len() - 1], "is")),
        "youre" | "theyre" => return Some((&word[..word.len() - 2], "are")),
        "ive" | "youve" | "weve" => return Some((&word[..word.len() - 2], "have")),
        "im" => return Some(("i", "am")),
        _ => {}
    }
    let apostrophe = word.bytes().position(|byte| byte == b'\'')?;
    let stem = &word[..apostrophe];
    let ending = &word[apostrophe + 1..];
    Some(match (stem, ending) {
        (_, "t") => (stem.strip_suffix('n')?, "not"),
        ("it" | "that" | "there" | "he" | "she" | "what" | "here" | "who", "s") => (stem, "is"),
        (_, "s") => (stem, "s"),
        (_, "re") => (stem, "are"),
        (_, "ve") => (stem, "have"),
        (_, "ll") => (stem, "will"),
        (_, "d") => (stem, "had"),
        (_, "m") => (stem, "am"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_hold_expanded_words_and_whole_paths() {
        let text = "I'd read **RELAY/RULE_x-1.md** at 09:30 -- it isnt 1,200. Is it?";
        let words = Words::read(text, str::to_owned);
        let spelled: Vec<_> = words.tokens.iter().map(|token| token.word.as_str()).collect();
        assert_eq!(spelled.join(" "), "i had read relay/rule_x-1.md at 09:30 - it is not 1,200 is it");
        assert_eq!(words.sentences.iter().map(|s| s.question).collect::<Vec<_>>(), [false, true]);
    }
}
