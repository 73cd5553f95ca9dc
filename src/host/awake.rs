//! Asks the system not to sleep while a run goes on.

use std::process::{Child, Command, Stdio};

use super::env;

/// The request lasts until this is dropped or the process dies, since either closes the pipe that `cat` reads.
pub struct Awake(Child);

pub fn stay_awake() -> Option<Awake> {
    let inhibitors: [(&str, &[&str]); 2] = [
        ("caffeinate", &["-i"]),
        ("systemd-inhibit", &["--what=idle:sleep", "--who=loop-factory", "--why=Agents are at work"]),
    ];
    let (program, options) =
        inhibitors.into_iter().find_map(|(name, options)| Some((env::find_program(name)?, options)))?;
    let mut command = Command::new(program);
    command.args(options).arg("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().ok().map(Awake)
}

impl Drop for Awake {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
