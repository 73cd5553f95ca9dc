//! `--verbose`: what it shows, and what it never does.

use crate::lab::{Lab, Ran, eventually};
use crate::mock_github::{MockGithub, TOKEN};
use crate::run_lab::NEEDS_DONE;

const KINDS: [&str; 5] = ["git: ", "process: ", "lease: ", "sandbox: ", "http: "];

fn one_spec() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    lab
}

fn verbose_lines(ran: &Ran) -> String {
    let lines: Vec<&str> = ran.stderr.lines().filter(|line| KINDS.iter().any(|kind| line.starts_with(kind))).collect();
    lines.join("\n")
}

/// One line must open with the first part, and hold all the others.
#[track_caller]
fn assert_line(ran: &Ran, parts: &[&str]) {
    let is_it = |line: &str| line.starts_with(parts[0]) && parts.iter().all(|part| line.contains(part));
    assert!(ran.stderr.lines().any(is_it), "no line with {parts:?} in:\n{}", ran.stderr);
}

#[track_caller]
fn assert_hidden(ran: &Ran, secrets: &[&str]) {
    let lines = verbose_lines(ran);
    for secret in secrets {
        assert!(!lines.contains(secret), "{secret:?} is in:\n{lines}");
    }
}

#[test]
fn a_run_shows_its_git_calls_processes_leases_and_sandbox_and_stdout_is_one_document() {
    let lab = one_spec();
    let ran = lab.run_with("a --verbose", "touch done");
    assert_line(&ran, &["git: write-tree --missing-ok (in ", "): exit 0 after "]);
    assert_line(&ran, &["git: libgit2 resolve HEAD", "/repo): found after "]);
    assert_line(&ran, &["process: sh ", "/agent.sh (in ~/", "): starting"]);
    assert_line(&ran, &["process: test -f done (in ~/", "): exit 0 after "]);
    assert_line(&ran, &["process: test -f done (in ~/", "): exit 1 after "]);
    assert_line(&ran, &["lease: ", "acquired with fence 1"]);
    assert_line(&ran, &["lease: ", "fence 1 released"]);
    assert_line(&ran, &[&format!("sandbox: chose {}", lab.sandbox)]);
    // The prompt is the agent's input, and `SHARED` one of its variables.
    assert_hidden(&ran, &["It works.", "SHARED="]);
    ran.ends("proven", 0);
}

#[test]
fn without_the_flag_there_are_no_lines_and_with_it_stdout_is_the_same() {
    let lab = one_spec();
    assert_eq!(verbose_lines(&lab.run_with("a", "touch done").ok()), "");
    let verbose = lab.run("check --base HEAD --verbose");
    assert_line(&verbose, &["git: "]);
    assert_eq!(verbose.stdout, lab.run("check --base HEAD").stdout);
}

