//! One call of the user's `git`.

use std::ffi::OsStr;
use std::io;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::RepoPath;
use crate::host::{env, fs, os, verbose};

/// The variables that git sets for its hooks, which would point a call at another repository or index.
const INHERITED_LOCATION: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

/// The parts of a locale that `LC_ALL` sets, but for the language of messages.
const OTHER_LOCALE_PARTS: [&str; 5] = ["LC_CTYPE", "LC_COLLATE", "LC_NUMERIC", "LC_TIME", "LC_MONETARY"];

/// Has git speak English, since some of its messages are read. The user's hooks and filters inherit these variables,
/// so they keep the rest of the locale, and with it their character set.
fn keep_messages_untranslated(command: &mut Command) {
    if let Some(locale) = env::var("LC_ALL") {
        command.env_remove("LC_ALL");
        command.envs(OTHER_LOCALE_PARTS.map(|part| (part, &locale)));
    }
    command.env_remove("LANGUAGE");
    command.env("LC_MESSAGES", "C");
}

fn as_text(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end_matches('\n').to_owned()
}

/// A git command that is being put together.
pub struct Call {
    command: Command,
    input: Vec<u8>,
    output_limit: u64,
    time_limit: Option<Duration>,
    other_success: Option<i32>,
}

impl Call {
    pub fn new<'a>(directory: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Self {
        let mut command = Command::new("git");
        command.current_dir(directory).args(arguments).env("GIT_OPTIONAL_LOCKS", "0");
        // Ctrl-C must not stop git halfway through a write.
        os::own_process_group(&mut command);
        for variable in INHERITED_LOCATION {
            command.env_remove(variable);
        }
        keep_messages_untranslated(&mut command);
        Self { command, input: Vec::new(), output_limit: u64::MAX, time_limit: None, other_success: None }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// Stops reading after this many bytes.
    pub fn at_most(mut self, bytes: u64) -> Self {
        self.output_limit = bytes;
        self
    }

    /// Kills git after this long.
    pub fn within(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Takes an exit code for an answer, and no failure.
    pub fn also_exits(mut self, code: i32) -> Self {
        self.other_success = Some(code);
        self
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn text(self) -> Result<String> {
        Ok(as_text(&self.bytes()?))
    }

    /// The output of a call with `-z`.
    pub fn fields(self) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.bytes()?).split_terminator('\0').map(str::to_owned).collect())
    }

    /// The output of a call that lists paths with `-z`.
    pub fn paths(self) -> Result<Vec<RepoPath>> {
        Ok(self.fields()?.into_iter().map(RepoPath::new).collect())
    }

    /// The text of a call that exits with `no` to say no. A git that fails, or cannot start, has not said that.
    pub fn answer(self, no: i32) -> Result<Option<String>> {
        let output = self.also_exits(no).output()?;
        Ok(output.status.success().then(|| as_text(&output.stdout)))
    }

    /// Runs the call, and gives its output.
    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.output()?.stdout)
    }

    fn output(mut self) -> Result<Output> {
        let started = Instant::now();
        let ran = self.execute();
        tracing::debug!(target: verbose::GIT, "{}", self.describe(&ran, started));
        let output = ran.map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
                Error::usage(Code::NoGit, format!("cannot run git: {cause}")).hint("install git, and put it on PATH")
            }
            _ => fs::failure("run", Path::new("git"), &cause),
        })?;
        let answered = self.other_success.is_some_and(|code| output.status.code() == Some(code));
        if output.status.success() || answered || output.stdout.len() as u64 == self.output_limit {
            return Ok(output);
        }
        Err(self.failure(&output))
    }

    /// Runs git to its end, or to a limit, whatever its exit code.
    fn execute(&mut self) -> io::Result<Output> {
        let mut child = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pid = child.id();
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        std::thread::scope(|scope| {
            // Dropping the sender tells the timer that the output has been read.
            let (_reading, read) = mpsc::channel::<()>();
            if let Some(limit) = self.time_limit {
                scope.spawn(move || {
                    if read.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                        os::kill_with_children(pid);
                    }
                });
            }
            if let Some(mut pipe) = child.stdin.take() {
                let input = &self.input;
                scope.spawn(move || pipe.write_all(input));
            }
            if let Some(mut pipe) = child.stderr.take() {
                let stderr = &mut stderr;
                scope.spawn(move || pipe.read_to_end(stderr));
            }
            if let Some(pipe) = child.stdout.take() {
                let _ = pipe.take(self.output_limit).read_to_end(&mut stdout);
            }
        });
        Ok(Output { status: child.wait()?, stdout, stderr })
    }

    fn describe(&self, ran: &io::Result<Output>, started: Instant) -> String {
        let exit = verbose::exit(ran.as_ref().map(|output| &output.status));
        verbose::finished(&verbose::words(self.command.get_args()), self.folder(), &exit, started)
    }

    fn failure(&self, output: &Output) -> Error {
        let mut words = self.command.get_args().map(OsStr::to_string_lossy);
        let subcommand = words.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or_default();
        let printed = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        let error = Error::failed(Code::Git, format!("git {subcommand} failed: {}", printed.trim()))
            .hint("mend what git reports, then run the command again");
        fs::or_disk_full(error, self.folder())
    }

    fn folder(&self) -> &Path {
        self.command.get_current_dir().unwrap_or(Path::new("."))
    }
}
