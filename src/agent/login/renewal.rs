//! Keeps a lent login and the user's own in step.
//!
//! Renewing a subscription's token revokes the old one. So the user must get a token that the agent renews, and the
//! agent one that the user or another run renews.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::facts;
use crate::host::fs::{self, SharedFile};
use crate::host::mask;

/// The user's own file.
pub(super) struct Original {
    pub path: PathBuf,
    /// JSON pointers to what is not lent of it.
    pub withheld: &'static [String],
}

impl Original {
    /// Its text, less what is withheld.
    pub fn lendable(&self, text: String) -> String {
        let Ok(whole) = serde_json::from_str::<Value>(&text) else { return text };
        let mut lent = whole.clone();
        for pointer in self.withheld {
            facts::remove(&mut lent, pointer);
        }
        if lent == whole { text } else { lent.to_string() }
    }
}

pub(super) struct Renewal {
    original: Original,
    copy: SharedFile,
    /// What could be lent of the user's file at the last look.
    theirs: String,
    /// The copy at the last look.
    lent: String,
}

impl Renewal {
    /// `None` unless the login is a JSON object, since no change to anything else can be checked.
    pub fn of(original: Original, copy: SharedFile, lent: String) -> Option<Self> {
        object(&lent)?;
        Some(Self { original, copy, theirs: lent.clone(), lent })
    }

    /// Carries a change over to the other file. Where both have changed, the user's wins.
    /// What fails, or is half written, is tried again at the next look.
    pub fn carry_over(&mut self) {
        let copy = self.copy.read().ok().filter(|copy| *copy != self.lent);
        if let Some(copy) = &copy {
            mask::learn_from_file(copy);
        }
        let Ok(Some(whole)) = fs::read_text(&self.original.path, fs::MIB) else { return };
        let theirs = self.original.lendable(whole.content.clone());
        if theirs != self.theirs {
            mask::learn_from_file(&theirs);
            if object(&theirs).is_some() && self.copy.replace(&theirs).is_ok() {
                self.lent.clone_from(&theirs);
                self.theirs = theirs;
            }
        } else if let Some(copy) = copy
            && let Some(renewed) = with_renewal(&whole.content, &theirs, &copy)
            && fs::write(&self.original.path, &renewed).is_ok()
        {
            self.theirs = self.original.lendable(renewed);
            self.lent = copy;
        }
    }
}

/// The user's file with the copy's value for each key that was lent. `None` if the copy lacks one of those keys.
fn with_renewal(whole: &str, lent: &str, copy: &str) -> Option<String> {
    let mut renewed = object(whole)?;
    let new_values = object(copy)?;
    for key in object(lent)?.keys() {
        renewed.insert(key.clone(), new_values.get(key)?.clone());
    }
    Some(if renewed == new_values { copy.to_owned() } else { Value::Object(renewed).to_string() })
}

fn object(text: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renewal_changes_what_was_lent_and_adds_and_drops_nothing() {
        let renewed = |copy| with_renewal(r#"{"token":1,"kept":2}"#, r#"{"token":1}"#, copy);
        assert_eq!(renewed(r#"{"token":3,"kept":4,"new":5}"#).as_deref(), Some(r#"{"token":3,"kept":2}"#));
        for copy in ["{}", "", r#"{"token":"#, "[]"] {
            assert_eq!(renewed(copy), None);
        }
    }
}
