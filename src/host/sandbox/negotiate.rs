//! Chooses the sandbox for a run.

use std::path::Path;

use super::probe::Fault;
use super::{Backend, Fallback, Sandbox, probe};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::verbose;

const INSTALL: &str = "install bubblewrap";

impl Sandbox {
    /// The first backend that passes the probe. With none, nothing may run.
    pub fn negotiate(backends: &[Backend], docker_image: Option<&str>, scratch: &Path) -> Result<Self> {
        let mut faults = String::new();
        let mut fallback = None;
        for &backend in backends {
            tracing::debug!(target: verbose::SANDBOX, "trying {backend}");
            let sandbox = Self { backend, fallback: None, docker_image: docker_image.map(str::to_owned) };
            let probed = if sandbox.confines() { probe::run(&sandbox, scratch) } else { Ok(()) };
            match probed {
                Ok(()) => {
                    tracing::debug!(target: verbose::SANDBOX, "chose {backend}");
                    let fallback = fallback.map(|Fallback { why, way_out }| Fallback {
                        why: format!("{backend} is used in place of bubblewrap: {why}"),
                        way_out,
                    });
                    return Ok(Self { fallback, ..sandbox });
                }
                Err(Fault::NotProbed(error)) if error.is_interruption() => return Err(error),
                Err(fault) => {
                    tracing::debug!(target: verbose::SANDBOX, "passed over {backend}: {fault}");
                    let why = fault.summary();
                    faults += &format!("\n  {backend}: {why}");
                    if backend == Backend::Bubblewrap {
                        fallback = Some(Fallback { way_out: way_to_bubblewrap(&why), why });
                    }
                }
            }
        }
        let way_out = fallback.map_or(INSTALL, |fallback| fallback.way_out);
        Err(Error::refused(Code::NoSandbox, format!("no sandbox works here{faults}"))
            .hint(format!("{way_out}, or give the agent all of your own rights with `--sandbox none`")))
    }
}

fn way_to_bubblewrap(fault: &str) -> &'static str {
    let setting = std::fs::read_to_string("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
    // What bubblewrap says when AppArmor lets it make a namespace, and have no rights in it.
    let is_refused_within = ["setting up uid map", "RTM_NEWADDR"].iter().any(|words| fault.contains(words));
    if fault.contains("is not on PATH") {
        INSTALL
    } else if is_refused_within || setting.is_ok_and(|value| value.trim() == "1") {
        "let AppArmor allow it: as root, install `apparmor-profiles`, copy \
         /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d, and run `systemctl reload apparmor`"
    } else {
        "allow user namespaces, which a container or the setting `user.max_user_namespaces` may forbid"
    }
}