#[test]
fn each_backend_that_is_passed_over_says_why() {
    let lab = one_spec();
    lab.script("../bin/sandbox-exec", "echo not on this system; exit 1");
    lab.write("../home/.config/loop-factory/policy.toml", "sandbox = ['docker', 'seatbelt', 'none']");
    let ran = lab.run("run a --verbose --agent-command 'touch done'").ok();
    assert_line(&ran, &["sandbox: trying docker"]);
    assert_line(&ran, &["sandbox: passed over docker: host policy names no `docker_image`"]);
    assert_line(&ran, &["sandbox: passed over seatbelt: it did not start: not on this system"]);
    assert_line(&ran, &["sandbox: the sandbox probe: confined by seatbelt, network none, ports [], writable [~/"]);
    assert_line(&ran, &["sandbox: chose none"]);
    assert_line(&ran, &["sandbox: touch done: not confined"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_confined_job_shows_its_own_command_and_what_it_may_touch() {
    let lab = one_spec().in_sandbox("bubblewrap");
    lab.policy("", "ports = [4321]");
    let ran = lab.run_with("a --verbose", "touch done").ok();
    let confined = "sandbox: test -f done: confined by bubblewrap, network loopback, ports [4321";
    assert_line(&ran, &[confined, &lab.env["SHARED"]]);
    assert_line(&ran, &["process: test -f done (in ", "exit 0"]);
    assert_hidden(&ran, &["__inside", "__keep", "__relay", "--ro-bind", "LOOP_FACTORY_INSIDE"]);
}

#[test]
fn secrets_in_an_agent_line_and_a_check_line_are_masked_whatever_signs_they_hold() {
    let awkward = "alpha\"bravo\\charlie 'delta'\nxy\nfoxtrot\u{1b}[1mgolf";
    let shaped = format!("ghp_{}", "z".repeat(30));
    let lab = Lab::new().with_env("DEPLOY_TOKEN", awkward).with_env("DB_PASSWORD", "hunter2hunter2");
    lab.spec("a", &format!("verification: 'test -f done # hunter2hunter2 {shaped} https://me:in,(di)a@x.example'"));
    let agent = format!("touch done; exit 0\n\u{1b}[31m{awkward} end");
    let mut command = lab.command(crate::lab::BINARY);
    let ran = Ran::of(command.args(["run", "a", "--verbose", "--agent-command", &agent]).spawn().unwrap()).ok();
    assert_line(&ran, &["process: touch done; exit 0\\n[masked] end (in "]);
    assert_line(&ran, &["process: test -f done # [masked] [masked] https://[masked]@x.example (in "]);
    assert_hidden(&ran, &["alpha", "bravo", "charlie", "delta", "foxtrot", "golf", "hunter2", "zzz", "(di)", "\u{1b}"]);
}

#[test]
fn a_long_line_is_masked_before_it_is_shortened() {
    let lab = one_spec().with_env("DEPLOY_TOKEN", "swordfish-swordfish");
    let ran =
        lab.run(&format!("run a --verbose --agent-command 'touch done # {}'", "swordfish-swordfish ".repeat(400)));
    assert_line(&ran, &["process: touch done # [masked] ", " … ", "exit 0 after "]);
    assert_hidden(&ran, &["sword", "fish"]);
}

#[test]
fn a_secret_from_a_copied_file_is_masked() {
    let lab = Lab::new();
    lab.write(".gitignore", ".env\n").commit().write(".env", "API_TOKEN=swordfish-swordfish\n");
    lab.spec("a", "verification: test -f done && grep -q swordfish-swordfish .env").settings("copy = ['.env']");
    let ran = lab.run_with("a --verbose", "touch done").ok();
    assert_line(&ran, &["process: test -f done && grep -q [masked] .env"]);
    assert_hidden(&ran, &["swordfish"]);
}

#[test]
fn publishing_shows_each_http_call_and_neither_the_token_nor_the_remote_s_password() {
    let (lab, github) = MockGithub::behind(one_spec());
    // The URL leads to the bare remote on disk.
    let url = format!("file://me:swordfish@localhost{}/remote.git", lab.root.display());
    lab.git(&format!("remote set-url origin {url}"));
    let ran = lab.run_with("a --publish --verbose", "touch done").ok();
    assert_line(&ran, &[&format!("http: POST {}/repos/acme/app/pulls: 201 after ", github.url)]);
    assert_line(&ran, &["git: push ", "exit 0"]);
    assert_hidden(&ran, &[TOKEN, "swordfish", "Title of a"]);
}

#[test]
fn a_lease_that_is_refused_cancelled_or_taken_over_is_shown() {
    let lab = one_spec();
    let first = lab.start_run("a --verbose", "sleep 60");
    eventually("the first agent starts", || lab.calls().len() == 1);
    assert_line(&lab.run_with("a --verbose", "true"), &["lease: ", "refused, since a live runner holds fence 1"]);
    assert_line(&lab.run("runs cancel a --verbose"), &["lease: ", "asked its holder to cancel"]);
    let first = Ran::of(first);
    assert_line(&first, &["lease: ", "fence 1 cancelled"]);
    assert_line(&first, &["process: sh ", "failed (cancelled)"]);

    let mut second = lab.start_run("a", "sleep 60");
    eventually("the second agent starts", || lab.calls().len() == 2);
    second.kill().unwrap();
    second.wait().unwrap();
    assert_line(&lab.run_with("a --verbose", "touch done"), &["lease: ", "taken over from fence ", "has died"]);
}

#[test]
fn a_closed_or_full_stderr_stops_nothing() {
    let lab = Lab::new();
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = lab.command(crate::lab::BINARY);
    command.args(["check", "--base", "HEAD", "--json", "--verbose"]);
    assert!(Ran::of(command.stderr(closed).spawn().unwrap()).ok().json().is_object());
    if cfg!(target_os = "linux") {
        assert!(lab.sh("loop-factory check --base HEAD --json --verbose 2> /dev/full").ok().json().is_object());
    }
}

#[test]
fn secrets_that_are_typed_inline_or_kept_in_a_copied_file_are_in_no_line_of_stderr() {
    let lab = Lab::new().with_env("MY_TOKEN", "from-the-environment");
    lab.settings("copy = ['.env']").write(".gitignore", ".env\n").write(".env", "API_KEY=from-the-file\n");
    let words =
        "from-the-file from-the-environment --password=as-a-flag --env=A_SECRET=nested 'h/?a=1&token=in-a-query&b=2'";
    lab.active("a", &format!("verification: |\n  X_TOKEN='set inline' MODE=fast true {words}"));
    let ran = lab.run("verify a --verbose").ok();
    assert_line(&ran, &["process: X_TOKEN=[masked] MODE=fast true ", "?a=1&token=[masked]&b=2"]);
    assert_line(&ran, &["running X_TOKEN=[masked] MODE=fast true "]);
    for secret in ["from-the-file", "from-the-environment", "as-a-flag", "nested", "in-a-query", "inline"] {
        assert!(!ran.stderr.contains(secret), "{secret:?} is in:\n{}", ran.stderr);
    }
}

#[test]
fn a_command_that_waits_for_the_factory_s_lock_says_so() {
    let lab = Lab::new();
    let lock = std::fs::File::open(lab.root.join("repo/factory")).unwrap();
    lock.lock().unwrap();
    let waiting = lab.command("/bin/sh").args(["-c", "loop-factory new Later --verbose 2> ../said"]).spawn().unwrap();
    eventually("it says that it waits", || {
        lab.exists("../said") && lab.read("../said").contains("waiting for the lock")
    });
    drop(lock);
    Ran::of(waiting).ok();
    assert_eq!(lab.state("later"), "inbox");
}
