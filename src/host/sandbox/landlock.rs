//! Landlock: the kernel's own rules, which need no program and no namespace.

use std::error::Error;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::{Access, Confinement, Network, listeners};

/// The oldest version that will do: the first that can refuse a TCP connection.
const REQUIRED: ABI = ABI::V4;
const LATEST: ABI = ABI::V10;
/// A machine may be set to choose lower ports too, but those are the ones that services elsewhere listen on.
const FIRST_PASSING_PORT: u16 = 32768;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// Confines this process, and all that it starts.
pub fn restrict(confinement: &Confinement) -> Result<(), Box<dyn Error>> {
    let closed = confinement.network != Network::Outbound;
    let mut ruleset = Ruleset::default();
    for (level, abi) in [(CompatLevel::HardRequirement, REQUIRED), (CompatLevel::BestEffort, LATEST)] {
        ruleset = ruleset.set_compatibility(level).handle_access(AccessFs::from_all(abi))?;
        if closed {
            ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
        }
    }
    let mut rules = ruleset.scope(Scope::from_all(LATEST))?.create()?;

    let mut confinement = confinement.clone();
    confinement.set("/dev", Access::Hidden);
    for device in DEVICES {
        confinement.set(device, Access::Write);
    }
    let changes: Vec<(&Path, Access)> = confinement.rules().collect();
    for &(path, access) in changes.iter().chain([&(Path::new("/"), Access::Read)]) {
        let rights: BitFlags<AccessFs> = match access {
            Access::Hidden => continue,
            Access::Read => AccessFs::from_read(LATEST),
            Access::Write => AccessFs::from_all(LATEST),
        };
        rules = rules.add_rules(path_beneath_rules(around_exceptions(path, &changes), rights))?;
    }
    // Runtimes list each folder above their own. Names can be seen, but no hidden file can be opened.
    rules = rules.add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?;

    if closed {
        for &port in confinement.reachable_ports() {
            rules = rules.add_rule(NetPort::new(port, AccessNet::ConnectTcp))?;
        }
        if let (Some(in_use), Some(range)) = (listeners::ports(), listeners::of_the_system_s_choosing()) {
            rules = rules.add_rule(NetPort::new(0, AccessNet::BindTcp | AccessNet::BindUdp))?;
            // A test may also ask for a free port, let it go, and give its number to a server.
            for port in range.filter(|port| *port >= FIRST_PASSING_PORT && !in_use.contains(port)) {
                rules = rules.add_rule(NetPort::new(port, AccessNet::BindTcp | AccessNet::ConnectTcp))?;
            }
        }
        if let Some(port) = confinement.own_port {
            rules = rules.add_rule(NetPort::new(port, AccessNet::BindTcp | AccessNet::ConnectTcp))?;
        }
    }
    rules.restrict_self()?;
    let none = CapabilitySet::empty();
    Ok(rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
}

/// The paths to allow for one rule.
///
/// Landlock can only allow, so a folder with an exception below it is allowed entry by entry.
fn around_exceptions(path: &Path, changes: &[(&Path, Access)]) -> Vec<PathBuf> {
    let narrows =
        |&(below, access): &(&Path, Access)| access != Access::Write && below != path && below.starts_with(path);
    if !changes.iter().any(narrows) {
        return vec![path.to_owned()];
    }
    let mut allowed = Vec::new();
    // What cannot be listed stays forbidden.
    let Ok(entries) = path.read_dir() else { return allowed };
    for entry in entries.flatten().map(|entry| entry.path()) {
        // Opening a named pipe could wait for ever, and a link is judged by where it leads.
        let is_plain = !entry.is_symlink() && (entry.is_dir() || entry.is_file());
        let has_own_rule = changes.iter().any(|(ruled, _)| *ruled == entry);
        if is_plain && !has_own_rule {
            allowed.extend(around_exceptions(&entry, changes));
        }
    }
    allowed
}
