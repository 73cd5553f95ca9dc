//! A spec's id: kept as typed, and safe as part of a file name.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::text;

const MAX_BYTES: usize = 160;
const MAX_SLUG: usize = 48;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct SpecId(String);

impl SpecId {
    /// Checks a typed id. The error is a sentence on what is wrong with it.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let fault = if typed.trim().is_empty() {
            "is empty"
        } else if typed.contains(['/', '\\']) || typed.contains("..") {
            "holds `/`, `\\` or `..`"
        } else if typed.starts_with(['.', '-']) {
            "starts with `.` or `-`"
        } else if typed.contains(char::is_control) {
            "holds a control character"
        } else if typed.len() > MAX_BYTES {
            "is longer than 160 bytes"
        } else {
            return Ok(Self(typed.to_owned()));
        };
        Err(format!("the id `{}` {fault}", text::shorten(typed, 60)))
    }

    /// Takes a file's stem unchecked. It cannot hold a `/`, so even an invalid one stays inside its folder.
    pub(super) fn from_file_stem(stem: &str) -> Self {
        Self(stem.to_owned())
    }

    /// Makes an id of lower-case ASCII words and dashes, whatever the title's script.
    pub fn from_title(title: &str) -> Self {
        let mut slug = slug::slugify(title);
        if slug.len() > MAX_SLUG {
            slug.truncate(slug[..=MAX_SLUG].rfind('-').unwrap_or(MAX_SLUG));
        }
        Self(if slug.is_empty() { format!("spec-{}", &text::sha256(title)[..6]) } else { slug })
    }

    /// A form of the id that is safe in a branch's name and in a folder's, and different for each id.
    pub fn slug(&self) -> String {
        let Self(slug) = Self::from_title(&self.0);
        if slug == self.0 { slug } else { format!("{slug}-{}", &text::sha256(&self.0)[..6]) }
    }

    /// The id itself for 1, and otherwise the id with `-2`, `-3` and so on after it.
    pub fn numbered(&self, number: usize) -> Self {
        if number == 1 { self.clone() } else { Self(format!("{}-{number}", self.0)) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id in lower case, to compare by: ids that differ only in case would share their files on macOS and Windows.
    pub fn folded(&self) -> String {
        self.0.to_lowercase()
    }

    /// A command line about this spec, such as `loop-factory archive ID --accepted` for `archive --accepted`.
    pub fn command(&self, words: &str) -> String {
        let id = text::shell_word(&self.0);
        match words.split_once(' ') {
            Some((verb, flags)) => format!("loop-factory {verb} {id} {flags}"),
            None => format!("loop-factory {words} {id}"),
        }
    }
}

impl fmt::Display for SpecId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

pub(super) fn invalid(line: usize, reason: &str) -> Finding {
    Finding::error(Code::BadId, line, reason).hint("give it an `id:` of letters, digits, `-` and `_`")
}
