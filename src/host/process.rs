//! The one process runner: a command under a supervisor, with a time limit and streamed output.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{PipeReader, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::stream::Tail;
use super::{fs, os, signals, supervisor, verbose};
use crate::base::code::Code;
use crate::base::error::{Error, Result};

const TICK: Duration = Duration::from_millis(50);
const MOST_UNREAD_WRITES: usize = 1024;

/// The exit code of a killed command, as a shell reports it.
const KILLED: i32 = 137;

type Cause = dyn Fn() -> Option<Error> + Send + Sync;

/// What ends a job early, with an error. A signal to the factory always does.
#[derive(Clone, Default)]
pub struct Abort(Vec<Arc<Cause>>);

impl Abort {
    /// Adds a cause.
    pub fn or_when(mut self, cause: impl Fn() -> Option<Error> + Send + Sync + 'static) -> Self {
        self.0.push(Arc::new(cause));
        self
    }

    pub fn check(&self) -> Result<()> {
        signals::check()?;
        match self.0.iter().find_map(|cause| cause()) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    pub fn sleep(&self, length: Duration) -> Result<()> {
        let started = Instant::now();
        self.wait_for(|| started.elapsed() >= length)
    }

    /// Waits until the condition holds.
    pub fn wait_for(&self, mut holds: impl FnMut() -> bool) -> Result<()> {
        while !holds() {
            self.check()?;
            std::thread::sleep(TICK);
        }
        Ok(())
    }
}

/// A command to run, with all that it is given.
#[derive(Clone)]
pub struct Job {
    pub command: Vec<OsString>,
    pub directory: PathBuf,
    pub env: BTreeMap<String, String>,
    /// Whether `env` adds to this process's variables, or is all that the command gets.
    pub inherit_env: bool,
    /// What the command reads first.
    pub stdin: Vec<u8>,
    /// Whether the observer may send more. If not, end-of-file follows.
    pub keeps_input_open: bool,
    /// Whether all that it prints comes as `Output::Stdout`, in the order in which it was printed.
    pub joins_streams: bool,
    pub time_limit: Duration,
    pub abort: Abort,
    /// How many words at the start of `command` a sandbox has put there.
    pub(super) wrapper_words: usize,
    /// What `--verbose` calls one of the factory's own scripts.
    pub(super) title: Option<&'static str>,
}

impl Job {
    pub fn new(command: impl IntoIterator<Item = impl Into<OsString>>, directory: &Path, time_limit: Duration) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            directory: directory.to_owned(),
            env: BTreeMap::new(),
            inherit_env: true,
            stdin: Vec::new(),
            keeps_input_open: false,
            joins_streams: false,
            time_limit,
            abort: Abort::default(),
            wrapper_words: 0,
            title: None,
        }
    }

    /// The command as its author knows it: without a sandbox's words, and a shell line without its shell.
    pub(super) fn describe(&self) -> String {
        if let Some(title) = self.title {
            return title.to_owned();
        }
        match self.command.get(self.wrapper_words..).unwrap_or_default() {
            [program, flag, line] if flag == "-c" && *program == *os::shell() => verbose::words([line]),
            command => verbose::words(command),
        }
    }
}

/// The command that runs a shell line.
pub fn shell(line: &str) -> Vec<String> {
    vec![os::shell(), "-c".into(), line.into()]
}

/// What a job's observer is shown.
pub enum Output {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// Nothing arrived for a moment: a chance to look at the clock.
    Quiet,
}

impl Output {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Stdout(bytes) | Self::Stderr(bytes) => bytes,
            Self::Quiet => &[],
        }
    }
}

/// How a job ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending<Reason> {
    Exited(i32),
    TimedOut,
    /// The observer asked for it to end.
    Stopped(Reason),
}

/// What an observer can do to the command that it watches.
pub struct Controls {
    input: Option<SyncSender<Vec<u8>>>,
    supervisor: u32,
}

