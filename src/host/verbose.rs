//! `--verbose`: prints what the host does on stderr, one masked line for each event.
//!
//! An event is a `tracing::debug!` whose target is one of the kinds below. No event holds the value of a variable, a
//! command's input or an HTTP header or body.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::Instant;

use regex::Regex;
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::{Context, SubscriberExt};

use super::mask;

pub const GIT: &str = "git";
pub const PROCESS: &str = "process";
pub const LEASE: &str = "lease";
pub const SANDBOX: &str = "sandbox";
pub const HTTP: &str = "http";
const KINDS: [&str; 5] = [GIT, PROCESS, LEASE, SANDBOX, HTTP];

/// How many characters of a long line's start are kept.
const KEPT_START: usize = 1000;
/// How many characters of a long line's end are kept. The end says how the call went.
const KEPT_END: usize = 300;

/// All that a URL holds before its host. A token can stand in the place of the name, and a password can hold any sign.
static URL_LOGIN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"://[^/\s]+@").ok());

/// What follows an `=`: one word of a shell line, or one value of a URL's query.
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"^(?:'[^']*'|"[^"]*"|[^\s&;])+"#).ok());

/// Prints this process's events from now on.
pub fn enable() {
    // It fails only if it has been done already.
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Printer));
}

/// Whether events are being printed.
pub fn is_enabled() -> bool {
    tracing::enabled!(target: PROCESS, tracing::Level::DEBUG)
}

/// A command's words with spaces between them, and no quotes.
pub(super) fn words(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let words: Vec<String> = words.into_iter().map(|word| word.as_ref().to_string_lossy().into_owned()).collect();
    words.join(" ")
}

/// The message for a call that is over, such as `status (in /repo): exit 0 after 3 ms`.
pub(super) fn finished(what: &str, folder: &Path, outcome: &str, started: Instant) -> String {
    format!("{what} (in {}): {outcome} after {}", folder.display(), elapsed(started))
}

/// How a process ended, or why it could not be run.
pub(super) fn exit(ended: Result<&ExitStatus, &std::io::Error>) -> String {
    match ended {
        Ok(status) => status.code().map_or_else(|| status.to_string(), |code| format!("exit {code}")),
        Err(cause) => format!("failed ({cause})"),
    }
}

/// The time since then, such as `3 ms` or `4.2 s`.
pub(super) fn elapsed(started: Instant) -> String {
    let time = started.elapsed();
    if time.as_secs() == 0 { format!("{} ms", time.as_millis()) } else { crate::base::text::duration(time) }
}

/// The one writer. It is not `tracing_subscriber::fmt`, which escapes a message before a writer could mask it.
struct Printer;

impl<S: Subscriber> Layer<S> for Printer {
    /// Takes only this crate's events, since those of other crates may hold whole requests.
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        let in_crate = metadata.module_path().and_then(|path| path.split("::").next());
        in_crate == Some(env!("CARGO_CRATE_NAME")) && KINDS.contains(&metadata.target())
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                // The `Debug` form of a message is its plain text.
                message = format!("{value:?}");
            }
        });
        let line = format!("{}: {}\n", event.metadata().target(), printable(&message));
        // A diagnostic that cannot be written stops no work.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

/// Masks a message, and only then makes one short line of it.
fn printable(message: &str) -> String {
    without_middle(without_secrets(message).trim_end().replace('\n', "\\n").replace('\t', " "))
}

/// Masks a line of progress as hard as an event while those are being printed, since people share the two together.
pub fn mask_if_enabled(text: &str) -> Cow<'_, str> {
    if is_enabled() { Cow::Owned(without_secrets(text)) } else { Cow::Borrowed(text) }
}

fn without_secrets(message: &str) -> String {
    let mut masked = mask::stored(message);
    if let Some(login) = URL_LOGIN.as_ref() {
        masked = login.replace_all(&masked, "://[masked]@").into_owned();
    }
    without_assigned_secrets(&masked)
}

/// Masks the value of each `NAME=value` whose name says that it is a secret, wherever in a line that stands.
fn without_assigned_secrets(text: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('=') {
        masked += before;
        masked += "=";
        rest = after;
        let name =
            before.rsplit(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter)).next().unwrap_or(before);
        if mask::is_secret_name(name)
            && let Some(value) = VALUE.as_ref().and_then(|value| value.find(after))
        {
            masked += mask::MASKED;
            rest = &after[value.end()..];
        }
    }
    masked + rest
}

fn without_middle(line: String) -> String {
    let length = line.chars().count();
    if length <= KEPT_START + KEPT_END {
        return line;
    }
    let start: String = line.chars().take(KEPT_START).collect();
    let end: String = line.chars().skip(length - KEPT_END).collect();
    format!("{start} … {end}")
}
