//! What ordinary tests use works in each sandbox, or its failure is named with a grant that mends it.

use crate::isolation::loopback_server;
use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, SANDBOXES};

const SOCKETS: &str = "import os, socket, tempfile
with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(os.path.realpath(folder), 'a-rather-long-name-for-the-socket-of-a-test.sock')
    unix = socket.socket(socket.AF_UNIX)
    unix.bind(path)
    unix.listen()
    socket.socket(socket.AF_UNIX).connect(path)
socket.socket(type=socket.SOCK_DGRAM).bind(('127.0.0.1', 0))
server = socket.create_server(('127.0.0.1', 0))
socket.create_connection(server.getsockname())
";
const DEVICES: [(&str, &str); 2] = [
    ("import pty; pty.openpty()", r#"write = ["/dev/ptmx", "/dev/pts"]"#),
    ("import multiprocessing; multiprocessing.Lock()", r#"write = ["/dev/shm"]"#),
];

fn running(sandbox: &str, script: &str) -> Lab {
    let lab = Lab::new().in_sandbox(sandbox);
    lab.write("uses.py", script).settings("regression = ['/usr/bin/python3 uses.py']").commit();
    lab
}

#[test]
#[ignore = "needs bubblewrap, Landlock and Python"]
fn a_socket_in_the_temp_folder_and_a_server_on_port_0_work_and_the_host_s_server_stays_shut() {
    let port = loopback_server();
    for sandbox in SANDBOXES {
        let script = format!("{SOCKETS}assert socket.socket().connect_ex(('127.0.0.1', {port})) != 0\n");
        let lab = running(sandbox, &script);
        lab.write("agent.py", SOCKETS.replace("os.path.realpath(folder)", "folder")).commit().spec("a", NEEDS_DONE);
        lab.run_with("a", "/usr/bin/python3 agent.py && touch done").ends("proven", 0);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and Python"]
fn ptys_and_semaphores_work_in_bubblewrap_and_by_a_named_grant_in_landlock() {
    for (script, grant) in DEVICES {
        running("bubblewrap", script).run("doctor --rehearse").ok();
        let lab = running("landlock", script);
        lab.run("doctor --rehearse").exits(1).says("passes outside the sandbox").says(grant).says("use bubblewrap");
        lab.write("../home/.config/loop-factory/policy.toml", format!("sandbox = ['landlock']\n[checks]\n{grant}\n"));
        lab.run("doctor --rehearse").ok();
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn the_grant_for_a_path_in_the_home_works_when_it_is_followed() {
    for sandbox in SANDBOXES {
        let lab = Lab::new().in_sandbox(sandbox);
        lab.write("../home/data/rows", "").settings("regression = ['cat ~/data/rows']").commit();
        let grant = format!("read = [\"{}/home/data/rows\"]", lab.root.display());
        lab.run("doctor --rehearse").exits(1).says(&grant);
        lab.policy("", &grant).run("doctor --rehearse").ok();
    }
}

#[test]
#[ignore = "needs Landlock and Python"]
fn a_write_that_landlock_refuses_in_the_words_of_a_read_is_named_as_a_write() {
    let lab = running("landlock", "");
    let out = format!("{}/home/out", lab.root.display());
    let script = format!("import os\nopen('{out}/new', 'w')\nos.remove('{out}/new')\n");
    lab.write("../home/out/.keep", "").write("uses.py", script).commit();
    let grant = format!("write = [\"{out}\"]");
    lab.run("doctor --rehearse").exits(1).says(&grant);
    lab.write("../home/.config/loop-factory/policy.toml", format!("sandbox = ['landlock']\n[checks]\n{grant}\n"));
    lab.run("doctor --rehearse").ok();
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_hint_names_a_path_with_a_space_whole_and_never_a_folder_that_holds_the_policy() {
    let lab = Lab::new().in_sandbox("bubblewrap");
    let home = format!("{}/home", lab.root.display());
    lab.write("../home/my data/rows", "").write("suite.sh", format!("cat '{home}/my data/rows'"));
    lab.settings("regression = ['sh suite.sh']").commit();
    let grant = format!("read = [\"{home}/my data/rows\"]");
    lab.run("doctor --rehearse").exits(1).says(&grant);
    lab.policy("", &grant).run("doctor --rehearse").ok();

    lab.write("suite.sh", format!("echo x > {home}/.config/stamp")).commit();
    let rehearsal = lab.run("doctor --rehearse").exits(1).says("passes outside the sandbox").says("$TMPDIR");
    assert!(!rehearsal.stdout.contains("write = "), "{}", rehearsal.stdout);
}

#[test]
#[ignore = "needs Landlock"]
fn a_fall_back_from_bubblewrap_says_why_and_how_to_mend_it() {
    let lab = Lab::new();
    lab.write("../home/.config/loop-factory/policy.toml", "").spec("a", NEEDS_DONE);
    lab.run("doctor").says("landlock is used in place of bubblewrap").says("install bubblewrap");
    lab.script("../bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    lab.run("run a --agent-command 'touch done'").ok().says("uid map").says("bwrap-userns-restrict");
}

/// The project's workflow runs this under Seatbelt and under Docker too.
#[test]
#[ignore = "needs the sandbox that LOOP_FACTORY_TEST_SANDBOX names, or bubblewrap"]
fn the_named_sandbox_confines_a_whole_run_and_lets_it_use_its_temp_folder() {
    let sandbox = std::env::var("LOOP_FACTORY_TEST_SANDBOX").unwrap_or("bubblewrap".into());
    let lab = Lab::new().in_sandbox(&sandbox);
    let secret = format!("{}/home/secret", lab.root.display());
    let uses = "f=$(mktemp) && echo true > $f && chmod +x $f && $f && cat <<END\nhere\nEND";
    lab.tools("mktemp")
        .write(&secret, "hush")
        .write("uses.sh", format!("set -e\n{uses}\n! grep hush {secret}\n"))
        .commit();
    lab.spec("a", "verification: sh uses.sh && test -f done");
    lab.run_with("a", &format!("echo x >> {secret}; sh uses.sh && touch done")).ends("proven", 0);
    assert_eq!(lab.read(&secret), "hush");
}
