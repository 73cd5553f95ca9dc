//! Tells an answer from text that only holds its place.

use crate::base::text::is_among;

/// Words that are filler when nothing but numbers and punctuation go with them.
const FILLER_WORDS: [&str; 6] = ["todo", "fixme", "xxx", "criterion", "placeholder", "your answer"];
/// Words that put an answer off, whatever follows them.
const DEFERRALS: [&str; 8] =
    ["tbd", "tbc", "t.b.d", "todo:", "to be decided", "to be determined", "fill in later", "fill this in"];
/// Whole answers that decide nothing, without their hedges.
const EVASIONS: [&str; 22] = [
    "dont know",
    "do not know",
    "dunno",
    "idk",
    "no idea",
    "no clue",
    "not sure",
    "unsure",
    "unknown",
    "unclear",
    "undecided",
    "not decided",
    "who knows",
    "n/a",
    "na",
    "not applicable",
    "whatever",
    "maybe",
    "later",
    "blah",
    "blah blah",
    "lorem ipsum",
];
const HEDGES: &str = "i im we am are have ive really honestly yet still just sorry";
const LONGEST_EVASION: usize = 48;
const KEYBOARD_ROWS: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];

/// Whether text only holds the place of an answer: nothing, "TBD", a question, or `<fill this in>`.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim_matches(['*', '_', '`', ' ']);
    let words = text.trim_start_matches(|c: char| c.is_ascii_punctuation() || c == '…' || c == ' ');
    is_bracketed(text)
        || text.ends_with('?')
        || is_filler(words)
        || DEFERRALS.iter().any(|deferral| opens_with(words, deferral))
}

/// Whether an answer leaves its question open: it is a placeholder, or "I don't know", or keys struck at random.
pub fn settles_nothing(answer: &str) -> bool {
    is_placeholder(answer) || is_evasion(answer)
}

pub(super) fn is_evasion(answer: &str) -> bool {
    if answer.len() > LONGEST_EVASION {
        return false;
    }
    let bare = answer.trim_matches(|c: char| !c.is_alphanumeric());
    let lower = bare.to_lowercase().replace(['\'', '’', '.', ','], "");
    let words: Vec<&str> = lower.split_whitespace().filter(|word| !is_among(HEDGES, word)).collect();
    EVASIONS.contains(&words.join(" ").as_str()) || (!bare.is_empty() && bare.split(' ').all(is_struck_at_random))
}

/// `asdf`, `sdfsdf` and `aaaa`. A word in capitals may be a name's initials.
fn is_struck_at_random(word: &str) -> bool {
    let repeats = |length: usize| word.as_bytes().chunks(length).all(|chunk| word.as_bytes().starts_with(chunk));
    let is_along_a_row = |keys: &str| KEYBOARD_ROWS.iter().any(|row| row.contains(keys));
    if word.len() < 3 || !word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        return false;
    }
    repeats(1) || (3..=word.len()).any(|length| is_along_a_row(&word[..length]) && repeats(length))
}

/// Whether all of it is inside one pair of brackets, which may be doubled.
fn is_bracketed(text: &str) -> bool {
    let close = match text.chars().next() {
        Some('<') => '>',
        Some('[') => ']',
        Some('{') => '}',
        _ => return false,
    };
    text.ends_with(close) && !text.trim_end_matches(close).contains(close)
}

fn is_filler(words: &str) -> bool {
    let bare = words.trim_end_matches(|c: char| c.is_ascii_punctuation() || c.is_ascii_digit() || c == ' ');
    words.is_empty() || FILLER_WORDS.iter().any(|word| word.eq_ignore_ascii_case(bare))
}

/// Whether it starts with these whole words, in any case.
fn opens_with(words: &str, opening: &str) -> bool {
    let Some((start, rest)) = words.split_at_checked(opening.len()) else { return false };
    start.eq_ignore_ascii_case(opening) && (opening.ends_with(':') || !rest.starts_with(char::is_alphanumeric))
}
