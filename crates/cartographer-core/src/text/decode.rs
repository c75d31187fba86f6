//! Bytes to text, however the file was saved.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Bytes 0x80 to 0xFF of the Windows console's code page, which `encoding_rs` lacks.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
                     └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const SNIFFED_BYTES: usize = 8000;

/// Clean text with `\n` line ends, or `None` for a binary file.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let mut text =
        utf16(bytes).map_or_else(|| eight_bit(bytes), |encoding| encoding.decode(bytes).0.into_owned());
    // A crash pads a file with NULs and an export leaves a stray one; neither makes it binary.
    let head = &text.as_bytes()[..text.trim_end_matches('\0').len().min(SNIFFED_BYTES)];
    let controls = || head.iter().filter(|byte| **byte < b'\t').count();
    if head.contains(&0) && controls() > (head.len() / 50).max(1) {
        return None;
    }
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.is_ascii() {
        text = repair_mojibake(&text);
        for space in ["\u{a0}", "\u{202f}"] {
            if text.contains(space) {
                text = text.replace(space, " ");
            }
        }
        if !is_nfc(&text) {
            text = text.nfc().collect();
        }
    }
    Some(super::clean(&text))
}

/// One of the product's own files, without what a checkout or an editor on Windows adds to it.
pub(crate) fn as_committed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return (encoding != encoding_rs::UTF_8).then_some(encoding);
    }
    let head = &bytes[..bytes.len().min(512)];
    let zeros = |offset| head.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd * 3 > head.len() && even * 20 < head.len() => Some(UTF_16LE),
        (even, odd) if even * 3 > head.len() && odd * 20 < head.len() => Some(UTF_16BE),
        _ => None,
    }
}

/// A journal that two stations append to can be UTF-8 in one line and Windows-1252 in the next.
fn eight_bit(bytes: &[u8]) -> String {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

fn repair_mojibake(text: &str) -> String {
    let mut repaired = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let start = Encoding::ascii_valid_up_to(rest.as_bytes());
        repaired.push_str(&rest[..start]);
        rest = &rest[start..];
        let Some((meant, length)) = misread(rest).or_else(|| rest.chars().next().map(|c| (c, c.len_utf8())))
        else {
            break;
        };
        repaired.push(meant);
        rest = &rest[length..];
    }
    repaired + rest
}

/// The character whose UTF-8 bytes were misread as the start of `text`, and their length there.
/// Only lead bytes that honest text hardly ever puts before such followers are tried.
fn misread(text: &str) -> Option<(char, usize)> {
    let to_byte: fn(char) -> Option<u8> = match text.chars().next()? {
        'Â' | 'Ã' | 'Ä' | 'Å' | 'Î' | 'Ð' | 'Ñ' | 'â' | 'ï' | 'ð' => windows_byte,
        '┬' | '├' | 'Γ' | '∩' | '≡' => console_byte,
        _ => return None,
    };
    let length = to_byte(text.chars().next()?)?.leading_ones() as usize;
    let bytes: Vec<u8> = text.chars().take(length).map(to_byte).collect::<Option<_>>()?;
    let meant = std::str::from_utf8(&bytes).ok()?.chars().next()?;
    Some((meant, text.chars().take(length).map(char::len_utf8).sum()))
}

fn windows_byte(c: char) -> Option<u8> {
    u8::try_from(c).ok().or_else(|| {
        let mut buffer = [0; 4];
        let (bytes, _, unmappable) = WINDOWS_1252.encode(c.encode_utf8(&mut buffer));
        bytes.first().copied().filter(|_| !unmappable)
    })
}

fn console_byte(c: char) -> Option<u8> {
    u8::try_from(0x80 + CP437.chars().position(|known| known == c)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "# Café — “ready”\nline two\n";

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let little: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_be_bytes).collect();
        let console =
            |byte: u8| CP437.chars().nth(usize::from(byte).wrapping_sub(128)).unwrap_or(byte.into());
        let saved = [
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
            CLEAN.replace('\n', "\r").into_bytes(),
            CLEAN.replace("line", "line\0").into_bytes(),
            CLEAN.nfd().collect::<String>().into_bytes(),
            little,
            big,
            WINDOWS_1252.encode(CLEAN).0.into_owned(),
            WINDOWS_1252.decode(CLEAN.as_bytes()).0.as_bytes().to_vec(),
            CLEAN.bytes().map(console).collect::<String>().into_bytes(),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes).as_deref(), Some(CLEAN), "{bytes:?}");
        }
    }

    #[test]
    fn honest_accents_and_boxes_survive_and_binary_is_passed_over() {
        let honest = "âge, café…”, naïve, ├── ┬─┐ Γειά";
        assert_eq!(decode(honest.as_bytes()).as_deref(), Some(honest));
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01\x02"), None);
    }
}
