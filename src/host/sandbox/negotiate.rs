//! Chooses the sandbox for a run.

use std::path::Path;

use super::{Backend, Sandbox, probe};
use crate::base::code::Code;
use crate::base::error::{Error, Result};

impl Sandbox {
    /// The first backend that passes the probe. With none, nothing may run.
    pub fn negotiate(backends: &[Backend], docker_image: Option<&str>, scratch: &Path) -> Result<Self> {
        let mut faults = Vec::new();
        for &backend in backends {
            let sandbox = Self { backend, docker_image: docker_image.map(str::to_owned) };
            match if backend == Backend::None { Ok(()) } else { probe::run(&sandbox, scratch) } {
                Ok(()) => return Ok(sandbox),
                Err(error) if error.is_interruption() => return Err(error),
                Err(error) => faults.push(format!("\n  {backend}: {error}")),
            }
        }
        Err(Error::refused(Code::NoSandbox, format!("no sandbox works here{}", faults.concat()))
            .hint("install bubblewrap, or give the agent all of your own rights with `--sandbox none`"))
    }
}
