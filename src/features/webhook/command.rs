//! A command to the factory, as a comment spells it.

use serde_json::Value;

/// The words that may open a command.
pub const COMMENT_PREFIXES: [&str; 2] = ["/loop-factory", "/loopwright"];

/// What a comment can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Retry,
    Revise,
    Status,
}

pub struct Command<'a> {
    pub verb: Verb,
    /// The text after the verb.
    pub words: &'a str,
    /// The login of whoever wrote the comment.
    pub author: &'a str,
}

impl Verb {
    pub fn parse(word: &str) -> Option<Self> {
        [Self::Retry, Self::Revise, Self::Status].into_iter().find(|verb| verb.name() == word)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::Revise => "revise",
            Self::Status => "status",
        }
    }
}

impl<'a> Command<'a> {
    /// Reads the command in a payload's comment. A bot's comment holds none.
    pub fn of(payload: &'a Value) -> Option<Self> {
        let comment = &payload["comment"];
        let (prefix, rest) = split_first_word(comment["body"].as_str()?);
        if !COMMENT_PREFIXES.contains(&prefix) || comment["user"]["type"] == "Bot" {
            return None;
        }
        let (verb, words) = split_first_word(rest);
        Some(Self {
            verb: Verb::parse(verb)?,
            words: words.trim(),
            author: comment["user"]["login"].as_str().unwrap_or_default(),
        })
    }
}

fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}
