//! Moments, as microseconds since the epoch. Everything is UTC.

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use prost_types::Timestamp;

use crate::error::{Error, Result};

pub const SECOND_US: i64 = 1_000_000;
pub const DAY_US: i64 = 86_400 * SECOND_US;

/// The start of year 1 to the last day of 9999 that every time zone can show.
pub const RANGE_US: std::ops::RangeInclusive<i64> =
    -62_135_596_800 * SECOND_US..=253_402_207_200 * SECOND_US;

pub fn from_proto(what: &str, time: Option<Timestamp>) -> Result<Option<i64>> {
    let Some(Timestamp { seconds, nanos }) = time else { return Ok(None) };
    let micros = seconds.saturating_mul(SECOND_US).saturating_add(i64::from(nanos) / 1_000);
    if !RANGE_US.contains(&micros) || !(0..1_000_000_000).contains(&nanos) {
        return Err(Error::invalid(format!("{what} is not a time from year 1 to 9999")));
    }
    Ok(Some(micros))
}

pub fn to_proto(micros: i64) -> Option<Timestamp> {
    let nanos = micros.rem_euclid(SECOND_US) as i32 * 1_000;
    Some(Timestamp { seconds: micros.div_euclid(SECOND_US), nanos })
}

pub fn from_seconds(seconds: f64) -> Option<i64> {
    let micros = (seconds * SECOND_US as f64).round() as i64;
    (seconds.is_finite() && RANGE_US.contains(&micros)).then_some(micros)
}

/// Reads ISO 8601: a year, a month, a date, or a date and time with or without an offset.
pub fn parse(text: &str) -> Option<i64> {
    let text = text.trim();
    let padded = match text.len() {
        4 => format!("{text}-01-01"),
        7 => format!("{text}-01"),
        _ => text.to_owned(),
    };
    let pieces = Pieces::parse(&padded).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    Some(offset.to_timestamp(civil).ok()?.as_microsecond()).filter(|at| RANGE_US.contains(at))
}

pub fn start_of(date: Date) -> Option<i64> {
    Some(Offset::UTC.to_timestamp(date.to_datetime(Time::midnight())).ok()?.as_microsecond())
}

pub fn civil(micros: i64) -> jiff::civil::DateTime {
    Offset::UTC.to_datetime(jiff::Timestamp::from_microsecond(micros).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_with_no_zone_is_utc() {
        assert_eq!(parse("1970-01-02"), Some(DAY_US));
        assert_eq!(parse("1970-01-02 00:00:01"), Some(DAY_US + SECOND_US));
        assert_eq!(parse("1970-01-02T02:00+02:00"), Some(DAY_US));
        assert_eq!(parse("1970-02"), Some(31 * DAY_US));
        assert_eq!(parse("1971"), Some(365 * DAY_US));
    }

    #[test]
    fn other_text_is_no_date() {
        for text in ["Past", "Present", "", "2026-13-01", "01/02/2024", "12:30"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
