//! Reading JSON so that an error names the field that is wrong.

use serde::de::{DeserializeSeed, IgnoredAny};

use crate::{Error, ErrorKind};

/// Reads JSON text. Broken JSON is a parse error, and any other error names its field. For a type
/// that implements `Deserialize`, `reader` is `PhantomData`.
///
/// ```
/// use std::marker::PhantomData;
///
/// let error = a2a_types::read_json(r#"{"parts": [{"text": 7}]}"#, PhantomData::<a2a_types::Message>);
/// assert_eq!(error.unwrap_err().field(), Some("parts[0].text"));
/// ```
pub fn read_json<'de, R>(text: &'de str, reader: R) -> Result<R::Value, Error>
where
    R: DeserializeSeed<'de> + Copy,
{
    let mut input = serde_json::Deserializer::from_str(text);
    let error = match reader.deserialize(&mut input) {
        Ok(value) => match input.end() {
            Ok(()) => return Ok(value),
            Err(error) => error.to_string(),
        },
        Err(error) => error.to_string(),
    };
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return Err(Error::new(ErrorKind::Parse, format!("the body is not JSON: {error}")));
    }

    // Tracking the path allocates for every key, so only a failed read pays for it.
    let mut track = serde_path_to_error::Track::new();
    let mut input = serde_json::Deserializer::from_str(text);
    let _ = reader.deserialize(serde_path_to_error::Deserializer::new(&mut input, &mut track));
    let path = track.path().to_string();

    // The position means little beside the path, and serde quotes a wrong string in full.
    let problem = error.rsplit_once(" at line ").map_or(&*error, |(problem, _)| problem);
    let [path, problem] = [&*path, problem].map(|text| &text[..text.floor_char_boundary(200)]);
    Err(match path {
        "." => Error::new(ErrorKind::InvalidParams, problem),
        path => Error::invalid(path, problem),
    })
}
