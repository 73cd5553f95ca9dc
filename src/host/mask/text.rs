//! Masks text, more or less of it by whose text it is. Each function also makes it inert for a terminal.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use super::secrets::{self, Certainty};
use super::shapes;
use crate::base::text::{inert, one_line, shorten};
use crate::host::env;

pub const MASKED: &str = "[masked]";

/// For code, and for what must be followed to the letter: hides the known secrets, but for plain short words.
pub fn code(text: &str) -> Cow<'_, str> {
    hide(text, |text| secrets::known().find(text, Certainty::Likely))
}

/// For the user's own text, such as a spec's: hides every known secret.
pub fn known(text: &str) -> Cow<'_, str> {
    hide(text, |text| secrets::known().find(text, Certainty::Word))
}

/// For what agents and commands say, and for errors: also hides whatever has the shape of a secret.
pub fn words(text: &str) -> Cow<'_, str> {
    hide(text, |text| [secrets::known().find(text, Certainty::Word), shapes::find(text)].concat())
}

/// For such words when they are kept or sent away: also shows the user's home as `~`.
pub fn stored(text: &str) -> String {
    let masked = words(text);
    let Some(home) = home() else { return masked.into_owned() };
    let joins = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let places = masked.match_indices(&home).map(|(start, _)| start..start + home.len());
    let whole =
        places.filter(|place| !masked[..place.start].ends_with(joins) && !masked[place.end..].starts_with(joins));
    replace(&masked, whole.collect(), "~")
}

/// The same, with a folder of this machine shown by a short name. The root folder is left alone.
pub fn stored_with(text: &str, folder: &Path, shown_as: &str) -> String {
    if folder.parent().is_none() {
        return stored(text);
    }
    stored(&words(text).replace(folder.to_string_lossy().as_ref(), shown_as))
}

/// The start of such words, as one line. They are masked first, since a cut would spoil a secret's shape.
pub fn excerpt(text: &str, limit: usize) -> String {
    shorten(&one_line(&stored(text)), limit)
}

/// For a stranger's own words, given back to them: hides shapes alone. Hiding a known secret would confirm a guess.
pub fn shaped(text: &str) -> Cow<'_, str> {
    hide(text, shapes::find)
}

/// The user's home, unless that is the root folder.
pub(super) fn home() -> Option<String> {
    let home = env::home().filter(|home| home.components().count() > 1)?;
    Some(home.to_string_lossy().into_owned())
}

fn hide(text: &str, find: impl FnOnce(&str) -> Vec<Range<usize>>) -> Cow<'_, str> {
    // First, so that no colour code in the middle of a secret lets it through.
    let text = inert(text);
    let found = find(&text);
    if found.is_empty() { text } else { Cow::Owned(replace(&text, found, MASKED)) }
}

/// Places that overlap are replaced as one.
fn replace(text: &str, mut places: Vec<Range<usize>>, shown_as: &str) -> String {
    places.sort_by_key(|place| place.start);
    let mut replaced = String::with_capacity(text.len());
    let mut done = 0;
    for place in places {
        if place.start >= done {
            replaced += &text[done..place.start];
            replaced += shown_as;
        }
        done = done.max(place.end);
    }
    replaced + &text[done..]
}
