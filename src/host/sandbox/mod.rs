//! Sandboxes: one description of what a command may touch, and a backend for each way to enforce it.

mod backend;
#[cfg(unix)]
mod bubblewrap;
mod confinement;
mod docker;
pub mod inside;
#[cfg(target_os = "linux")]
mod landlock;
mod launcher;
mod listeners;
mod negotiate;
pub mod probe;
#[cfg(unix)]
pub mod relay;
mod seatbelt;
mod short_temp;

use std::fmt;
use std::path::Path;

pub use backend::Backend;
pub use confinement::{Access, Confinement, Network, SHORT_TEMP};
pub use short_temp::ShortTemp;

use super::process::Job;
use super::{supervisor, verbose};
use crate::base::error::Result;

/// A backend that has been chosen, ready to confine jobs.
#[derive(Debug, Clone)]
pub struct Sandbox {
    pub backend: Backend,
    /// Why a better one was passed over, if one was.
    pub fallback: Option<Fallback>,
    docker_image: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Fallback {
    pub why: String,
    pub way_out: &'static str,
}

impl fmt::Display for Fallback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; to mend that, {}", self.why, self.way_out)
    }
}

impl Sandbox {
    pub const NONE: Self = Self { backend: Backend::None, fallback: None, docker_image: None };

    pub fn confines(&self) -> bool {
        self.backend != Backend::None
    }

    /// A temp folder whose path leaves room for a socket's name. `None` if the backend shows the command one itself.
    pub fn short_temp(&self, kept_in: Option<&Path>) -> Option<ShortTemp> {
        if matches!(self.backend, Backend::Bubblewrap | Backend::Docker) { None } else { ShortTemp::new(kept_in) }
    }

    /// The job, to be run inside the sandbox with its `env` and no other variable.
    pub fn confine(&self, mut job: Job, confinement: &Confinement) -> Result<Job> {
        tracing::debug!(target: verbose::SANDBOX, "{}: {}", job.describe(), self.describe(confinement));
        job.inherit_env = false;
        job.env.insert("TMPDIR".into(), confinement.shown_temp().to_string_lossy().into_owned());
        let own_words = job.command.len() - job.wrapper_words;
        let mut wrapped = self.wrap(job, confinement)?;
        wrapped.wrapper_words = wrapped.command.len() - own_words;
        Ok(wrapped)
    }

    /// Puts the backend's words before the command.
    fn wrap(&self, job: Job, confinement: &Confinement) -> Result<Job> {
        match self.backend {
            #[cfg(unix)]
            Backend::Bubblewrap => bubblewrap::wrap(job, confinement),
            #[cfg(windows)]
            Backend::Bubblewrap => {
                Err(crate::base::error::Error::refused(crate::base::code::Code::NoSandbox, "it needs Linux"))
            }
            Backend::Landlock => inside::wrap(job, Vec::new(), &supervisor::own_binary(), Some(confinement)),
            Backend::Seatbelt => seatbelt::wrap(job, confinement),
            Backend::Docker => docker::wrap(job, confinement, self.docker_image.as_deref()),
            Backend::None => Ok(job),
        }
    }

    fn describe(&self, confinement: &Confinement) -> String {
        if self.confines() {
            format!("confined by {}, {}", self.backend, confinement.describe())
        } else {
            "not confined".to_owned()
        }
    }
}
