//! bubblewrap: a read-only root, hidden folders emptied, and namespaces of its own.

use std::ffi::OsString;
use std::path::Path;

use super::{Access, Confinement, Network, SHORT_TEMP, inside, launcher, relay};
use crate::base::error::Result;
use crate::host::process::Job;
use crate::host::{fs, supervisor};

const HELPER: &str = "/tmp/.loop-factory/helper";
const SOCKETS: &str = "/tmp/.loop-factory/sockets";

pub fn wrap(mut job: Job, confinement: &Confinement) -> Result<Job> {
    let mut line = CommandLine(vec![launcher::find("bwrap")?]);
    line.words("--die-with-parent --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc");
    line.words("--tmpfs /tmp");
    if confinement.network != Network::Outbound {
        line.words("--unshare-net");
    }
    mount_rules(&mut line, confinement);
    line.option("--bind", &[&confinement.temp, Path::new(SHORT_TEMP)]);
    line.option("--ro-bind", &[&supervisor::own_file()?, Path::new(HELPER)]);
    line.option("--chdir", &[&job.directory]);
    job.env.insert("TMPDIR".into(), SHORT_TEMP.into());

    let ports = confinement.reachable_ports();
    if !ports.is_empty() {
        let sockets = confinement.host_file("sockets");
        fs::remove(&sockets)?;
        fs::make_dir(&sockets)?;
        line.option("--ro-bind", &[&sockets, Path::new(SOCKETS)]);
        line.0.splice(0..0, relay::command(&supervisor::own_binary(), relay::Side::Host, &sockets, ports));
        line.0.extend(relay::command(Path::new(HELPER), relay::Side::Sandbox, Path::new(SOCKETS), ports));
    }
    inside::wrap(job, line.0, Path::new(HELPER), None)
}

/// Adds a mount for each rule. An emptied folder turns read-only last, once all is mounted inside it.
fn mount_rules(line: &mut CommandLine, confinement: &Confinement) {
    let mut emptied = Vec::new();
    for (path, access) in confinement.rules() {
        match access {
            Access::Hidden if path == Path::new("/tmp") => {}
            Access::Hidden if path.is_dir() => {
                line.option("--tmpfs", &[path]);
                emptied.push(path);
            }
            Access::Hidden => line.option("--ro-bind", &[Path::new("/dev/null"), path]),
            Access::Read => line.option("--ro-bind-try", &[path, path]),
            Access::Write => line.option("--bind", &[path, path]),
        }
    }
    for (link, target) in confinement.links.iter().filter(|(link, _)| confinement.access(link) == Access::Hidden) {
        line.option("--symlink", &[target, link]);
    }
    for path in emptied {
        line.option("--remount-ro", &[path]);
    }
}

struct CommandLine(Vec<OsString>);

impl CommandLine {
    fn words(&mut self, words: &str) {
        self.0.extend(words.split(' ').map(OsString::from));
    }

    fn option(&mut self, name: &str, paths: &[&Path]) {
        self.words(name);
        self.0.extend(paths.iter().map(OsString::from));
    }
}
