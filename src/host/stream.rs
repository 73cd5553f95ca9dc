//! Reads a command's output in bounded memory.

use std::collections::VecDeque;

/// The end of a stream of any length.
pub struct Tail {
    bytes: VecDeque<u8>,
    limit: usize,
    cut: bool,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { bytes: VecDeque::new(), limit, cut: false }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let excess = self.bytes.len().saturating_sub(self.limit);
        self.bytes.drain(..excess);
        self.cut |= excess > 0;
    }

    /// The text that was kept. It starts at a whole word, so that a cut never leaves half of a secret that masking
    /// would miss.
    pub fn into_text(self) -> String {
        let bytes = Vec::from(self.bytes);
        let start = if self.cut { bytes.iter().position(u8::is_ascii_whitespace).unwrap_or(bytes.len()) } else { 0 };
        String::from_utf8_lossy(&bytes[start..]).into_owned()
    }
}

/// Splits a stream into lines, dropping any line too long to hold.
pub struct Lines {
    pending: Vec<u8>,
    overlong: bool,
    longest_mib: usize,
}

impl Default for Lines {
    fn default() -> Self {
        Self::of_up_to(1)
    }
}

impl Lines {
    pub fn of_up_to(longest_mib: usize) -> Self {
        Self { pending: Vec::new(), overlong: false, longest_mib }
    }

    pub fn push(&mut self, bytes: &[u8], mut each: impl FnMut(&str)) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.overlong |= self.pending.len() + piece.len() > self.longest_mib << 20;
            if !self.overlong {
                self.pending.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.finish(&mut each);
            }
        }
    }

    /// Hands over the line so far, at its end or at the stream's.
    pub fn finish(&mut self, mut each: impl FnMut(&str)) {
        if self.overlong {
            each(&format!("[a line of more than {} MiB was left out]", self.longest_mib));
        } else if !self.pending.is_empty() {
            each(String::from_utf8_lossy(&self.pending).trim_end_matches(['\n', '\r']));
        }
        self.pending.clear();
        self.overlong = false;
    }
}
