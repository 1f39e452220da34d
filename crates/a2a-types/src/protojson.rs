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
}

/// Deserializes through [`Field::read`].
pub(crate) struct Read<T>(pub(crate) T);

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

/// Declares a struct with its ProtoJSON reader and writer.
///
/// Each field gives its JSON name, then any other names that peers use for it. `[required]` fields
/// are written even when unset, and `[older]` ones, which 1.0 has dropped, never. `record!(read ...)`
/// leaves out the writer, and `record!(write ...)` the reader.
macro_rules! record {
    (read $(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$doc:meta])* $fvis:vis $field:ident: $ty:ty = $json:literal $(| $alias:literal)*,)*
    }) => {
        $(#[$meta])*
        #[derive(Default)]
        $vis struct $name { $($(#[$doc])* $fvis $field: $ty,)* }

        impl $crate::protojson::Field for $name {}

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                use $crate::protojson::{Name, Read};
                struct RecordVisitor;
                impl<'de> serde::de::Visitor<'de> for RecordVisitor {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                        f.write_str("an object")
                    }

                    fn visit_map<M>(self, mut map: M) -> Result<$name, M::Error>
                    where
                        M: serde::de::MapAccess<'de>,
                    {
                        let mut record = $name::default();
                        while let Some(Name(key)) = map.next_key()? {
                            match &*key {
                                $(key if key == $json $(|| key == $alias)* || key == stringify!($field) => {
                                    record.$field = map.next_value::<Read<$ty>>()?.0;
                                })*
                                _ => drop(map.next_value::<serde::de::IgnoredAny>()?),
                            }
                        }
                        Ok(record)
                    }
                }
                input.deserialize_map(RecordVisitor)
            }
        }
    };
    (write $(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$doc:meta])* $fvis:vis $field:ident: $ty:ty = $json:literal $([$rule:ident])?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        $vis struct $name { $($(#[$doc])* $fvis $field: $ty,)* }

        record!(@writer $name $($field = $json $([$rule])?,)*);
    };
    (@writer $name:ident $($field:ident = $json:literal $([$rule:ident])?,)*) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut map = output.serialize_map(None)?;
                $(if record!(@writes $($rule)? (&self.$field)) {
                    map.serialize_entry($json, &self.$field)?;
                })*
                map.end()
            }
        }
    };
    (@writes required $value:tt) => { true };
    (@writes older $value:tt) => { false };
    (@writes ($value:expr)) => { !$crate::protojson::Field::is_unset($value) };
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$doc:meta])* $fvis:vis $field:ident: $ty:ty
            = $json:literal $(| $alias:literal)* $([$rule:ident])?,)*
    }) => {
        record! {
            read $(#[$meta])* #[derive(Clone, Debug, PartialEq)] $vis struct $name {
                $($(#[$doc])* $fvis $field: $ty = $json $(| $alias)*,)*
            }
        }
        record!(@writer $name $($field = $json $([$rule])?,)*);
    };
}
