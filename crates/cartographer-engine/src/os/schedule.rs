//! Crontab syntax, on top of the `cron` crate, whose own syntax and clock changes differ.

use std::str::FromStr;

use cartographer_core::base::{Error, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

const DAY_NAMES: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/// Crontab fires when the day of the month *or* the weekday matches, which takes two schedules.
#[derive(Clone, Debug)]
pub struct Schedule(Vec<cron::Schedule>);

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |cause: &str| {
            Error::new(
                format!(
                    "`[map] schedule` is \"{}\", {cause}",
                    cartographer_core::base::text::clean_line(text)
                ),
                "write a cron expression as in a crontab (minute hour day month weekday), such as \"*/5 * * * *\"",
            )
        };
        let expanded = match text.trim() {
            "@hourly" => "0 * * * *",
            "@daily" | "@midnight" => "0 0 * * *",
            "@weekly" => "0 0 * * 0",
            "@monthly" => "0 0 1 * *",
            "@yearly" | "@annually" => "0 0 1 1 *",
            other => other,
        };
        let (second, minute, hour, day, month, weekday) =
            match expanded.split_whitespace().collect::<Vec<_>>()[..] {
                [minute, hour, day, month, weekday] => ("0", minute, hour, day, month, weekday),
                [second, minute, hour, day, month, weekday] => (second, minute, hour, day, month, weekday),
                _ => return Err(refuse("which does not have five fields")),
            };
        let names = weekdays(weekday).ok_or_else(|| refuse("whose weekday is not 0 to 7 or a name"))?;
        let stepped =
            |field, range| without_steps(field, range).ok_or_else(|| refuse("whose step is not valid"));
        let [second, minute, hour, dates, month] =
            [(second, 0..=59), (minute, 0..=59), (hour, 0..=23), (day, 1..=31), (month, 1..=12)]
                .map(|(field, range)| stepped(field, range));
        let time = format!("{} {} {}", second?, minute?, hour?);
        let dates = dates?;
        let month = month?;
        let is_either = !day.starts_with('*') && !weekday.starts_with('*');
        let days = if is_either {
            vec![(dates.as_str(), "*"), ("*", &names)]
        } else {
            vec![(dates.as_str(), names.as_str())]
        };
        let parse = |(day, weekday)| format!("{time} {day} {month} {weekday}").parse::<cron::Schedule>();
        let parts = days.into_iter().map(parse).collect::<Result<_, _>>();
        let schedule = Self(parts.map_err(|cause| {
            refuse(&format!("which is not valid: {}", cause.to_string().lines().last().unwrap_or("")))
        })?);
        schedule
            .next_after(Timestamp::now(), &TimeZone::UTC)
            .map(|_| schedule)
            .ok_or_else(|| refuse("which never fires"))
    }
}

/// `field` with each numeric step spelled out, since the crate refuses one as long as its range.
fn without_steps(field: &str, all: std::ops::RangeInclusive<u32>) -> Option<String> {
    let spell_out = |part: &str| {
        let Some((range, step)) = part.split_once('/').filter(|_| !part.contains(char::is_alphabetic)) else {
            return Some(part.to_owned());
        };
        let number = |text: &str| text.parse().ok().filter(|number| all.contains(number));
        let range = match range.split_once('-') {
            Some((first, last)) => number(first)?..=number(last)?,
            None if range == "*" => all.clone(),
            None => number(range)?..=*all.end(),
        };
        let values: Vec<String> = range
            .step_by(step.parse().ok().filter(|step| *step > 0)?)
            .map(|value| value.to_string())
            .collect();
        (!values.is_empty()).then(|| values.join(","))
    };
    Some(field.split(',').map(spell_out).collect::<Option<Vec<_>>>()?.join(","))
}

