//! Times as people type and read them.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::base::{Error, Result};

/// In seconds.
pub const MINUTE: i64 = 60;
/// In seconds.
pub const HOUR: i64 = 60 * MINUTE;
/// In seconds.
pub const DAY: i64 = 24 * HOUR;

/// Which way a bare duration such as `7d` points.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// Seven days ago.
    Past,
    /// Seven days from now.
    Future,
}

/// Reads `30m`, `12h`, `7d`, `2w`, `today`, a date or an RFC 3339 time.
pub fn parse_when(text: &str, direction: Direction, now: Timestamp, zone: &TimeZone) -> Result<Timestamp> {
    let text = text.trim();
    let midnight = |date: Date| date.to_zoned(zone.clone()).ok().map(|zoned| zoned.timestamp());
    let today = now.to_zoned(zone.clone()).date();
    let relative = || {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let unit = match unit.trim() {
            "s" | "second" | "seconds" => 1,
            "m" | "min" | "minute" | "minutes" => MINUTE,
            "h" | "hour" | "hours" => HOUR,
            "d" | "day" | "days" => DAY,
            "w" | "week" | "weeks" => 7 * DAY,
            _ => return None,
        };
        let seconds = count.parse::<i64>().ok()?.checked_mul(unit)?;
        let signed = if direction == Direction::Past { -seconds } else { seconds };
        now.checked_add(SignedDuration::from_secs(signed)).ok()
    };
    let parsed = match text {
        "today" => midnight(today),
        "yesterday" => today.yesterday().ok().and_then(midnight),
        "tomorrow" => today.tomorrow().ok().and_then(midnight),
        _ => text.parse().ok().or_else(relative).or_else(|| {
            let civil: jiff::civil::DateTime = text.parse().ok()?;
            Some(civil.to_zoned(zone.clone()).ok()?.timestamp())
        }),
    };
    parsed.ok_or_else(|| {
        Error::usage(
            format!("`{text}` is not a time"),
            "give a duration such as 30m, 12h, 7d or 2w, or a date such as 2026-03-12",
        )
    })
}

/// Seconds from `then` to `now`; a time in the future counts as now.
pub fn age(then: Timestamp, now: Timestamp) -> i64 {
    (now.as_second() - then.as_second()).max(0)
}

/// An age in words, such as `3 h ago`.
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match age(then, now) {
        seconds if seconds < MINUTE => "just now".into(),
        seconds if seconds < HOUR => format!("{} min ago", seconds / MINUTE),
        seconds if seconds < 2 * DAY => format!("{} h ago", seconds / HOUR),
        seconds => format!("{} days ago", seconds / DAY),
    }
}

/// Stations sit in different zones, so shared text is in UTC.
pub fn clock(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// The date in UTC.
pub fn day(at: Timestamp) -> Date {
    at.to_zoned(TimeZone::UTC).date()
}

pub(crate) fn noon(date: Date) -> Option<Timestamp> {
    Some(date.at(12, 0, 0, 0).to_zoned(TimeZone::UTC).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_point_either_way_and_nonsense_is_refused() {
        let now: Timestamp = "2026-03-12T10:00:00Z".parse().unwrap();
        let when = |text, direction| parse_when(text, direction, now, &TimeZone::UTC).map(clock);
        assert_eq!(when("7d", Direction::Future).unwrap(), "2026-03-19 10:00 UTC");
        assert_eq!(when("90 minutes", Direction::Past).unwrap(), "2026-03-12 08:30 UTC");
        assert_eq!(when("2026-04-01", Direction::Past).unwrap(), "2026-04-01 00:00 UTC");
        for bad in ["", "7", "soon", "2026-02-30", "99999999999999999d"] {
            assert!(when(bad, Direction::Future).unwrap_err().usage, "{bad}");
        }
    }
}
