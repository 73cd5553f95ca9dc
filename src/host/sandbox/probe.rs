//! Tries a sandbox on scratch files and a listener of the factory's own, before anything is trusted to it.

use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use super::{Access, Backend, Confinement, Sandbox};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::host::process::Job;
use crate::host::{fs, process, supervisor};

pub const MODE: &str = "__dial";
const SCRIPT: &str = r#"echo x > wrote && echo started
(read -r line < ../secret/key) 2> /dev/null && echo "leak: a hidden file was read"
(echo x > ../outside/wrote) 2> /dev/null
[ -z "$1" ] || ! "$@" || echo "leak: the host's loopback was reached""#;

pub(super) fn run(sandbox: &Sandbox, scratch: &Path) -> Result<()> {
    let scratch = fs::temp_dir_in(scratch, "probe-")?;
    let root = fs::canonical(scratch.path())?;
    let mut confinement = Confinement::default();
    confinement.temp = root.join("work");
    confinement.set(&root, Access::Hidden);
    for (folder, access) in [("work", Access::Write), ("outside", Access::Read), ("secret", Access::Hidden)] {
        fs::make_dir(&root.join(folder))?;
        confinement.set(root.join(folder), access);
    }
    fs::write_nofollow(&root, "secret/key", "scratch\n")?;

    let mut job = Job::new(process::shell(SCRIPT), &confinement.temp, Duration::from_secs(60));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|bound| Ok((bound.local_addr()?, bound)));
    // This binary may not run in a container's image.
    if let (Ok((address, _)), false) = (&listener, sandbox.backend == Backend::Docker) {
        let helper = supervisor::own_file()?;
        confinement.set(&helper, Access::Read);
        job.command.extend(["sh".into(), helper.into(), MODE.into(), address.port().to_string().into()]);
    }
    let (_, said) = process::capture(sandbox.confine(job, &confinement)?)?;
    let fault = if let Some(leak) = said.lines().find_map(|line| line.strip_prefix("leak: ")) {
        leak.to_owned()
    } else if root.join("outside/wrote").exists() {
        "a file outside it was written".to_owned()
    } else if !said.contains("started") || !root.join("work/wrote").exists() {
        format!("it did not start: {}", text::shorten(&text::one_line(&said), 300))
    } else {
        return Ok(());
    };
    Err(Error::refused(Code::NoSandbox, fault))
}

/// Succeeds if the loopback port in the arguments can be reached.
pub fn main(arguments: &[OsString]) -> u8 {
    let port = arguments.first().and_then(|port| port.to_str()?.parse::<u16>().ok());
    u8::from(port.is_none_or(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err()))
}
