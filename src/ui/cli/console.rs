//! Prints results to stdout, and progress, errors and the next step to stderr. All text is masked and made inert here.

use std::borrow::Cow;
use std::io;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Error;
use crate::base::finding::Finding;
use crate::base::text;
use crate::host::{mask, verbose};
use crate::run::Progress;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const ACCENT: Style = AnsiColor::Cyan.on_default().bold();

static OUTPUT_LOST: AtomicBool = AtomicBool::new(false);
static READER_LEFT: AtomicBool = AtomicBool::new(false);

pub fn output_was_lost() -> bool {
    OUTPUT_LOST.load(Ordering::Relaxed)
}

/// Whether there is no use in printing more.
pub fn has_no_reader() -> bool {
    READER_LEFT.load(Ordering::Relaxed) || output_was_lost()
}

/// Reports the first write that failed. A reader that has seen enough and closed the pipe is no error. A full disk is.
fn note_loss(written: io::Result<()>) {
    let Err(cause) = written else { return };
    if cause.kind() == ErrorKind::BrokenPipe {
        READER_LEFT.store(true, Ordering::Relaxed);
    } else if !OUTPUT_LOST.swap(true, Ordering::Relaxed) {
        let _ = writeln!(io::stderr(), "error: cannot write the output: {cause}");
    }
}

/// Prints a compact JSON document as one line.
pub fn print_json(document: String) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all((mask::json(document) + "\n").as_bytes())?;
    out.flush()
}

/// Lines of styled text, built up and then printed at once.
pub struct Page {
    text: String,
    mask: fn(&str) -> Cow<'_, str>,
}

impl Page {
    /// What `describe` would print on stdout, without its styles.
    pub fn unstyled(describe: impl FnOnce(&mut Self)) -> String {
        let mut page = Self { text: String::new(), mask: mask::known };
        describe(&mut page);
        anstream::adapter::strip_str(&page.text).to_string()
    }

    pub fn put(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.text += &format!("{style}{}{style:#}", (self.mask)(text.as_ref()));
        self
    }

    /// Takes all that follows for code, in which a short word is never masked.
    pub fn as_code(&mut self) -> &mut Self {
        self.mask = mask::code;
        self
    }

    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.put(PLAIN, text).text.push('\n');
        self
    }

    pub fn styled_line(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.put(style, text).line("")
    }

    pub fn labelled(&mut self, style: Style, label: &str, text: impl AsRef<str>) -> &mut Self {
        self.put(style, label).put(PLAIN, " ").line(text)
    }

    /// Writes the items under a heading, or nothing if there are none.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        for (place, item) in items.into_iter().enumerate() {
            if place == 0 {
                self.line("").styled_line(BOLD, heading);
            }
            self.put(PLAIN, "  ").line(item);
        }
        self
    }

    pub fn finding(&mut self, finding: &Finding) -> &mut Self {
        let (style, severity) = if finding.is_error() { (BAD, "error") } else { (WARN, "warning") };
        self.put(BOLD, format!("{}:{}: ", finding.path, finding.line));
        self.labelled(style, &format!("{severity}[{}]:", finding.code), &finding.message);
        self.labelled(ACCENT, "  hint:", &finding.hint)
    }

    pub fn findings<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) -> &mut Self {
        for finding in findings {
            self.finding(finding);
        }
        self
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Console {
    pub json: bool,
}

impl Console {
    /// Prints the result as JSON, or as the page that `describe` writes.
    pub fn result<T: Serialize + JsonSchema + ?Sized>(self, result: &T, describe: impl FnOnce(&mut Page)) {
        if !self.json {
            return self.stream(describe);
        }
        let written = serde_json::to_string(result).map_err(io::Error::from).and_then(print_json);
        note_loss(written);
    }

    /// Prints part of a result, as it happens. Under `--json` it goes to stderr, since stdout holds one document.
    pub fn stream(self, describe: impl FnOnce(&mut Page)) {
        if self.json {
            return self.on_stderr(describe);
        }
        let mut page = Page { text: String::new(), mask: mask::known };
        describe(&mut page);
        note_loss(anstream::stdout().lock().write_all(page.text.as_bytes()));
    }

    pub fn on_stderr(self, describe: impl FnOnce(&mut Page)) {
        let mut page = Page { text: String::new(), mask: mask::words };
        describe(&mut page);
        let _ = anstream::stderr().lock().write_all(page.text.as_bytes());
    }

    pub fn findings<'a>(self, findings: impl IntoIterator<Item = &'a Finding>) {
        self.on_stderr(|page| {
            page.findings(findings);
        });
    }

    /// Prints one line with a label on stderr.
    pub fn note(self, style: Style, label: &str, text: impl AsRef<str>) {
        self.on_stderr(|page| {
            page.labelled(style, label, text);
        });
    }

    pub fn warn(self, message: impl AsRef<str>) {
        self.note(WARN, "warning:", message);
    }

    pub fn next(self, step: impl AsRef<str>) {
        if !self.json {
            self.note(ACCENT, "next:", step);
        }
    }

    /// Prints the error that ends a command, which under `--json` is also its result.
    pub fn error(self, error: &Error) {
        if self.json {
            self.result(&error.document(), |_| {});
        }
        self.complain(error);
    }

    /// Prints an error and its hint on stderr.
    pub fn complain(self, error: &Error) {
        self.on_stderr(|page| {
            page.labelled(BAD, "error:", &error.message);
            if !error.hint.is_empty() {
                page.labelled(ACCENT, "hint:", &error.hint);
            }
        });
    }

    pub fn running(self, command: &str) {
        self.note(DIM, "running", text::one_line(&verbose::mask_if_enabled(command)));
    }

    /// Prints the progress of a command that works on one thing.
    pub fn step(self, progress: &Progress<'_>) {
        match progress {
            Progress::Running(command) => self.running(command),
            Progress::Phase { name, .. } => self.on_stderr(|page| {
                page.styled_line(DIM, name);
            }),
            Progress::Warning(warning) => self.warn(warning),
            Progress::Agent(_) | Progress::Feedback(_) | Progress::Ended(_) => {}
        }
    }
}
