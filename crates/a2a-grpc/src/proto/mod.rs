//! The protobuf messages, with the specification's field numbers, and their conversions.

/// Declares a message for a struct of the model, and converts each field by its [`Wire`] impl.
/// The type before `=` is the field's on the wire, and the rest is prost's description of it.
macro_rules! message {
    ($name:ident for $model:ty { $($field:ident: $wire:ty = [$($prost:tt)*],)* } $(..$rest:expr)?) => {
        #[derive(Clone, PartialEq, prost::Message)]
        pub(crate) struct $name {
            $(#[prost($($prost)*)] $field: $wire,)*
        }

        impl Wire<$name> for $model {
            fn to_wire(&self) -> Result<$name> {
                Ok($name { $($field: self.$field.to_wire().map_err(within(stringify!($field)))?,)* })
            }

            fn from_wire(wire: $name) -> Result<Self> {
                Ok(Self { $($field: Wire::from_wire(wire.$field).map_err(within(stringify!($field)))?,)* $(..$rest)? })
            }
        }

        required!($name for $model);
    };
}

/// Lets a message be a field that the model requires. One that is missing reads as empty.
macro_rules! required {
    ($name:ident for $model:ty) => {
        impl Wire<Option<$name>> for $model {
            fn to_wire(&self) -> Result<Option<$name>> {
                self.to_wire().map(Some)
            }

            fn from_wire(wire: Option<$name>) -> Result<Self> {
                Self::from_wire(wire.unwrap_or_default())
            }
        }
    };
}

mod card;
mod model;
mod operation;
mod scalar;
#[cfg(test)]
mod tests;
mod value;

use a2a_types::Error;
pub(crate) use operation::{
    decode_request, decode_response, encode_event, encode_request, encode_response,
};

type Result<T> = std::result::Result<T, Error>;

/// A value of the model that is a `W` on the wire.
trait Wire<W>: Sized {
    fn to_wire(&self) -> Result<W>;
    fn from_wire(wire: W) -> Result<Self>;
}

/// Puts a field's name in front of the path in an error.
fn within(name: &str) -> impl Fn(Error) -> Error {
    move |error| match error.field() {
        Some(inner) => {
            Error::invalid(format!("{name}.{inner}"), &error.message()[inner.len() + 2..])
        }
        None => Error::invalid(name, error.message()),
    }
}

fn wrong(problem: impl Into<String>) -> Error {
    Error::new(a2a_types::ErrorKind::InvalidParams, problem)
}

impl<W, T: Wire<W>> Wire<Vec<W>> for Vec<T> {
    fn to_wire(&self) -> Result<Vec<W>> {
        self.iter().map(T::to_wire).collect()
    }

    fn from_wire(wire: Vec<W>) -> Result<Self> {
        wire.into_iter().map(T::from_wire).collect()
    }
}

impl<W, T: Wire<W>> Wire<Option<W>> for Option<T> {
    fn to_wire(&self) -> Result<Option<W>> {
        self.as_ref().map(T::to_wire).transpose()
    }

    fn from_wire(wire: Option<W>) -> Result<Self> {
        wire.map(T::from_wire).transpose()
    }
}

type Map<T> = std::collections::BTreeMap<String, T>;

impl<W, T: Wire<W>> Wire<Map<W>> for Map<T> {
    fn to_wire(&self) -> Result<Map<W>> {
        self.iter().map(|(key, value)| Ok((key.clone(), value.to_wire()?))).collect()
    }

    fn from_wire(wire: Map<W>) -> Result<Self> {
        wire.into_iter().map(|(key, value)| Ok((key, T::from_wire(value)?))).collect()
    }
}
