//! What cannot work is found before any agent is paid.

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

#[test]
fn a_check_that_cannot_run_pays_no_agent_and_one_that_the_agent_is_to_write_does() {
    let lab = Lab::new();
    let theirs = format!("{}/run.sh", lab.tools("timeout").script("run.sh", "true").repo.display());
    for (id, check, way_out) in [
        ("missing", "no-such-runner --all", "install `no-such-runner`"),
        ("chained", "cd . && A=1 no-such-runner", "install `no-such-runner`"),
        ("timed", "timeout 5 no-such-runner", "install `no-such-runner`"),
        ("venv", ".venv/bin/pytest", "have `setup` do so"),
        ("theirs", &theirs, "as in `./run.sh`"),
        ("unreadable", "'test -f done && then'", "the shell cannot read"),
    ] {
        let run = lab.spec(id, &format!("verification: {check}")).run_with(id, "touch done").ends("refused", 3);
        assert_holds(&run["hint"], way_out);
    }
    lab.run("doctor --rehearse").exits(1).says("install `no-such-runner`").says("the shell cannot read");
    assert!(lab.calls().is_empty());

    lab.write("lib.sh", "").commit();
    let agent = "echo 'slug() { true; }' > lib.sh; echo true > new.sh; chmod +x new.sh";
    for (id, check) in [("script", "./new.sh"), ("interpreted", "sh new.sh"), ("function", ". ./lib.sh && slug")] {
        lab.spec(id, &format!("verification: {check}")).run_with(id, agent).ok();
    }
    assert_eq!(lab.calls(), ["script", "interpreted", "function"]);
}

#[test]
fn a_base_that_lacks_a_package_pays_no_agent_unless_the_spec_is_to_write_it() {
    let lab = Lab::new();
    lab.write("suite.sh", "test -f done || { echo \"ModuleNotFoundError: No module named 'leftpad'\"; exit 1; }");
    lab.settings("regression = ['sh suite.sh']").commit().spec("a", "verification: sh suite.sh");
    assert_holds(&lab.run_with("a", "touch done").ends("refused", 3)["hint"], "have `setup` install `leftpad`");
    let rehearsal = lab.run("doctor --rehearse").exits(1).says("fails outside the sandbox too");
    assert!(lab.calls().is_empty() && !rehearsal.stdout.contains("outbound"), "{}", rehearsal.stdout);

    lab.spec("write-leftpad", "verification: sh suite.sh").run_with("write-leftpad", "touch done").ends("proven", 0);
}

#[test]
fn an_agent_that_ends_before_its_first_event_costs_no_iteration() {
    let lab = Lab::new();
    lab.script("../bin/claude", "echo x >> $SHARED/calls; echo 'EACCES: mkdir /tmp/claude' >&2; exit 1");
    let run = lab.spec("a", NEEDS_DONE).run("run a --json --agent claude").ends("error", 1);
    assert_holds(&run["reason"], "did not start: exit 1. EACCES");
    assert_eq!((&run["iterations"], lab.calls().len()), (&0.into(), 1));
}

#[test]
fn a_check_sees_the_repository_s_tags() {
    let lab = Lab::new();
    lab.git("tag -a v1.2 -m release");
    lab.spec("a", "verification: git describe --tags | grep ^v1.2-1 && test -f done");
    let run = lab.run_with("a", "git describe | grep v1.2 && touch done").ends("proven", 0);
    assert_eq!(run["flags"], serde_json::json!([]));
}

#[test]
fn a_rehearsal_finds_the_variables_that_a_silent_check_needs() {
    let mut lab = Lab::new();
    for number in 0..30 {
        lab = lab.with_env(&format!("APP_{number}"), "set");
    }
    lab.write("suite.sh", "test -n \"$APP_7\" && test -n \"$APP_23\"")
        .settings("regression = ['sh suite.sh']")
        .commit();
    let rehearsal = lab.run("doctor --rehearse").exits(1).says("passes outside the sandbox, and fails inside");
    rehearsal.says(r#"`env = ["APP_23", "APP_7"]`"#);
}

#[test]
fn set_up_alone_gets_a_proxy_s_login_and_only_by_its_grant() {
    let lab = Lab::new().with_env("HTTPS_PROXY", "http://me:hush-hush-hush@proxy.invalid:3128");
    lab.settings("setup = 'test -n \"$HTTPS_PROXY\" || { echo Could not resolve host; false; }'");
    lab.spec("a", "verification: test -z \"$HTTPS_PROXY\" && test -f done");
    let agent = "test -z \"$HTTPS_PROXY\" && touch done";
    assert_holds(&lab.run_with("a", agent).ends("error", 1)["hint"], "registry_logins = true");
    lab.policy("registry_logins = true", "").run_with("a", agent).ends("proven", 0);
}

#[test]
fn a_run_that_waived_a_guard_goes_on_by_the_same_command() {
    let lab = Lab::new();
    lab.spec("a", &format!("{NEEDS_DONE}\ngrill: required"));
    let flags = "a --waive grilled --reason small --max-iterations 1";
    lab.run_with(flags, "touch half").ends("budget", 5);
    lab.run_with(flags, "touch done").ends("proven", 0);
}
