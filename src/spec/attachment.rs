//! A file that goes with a spec, as its front matter names it.

use std::collections::HashSet;

use crate::base::text;
use crate::host::fs::MIB;

const MOST_ATTACHMENTS: usize = 20;
pub const MAX_ATTACHMENT_BYTES: u64 = 10 * MIB;
const MAX_NAME_BYTES: usize = 200;

#[derive(Debug, Clone)]
pub struct Attachment {
    name: String,
    /// The digest of what it holds. `None` until that is read, and if it cannot be.
    pub digest: Option<String>,
}

impl Attachment {
    /// Checks a spec's whole list of names. The error is a sentence on what is wrong with it.
    pub fn all_named(names: &[String]) -> Result<Vec<Self>, String> {
        if names.len() > MOST_ATTACHMENTS {
            return Err(format!("there are {} attachments, and the limit is {MOST_ATTACHMENTS}", names.len()));
        }
        // Names that differ only in case would be one file on macOS and Windows.
        let mut folded = HashSet::new();
        let mut all = Vec::new();
        for name in names {
            all.push(Self::named(name)?);
            if !folded.insert(name.to_lowercase()) {
                return Err(format!("two attachments are named `{name}`"));
            }
        }
        Ok(all)
    }

    fn named(typed: &str) -> Result<Self, String> {
        let fault = if typed.trim().is_empty() {
            "is empty"
        } else if typed.contains(['/', '\\']) || (cfg!(windows) && typed.contains(':')) {
            "is a path, and not only a file's name"
        } else if typed.starts_with('.') {
            // Besides `..`, git would obey `.gitignore` and its kind.
            "starts with `.`"
        } else if typed.contains(char::is_control) {
            "holds a control character"
        } else if typed.len() > MAX_NAME_BYTES {
            "is longer than 200 bytes"
        } else {
            return Ok(Self { name: typed.to_owned(), digest: None });
        };
        Err(format!("the attachment's name `{}` {fault}", text::shorten(typed, 60)))
    }

    /// A file's name, which cannot lead out of its folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Digests a file's bytes. Git may give a text file other line ends in another clone, so those do not count.
    pub fn digest_of(bytes: &[u8]) -> String {
        let is_binary = memchr::memchr(0, bytes).is_some();
        if is_binary {
            return text::sha256(bytes);
        }
        let mut with_lf = Vec::with_capacity(bytes.len());
        let mut start = 0;
        for carriage_return in memchr::memmem::find_iter(bytes, b"\r\n") {
            with_lf.extend_from_slice(&bytes[start..carriage_return]);
            start = carriage_return + 1;
        }
        with_lf.extend_from_slice(&bytes[start..]);
        text::sha256(with_lf)
    }
}
