//! Writes long texts and files several times quicker than serde_json, which looks at each byte.

use std::any::type_name;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// Below this, the extra copy costs more than it saves.
const LONG: usize = 2 << 10;

/// Serializes as the string that it holds.
pub(crate) struct Text<'a>(pub(crate) &'a str);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        // Only serde_json takes a value that is already JSON.
        if self.0.len() < LONG || type_name::<S::Error>() != type_name::<serde_json::Error>() {
            return output.serialize_str(self.0);
        }
        let json = json_escape_simd::escape(self.0);
        serde_json::from_str::<&RawValue>(&json)
            .map_err(serde::ser::Error::custom)?
            .serialize(output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_written_as_a_short_one_is() {
        let awkward = String::from_iter(('\0'..='\u{ff}').chain(['\u{2028}', '🦊']));
        for length in LONG - 2..LONG + 70 {
            for text in [
                "x".repeat(length) + &awkward,
                awkward.clone() + &"x".repeat(length),
                "\0".repeat(length),
            ] {
                assert_eq!(
                    serde_json::to_string(&Text(&text)).unwrap(),
                    serde_json::to_string(&text).unwrap()
                );
                assert_eq!(serde_json::to_value(Text(&text)).unwrap(), text);
            }
        }
    }
}
