//! The last step into a sandbox: a copy of this binary that takes on the job's variables, and becomes the command.
//!
//! The variables travel packed into one, so that a spec's `LD_PRELOAD` or `PATH` never acts on a
//! program outside the sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::Confinement;
use crate::base::error::Result;
use crate::host::process::Job;
use crate::host::{env, fs, os, supervisor};

pub const MODE: &str = "__inside";

#[derive(Serialize, Deserialize)]
struct Packed {
    env: BTreeMap<String, String>,
    landlock: Option<Confinement>,
}

/// Packs the job's variables, and puts the launcher and this binary before its command.
pub(super) fn wrap(
    mut job: Job,
    launcher: Vec<OsString>,
    helper: &Path,
    landlock: Option<&Confinement>,
) -> Result<Job> {
    let mut packed = Packed { env: std::mem::take(&mut job.env), landlock: landlock.cloned() };
    packed.env.insert("PWD".into(), job.directory.to_string_lossy().into_owned());
    let packed =
        serde_json::to_string(&packed).map_err(|cause| fs::failure("confine", &job.directory, &cause.into()))?;
    job.env.insert(supervisor::PACKED.into(), packed);
    job.command.splice(0..0, launcher.into_iter().chain([helper.into(), MODE.into()]));
    Ok(job)
}

/// Unpacks the variables and becomes the command. Returns only if the command could not start.
pub fn main(arguments: &[OsString]) -> u8 {
    let [program, arguments @ ..] = arguments else { return 126 };
    let Some(packed) = env::var(supervisor::PACKED).and_then(|json| serde_json::from_str::<Packed>(&json).ok()) else {
        return 126;
    };
    if let Some(confinement) = &packed.landlock
        && let Err(fault) = restrict(confinement)
    {
        eprintln!("{fault}");
        return 126;
    }
    let mark = env::var(supervisor::MARK).map(|mark| (supervisor::MARK, mark));
    let cause = os::exec(Command::new(program).args(arguments).env_clear().envs(packed.env).envs(mark));
    supervisor::cannot_start(program, &cause)
}

#[cfg(target_os = "linux")]
fn restrict(confinement: &Confinement) -> Result<(), String> {
    super::landlock::restrict(confinement).map_err(|cause| format!("it needs Linux 6.7 or later: {cause}"))
}

#[cfg(not(target_os = "linux"))]
fn restrict(_: &Confinement) -> Result<(), String> {
    Err("it needs Linux".into())
}