impl Controls {
    /// Gives it more to read. What a command leaves unread for too long is dropped.
    pub fn send(&self, bytes: Vec<u8>) {
        if let Some(input) = &self.input {
            let _ = input.try_send(bytes);
        }
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Does what Ctrl-C would. Call it only once the command has printed something, and so has started.
    pub fn interrupt(&self) {
        os::ask_to_interrupt(self.supervisor);
    }
}

/// Runs the job until it and all its descendants are gone.
pub fn run<Reason>(job: Job, mut observe: impl FnMut(Output) -> ControlFlow<Reason>) -> Result<Ending<Reason>> {
    converse(job, |output, _| observe(output))
}

/// The same, for an observer that may answer the command.
pub fn converse<Reason>(
    mut job: Job,
    observe: impl FnMut(Output, &mut Controls) -> ControlFlow<Reason>,
) -> Result<Ending<Reason>> {
    signals::catch();
    job.abort.check()?;
    tracing::debug!(target: verbose::PROCESS, "{} (in {}): starting", job.describe(), job.directory.display());
    let started = Instant::now();
    let ended = run_to_end(&mut job, started, observe);
    tracing::debug!(
        target: verbose::PROCESS,
        "{}",
        verbose::finished(&job.describe(), &job.directory, &describe_ending(&ended), started)
    );
    ended
}

fn describe_ending<Reason>(ended: &Result<Ending<Reason>>) -> String {
    match ended {
        Ok(Ending::Exited(code)) => format!("exit {code}"),
        Ok(Ending::TimedOut) => "timed out".to_owned(),
        Ok(Ending::Stopped(_)) => "stopped by the factory".to_owned(),
        Err(error) => format!("failed ({error})"),
    }
}

fn run_to_end<Reason>(
    job: &mut Job,
    started: Instant,
    mut observe: impl FnMut(Output, &mut Controls) -> ControlFlow<Reason>,
) -> Result<Ending<Reason>> {
    let (mut child, stdout) = spawn(job).map_err(|cause| fs::failure("start a command in", &job.directory, &cause))?;
    let (mut controls, output) = connect_pipes(&mut child, stdout);
    controls.send(std::mem::take(&mut job.stdin));
    if !job.keeps_input_open {
        controls.close_input();
    }
    let mut cut_short = None;
    let mut aborted = Ok(());
    let mut give_up: Option<Instant> = None;
    while give_up.is_none_or(|deadline| Instant::now() < deadline) {
        let flow = match output.recv_timeout(TICK) {
            Ok(chunk) => observe(chunk, &mut controls),
            Err(RecvTimeoutError::Timeout) => observe(Output::Quiet, &mut controls),
            Err(RecvTimeoutError::Disconnected) => break,
        };
        if give_up.is_some() {
            continue;
        }
        cut_short = flow.break_value().map(Ending::Stopped);
        if cut_short.is_none() && started.elapsed() >= job.time_limit {
            cut_short = Some(Ending::TimedOut);
        }
        aborted = job.abort.check();
        if !matches!(child.try_wait(), Ok(None)) {
            // Only a process that escaped the supervisor can still hold the pipes open.
            give_up = Some(Instant::now() + supervisor::GRACE);
        } else if cut_short.is_some() || aborted.is_err() {
            os::ask_to_end(child.id());
            give_up = Some(Instant::now() + supervisor::GRACE * 3);
        }
    }
    if give_up.is_some_and(|deadline| Instant::now() >= deadline) {
        let _ = child.kill();
    }
    let status = child.wait().map_err(|cause| fs::failure("wait for a command in", &job.directory, &cause))?;
    aborted?;
    signals::check()?;
    Ok(cut_short.unwrap_or(Ending::Exited(status.code().unwrap_or(KILLED))))
}

/// Gives the way to feed the child, and what it prints on both streams.
fn connect_pipes(child: &mut Child, stdout: PipeReader) -> (Controls, Receiver<Output>) {
    // Bounded, so that a command that prints fast waits for the observer instead of filling memory.
    let (sender, output) = mpsc::sync_channel(16);
    forward(Some(stdout), Output::Stdout, sender.clone());
    forward(child.stderr.take(), Output::Stderr, sender);
    let (input, to_write) = mpsc::sync_channel::<Vec<u8>>(MOST_UNREAD_WRITES);
    if let Some(mut stdin) = child.stdin.take() {
        std::thread::spawn(move || to_write.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
    }
    (Controls { input: Some(input), supervisor: child.id() }, output)
}

/// Runs the job, and gives the end of all that it printed.
pub fn capture(job: Job) -> Result<(Ending<Infallible>, String)> {
    let mut tail = Tail::new(4096);
    let ending = run(job, |output| {
        tail.push(output.bytes());
        ControlFlow::Continue(())
    })?;
    Ok((ending, tail.into_text()))
}

fn spawn(job: &Job) -> std::io::Result<(Child, PipeReader)> {
    let (printed, stdout) = std::io::pipe()?;
    let stderr = if job.joins_streams { stdout.try_clone()?.into() } else { Stdio::piped() };
    let mut command = Command::new(supervisor::own_binary());
    if !job.inherit_env {
        command.env_clear();
    }
    command
        .arg(supervisor::MODE)
        .arg(std::process::id().to_string())
        .args(&job.command)
        .envs(&job.env)
        .env("PWD", &job.directory)
        .current_dir(&job.directory)
        .stdin(Stdio::piped())
        .stdout(stdout)
        .stderr(stderr)
        .spawn()
        .map(|child| (child, printed))
}

fn forward(pipe: Option<impl Read + Send + 'static>, wrap: fn(Vec<u8>) -> Output, sender: SyncSender<Output>) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if sender.send(wrap(buffer[..length].to_vec())).is_err() {
                return;
            }
        }
    });
}

/// The id of a process whose working directory is in the folder. Only a system with `/proc` can tell.
pub fn one_working_in(folder: &Path) -> Option<u32> {
    let works_there = |id: &u32| std::fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| cwd.starts_with(folder));
    super::fs::unsorted_names_in(Path::new("/proc")).filter_map(|name| name.parse().ok()).find(works_there)
}

/// Runs a person's own command on their terminal, with no limits, and gives its exit code.
pub fn attend(
    command: &[OsString],
    directory: &Path,
    variables: &[(String, String)],
    keep_stdout_clear: bool,
) -> Result<i32> {
    let [program, arguments @ ..] = command else { return Ok(0) };
    let mut process = Command::new(program);
    process.args(arguments).current_dir(directory).envs(variables.iter().cloned()).env("PWD", directory);
    if keep_stdout_clear {
        process.stdout(std::io::stderr());
    }
    tracing::debug!(target: verbose::PROCESS, "{} (in {}): starting", verbose::words(command), directory.display());
    let started = Instant::now();
    let ended = process.status();
    tracing::debug!(
        target: verbose::PROCESS,
        "{}",
        verbose::finished(&verbose::words(command), directory, &verbose::exit(ended.as_ref()), started)
    );
    let status = ended.map_err(|cause| {
        Error::usage(Code::NoSuchProgram, format!("cannot start {}: {cause}", program.display())).hint("check its name")
    })?;
    Ok(status.code().unwrap_or(1))
}
