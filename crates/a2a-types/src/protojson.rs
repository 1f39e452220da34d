//! The rules of ProtoJSON, written once.
//!
//! A reader takes camelCase and snake_case names, `null` for an unset field, numbers as strings and
//! enums as numbers, and skips unknown fields. A writer uses camelCase and leaves out unset fields
//! unless the specification requires them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, DeserializeOwned, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

/// A value that can be a field of a [`record!`].
pub(crate) trait Field: Default + DeserializeOwned {
    /// Whether a writer leaves it out.
    fn is_unset(&self) -> bool {
        false
    }

    /// Whether `Some(self)` only spells "absent", as the empty string does.
    fn is_blank(&self) -> bool {
        false
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Option::deserialize(input).map(Option::unwrap_or_default)
    }

    fn read_over<'de, D: Deserializer<'de>>(&mut self, input: D) -> Result<(), D::Error> {
        Self::read(input).map(|value| *self = value)
    }
}

/// Deserializes through [`Field::read`].
struct Read<T>(T);

impl<'de, T: Field> Deserialize<'de> for Read<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::read(input).map(Self)
    }
}

/// An object's key, borrowed from the input unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Name<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

impl Field for String {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }

    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl<T: DeserializeOwned> Field for Vec<T> {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }
}

impl<T: DeserializeOwned> Field for BTreeMap<String, T> {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }
}

impl<T: Field> Field for Option<T> {
    fn is_unset(&self) -> bool {
        self.is_none()
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let value = Option::<Read<T>>::deserialize(input)?;
        Ok(value.map(|value| value.0).filter(|value| !value.is_blank()))
    }
}

impl Field for bool {
    fn is_unset(&self) -> bool {
        !self
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // Real cards say "True", and query strings have only text.
        let text = |text: &str| text.to_ascii_lowercase().parse().ok();
        input.deserialize_any(Scalar { expected: "a boolean", text, number: |_| None, flag: Some })
    }
}

impl Field for i32 {
    fn is_unset(&self) -> bool {
        *self == 0
    }

    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = |text: &str| whole(text.parse().ok()?);
        Scalar::new("a 32-bit integer", text, Some).read(input)
    }
}

fn whole(number: f64) -> Option<i32> {
    (f64::from(number as i32) == number).then_some(number as i32)
}

/// Reads a value that has several JSON spellings. `null` gives the default.
pub(crate) struct Scalar<T> {
    expected: &'static str,
    text: fn(&str) -> Option<T>,
    number: fn(i32) -> Option<T>,
    flag: fn(bool) -> Option<T>,
}

impl<T: Default> Scalar<T> {
    pub(crate) fn new(
        expected: &'static str,
        text: fn(&str) -> Option<T>,
        number: fn(i32) -> Option<T>,
    ) -> Self {
        Self { expected, text, number, flag: |_| None }
    }

    pub(crate) fn read<'de, D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_any(self)
    }
}

impl<T: Default> Visitor<'_> for Scalar<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_unit<E: de::Error>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<T, E> {
        (self.flag)(flag).ok_or_else(|| E::invalid_type(Unexpected::Bool(flag), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        let shown = &text[..text.floor_char_boundary(64)];
        (self.text)(text).ok_or_else(|| E::invalid_value(Unexpected::Str(shown), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        let value = i32::try_from(number).ok().and_then(self.number);
        value.ok_or_else(|| E::invalid_value(Unexpected::Signed(number), &self))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_i64(i64::try_from(number).unwrap_or(i64::MAX))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        let value = whole(number).and_then(self.number);
        value.ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
    }
}
