//! A command to the factory, as a comment spells it.

use serde_json::Value;

pub struct Command<'a> {
    pub verb: &'a str,
    pub words: &'a str,
}

impl<'a> Command<'a> {
    pub fn of(payload: &'a Value) -> Option<Self> {
        let split = |text: &'a str| text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        let (prefix, rest) = split(payload["comment"]["body"].as_str()?);
        let (verb, words) = split(rest);
        let is_one =
            ["/loop-factory", "/loopwright"].contains(&prefix) && ["retry", "revise", "status"].contains(&verb);
        (is_one && payload["comment"]["user"]["type"] != "Bot").then(|| Self { verb, words: words.trim() })
    }
}