/// Crontab's weekdays as names, since the crate numbers them from 1.
fn weekdays(field: &str) -> Option<String> {
    let number = |day: &str| {
        day.parse()
            .ok()
            .filter(|day| *day <= 7)
            .or_else(|| DAY_NAMES.iter().position(|name| day.to_lowercase().starts_with(name)))
    };
    let mut names = Vec::new();
    for part in field.split(',') {
        let (range, step) = part.split_once('/').unwrap_or((part, "1"));
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => (
                number(first)?,
                number(last).map(|last| if last == 0 && number(first) > Some(0) { 7 } else { last })?,
            ),
            None if range == "*" => (0, 6),
            None if part.contains('/') => (number(range)?, number(range)?.max(6)),
            None => (number(range)?, number(range)?),
        };
        names.extend(
            (first..=last).step_by(step.parse().ok().filter(|step| *step > 0)?).map(|day| DAY_NAMES[day % 7]),
        );
    }
    Some(names.join(",")).filter(|names| !names.is_empty())
}

impl Schedule {
    /// Each stretch between clock changes is searched under its own fixed offset, so the
    /// repeated hour of autumn fires twice, in order.
    pub fn next_after(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let mut from = after.as_second();
        loop {
            let start = Timestamp::from_second(from + 1).ok()?;
            let offset = chrono::FixedOffset::east_opt(zone.to_offset(start).seconds())?;
            let local = chrono::DateTime::from_timestamp(from, 0)?.with_timezone(&offset);
            let next = self.0.iter().filter_map(|part| part.after(&local).next()).min()?.timestamp();
            match zone.following(start).next().map(|change| change.timestamp().as_second()) {
                Some(change) if change <= next => from = change - 1,
                _ => return Timestamp::from_second(next).ok(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fires(schedule: &str, after: &str, zone: &TimeZone, count: usize) -> Vec<Timestamp> {
        let schedule: Schedule = schedule.parse().unwrap();
        std::iter::successors(after.parse().ok(), |last| schedule.next_after(*last, zone))
            .skip(1)
            .take(count)
            .collect()
    }

    fn days(schedule: &str) -> Vec<String> {
        fires(schedule, "2026-03-06T12:00:00Z", &TimeZone::UTC, 3)
            .iter()
            .map(|at| at.strftime("%a %d").to_string())
            .collect()
    }

    #[test]
    fn days_mean_what_they_do_in_a_crontab() {
        assert_eq!(days("0 9 * * 1-5"), ["Mon 09", "Tue 10", "Wed 11"]);
        assert_eq!(days("0 9 * * 0"), days("0 9 * * 7"));
        assert_eq!(days("0 9 * * sat-sun"), ["Sat 07", "Sun 08", "Sat 14"]);
        assert_eq!(days("0 9 10 * mon"), ["Mon 09", "Tue 10", "Mon 16"]);
    }

    #[test]
    fn a_step_may_be_as_long_as_its_range_or_follow_one_number() {
        let times = |schedule| fires(schedule, "2026-03-06T12:00:00Z", &TimeZone::UTC, 4);
        for (stepped, plain) in [
            ("*/90 * * * *", "0 * * * *"),
            ("30 */24 * * *", "30 0 * * *"),
            ("0 0 */31 */12 *", "0 0 1 1 *"),
            ("5-59/60,20/25 * * * *", "5,20,45 * * * *"),
            ("0 9 * * 2/3", "0 9 * * tue,fri"),
        ] {
            assert_eq!(times(stepped), times(plain), "{stepped}");
        }
    }

    #[test]
    fn a_five_minute_map_does_not_pause_at_either_clock_change() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        for start in ["2026-10-24T23:00:00Z", "2026-03-28T23:00:00Z"] {
            let times = fires("*/5 * * * *", start, &zone, 60);
            assert!(
                times.windows(2).all(|pair| pair[1].as_second() - pair[0].as_second() == 300),
                "{times:?}"
            );
        }
    }

    #[test]
    fn nonsense_is_refused_with_its_cause() {
        for (text, cause) in [
            ("often", "five fields"),
            ("61 * * * *", "not valid"),
            ("0 0 * * 8", "weekday"),
            ("0 0 30 2 *", "never fires"),
        ] {
            assert!(text.parse::<Schedule>().unwrap_err().message.contains(cause), "{text}");
        }
    }
}
