//! Tries a sandbox on scratch files and a listener of the factory's own, before anything is trusted to it.

use std::ffi::OsString;
use std::fmt;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use super::{Access, Backend, Confinement, Sandbox};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::host::process::Job;
use crate::host::{fs, process, supervisor};

pub const MODE: &str = "__dial";
const SCRIPT: &str = r#"echo x > wrote && echo started
(read -r line < ../secret/key) 2> /dev/null && echo "leak: a hidden file was read"
(echo x > ../outside/wrote) 2> /dev/null
[ -z "$1" ] || ! "$@" || echo "leak: the host's loopback was reached""#;

/// Why a sandbox cannot be used.
pub(super) enum Fault {
    /// The probe could not be set up or run.
    NotProbed(Error),
    /// The script did not run inside it. This holds what was printed.
    DidNotStart(String),
    /// The script did something that the sandbox should have stopped.
    Leak(String),
}

impl Fault {
    /// The fault in a line short enough for an error.
    pub(super) fn summary(self) -> String {
        match self {
            Self::DidNotStart(printed) => Self::DidNotStart(text::shorten(&text::one_line(&printed), 300)).to_string(),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotProbed(error) => write!(formatter, "{error}"),
            Self::DidNotStart(printed) => write!(formatter, "it did not start: {printed}"),
            Self::Leak(what) => write!(formatter, "{what}"),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::NotProbed(error)
    }
}

/// Runs a script in the sandbox that tries to read, write and connect where it may not.
pub(super) fn run(sandbox: &Sandbox, scratch: &Path) -> Result<(), Fault> {
    let scratch = fs::temp_dir_in(scratch, "probe-")?;
    let root = fs::canonical(scratch.path())?;
    let mut confinement = prepare_folders(&root)?;
    let mut job = Job::new(process::shell(SCRIPT), &confinement.temp, Duration::from_secs(60));
    job.title = Some("the sandbox probe");
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    // This binary may not run in a container's image.
    if sandbox.backend != Backend::Docker
        && let Ok(listener) = &listener
        && let Ok(address) = listener.local_addr()
    {
        let helper = supervisor::own_file()?;
        confinement.set(&helper, Access::Read);
        job.command.extend(["sh".into(), helper.into(), MODE.into(), address.port().to_string().into()]);
    }
    let (_, printed) = process::capture(sandbox.confine(job, &confinement)?)?;
    if let Some(leak) = printed.lines().find_map(|line| line.strip_prefix("leak: ")) {
        return Err(Fault::Leak(leak.to_owned()));
    }
    if root.join("outside/wrote").exists() {
        return Err(Fault::Leak("a file outside it was written".to_owned()));
    }
    if !printed.contains("started") || !root.join("work/wrote").exists() {
        return Err(Fault::DidNotStart(printed));
    }
    Ok(())
}

/// Makes a folder for each kind of access, and gives the rules for them.
fn prepare_folders(root: &Path) -> Result<Confinement> {
    let mut confinement = Confinement::default();
    confinement.temp = root.join("work");
    confinement.set(root, Access::Hidden);
    for (folder, access) in [("work", Access::Write), ("outside", Access::Read), ("secret", Access::Hidden)] {
        fs::make_dir(&root.join(folder))?;
        confinement.set(root.join(folder), access);
    }
    fs::write_nofollow(root, "secret/key", "scratch\n")?;
    Ok(confinement)
}

/// Succeeds if the loopback port in the arguments can be reached.
pub fn main(arguments: &[OsString]) -> u8 {
    let port = arguments.first().and_then(|port| port.to_str()?.parse::<u16>().ok());
    u8::from(port.is_none_or(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err()))
}
