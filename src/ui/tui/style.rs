//! How tones and untrusted text look in the terminal.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::features::board::Tone;
use crate::host::mask;

pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => Style::new().fg(Color::Green),
        Tone::Warn => Style::new().fg(Color::Yellow),
        Tone::Bad => Style::new().fg(Color::Red),
        Tone::Busy => Style::new().fg(Color::Cyan),
        Tone::Quiet => Style::new().dim(),
    }
}

/// The sign of a tone, so that colour is never the only one.
pub fn mark(tone: Tone) -> Span<'static> {
    let sign = match tone {
        Tone::Good => "✓ ",
        Tone::Warn => "! ",
        Tone::Bad => "✗ ",
        Tone::Busy => "● ",
        Tone::Quiet => "· ",
    };
    Span::styled(sign, style(tone))
}

/// Puts text from a file on one line, masked, and in a form that cannot drive the terminal.
pub fn plain(words: impl AsRef<str>) -> Span<'static> {
    Span::raw(mask::known(words.as_ref()).replace('\t', "    ").replace('\n', " "))
}
