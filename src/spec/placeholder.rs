//! Tells an answer from text that only holds its place.

/// Words that are filler when nothing but numbers and punctuation go with them.
const FILLER_WORDS: [&str; 6] = ["todo", "fixme", "xxx", "criterion", "placeholder", "your answer"];
/// Words that put an answer off, whatever follows them.
const DEFERRALS: [&str; 8] =
    ["tbd", "tbc", "t.b.d", "todo:", "to be decided", "to be determined", "fill in later", "fill this in"];

/// Whether text only holds the place of an answer: nothing, "TBD", a question, or `<fill this in>`.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim_matches(['*', '_', '`', ' ']);
    let words = text.trim_start_matches(|c: char| c.is_ascii_punctuation() || c == '…' || c == ' ');
    is_bracketed(text)
        || text.ends_with('?')
        || is_filler(words)
        || DEFERRALS.iter().any(|deferral| opens_with(words, deferral))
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
