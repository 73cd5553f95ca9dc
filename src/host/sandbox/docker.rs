//! Docker: a container of the user's image, which sees only the paths that were allowed by name.

use std::ffi::OsString;
use std::path::Path;

use super::{Access, Confinement, Network, SHORT_TEMP, launcher};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::process::Job;
use crate::host::{clock, env, fs, os};

/// A script that stops the container once the shell that it watches is gone.
///
/// Ending the client would leave the container running, so the guard leaves the job's process group.
/// dash has no job control without a terminal, and macOS, whose shell does, has no `setsid`.
const GUARD: &str = r#"name=$1; shift
if command -v setsid > /dev/null; then away=setsid; else away=; set -m; fi
$away /bin/sh -c 'while kill -0 "$0"; do sleep 1; done; "$1" kill "$2"' $$ "$1" "$name" < /dev/null > /dev/null 2>&1 &
set +m; trap '"$1" kill "$name" > /dev/null 2>&1' EXIT TERM; "$@""#;

pub fn wrap(mut job: Job, confinement: &Confinement, image: Option<&str>) -> Result<Job> {
    let image = image.ok_or_else(|| Error::refused(Code::NoSandbox, "host policy names no `docker_image`"))?;
    if !confinement.reachable_ports().is_empty() {
        return Err(Error::refused(Code::NoSandbox, "a container cannot be limited to ports on this host's loopback")
            .hint("use another sandbox, or another network mode"));
    }
    job.env.insert("TMPDIR".into(), SHORT_TEMP.into());
    // The image has its own programs.
    let passed = job.env.iter().filter(|(name, value)| *name != "PATH" && !value.contains('\n'));
    let variables = confinement.host_file("docker.env");
    fs::remove(&variables)?;
    let lines: String = passed.map(|(name, value)| format!("{name}={value}\n")).collect();
    fs::create_with_mode(&variables, lines.as_bytes(), 0o600)?;

    let name = format!("loop-factory-{}", clock::random_hex(6)?);
    let mut wrapper = Vec::from(["/bin/sh", "-c", GUARD, "sh", &name].map(OsString::from));
    wrapper.push(launcher::find("docker")?);
    wrapper.extend(options(&name, confinement, &job.directory, &variables).into_iter().map(OsString::from));
    wrapper.push(image.into());
    job.command.splice(0..0, wrapper);
    job.env = env::vars().filter(|(name, _)| name.starts_with("DOCKER_") || name == "HOME" || name == "PATH").collect();
    Ok(job)
}

fn options(name: &str, confinement: &Confinement, directory: &Path, variables: &Path) -> Vec<String> {
    let fixed =
        "run --rm --init --interactive --read-only --tmpfs=/tmp:exec --cap-drop=ALL --security-opt=no-new-privileges";
    let (user, group) = os::user_and_group();
    let mut options: Vec<String> = fixed.split(' ').map(str::to_owned).collect();
    options.extend([
        format!("--name={name}"),
        format!("--user={user}:{group}"),
        format!("--network={}", if confinement.network == Network::Outbound { "bridge" } else { "none" }),
        format!("--mount=type=bind,{},target={SHORT_TEMP}", field("source", &confinement.temp)),
        format!("--workdir={}", directory.display()),
        format!("--env-file={}", variables.display()),
    ]);
    let mut mounted: Vec<&Path> = Vec::new();
    for (path, access) in confinement.rules() {
        let source = field("source", path);
        let target = field("target", path);
        options.push(match access {
            Access::Hidden if !mounted.iter().any(|above| path.starts_with(above)) => continue,
            Access::Hidden if path.is_dir() => format!("--mount=type=tmpfs,{target}"),
            Access::Hidden => format!("--mount=type=bind,source=/dev/null,{target},readonly"),
            Access::Read => format!("--mount=type=bind,{source},{target},readonly"),
            Access::Write => format!("--mount=type=bind,{source},{target}"),
        });
        mounted.push(path);
    }
    options
}

/// One field of a `--mount`, which is a row of CSV.
fn field(key: &str, path: &Path) -> String {
    format!("\"{key}={}\"", path.to_string_lossy().replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_allowed_paths_are_mounted_and_a_secret_inside_one_is_covered() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        fs::write(&root.join("a,b/key"), "").unwrap();
        let mut confinement = Confinement::default();
        confinement.set(&root, Access::Hidden);
        confinement.set(root.join("a,b"), Access::Read);
        confinement.set(root.join("a,b/key"), Access::Hidden);
        let options = options("n", &confinement, &root, &root).join("\n").replace(root.to_str().unwrap(), "");
        assert!(options.contains("--network=none"));
        assert!(options.ends_with(
            "--env-file=\n--mount=type=bind,\"source=/a,b\",\"target=/a,b\",readonly\n\
             --mount=type=bind,source=/dev/null,\"target=/a,b/key\",readonly"
        ));
    }

    #[test]
    #[cfg(unix)]
    fn the_container_is_ended_when_the_whole_job_is_killed() {
        let scratch = tempfile::tempdir().unwrap();
        let [docker, calls] = ["docker", "calls"].map(|name| scratch.path().join(name));
        let script = format!("echo \"$@\" >> '{}'; [ $1 = kill ] || sleep 60", calls.display());
        fs::write(&docker, format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(&docker, os::permissions(0o755).unwrap()).unwrap();
        let was_called = |with: &str| {
            let is_logged = || std::fs::read_to_string(&calls).is_ok_and(|log| log.contains(with));
            (0..600).any(|_| {
                std::thread::sleep(std::time::Duration::from_millis(50));
                is_logged()
            })
        };
        let mut guard = std::process::Command::new("/bin/sh");
        guard.args(["-c", GUARD, "sh", "box"]).arg(&docker).arg("run");
        os::own_process_group(&mut guard);
        let mut guard = guard.spawn().unwrap();
        assert!(was_called("run"));
        // Until the guard has left the group.
        std::thread::sleep(std::time::Duration::from_millis(500));
        os::kill_with_children(guard.id());
        guard.wait().unwrap();
        assert!(was_called("kill box"));
    }
}
