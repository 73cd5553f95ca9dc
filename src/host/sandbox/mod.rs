//! Sandboxes: one description of what a command may touch, and a backend for each way to enforce it.

#[cfg(unix)]
mod bubblewrap;
mod confinement;
mod docker;
pub mod inside;
#[cfg(target_os = "linux")]
mod landlock;
pub mod probe;
#[cfg(unix)]
pub mod relay;
mod seatbelt;

use std::fmt;
use std::path::Path;

pub use confinement::{Access, Confinement, Network};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::process::Job;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[serde(alias = "bwrap")]
    #[value(alias = "bwrap")]
    Bubblewrap,
    Landlock,
    Seatbelt,
    Docker,
    None,
}

impl Backend {
    /// Those worth trying on this system, best first.
    pub fn usual() -> Vec<Self> {
        if cfg!(target_os = "macos") {
            vec![Self::Seatbelt, Self::Docker]
        } else {
            vec![Self::Bubblewrap, Self::Landlock, Self::Docker]
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone)]
pub struct Sandbox {
    pub backend: Backend,
    docker_image: Option<String>,
}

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

    pub fn confines(&self) -> bool {
        self.backend != Backend::None
    }

    /// The job, to be run inside the sandbox with its `env` and no other variable.
    pub fn confine(&self, mut job: Job, confinement: &Confinement) -> Result<Job> {
        job.inherit_env = false;
        job.env.insert("TMPDIR".into(), confinement.temp.to_string_lossy().into_owned());
        match self.backend {
            #[cfg(unix)]
            Backend::Bubblewrap => bubblewrap::wrap(job, confinement),
            #[cfg(windows)]
            Backend::Bubblewrap => Err(Error::refused(Code::NoSandbox, "it needs Linux")),
            Backend::Landlock => inside::wrap(job, Vec::new(), &super::supervisor::own_binary(), Some(confinement)),
            Backend::Seatbelt => seatbelt::wrap(job, confinement),
            Backend::Docker => docker::wrap(job, confinement, self.docker_image.as_deref()),
            Backend::None => Ok(job),
        }
    }
}

/// Looked up on the user's PATH, never on the one that the job gets.
fn launcher(program: &str) -> Result<std::ffi::OsString> {
    let found = super::env::find_program(program).filter(|path| path.is_absolute());
    found.map(Into::into).ok_or_else(|| Error::refused(Code::NoSandbox, format!("`{program}` is not on PATH")))
}
