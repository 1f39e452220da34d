//! Fields that are no message of A2A's own.

use a2a_types::{ArtifactId, ContextId, MessageId, Role, Secret, TaskId, TaskState, Timestamp};

use super::{Result, Wire, wrong};

macro_rules! wire {
    ($($model:ty as $wire:ty: |$value:ident| $to:expr, $from:expr;)*) => {$(
        impl Wire<$wire> for $model {
            fn to_wire(&self) -> Result<$wire> {
                let $value = self;
                Ok($to)
            }

            fn from_wire($value: $wire) -> Result<Self> {
                Ok($from)
            }
        }
    )*};
}

/// Text, and optional text, for which the empty string stands for none.
macro_rules! text {
    ($($model:ty: $read:ident,)*) => {$(
        wire! {
            $model as String: |text| text.$read().to_owned(), text.into();
            Option<$model> as String:
                |text| text.as_ref().map_or("", |text| text.$read()).to_owned(),
                (!text.is_empty()).then(|| text.into());
        }
    )*};
}

text!(TaskId: as_str, ContextId: as_str, MessageId: as_str, ArtifactId: as_str, Secret: expose,);

wire! {
    bool as bool: |flag| *flag, flag;
    bool as Option<bool>: |flag| flag.then_some(true), flag.unwrap_or_default();
    i32 as i32: |number| *number, number;
    String as String: |text| text.clone(), text;
    Option<String> as String: |text| text.clone().unwrap_or_default(), Some(text).filter(|text| !text.is_empty());
    Role as i32: |role| *role as i32, Role::from_number(role).ok_or_else(|| wrong("is not a role"))?;
    TaskState as i32: |state| *state as i32, TaskState::from_number(state).ok_or_else(|| wrong("is not a state"))?;
    Option<TaskState> as i32:
        |state| state.unwrap_or_default() as i32,
        Some(TaskState::from_wire(state)?).filter(|state| *state != TaskState::Unspecified);
    Timestamp as prost_types::Timestamp:
        |time| prost_types::Timestamp {
            seconds: time.nanos().div_euclid(NANOS) as i64,
            nanos: time.nanos().rem_euclid(NANOS) as i32,
        },
        Timestamp::from_nanos(i128::from(time.seconds) * NANOS + i128::from(time.nanos))
            .ok_or_else(|| wrong("is not between the years 1 and 9999"))?;
}

const NANOS: i128 = 1_000_000_000;
