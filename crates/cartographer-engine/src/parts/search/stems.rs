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
/// Korean writes these onto the end of a noun. The longer ones come first.
const PARTICLES: &str = "에서는 에서 에게 으로 부터 까지 처럼 보다 은 는 을 를 이 가 의 에 와 과 도 로 만";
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

fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7a3}')
}

fn syllable_pairs(word: &str) -> impl Iterator<Item = &str> {
    word.char_indices()
        .zip(word.char_indices().skip(1))
        .map(|((start, _), (at, last))| &word[start..at + last.len_utf8()])
}

/// Many nouns of two syllables end as a particle does, so those lose only the commonest ones.
fn without_particle(word: &str) -> &str {
    let is_plain = |noun: &&str| {
        noun.chars().count() >= 2 || !noun.is_empty() && word.ends_with(['은', '는', '을', '를'])
    };
    PARTICLES.split(' ').find_map(|particle| word.strip_suffix(particle).filter(is_plain)).unwrap_or(word)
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

    /// The distinct words that a query is about.
    pub(super) fn of_query(&mut self, mut query: &str) -> Vec<String> {
        let (korean, words): (Vec<&str>, Vec<&str>) = std::iter::from_fn(|| next_word(&mut query))
            .take(64)
            .partition(|word| word.starts_with(is_hangul));
        let telling: Vec<&str> = words.iter().copied().filter(|word| question_word(word).is_none()).collect();
        let mut stems =
            self.of(&if telling.is_empty() && korean.is_empty() { words } else { telling }.join(" "));
        for noun in korean.into_iter().map(without_particle) {
            stems.extend(
                syllable_pairs(noun)
                    .chain(Some(noun).filter(|noun| noun.chars().count() == 1))
                    .map(str::to_owned),
            );
        }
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
    /// The parts of the last word that have yet to be given.
    parts: Vec<&'a str>,
    /// Question words are half of any text, and only whether they occur is of use.
    question_words: u128,
}

impl Tokenizer for Words {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.0.reset();
        Stream { token: &mut self.0, rest: text, parts: Vec::new(), question_words: 0 }
    }
}

/// Takes the first word off `rest`.
fn next_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    // Scripts without spaces are indexed a character at a time.
    let is_unspaced = |c: char| cartographer_core::language::is_unspaced(c) && !is_hangul(c);
    let text = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
    let first = text.chars().next()?;
    let ascii = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let length = match text.as_bytes().get(ascii) {
        None | Some(..0x80) => ascii,
        _ if is_unspaced(first) => first.len_utf8(),
        _ => text
            .find(|c: char| !c.is_alphanumeric() || is_unspaced(c) || is_hangul(c) != is_hangul(first))
            .unwrap_or(text.len()),
    };
    *rest = &text[length..];
    Some(&text[..length])
}

impl<'a> Stream<'a> {
    /// `HostName` also gives `Host` and `Name`. A Korean word has its endings attached, so it gives its first syllable and each pair.
    fn next_part(&mut self) -> Option<&'a str> {
        if let Some(part) = self.parts.pop() {
            return Some(part);
        }
        let word = next_word(&mut self.rest)?;
        if word.starts_with(is_hangul) {
            self.parts.extend(syllable_pairs(word));
            return word.get(..word.ceil_char_boundary(1));
        }
        if word.len() <= LONGEST_WORD
            && word
                .as_bytes()
                .windows(2)
                .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        {
            self.parts = cartographer_core::language::names::words(word);
        }
        Some(word)
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        while let Some(word) = self.next_part() {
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
