//! Reads a hook's input. Whatever else is odd about it, the call that it describes is still checked.

use std::io::Read;

use cartographer_core::base::{Error, Explain, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Map, Value};

const MOST_MEBIBYTES: usize = 256;
const REMEDY: &str = "let the agent run it: `automap hook install`";

/// The agent's JSON object; `None` if the input is empty. It does not wait for the end of the input, which an agent may leave open.
pub fn read_hook_input(input: impl Read) -> Result<Option<Value>> {
    let mut bytes = first_value(input)?;
    replace_lone_surrogates(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let mut values = Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    // serde's message could quote a prompt.
    let fields: Option<Map<String, Value>> = values
        .next()
        .transpose()
        .map_err(|_| Error::new("the hook's input is not an agent's JSON", REMEDY))?;
    Ok(fields.map(Value::Object))
}

fn first_value(mut input: impl Read) -> Result<Vec<u8>> {
    let (mut bytes, mut chunk) = (Vec::new(), vec![0; 64 << 10]);
    // Text that is full of braces would otherwise be parsed again after every chunk.
    let mut parsed = 0;
    loop {
        let length = input.read(&mut chunk).explain("cannot read the hook's input", REMEDY)?;
        bytes.extend(&chunk[..length]);
        if bytes.len() > MOST_MEBIBYTES << 20 {
            return Err(Error::new(
                format!("the call is larger than {MOST_MEBIBYTES} MiB"),
                "look at what it did",
            ));
        }
        let may_be_whole = bytes.trim_ascii_end().ends_with(b"}") && parsed < MOST_MEBIBYTES << 16;
        parsed += if may_be_whole { bytes.len() } else { 0 };
        if length == 0
            || may_be_whole && IgnoredAny::deserialize(&mut Deserializer::from_slice(&bytes)).is_ok()
        {
            return Ok(bytes);
        }
    }
}

/// JavaScript writes half an emoji as an escape that JSON's grammar allows, and that no Rust string can hold.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        u16::from_str_radix(str::from_utf8(json.get(at..at + 6)?.strip_prefix(b"\\u")?).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(plain) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += plain;
        match unit(json, at) {
            Some(0xd800..0xdc00) if matches!(unit(json, at + 6), Some(0xdc00..0xe000)) => at += 6,
            Some(0xd800..0xe000) => json[at..at + 6].copy_from_slice(b"\\ufffd"),
            _ => {}
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_string_can_hold_is_replaced() {
        for (written, read) in [
            (&br"\ud83d"[..], "\u{fffd}"),
            (br"\ude00\ud83d\ud83d\ude00", "\u{fffd}\u{fffd}😀"),
            (br"\\ud83d \u00e9", r"\ud83d é"),
            (b"caf\xe9", "caf\u{fffd}"),
        ] {
            let input = [br#"{"session_id": 7, "prompt": ""#, written, br#""}"#].concat();
            assert_eq!(read_hook_input(&input[..]).unwrap().unwrap()["prompt"].as_str(), Some(read));
        }
    }
}
