//! Bytes to text and back in the form they were saved in, and text made safe to show.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::base::code::Code;
use crate::base::finding::Finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

/// A file's text. Its LF and CRLF line ends are kept as they are, so an edit touches no other line.
#[derive(Debug, Clone)]
pub struct Text {
    pub content: String,
    encoding: Encoding,
    /// Its lines end in CR alone, which `content` holds as LF.
    bare_cr: bool,
}

impl Text {
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into(), encoding: Encoding::Utf8, bare_cr: false }
    }

    /// Reads UTF-8, or UTF-16 that has a BOM.
    pub fn decode(bytes: Vec<u8>) -> Result<Self, Finding> {
        let (encoding, mut content) = match bytes.as_slice() {
            [0xFF, 0xFE, rest @ ..] => (Encoding::Utf16Le, utf16(rest, u16::from_le_bytes)?),
            [0xFE, 0xFF, rest @ ..] => (Encoding::Utf16Be, utf16(rest, u16::from_be_bytes)?),
            [0xEF, 0xBB, 0xBF, rest @ ..] => (Encoding::Utf8Bom, utf8(rest.to_vec())?),
            _ => (Encoding::Utf8, utf8(bytes)?),
        };
        if let Some(offset) = memchr::memchr(0, content.as_bytes()) {
            return Err(bad_encoding(line_at(&content, offset), "it holds a NUL byte: binary, or UTF-16 with no BOM"));
        }
        let bare_cr = !content.contains('\n') && content.contains('\r');
        if bare_cr {
            content = content.replace('\r', "\n");
        }
        Ok(Self { content, encoding, bare_cr })
    }

    /// The bytes to save, in the encoding and with the line ends that it was read with.
    pub fn encode(&self) -> Vec<u8> {
        let content = if self.bare_cr { self.content.replace('\n', "\r") } else { self.content.clone() };
        let units = || std::iter::once(0xFEFF).chain(content.encode_utf16());
        match self.encoding {
            Encoding::Utf8 => content.into_bytes(),
            Encoding::Utf8Bom => format!("\u{feff}{content}").into_bytes(),
            Encoding::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// Replaces a range with text written with LF, in the line ends that the file uses.
    pub fn splice(&mut self, range: std::ops::Range<usize>, replacement: &str) {
        let crlf = self.content.matches("\r\n").count() * 2 > self.content.matches('\n').count();
        let replacement = if crlf { replacement.replace('\n', "\r\n") } else { replacement.to_owned() };
        self.content.replace_range(range, &replacement);
    }

    pub fn with_lf(&self) -> String {
        self.content.replace("\r\n", "\n")
    }
}

fn utf8(bytes: Vec<u8>) -> Result<String, Finding> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        bad_encoding(valid.iter().filter(|&&byte| byte == b'\n').count() + 1, "it is not valid UTF-8")
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Finding> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let decoded: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    match decoded {
        Ok(text) if odd.is_empty() => Ok(text),
        _ => Err(bad_encoding(1, "it is not valid UTF-16")),
    }
}

fn bad_encoding(line: usize, cause: &str) -> Finding {
    Finding::error(Code::BadEncoding, line, format!("cannot read the file as text: {cause}")).hint("save it as UTF-8")
}

/// The lines with their ends, as `split_inclusive('\n')` gives them, but several times faster.
pub fn lines_with_ends(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |end| end + 1);
        let (line, after) = rest.split_at(length);
        rest = after;
        Some(line)
    })
}

/// The number, from 1, of the line that holds this offset.
pub fn line_at(content: &str, offset: usize) -> usize {
    content.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count() + 1
}

/// The words with one space between each two.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Cuts text to at most `limit` characters, ending in `…` if any were dropped.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Whether it is a control, but for a line's end or a tab, or overrides the direction of text.
pub fn drives_a_terminal(letter: char) -> bool {
    (letter.is_control() && letter != '\n' && letter != '\t')
        || matches!(letter, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Text that cannot drive a terminal: escape sequences, controls and direction overrides are gone.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(drives_a_terminal) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    // A line at a time, so that a sequence which is never closed takes no more than its line.
    for (place, line) in text.split('\n').enumerate() {
        if place > 0 {
            kept.push('\n');
        }
        let plain = anstream::adapter::strip_str(line).flat_map(str::chars);
        kept.extend(plain.filter(|&letter| !drives_a_terminal(letter)));
    }
    Cow::Owned(kept)
}

/// One line that a forge shows as typed: no markup, no link, and nobody mentioned.
pub fn as_markdown(text: &str) -> String {
    let escape = |letter: char| match letter {
        '@' | '#' => format!("\\{letter}\u{200b}"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => format!("\\{letter}"),
        _ => letter.into(),
    };
    one_line(&inert(text)).chars().map(escape).collect::<String>().replace("://", ":\u{200b}//")
}

/// The last part of a path written with `/`.
pub fn file_name(path: &str) -> &str {
    match memchr::memrchr(b'/', path.as_bytes()) {
        Some(slash) => &path[slash + 1..],
        None => path,
    }
}

/// Quotes text as one shell word.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or(Cow::Borrowed("''"))
}

/// The SHA-256 in hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A length of time in words, such as `45 s` or `2 h 5 min`.
pub fn duration(length: std::time::Duration) -> String {
    match length.as_secs() {
        0..10 => format!("{:.1} s", length.as_secs_f64()),
        seconds @ 10..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// An enum's variant as records spell it.
pub fn name_of(variant: &impl serde::Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

/// A number with its noun: `1 spec`, `2 specs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether a word is in a list of words with spaces between.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn latin_1_is_refused_at_its_line() {
        let finding = Text::decode(b"one\ncaf\xe9\n".to_vec()).unwrap_err();
        assert_eq!((finding.code.as_str(), finding.line), ("bad-encoding", 2));
    }

    #[test]
    fn escape_sequences_never_reach_a_terminal() {
        assert_eq!(inert("a\x1b[31mb\x1b]0;title\x07c\r\u{202e}d\u{9b}\n"), "abcd\n");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_saved_form_is_written_back_byte_for_byte(content in "[a-zé😀 \r\n]{0,30}", form in 0..4usize) {
            let encoding = [Encoding::Utf8, Encoding::Utf8Bom, Encoding::Utf16Le, Encoding::Utf16Be][form];
            let bytes = Text { content, encoding, bare_cr: false }.encode();
            prop_assert_eq!(Text::decode(bytes.clone()).unwrap().encode(), bytes);
        }
    }
}
