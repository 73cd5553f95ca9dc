//! The only code that touches the outside: files, git, processes, the clock and the environment.

pub mod awake;
pub mod clock;
pub mod database;
pub mod env;
pub mod fs;
pub mod git;
pub mod http;
pub mod lease;
pub mod mask;
mod os;
pub mod port;
pub mod preflight;
pub mod process;
mod programs;
pub mod runtime;
pub mod sandbox;
pub mod signals;
pub mod stream;
pub mod supervisor;
pub mod verbose;
pub mod watch;

/// Runs this binary as one of its own helpers, if its first argument names one.
pub fn helper(arguments: &[std::ffi::OsString]) -> Option<u8> {
    let [_, mode, rest @ ..] = arguments else { return None };
    Some(match mode.to_str()? {
        supervisor::MODE => supervisor::main(rest),
        sandbox::inside::MODE => sandbox::inside::main(rest),
        #[cfg(unix)]
        sandbox::relay::MODE => sandbox::relay::main(rest),
        sandbox::probe::MODE => sandbox::probe::main(rest),
        _ => return None,
    })
}
