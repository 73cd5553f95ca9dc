//! Chooses the sandbox for a run.

use std::path::Path;

use super::probe::Fault;
use super::{Backend, Sandbox, probe};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::verbose;

impl Sandbox {
    /// The first backend that passes the probe. With none, nothing may run.
    pub fn negotiate(backends: &[Backend], docker_image: Option<&str>, scratch: &Path) -> Result<Self> {
        let mut faults = String::new();
        for &backend in backends {
            tracing::debug!(target: verbose::SANDBOX, "trying {backend}");
            let sandbox = Self { backend, docker_image: docker_image.map(str::to_owned) };
            let probed = if sandbox.confines() { probe::run(&sandbox, scratch) } else { Ok(()) };
            match probed {
                Ok(()) => {
                    tracing::debug!(target: verbose::SANDBOX, "chose {backend}");
                    return Ok(sandbox);
                }
                Err(Fault::NotProbed(error)) if error.is_interruption() => return Err(error),
                Err(fault) => {
                    tracing::debug!(target: verbose::SANDBOX, "passed over {backend}: {fault}");
                    faults += &format!("\n  {backend}: {}", fault.summary());
                }
            }
        }
        Err(Error::refused(Code::NoSandbox, format!("no sandbox works here{faults}"))
            .hint("install bubblewrap, or give the agent all of your own rights with `--sandbox none`"))
    }
}
