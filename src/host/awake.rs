//! Asks the system not to sleep while a run goes on.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use super::{env, verbose};

/// The programs that keep a machine awake while a command runs, each with its options.
const INHIBITORS: [(&str, &[&str]); 2] = [
    ("caffeinate", &["-i"]),
    ("systemd-inhibit", &["--what=idle:sleep", "--who=loop-factory", "--why=Agents are at work"]),
];

/// A request to stay awake.
///
/// It lasts until this is dropped or the process dies, since either closes the pipe that `cat` reads.
pub struct Awake {
    command: Command,
    child: Child,
    started: Instant,
}

/// Makes the request. `None` if this machine has no program for it.
pub fn stay_awake() -> Option<Awake> {
    let (program, options) =
        INHIBITORS.into_iter().find_map(|(name, options)| Some((env::find_program(name)?, options)))?;
    let mut command = Command::new(program);
    command.args(options).arg("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    tracing::debug!(target: verbose::PROCESS, "{} (in .): starting", describe(&command));
    let started = Instant::now();
    match command.spawn() {
        Ok(child) => Some(Awake { command, child, started }),
        Err(cause) => {
            trace_end(&command, &Err(cause), started);
            None
        }
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        let ended = self.child.kill().and_then(|()| self.child.wait());
        trace_end(&self.command, &ended, self.started);
    }
}

fn describe(command: &Command) -> String {
    format!("{} {}", command.get_program().display(), verbose::words(command.get_args()))
}

fn trace_end(command: &Command, ended: &std::io::Result<std::process::ExitStatus>, started: Instant) {
    tracing::debug!(
        target: verbose::PROCESS,
        "{}",
        verbose::finished(&describe(command), Path::new("."), &verbose::exit(ended.as_ref()), started)
    );
}
