//! Reads a file of any size a line at a time, in bounded memory.

use std::io::{BufRead, Read};

use cartographer_core::transcript::MAX_LINE_BYTES;

pub(crate) enum Line {
    Whole(Vec<u8>),
    /// The file ends before the line does.
    Unfinished(Vec<u8>),
    TooLong {
        is_finished: bool,
    },
}

/// The next line, and how many bytes it took.
pub(crate) fn next_line(reader: &mut impl BufRead) -> std::io::Result<Option<(Line, u64)>> {
    let mut bytes = Vec::new();
    let mut length = reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? as u64;
    let line = match bytes.last() {
        None => return Ok(None),
        Some(b'\n') => Line::Whole(bytes),
        Some(_) if bytes.len() <= MAX_LINE_BYTES => Line::Unfinished(bytes),
        Some(_) => loop {
            bytes.clear();
            length += reader.by_ref().take(1 << 20).read_until(b'\n', &mut bytes)? as u64;
            if bytes.last().is_none_or(|last| *last == b'\n') {
                break Line::TooLong { is_finished: !bytes.is_empty() };
            }
        },
    };
    Ok(Some((line, length)))
}

/// Such a file has no single-byte line ends, and is decoded whole.
pub(crate) fn is_utf16(path: &std::path::Path) -> bool {
    let mut mark = [0; 2];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut mark)).is_ok()
        && matches!(mark, [0xff, 0xfe] | [0xfe, 0xff])
}
