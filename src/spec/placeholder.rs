//! Tells an answer from text that only holds its place.

/// Whether text only holds the place of an answer: nothing, "TBD", a question, or `<fill this in>`.
pub fn is_placeholder(text: &str) -> bool {
    const ALONE: [&str; 6] = ["todo", "fixme", "xxx", "criterion", "placeholder", "your answer"];
    const OPENINGS: [&str; 8] =
        ["tbd", "tbc", "t.b.d", "todo:", "to be decided", "to be determined", "fill in later", "fill this in"];
    let text = text.trim_matches(['*', '_', '`', ' ']);
    let enclosed = [('<', '>'), ('[', ']'), ('{', '}')].iter().any(|&(open, close)| {
        text.starts_with(open)
            && text.trim_end_matches(close).len() < text.len()
            && !text.trim_end_matches(close).contains(close)
    });
    let words = text.trim_start_matches(|c: char| c.is_ascii_punctuation() || c == '…' || c == ' ');
    let opens_with = |opening: &&str| {
        words.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening))
            && (opening.ends_with(':') || !words[opening.len()..].starts_with(char::is_alphanumeric))
    };
    let bare = words.trim_end_matches(|c: char| c.is_ascii_punctuation() || c.is_ascii_digit() || c == ' ');
    let only_filler = words.is_empty() || ALONE.iter().any(|word| word.eq_ignore_ascii_case(bare));
    enclosed || text.ends_with('?') || only_filler || OPENINGS.iter().any(opens_with)
}
