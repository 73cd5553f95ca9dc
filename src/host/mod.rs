//! The only code that touches the outside: files, git, processes, the clock and the environment.

pub mod awake;
pub mod clock;
pub mod database;
pub mod detached;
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
pub mod ticker;
pub mod verbose;
pub mod watch;

/// Runs this binary as one of its own helpers, if its first argument names one.
pub fn helper(arguments: &[std::ffi::OsString]) -> Option<u8> {
    let [_, mode, rest @ ..] = arguments else { return None };
    match mode.to_str()? {
        supervisor::MODE => Some(supervisor::main(rest)),
        detached::MODE => Some(detached::main(rest)),
        sandbox::inside::MODE => Some(sandbox::inside::main(rest)),
        #[cfg(unix)]
        sandbox::relay::MODE => Some(sandbox::relay::main(rest)),
        sandbox::probe::MODE => Some(sandbox::probe::main(rest)),
        _ => None,
    }
}
