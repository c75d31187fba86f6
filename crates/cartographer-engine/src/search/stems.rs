//! Words to stems, for the index, the query and the snippet alike.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use compact_str::CompactString;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, RawTokenizer, Stemmer, TextAnalyzer, Token, TokenStream,
    Tokenizer,
};

/// They carry a question, and say nothing of its subject.
const QUESTION_WORDS: &str = "a an the and or but if of to in on at by for with from as is are was were be been being am do does did \
    has have had will would shall should can could may might must it its this that these those there here i me my we us our you your he \
    she they them their his her what which who whom whose when where why how about into than then so such any some s t ever again";
const LONGEST_WORD: usize = 40;
const REMEMBERED_WORDS: usize = 100_000;

#[derive(Clone)]
struct Stem {
    text: CompactString,
    /// The bit of a question word, and else none.
    question_bit: u128,
}

fn question_word(word: &str) -> Option<usize> {
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| QUESTION_WORDS.split_whitespace().collect());
    WORDS.iter().position(|known| known.eq_ignore_ascii_case(word))
}

/// Stemming is most of the cost of indexing, and most words come again, so stems are remembered.
#[derive(Clone)]
pub(super) struct Stems {
    stemmer: TextAnalyzer,
    /// By the word's hash, which spares comparing its letters.
    known: FxHashMap<u64, Stem>,
    token: Token,
}

impl Default for Stems {
    fn default() -> Self {
        let stemmer = TextAnalyzer::builder(RawTokenizer::default())
            .filter(LowerCaser)
            .filter(AsciiFoldingFilter)
            .filter(Stemmer::new(Language::English))
            .build();
        Self { stemmer, known: FxHashMap::default(), token: Token::default() }
    }
}

impl Stems {
    pub(super) fn of(&mut self, text: &str) -> Vec<String> {
        let mut stems = Vec::new();
        self.token_stream(text).process(&mut |token| stems.push(token.text.clone()));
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

pub(super) struct Stream<'a> {
    stems: &'a mut Stems,
    rest: &'a str,
    /// Question words are half of any text, and only whether they occur is of use.
    question_words: u128,
}

impl Tokenizer for Stems {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.token.reset();
        Stream { stems: self, rest: text, question_words: 0 }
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
        let Stems { stemmer, known, token } = self.stems;
        while let Some(word) = next_word(&mut self.rest) {
            let hash = FxBuildHasher.hash_one(word);
            let stem = match known.get(&hash) {
                Some(stem) => stem,
                None if word.len() > LONGEST_WORD => continue,
                None => {
                    if known.len() >= REMEMBERED_WORDS {
                        known.clear();
                    }
                    let mut text = CompactString::default();
                    stemmer.token_stream(word).process(&mut |stem| text.push_str(&stem.text));
                    let question_bit = question_word(word).map_or(0, |position| 1 << position);
                    known.entry(hash).or_insert(Stem { text, question_bit })
                }
            };
            if self.question_words & stem.question_bit == 0 {
                self.question_words |= stem.question_bit;
                token.position = token.position.wrapping_add(1);
                token.text.clear();
                token.text.push_str(&stem.text);
                return true;
            }
        }
        false
    }

    fn token(&self) -> &Token {
        &self.stems.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.stems.token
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
