//! Reading stamps, and what they are for.

use a2a_types::{Artifact, Json, Message, Metadata};
use time::format_description::well_known::Rfc3339;
use time::{Duration, OffsetDateTime};

use crate::NAMES;

/// What can carry a stamp: a message or an artifact.
pub trait Stampable {
    /// Its metadata.
    fn metadata(&self) -> &Metadata;
    /// Its metadata, to change.
    fn metadata_mut(&mut self) -> &mut Metadata;
}

macro_rules! stampable {
    ($($ty:ty),*) => {$(
        impl Stampable for $ty {
            fn metadata(&self) -> &Metadata {
                &self.metadata
            }

            fn metadata_mut(&mut self) -> &mut Metadata {
                &mut self.metadata
            }
        }
    )*};
}

stampable!(Message, Artifact);

/// A stamp that is there, but is no RFC 3339 time.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the timestamp {:.80} is not an RFC 3339 time", .0.as_str())]
pub struct Malformed(pub Json);

/// Whether the object has a stamp, well-formed or not.
pub fn has_timestamp(object: &impl Stampable) -> bool {
    NAMES.iter().any(|(_, key)| object.metadata().contains(key))
}

/// The object's stamp, if it has one.
pub fn timestamp(object: &impl Stampable) -> Result<Option<OffsetDateTime>, Malformed> {
    let stamp = NAMES.iter().find_map(|(_, key)| object.metadata().get::<Json>(key).ok()?);
    let read = |json: Json| {
        let time = json
            .parse::<String>()
            .ok()
            .and_then(|text| OffsetDateTime::parse(&text, &Rfc3339).ok());
        time.ok_or(Malformed(json))
    };
    stamp.map(read).transpose()
}

/// The time from one stamp to another, if both objects have one. Between machines whose clocks
/// differ, it may be negative.
pub fn latency(from: &impl Stampable, to: &impl Stampable) -> Result<Option<Duration>, Malformed> {
    Ok(timestamp(from)?.zip(timestamp(to)?).map(|(from, to)| to - from))
}

/// Sorts by stamp, oldest first, and then those without one in the order that they had. If a stamp
/// is malformed, nothing moves.
pub fn sort_by_timestamp(objects: &mut [impl Stampable]) -> Result<(), Malformed> {
    objects.iter().try_for_each(|object| timestamp(object).map(drop))?;
    objects.sort_by_cached_key(|object| timestamp(object).ok().flatten().ok_or(()));
    Ok(())
}
