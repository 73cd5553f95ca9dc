//! Seatbelt: macOS's sandbox, through `sandbox-exec`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use super::{Access, Confinement, Network, inside, launcher, listeners};
use crate::base::error::Result;
use crate::base::text;
use crate::host::process::Job;
use crate::host::supervisor;

const BASE: &str = include_str!("seatbelt.sbpl");
/// The services behind names and certificates. The files of the user's keychain stay hidden.
const NETWORK_SERVICES: &str = "trustd trustd.agent networkd ocspd dnssd.service SecurityServer \
    SystemConfiguration.DNSConfiguration";

pub fn wrap(mut job: Job, confinement: &Confinement) -> Result<Job> {
    let helper = supervisor::own_file()?;
    let mut confinement = confinement.clone();
    confinement.set(&helper, Access::Read);
    job.env.extend(temp_variables(&confinement).map(|(name, value)| (name.to_owned(), value)));
    let in_use = if confinement.network == Network::Outbound { None } else { listeners::ports() };
    let mut wrapper = vec![launcher::find("sandbox-exec")?];
    wrapper.extend(arguments(&confinement, in_use));
    inside::wrap(job, wrapper, &helper, None)
}

/// For the programs that ignore `TMPDIR` on macOS: Claude Code, zsh, `xcrun`, and `mktemp` with all that asks the system.
fn temp_variables(confinement: &Confinement) -> [(&'static str, String); 4] {
    let temp = confinement.shown_temp().display();
    [
        ("CLAUDE_CODE_TMPDIR", temp.to_string()),
        ("TMPPREFIX", format!("{temp}/zsh")),
        ("xcrun_db", format!("{temp}/xcrun_db")),
        ("DIRHELPER_USER_DIR_SUFFIX", own_suffix(confinement)),
    ]
}

/// The name of the command's own folders among those that the system gives the user.
fn own_suffix(confinement: &Confinement) -> String {
    format!("lf{}", &text::sha256(confinement.shown_temp().as_os_str().as_encoded_bytes())[..8])
}

/// A profile, in which the last rule that matches wins. Paths go in as parameters, so that none is read as its text.
struct Profile {
    text: String,
    arguments: Vec<OsString>,
}

impl Profile {
    fn parameter(&mut self, path: &Path) -> String {
        let name = format!("P{}", self.arguments.len() / 2);
        let mut definition = OsString::from(format!("{name}="));
        definition.push(path);
        self.arguments.extend(["-D".into(), definition]);
        format!("(param \"{name}\")")
    }

    /// A rule that names one operation beats one with a `*` in any order, so all of these name the same.
    fn add_paths(&mut self, confinement: &Confinement) {
        // Runtimes list each folder above their own. Anything else that is hidden looks absent, which tools pass over.
        let mut on_the_way: BTreeSet<&Path> = confinement.links.keys().flat_map(|link| link.ancestors()).collect();
        let mut holders = BTreeSet::new();
        for (path, access) in confinement.rules() {
            let below = format!("(subpath {})", self.parameter(path));
            self.text += &match access {
                Access::Hidden => format!("\n(deny file-read* file-write* {below})"),
                Access::Read => format!("\n(allow file-read* {below}) (deny file-write* {below})"),
                Access::Write => format!("\n(allow file-read* file-write* network* {below})"),
            };
            let above = path.ancestors().skip(1);
            if access != Access::Hidden {
                on_the_way.extend(above.clone());
            }
            if access != Access::Write {
                holders.extend(above.filter(|folder| confinement.access(folder) == Access::Write));
            }
        }
        for folder in on_the_way.into_iter().filter(|folder| confinement.access(folder) == Access::Hidden) {
            let folder = self.parameter(folder);
            self.text += &format!("\n(allow file-read* (literal {folder}))");
        }
        // To rename one would take what it holds out from under its rule.
        for folder in holders {
            let folder = self.parameter(folder);
            self.text += &format!("\n(deny file-write-unlink (literal {folder}))");
        }
        let users = "^/private/var/folders/[^/]+/[^/]+/[TC0]";
        self.text += &format!("\n(allow file-read-metadata (regex #\"{users}$\"))");
        self.text += &format!("\n(allow file-read* file-write* (regex #\"{users}/{}(/|$)\"))", own_suffix(confinement));
    }

    /// `in_use` are the ports on which this machine listens. If those are unknown, a test's server must use its own.
    fn add_network(&mut self, confinement: &Confinement, in_use: Option<BTreeSet<u16>>) {
        let reach = |verb: &str, port: &str| format!("\n({verb} network-outbound (remote ip \"localhost:{port}\"))");
        self.text += "\n(allow network-bind (local ip \"*:*\")) (allow network-inbound (local ip \"localhost:*\"))";
        if confinement.network == Network::Outbound {
            self.text += "\n(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))";
            for service in NETWORK_SERVICES.split_whitespace() {
                self.text += &format!("\n(allow mach-lookup (global-name \"com.apple.{service}\"))");
            }
            return;
        }
        if let Some(in_use) = in_use {
            self.text += &reach("allow", "*");
            self.text.extend(in_use.iter().map(|port| reach("deny", &port.to_string())));
        }
        for port in confinement.reachable_ports().iter().chain(&confinement.own_port) {
            self.text += &reach("allow", &port.to_string());
        }
    }
}

/// The arguments that give `sandbox-exec` its profile.
fn arguments(confinement: &Confinement, in_use: Option<BTreeSet<u16>>) -> Vec<OsString> {
    let mut profile = Profile { text: BASE.to_owned(), arguments: Vec::new() };
    profile.add_paths(confinement);
    profile.add_network(confinement, in_use);
    profile.arguments.extend(["-p".into(), profile.text.into()]);
    profile.arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(confinement: &Confinement, in_use: Option<BTreeSet<u16>>) -> String {
        arguments(confinement, in_use).pop().unwrap().into_string().unwrap()
    }

    #[test]
    fn a_path_is_a_parameter_an_exception_follows_its_rule_and_the_way_to_it_can_be_listed() {
        let scratch = tempfile::tempdir().unwrap();
        let inner = scratch.path().join("\")) (allow default");
        std::fs::create_dir(&inner).unwrap();
        let mut confinement = Confinement::default();
        confinement.set(&inner, Access::Write);
        confinement.set(scratch.path(), Access::Hidden);
        let profile = profile(&confinement, None);
        assert!(!profile.contains("(allow default"));
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
        assert!(profile.contains(
            "(deny file-read* file-write* (subpath (param \"P0\")))\n\
             (allow file-read* file-write* network* (subpath (param \"P1\")))\n\
             (allow file-read* (literal (param \"P2\")))"
        ));
    }

    #[test]
    fn with_no_network_a_port_in_use_stays_shut_unless_it_is_granted() {
        let mut confinement = Confinement::default();
        confinement.network = Network::Loopback;
        confinement.ports = vec![5432];
        let rules = |in_use| {
            let profile = profile(&confinement, in_use);
            let outbound = profile.lines().filter(|line| line.contains("network-outbound"));
            outbound.map(|line| line.replace("network-outbound (remote ip \"localhost", "")).collect::<String>()
        };
        assert_eq!(rules(Some([22, 5432].into())), r#"(allow :*"))(deny :22"))(deny :5432"))(allow :5432"))"#);
        assert_eq!(rules(None), r#"(allow :5432"))"#);
    }
}
