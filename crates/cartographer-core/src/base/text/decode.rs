//! Bytes to text: in the encoding that a byte order mark names, else in UTF-8.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::base::Error;

/// Why some bytes are not text.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Undecodable {
    /// It was saved in another encoding, or is damaged.
    #[error("line {line} is not valid {encoding}")]
    Malformed {
        /// The first line that does not decode.
        line: usize,
        /// The encoding that it was read in.
        encoding: &'static str,
    },
    /// It is full of NUL bytes.
    #[error("it is binary, or UTF-16 without a byte order mark")]
    Binary,
}

impl Undecodable {
    /// What to do about any of them.
    pub const REMEDY: &str = "save it as UTF-8";

    /// The error for a file called `name`.
    pub fn about(self, name: impl std::fmt::Display) -> Error {
        Error::new(format!("cannot read {name}: {self}"), Self::REMEDY)
    }
}

/// The text exactly as it was saved.
pub fn unicode(bytes: &[u8]) -> Result<Cow<'_, str>, Undecodable> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    // A crash pads a file with NULs and an export leaves a stray one; neither makes it binary.
    let content = text.trim_matches('\0');
    let nuls = memchr::memchr_iter(0, content.as_bytes()).count();
    if nuls > (content.len() / 50).max(1) || (nuls > 0 && is_malformed) {
        return Err(Undecodable::Binary);
    }
    if is_malformed {
        let sound = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or("");
        return Err(Undecodable::Malformed {
            line: sound.matches('\n').count() + 1,
            encoding: encoding.name(),
        });
    }
    Ok(text)
}

/// Whether the bytes begin with the byte order mark of UTF-16.
pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Text that is safe to store and show, with `\n` line ends.
pub fn try_decode(bytes: &[u8]) -> Result<String, Undecodable> {
    unicode(bytes).map(normalised)
}

/// [`try_decode`], for when the cause does not matter.
pub fn decode(bytes: &[u8]) -> Option<String> {
    try_decode(bytes).ok()
}

/// A commit's message or author, in the encoding that the commit declares. Nobody can save a commit
/// again, so what does not decode is replaced and not refused.
pub fn decode_commit(bytes: &[u8], declared: Option<&str>) -> String {
    let encoding = declared.and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8);
    normalised(encoding.decode(bytes).0)
}

/// One of the product's own files, without what a checkout or an editor on Windows adds to it.
pub(crate) fn as_committed(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// Ids hash quotes, so the same words must be the same characters whichever editor saved them.
fn normalised(mut text: Cow<'_, str>) -> String {
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if !text.is_ascii() {
        for space in ["\u{a0}", "\u{202f}"] {
            if text.contains(space) {
                text = text.replace(space, " ").into();
            }
        }
        if !is_nfc(&text) {
            text = text.nfc().collect();
        }
    }
    super::masked(&super::private::without_closed_passages(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "# Tides\nCafé — “ready”\n";

    #[test]
    fn every_unicode_way_of_saving_gives_the_same_text() {
        let marked = format!("\u{feff}{CLEAN}");
        let saved = [
            marked.replace('\n', "\r\n").into_bytes(),
            CLEAN.replace('\n', "\r").into_bytes(),
            CLEAN.replace("Tides", "Tides\0").into_bytes(),
            CLEAN.nfd().collect::<String>().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes).as_deref(), Some(CLEAN), "{bytes:?}");
        }
    }

    #[test]
    fn valid_text_is_never_altered() {
        let valid = "“IRMÃ” and “SÅ”; the sign shows â€” for a dash, or ΓÇö, ├── ┬┐";
        assert_eq!(decode(valid.as_bytes()).as_deref(), Some(valid));
    }

    #[test]
    fn other_bytes_are_refused_with_the_cause() {
        let western = encoding_rs::WINDOWS_1252.encode(CLEAN).0;
        assert_eq!(try_decode(&western), Err(Undecodable::Malformed { line: 2, encoding: "UTF-8" }));
        assert_eq!(decode_commit(&western, Some("ISO-8859-1")), CLEAN);
        let unmarked: Vec<u8> = "Tides\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(try_decode(&unmarked), Err(Undecodable::Binary));
        assert_eq!(try_decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01\x02"), Err(Undecodable::Binary));
    }
}
