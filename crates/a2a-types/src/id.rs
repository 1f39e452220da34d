//! Identifiers. Each is its own type, and cheap to clone.

use std::sync::Arc;
use std::{fmt, ops::Deref};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::protojson::{Field, Name};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Arc<str>);

        impl $name {
            /// A new id that nobody can guess: a version 4 UUID.
            pub fn random() -> Self {
                let mut buffer = uuid::Uuid::encode_buffer();
                Self::from(&*uuid::Uuid::new_v4().hyphenated().encode_lower(&mut buffer))
            }

            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.into())
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id.into())
            }
        }

        impl From<&$name> for $name {
            fn from(id: &Self) -> Self {
                id.clone()
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(self)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                output.serialize_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                Name::deserialize(input).map(|Name(id)| Self::from(&*id))
            }
        }

        impl Field for $name {
            fn is_unset(&self) -> bool {
                self.is_empty()
            }

            fn is_blank(&self) -> bool {
                self.is_empty()
            }
        }
    };
}

id!(
    /// Names a task.
    TaskId
);
id!(
    /// Names a conversation: the tasks and messages that belong together.
    ContextId
);
id!(
    /// Names a message.
    MessageId
);
id!(
    /// Names an artifact within its task.
    ArtifactId
);
