//! Points in time, as the protocol writes them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use time::format_description::well_known::Rfc3339;
use time::{OffsetDateTime, UtcDateTime};

use crate::protojson::{Field, Scalar};

/// A point in time between the years 1 and 9999, written like `2025-10-28T10:30:00.123Z`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(UtcDateTime);

impl Timestamp {
    /// The system clock's time.
    pub fn now() -> Self {
        Self(UtcDateTime::now())
    }

    /// The time so many nanoseconds after the Unix epoch, if that is in range.
    pub fn from_nanos(nanos: i128) -> Option<Self> {
        Self::checked(UtcDateTime::from_unix_timestamp_nanos(nanos).ok()?)
    }

    /// Nanoseconds since the Unix epoch.
    pub fn nanos(self) -> i128 {
        self.0.unix_timestamp_nanos()
    }

    /// Reads RFC 3339. A time without a zone, as older peers send it, is UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let parse = |text: &str| OffsetDateTime::parse(text, &Rfc3339);
        parse(text).or_else(|_| parse(&format!("{text}Z"))).ok()?.try_into().ok()
    }

    /// The time that has passed from `earlier` to this one, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        (self.0 - earlier.0).try_into().unwrap_or_default()
    }

    fn checked(time: UtcDateTime) -> Option<Self> {
        (1..=9999).contains(&time.year()).then_some(Self(time))
    }

    /// Gives the text to `read` without allocating, since every status carries one.
    fn with_text<T>(self, read: impl FnOnce(&str) -> T) -> T {
        let ((year, month, day), (hour, minute, second, nanos)) =
            (self.0.to_calendar_date(), self.0.as_hms_nano());
        let mut text = *b"0000-00-00T00:00:00.000000000Z";
        let fields = [month as u8, day, hour, minute, second].map(u32::from);
        let fields = [year.unsigned_abs()].into_iter().chain(fields).chain([nanos]);
        for (mut value, mut end) in fields.zip([4, 7, 10, 13, 16, 19, 29]) {
            while value > 0 {
                end -= 1;
                text[end] += (value % 10) as u8;
                value /= 10;
            }
        }
        let end = match nanos {
            _ if nanos % 1_000_000 == 0 => 23,
            _ if nanos % 1_000 == 0 => 26,
            _ => 29,
        };
        text[end] = b'Z';
        read(str::from_utf8(&text[..=end]).expect("digits are ASCII"))
    }
}

impl Default for Timestamp {
    /// The Unix epoch.
    fn default() -> Self {
        Self(UtcDateTime::UNIX_EPOCH)
    }
}

impl From<Timestamp> for OffsetDateTime {
    fn from(time: Timestamp) -> Self {
        time.0.into()
    }
}

impl TryFrom<OffsetDateTime> for Timestamp {
    type Error = time::error::ConversionRange;

    fn try_from(time: OffsetDateTime) -> Result<Self, Self::Error> {
        time.checked_to_utc().and_then(Self::checked).ok_or(time::error::ConversionRange)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.with_text(|text| f.pad(text))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.with_text(|text| output.serialize_str(text))
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = "an RFC 3339 time such as 2025-10-28T10:30:00Z";
        let time =
            Scalar::new(EXPECTED, |text| Self::parse(text).map(Some), |_| None).read(input)?;
        time.ok_or_else(|| de::Error::invalid_type(de::Unexpected::Unit, &EXPECTED))
    }
}

impl Field for Timestamp {}
