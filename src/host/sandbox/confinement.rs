//! What a sandboxed command may touch.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::short_temp::ShortTemp;

/// Where bubblewrap shows a command its temp folder. A socket's path can hold only about a hundred bytes.
pub const SHORT_TEMP: &str = "/tmp/.work";

/// What a command may do with a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// How much of the network a command may reach. Each allows all that the one before it does.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    #[default]
    None,
    Loopback,
    Outbound,
}

impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The paths and the network that a sandboxed command may use.
///
/// Everything can be read and nothing written, unless a rule says otherwise. The nearest rule above a path wins.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Confinement {
    rules: BTreeMap<PathBuf, Access>,
    /// Links that lead to an allowed path, and that hiding their folder would take away.
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
    /// Its writable temp folder. The folder above it is the host's, for the sandbox's own files.
    pub temp: PathBuf,
    /// A shorter path that the command is given in its place.
    short_temp: Option<PathBuf>,
    pub network: Network,
    /// The host's loopback ports that `Network::Loopback` reaches.
    pub ports: Vec<u16>,
    /// A port for the command's own server.
    pub own_port: Option<u16>,
}

impl Confinement {
    /// Sets the rule for a path. A path that does not exist needs none.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        let path = path.as_ref();
        let Some(real) = path.canonicalize().ok().filter(|real| real.parent().is_some()) else { return };
        if access != Access::Hidden {
            for step in path.ancestors().filter(|step| step.is_symlink()) {
                if let Some(link) = real_place_of(step)
                    && let Ok(target) = step.canonicalize()
                {
                    self.links.insert(link, target);
                }
            }
        }
        self.rules.insert(real, access);
    }

    pub fn shorten_temp(&mut self, short: &ShortTemp) {
        self.set(short.path(), Access::Write);
        self.short_temp = Some(short.path());
    }

    pub(super) fn shown_temp(&self) -> &Path {
        self.short_temp.as_ref().unwrap_or(&self.temp)
    }

    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|above| self.rules.get(above)).copied().unwrap_or(Access::Read)
    }

    pub fn has_rule_for(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.rules.contains_key(&real))
    }

    /// The rules that change something, each after those above it.
    pub(super) fn rules(&self) -> impl Iterator<Item = (&Path, Access)> {
        let rules = self.rules.iter().map(|(path, access)| (path.as_path(), *access));
        rules.filter(|(path, access)| path.parent().is_some_and(|parent| self.access(parent) != *access))
    }

    pub(super) fn reachable_ports(&self) -> &[u16] {
        if self.network == Network::Loopback { &self.ports } else { &[] }
    }

    /// The network, the ports and the writable paths, for `--verbose`.
    pub(super) fn describe(&self) -> String {
        let mut ports: Vec<String> = self.reachable_ports().iter().map(u16::to_string).collect();
        if let Some(port) = self.own_port {
            ports.push(format!("{port} (its own)"));
        }
        let writable = self.rules().filter(|(_, access)| *access == Access::Write);
        let writable: Vec<String> = writable.map(|(path, _)| path.display().to_string()).collect();
        format!("network {}, ports [{}], writable [{}]", self.network, ports.join(", "), writable.join(", "))
    }

    /// A place for one of the sandbox's own files, which the command cannot write.
    pub(super) fn host_file(&self, name: &str) -> PathBuf {
        self.temp.with_file_name(name)
    }
}

/// Where a link itself is, with no other link on the way to it.
fn real_place_of(link: &Path) -> Option<PathBuf> {
    Some(link.parent()?.canonicalize().ok()?.join(link.file_name()?))
}
