//! Seatbelt: macOS's sandbox, through `sandbox-exec`.

use std::ffi::OsString;

use super::{Access, Confinement, Network, inside, launcher};
use crate::base::error::Result;
use crate::host::process::Job;
use crate::host::supervisor;

pub fn wrap(job: Job, confinement: &Confinement) -> Result<Job> {
    let helper = supervisor::own_file()?;
    let mut confinement = confinement.clone();
    confinement.set(&helper, Access::Read);
    let mut wrapper = vec![launcher::find("sandbox-exec")?];
    wrapper.extend(arguments(&confinement));
    inside::wrap(job, wrapper, &helper, None)
}

/// The arguments that give `sandbox-exec` its profile.
///
/// The last rule that matches wins. Paths go in as parameters, so that none is read as profile text.
fn arguments(confinement: &Confinement) -> Vec<OsString> {
    let mut profile = String::from(
        "(version 1) (allow default) (deny file-write* appleevent-send lsopen job-creation signal) \
         (allow signal (target same-sandbox)) \
         (allow file-write-data (literal \"/dev/null\") (literal \"/dev/zero\") (subpath \"/dev/fd\")) \
         (deny network-outbound (remote unix-socket))",
    );
    let mut arguments = Vec::new();
    for (number, (path, access)) in confinement.rules().enumerate() {
        let below = format!("(subpath (param \"P{number}\"))");
        profile += &match access {
            Access::Hidden => format!(" (deny file-read-data file-write* {below})"),
            Access::Read => format!(" (allow file-read-data {below}) (deny file-write* {below})"),
            Access::Write => format!(" (allow file-read-data file-write* network-outbound {below})"),
        };
        let mut parameter = OsString::from(format!("P{number}="));
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    }
    if confinement.network == Network::Outbound {
        profile += " (allow network-outbound (literal \"/private/var/run/mDNSResponder\"))";
    } else {
        profile += " (deny network-outbound (remote ip))";
        for port in confinement.reachable_ports().iter().chain(&confinement.own_port) {
            profile += &format!(" (allow network-outbound (remote ip \"localhost:{port}\"))");
        }
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_a_parameter_and_an_exception_follows_its_rule() {
        let scratch = tempfile::tempdir().unwrap();
        let inner = scratch.path().join("\")) (allow default");
        std::fs::create_dir(&inner).unwrap();
        let mut confinement = Confinement::default();
        confinement.set(&inner, Access::Write);
        confinement.set(scratch.path(), Access::Hidden);
        let profile = arguments(&confinement).pop().unwrap().into_string().unwrap();
        assert_eq!(profile.matches("(allow default").count(), 1);
        assert!(profile.ends_with(
            "(deny file-read-data file-write* (subpath (param \"P0\"))) \
             (allow file-read-data file-write* network-outbound (subpath (param \"P1\"))) \
             (deny network-outbound (remote ip))"
        ));
    }
}
