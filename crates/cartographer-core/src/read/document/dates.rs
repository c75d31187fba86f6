//! Dates in the spellings that agents use.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::{Captures, Regex};

use crate::base::text::pattern;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) (?:^|[\ \t_(\[~,:|/*.-]) (?:
          (?<y1>20\d\d)[-/._]?(?<m1>\d\d)[-/._]?(?<d1>\d\d)
        | (?<d2>\d\d?)(?:st|nd|rd|th)?[\ -](?:of\ )?(?<m2>[a-z]{3,9})\.?,?[\ -](?<y2>20\d\d)
        | (?<m3>[a-z]{3,9})\.?\ (?<d3>\d\d?)(?:st|nd|rd|th)?,?\ (?<y3>20\d\d)
        | (?<m4>\d\d?)[/-](?<d4>\d\d?)[/-](?<y4>(?:20)?\d\d)\b
        | (?<d5>\d\d?)\.(?<m5>\d\d?)\.(?<y5>20\d\d)
        | (?<m6>\d\d)(?<d6>\d\d)(?<y6>[2-4]\d)(?:\b|_)
        )",
    )
});

/// The first possible date in `text`. Slashed dates are month first, like `MMDDYY`, unless that
/// is impossible.
pub(crate) fn find(text: &str) -> Option<Date> {
    if text.bytes().filter(u8::is_ascii_digit).count() < 4 {
        return None;
    }
    DATE.captures_iter(text).find_map(|found| (1..=6).find_map(|spelling| read(&found, spelling)))
}

fn read(found: &Captures<'_>, spelling: u8) -> Option<Date> {
    let part = |letter: char| found.name(&format!("{letter}{spelling}")).map(|part| part.as_str());
    let year = part('y')?.parse::<i16>().ok()? % 2000 + 2000;
    let day: i8 = part('d')?.parse().ok()?;
    let month = part('m')?;
    let named = || MONTHS.iter().position(|name| month.to_ascii_lowercase().starts_with(name));
    let month: i8 = month.parse().ok().or_else(|| i8::try_from(named()? + 1).ok())?;
    Date::new(year, month, day).ok().or_else(|| Date::new(year, day, month).ok().filter(|_| spelling == 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_day() {
        for text in [
            "Friday 031326 ~9pm",
            "NOTE_Topic_031326_2",
            "2026-03-13T10:00",
            "handoff-20260313-1745",
            "13 March 2026",
            "Mar 13th, 2026",
            "3/13/26",
            "13/03/2026",
            "13.03.2026",
            "13-Mar-2026",
            "139926 then 031326",
        ] {
            assert_eq!(find(text), Date::new(2026, 3, 13).ok(), "{text}");
        }
        assert_eq!(find("023026, commit 031326f, 1031326"), None);
    }
}
