//! Structs that read and write themselves by the rules of [ProtoJSON](crate::protojson).

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, MapAccess, Visitor};

use crate::protojson::{Field, Name};

/// A struct that [`record!`] has declared.
pub(crate) trait Record: Default {
    /// Reads the value that follows `key`.
    fn read_field<'de, M: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut M,
    ) -> Result<(), M::Error>;
}

/// Reads through [`Field::read_over`].
pub(crate) struct Over<'a, T>(pub(crate) &'a mut T);

impl<'de, T: Field> DeserializeSeed<'de> for Over<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.0.read_over(input)
    }
}

/// Reads an object or `null` into an empty record, and says whether it was an object. If it were
/// returned by value, each of serde's layers would copy the record.
pub(crate) struct Fill<'a, R>(pub(crate) &'a mut R);

impl<'de, R: Record> DeserializeSeed<'de> for Fill<'_, R> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<bool, D::Error> {
        input.deserialize_option(self)
    }
}

impl<'de, R: Record> Visitor<'de> for Fill<'_, R> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_none<E>(self) -> Result<bool, E> {
        Ok(false)
    }

    /// How `null` arrives once serde has buffered it, as for a flattened field.
    fn visit_unit<E>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<bool, D::Error> {
        input.deserialize_map(self)
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<bool, M::Error> {
        while let Some(Name(key)) = map.next_key()? {
            self.0.read_field(&key, &mut map)?;
        }
        Ok(true)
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

        impl $crate::record::Record for $name {
            fn read_field<'de, M>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error>
            where
                M: serde::de::MapAccess<'de>,
            {
                $(if key == $json $(|| key == $alias)* || key == stringify!($field) {
                    return map.next_value_seed($crate::record::Over(&mut self.$field));
                })*
                map.next_value().map(|serde::de::IgnoredAny| ())
            }
        }

        impl $crate::protojson::Field for $name {
            fn read<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let mut record = Self::default();
                input.deserialize_option($crate::record::Fill(&mut record))?;
                Ok(record)
            }

            fn read_over<'de, D: serde::Deserializer<'de>>(&mut self, input: D) -> Result<(), D::Error> {
                // Its key may have come before, and the last value stands alone.
                *self = Self::default();
                input.deserialize_option($crate::record::Fill(self)).map(drop)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let mut record = Self::default();
                input.deserialize_map($crate::record::Fill(&mut record))?;
                Ok(record)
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
