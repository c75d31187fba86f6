//! Words to stems, for the index, the query and the snippet alike.

use compact_str::CompactString;
use rustc_hash::FxHashMap;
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

/// Stemming is most of the cost of indexing, and most words come again, so stems are remembered.
#[derive(Clone)]
pub(super) struct Stems {
    stemmer: TextAnalyzer,
    known: FxHashMap<CompactString, CompactString>,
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
        let is_telling =
            |word: &&str| !QUESTION_WORDS.split_whitespace().any(|known| known.eq_ignore_ascii_case(word));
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
}

impl Tokenizer for Stems {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.token.reset();
        Stream { stems: self, rest: text }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let word = loop {
            self.rest = self.rest.trim_start_matches(|c: char| !c.is_alphanumeric());
            let Some(first) = self.rest.chars().next() else { return false };
            // Scripts without spaces are indexed a character at a time.
            let is_unspaced = |c: char| matches!(c, '\u{3040}'..='\u{9fff}');
            let length = if is_unspaced(first) {
                first.len_utf8()
            } else {
                self.rest.find(|c: char| !c.is_alphanumeric() || is_unspaced(c)).unwrap_or(self.rest.len())
            };
            let (word, rest) = self.rest.split_at(length);
            self.rest = rest;
            if word.len() <= LONGEST_WORD {
                break word;
            }
        };
        let Stems { stemmer, known, token } = self.stems;
        token.position = token.position.wrapping_add(1);
        token.text.clear();
        match known.get(word) {
            Some(stem) => token.text.push_str(stem),
            None => {
                stemmer.token_stream(word).process(&mut |stem| token.text.push_str(&stem.text));
                if known.len() < REMEMBERED_WORDS {
                    known.insert(word.into(), token.text.as_str().into());
                }
            }
        }
        true
    }

    fn token(&self) -> &Token {
        &self.stems.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.stems.token
    }
}
