//! Reads a file of any size a line at a time, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use cartographer_core::base::text::{is_utf16, unicode};
use cartographer_core::read::transcript::{FileKind, MAX_LINE_BYTES, Storage};

use crate::os::files;

const FINGERPRINT_BYTES: u64 = 256;

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub(super) struct Line {
    /// `None` if it is too long.
    pub(super) bytes: Option<Vec<u8>>,
    pub(super) length: u64,
    pub(super) has_line_end: bool,
}

pub(crate) struct Lines(BufReader<Box<dyn Source>>);

/// Writes out all the zstd frames of `compressed`.
pub(super) fn decompress(mut compressed: impl BufRead, out: &mut impl io::Write) -> io::Result<()> {
    while !compressed.fill_buf()?.is_empty() {
        io::copy(
            &mut ruzstd::decoding::StreamingDecoder::new(&mut compressed).map_err(io::Error::other)?,
            out,
        )?;
    }
    Ok(())
}

impl Lines {
    /// Offsets count in the lines that the file stands for.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        match FileKind::of(path).map(FileKind::storage) {
            Some(Storage::Compressed) => {
                let mut plain = tempfile::tempfile()?;
                decompress(BufReader::new(File::open(path)?), &mut plain)?;
                plain.rewind().map(|()| Self::of(plain))
            }
            Some(Storage::OneObject) => {
                let lines = FileKind::unfold(&unicode(&std::fs::read(path)?).map_err(io::Error::other)?);
                lines.map(Self::of_text).ok_or_else(|| io::Error::other("its JSON is damaged or cut off"))
            }
            _ => Self::open_text(path),
        }
    }

    /// UTF-16 has no single-byte line ends, so such a file is decoded whole.
    fn open_text(path: &Path) -> io::Result<Self> {
        let mut lines = Self::of(File::open(path)?);
        if is_utf16(lines.0.fill_buf()?) {
            let bytes = files::read_limited(path).map_err(io::Error::other)?;
            lines = Self::of_text(unicode(&bytes).map_err(io::Error::other)?.into_owned());
        }
        Ok(lines)
    }

    pub(crate) fn of_text(text: String) -> Self {
        Self::of(Cursor::new(text))
    }

    fn of(source: impl Source + 'static) -> Self {
        Self(BufReader::with_capacity(64 << 10, Box::new(source)))
    }

    pub(super) fn length(&mut self) -> io::Result<u64> {
        self.0.seek(SeekFrom::End(0))
    }

    pub(super) fn go_to(&mut self, offset: u64) -> io::Result<()> {
        self.0.seek(SeekFrom::Start(offset)).map(drop)
    }

    pub(super) fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.0.fill_buf()?.is_empty())
    }

    /// A hash of the first bytes and of those before `offset`, which tells a replaced file.
    pub(super) fn fingerprint(&mut self, offset: u64) -> io::Result<String> {
        let length = offset.min(FINGERPRINT_BYTES);
        let mut hasher = blake3::Hasher::new();
        for start in [0, offset - length] {
            self.go_to(start)?;
            io::copy(&mut self.0.by_ref().take(length), &mut hasher)?;
        }
        Ok(hasher.finalize().to_hex()[..16].to_owned())
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        let mut length =
            self.0.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? as u64;
        if bytes.len() <= MAX_LINE_BYTES || bytes.ends_with(b"\n") {
            return Ok((length > 0).then(|| Line {
                has_line_end: bytes.ends_with(b"\n"),
                bytes: Some(bytes),
                length,
            }));
        }
        while bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.clear();
            length += self.0.by_ref().take(1 << 20).read_until(b'\n', &mut bytes)? as u64;
        }
        Ok(Some(Line { bytes: None, length, has_line_end: !bytes.is_empty() }))
    }
}
