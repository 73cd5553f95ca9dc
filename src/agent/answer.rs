//! Finds the structured answer among an agent's last words.

use serde::de::DeserializeOwned;

/// How many opening braces are tried, from the last one back.
const MOST_TRIES: usize = 1000;

/// Reads the last JSON object that has the wanted form. Words or a code fence may stand around it.
///
/// The error says what is wrong with the object that was most likely meant: the last that starts a line, unindented.
pub fn last_object<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let mut fault = None;
    let mut is_of_a_whole_object = false;
    for (start, _) in answer.rmatch_indices('{').take(MOST_TRIES) {
        let mut reader = serde_json::Deserializer::from_str(&answer[start..]);
        match T::deserialize(&mut reader) {
            Ok(found) => return Ok(found),
            Err(cause) if !is_of_a_whole_object => {
                fault = Some(cause.to_string());
                is_of_a_whole_object = answer[..start].ends_with('\n');
            }
            Err(_) => {}
        }
    }
    Err(fault.unwrap_or_else(|| "it holds no JSON object".into()))
}
