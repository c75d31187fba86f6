//! Where a long document has changed, so that a journal costs what was added to it and not its length.

use std::ops::Range;

/// A shorter document is read whole.
pub(crate) const SMALLEST_JOURNAL: usize = 16 << 10;

const STRIDE: usize = 256;

/// The whole lines in which two versions differ.
pub(crate) struct Difference {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
}

impl Difference {
    pub(crate) fn between(old: &[u8], new: &[u8]) -> Self {
        let same = old.chunks_exact(STRIDE).zip(new.chunks_exact(STRIDE)).take_while(|(a, b)| a == b).count()
            * STRIDE;
        let same = same + old[same..].iter().zip(&new[same..]).take_while(|(a, b)| a == b).count();
        let start = memchr::memrchr(b'\n', &new[..same]).map_or(0, |at| at + 1);
        let (old_rest, new_rest) = (&old[start..], &new[start..]);
        let same = old_rest
            .rchunks_exact(STRIDE)
            .zip(new_rest.rchunks_exact(STRIDE))
            .take_while(|(a, b)| a == b)
            .count()
            * STRIDE;
        let same = same
            + old_rest.iter().rev().zip(new_rest.iter().rev()).skip(same).take_while(|(a, b)| a == b).count();
        let begins_line = |text: &[u8]| text.len() == same || text[text.len() - same - 1] == b'\n';
        let kept = match begins_line(old_rest) && begins_line(new_rest) {
            true => same,
            false => memchr::memchr(b'\n', &new[new.len() - same..]).map_or(0, |at| same - at - 1),
        };
        Self { old: start..old.len() - kept, new: start..new.len() - kept }
    }

    /// With up to `lines` more on each side.
    pub(crate) fn widened(&self, new: &[u8], lines: usize) -> Self {
        let start = memchr::memrchr_iter(b'\n', &new[..self.new.start]).nth(lines).map_or(0, |at| at + 1);
        let after = &new[self.new.end..];
        let more =
            memchr::memchr_iter(b'\n', after).nth(lines.saturating_sub(1)).map_or(after.len(), |at| at + 1);
        Self { old: start..self.old.end + more, new: start..self.new.end + more }
    }
}

/// Whether a part can be read apart. UTF-16 and lone carriage returns count their lines otherwise.
pub(crate) fn is_plain(part: &[u8]) -> bool {
    memchr::memchr(0, part).is_none()
        && memchr::memchr_iter(b'\r', part).all(|at| part.get(at + 1) == Some(&b'\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn all_that_differs_is_inside_and_is_whole_lines(head in "[ab\n]{0,600}", old in "[ab\n]{0,9}", new in "[ab\n]{0,9}", tail in "[ab\n]{0,600}") {
            let [old, new] = [old, new].map(|middle| format!("{head}{middle}{tail}"));
            let narrow = Difference::between(old.as_bytes(), new.as_bytes());
            for it in [narrow.widened(new.as_bytes(), 2), narrow] {
                assert_eq!((&old[..it.old.start], &old[it.old.end..]), (&new[..it.new.start], &new[it.new.end..]));
                assert!([it.new.start, it.new.end].iter().all(|at| [0, new.len()].contains(at) || new[..*at].ends_with('\n')));
            }
        }
    }
}
