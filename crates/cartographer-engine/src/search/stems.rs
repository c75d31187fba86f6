//! Words to stems, for the index, the query and the snippet alike.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer,
};

/// They carry a question, and say nothing of its subject.
const QUESTION_WORDS: &str = "a an the and or but if of to in on at by for with from as is are was were be been being am do does did \
    has have had will would shall should can could may might must it its this that these those there here i me my we us our you your he \
    she they them their his her what which who whom whose when where why how about into than then so such any some s t ever again";
const LONGEST_WORD: usize = 40;
const LONGEST_QUESTION_WORD: usize = 6;

/// The word's place among the question words.
fn question_word(word: &str) -> Option<usize> {
    static PLACES: LazyLock<FxHashMap<&str, usize>> =
        LazyLock::new(|| QUESTION_WORDS.split_whitespace().zip(0..).collect());
    let mut buffer = [0; LONGEST_QUESTION_WORD];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    PLACES.get(std::str::from_utf8(lower).ok()?).copied()
}

pub(super) fn analyzer() -> TextAnalyzer {
    TextAnalyzer::builder(Words::default())
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .filter(Stemmer::new(Language::English))
        .build()
}

pub(super) struct Stems(TextAnalyzer);

impl Default for Stems {
    fn default() -> Self {
        Self(analyzer())
    }
}

impl Stems {
    pub(super) fn of(&mut self, text: &str) -> Vec<String> {
        let mut stems = Vec::new();
        self.0.token_stream(text).process(&mut |token| stems.push(token.text.clone()));
        stems
    }

    /// The distinct stems that a query is about. `HostName` also asks for `host` and `name`.
    pub(super) fn of_query(&mut self, query: &str) -> Vec<String> {
        let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(64);
        let words: Vec<&str> = words
            .flat_map(|word| cartographer_core::document::name_words(word).into_iter().chain([word]))
            .collect();
        let is_telling = |word: &&str| question_word(word).is_none();
        let telling: Vec<&str> = words.iter().copied().filter(is_telling).collect();
        let mut stems = self.of(&if telling.is_empty() { words } else { telling }.join(" "));
        stems.sort();
        stems.dedup();
        stems
    }
}

/// Splits text into words, and gives each question word only once.
#[derive(Clone, Default)]
struct Words(Token);

struct Stream<'a> {
    token: &'a mut Token,
    rest: &'a str,
    /// Question words are half of any text, and only whether they occur is of use.
    question_words: u128,
}

impl Tokenizer for Words {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.0.reset();
        Stream { token: &mut self.0, rest: text, question_words: 0 }
    }
}

/// Takes the first word off `rest`.
fn next_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    // Scripts without spaces are indexed a character at a time.
    let is_unspaced = |c: char| matches!(c, '\u{3040}'..='\u{9fff}');
    let text = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
    let first = text.chars().next()?;
    let ascii = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let length = match text.as_bytes().get(ascii) {
        None | Some(..0x80) => ascii,
        _ if is_unspaced(first) => first.len_utf8(),
        _ => text.find(|c: char| !c.is_alphanumeric() || is_unspaced(c)).unwrap_or(text.len()),
    };
    *rest = &text[length..];
    Some(&text[..length])
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        while let Some(word) = next_word(&mut self.rest) {
            let question_bit = question_word(word).map_or(0, |place| 1 << place);
            if word.len() <= LONGEST_WORD && self.question_words & question_bit == 0 {
                self.question_words |= question_bit;
                self.token.position = self.token.position.wrapping_add(1);
                self.token.text.clear();
                self.token.text.push_str(word);
                return true;
            }
        }
        false
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn question_words_count_once_and_every_script_is_split() {
        let stems = Stems::default().of("The tides, the Cafés' tide: again 潮汐 x2 again");
        assert_eq!(stems, ["the", "tide", "cafe", "tide", "again", "潮", "汐", "x2"]);
    }
}
