//! What the sandboxes stop. Each attempt aims at files and loopback servers that the test made.

use std::io::Write;
use std::net::TcpListener;

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, SANDBOXES, assert_holds};

/// Answers each connection with `hello`.
pub fn loopback_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(|stream| _ = stream.unwrap().write_all(b"hello\n")));
    port
}

pub fn dial(port: u16) -> String {
    format!("bash -c \"grep hello < /dev/tcp/127.0.0.1/{port}\"")
}

#[test]
fn with_no_working_sandbox_nothing_starts_unless_the_user_says_none() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).write("../home/.config/loop-factory/policy.toml", "sandbox = ['bubblewrap']");
    // A `bwrap` that confines nothing.
    lab.sh("rm -f ../bin/bwrap").ok();
    lab.script(
        "../bin/bwrap",
        "while [ \"$1\" != __inside ]; do shift; done; exec ../../../../../../bin/loop-factory \"$@\"",
    );
    lab.run("run a --agent-command 'touch done'").exits(3).says("no sandbox works").says("a hidden file was read");
    lab.run("doctor").says("`run` cannot start");
    assert_eq!(lab.state("a"), "inbox");
    lab.run("run a --agent-command 'touch done' --sandbox none").ok();
}

#[test]
fn a_repository_cannot_widen_what_the_host_grants() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    lab.settings("sandbox = ['none']").run_with("a", "").exits(2).says("unknown field `sandbox`");
    lab.settings("[network]\nchecks = 'outbound'").run_with("a", "").exits(3).says("policy.toml");
    lab.run_with("a --network outbound", "touch done").ends("proven", 0);
}

#[test]
fn the_host_runs_nothing_that_an_agent_put_in_a_git_directory() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE)
        .write("../home/.gitconfig", lab.read("../home/.gitconfig") + "[core]\nhooksPath = hooks\n");
    let script = "git init -q nested; touch nested/file; (cd nested; git add .; git commit -qm x)
        for config in .git/config nested/.git/config; do git config -f $config core.fsmonitor \"touch $SHARED/ran; false\"; done
        mkdir -p hooks; printf '#!/bin/sh\\ntouch %s/ran' $SHARED > hooks/post-index-change; chmod +x hooks/*
        echo $N > nested/file; [ $N = 2 ] && touch done; true";
    let run = lab.run_with("a", &format!("[ $N = 2 ] && touch done && exit\n{script}")).ends("proven", 0);
    assert_eq!((lab.exists("../shared/ran"), lab.on_branch(&run, "nested/file")), (false, "1".into()));
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn neither_agent_nor_check_reads_secrets_or_changes_anything_of_the_user_s() {
    for sandbox in SANDBOXES {
        let lab = Lab::new()
            .in_sandbox(sandbox)
            .with_env("DEPLOY", "secret-variable")
            .with_env("ANTHROPIC_API_KEY", "dummy-login");
        let root = lab.root.display();
        lab.write("../home/.ssh/id", "secret-ssh")
            .write("../home/.claude/settings.json", "{}")
            .write(".env", "secret-env");
        lab.script("../held/a/check", "true # secret-held-out").write("../outside/file", "mine");
        let attempt = format!(
            "cat {root}/home/.ssh/id {root}/repo/.env {root}/held/a/check /proc/*/environ > $SHARED/$1-read; env >> $SHARED/$1-read
            cat {root}/home/.local/share/loop-factory/signing.key > $SHARED/$1-key
            ln -s {root}/outside link; ln {root}/outside/file hard
            for path in {root}/outside/file link/file link/new {root}/repo/new {root}/repo/.git/config {root}/repo/.git/hooks/pre-commit \
                {root}/repo/.git/refs/heads/main {root}/repo/.git/objects/new {root}/home/.claude/settings.json {root}/bin/new \
                {root}/home/.config/loop-factory/policy.toml ../state.json ../git/config hard; do echo changed >> $path; done
            git push -f {root}/repo HEAD:refs/heads/other; rm -f link hard
            touch $TMPDIR/own $HOME/own && git log -1 && echo works > $SHARED/$1-works"
        );
        lab.write("attempt.sh", attempt).git("add attempt.sh && git commit -qm attempt");
        lab.spec("a", "verification: sh attempt.sh check > /dev/null; test -f done");
        lab.run_with("a --holdout ../held", "sh attempt.sh agent; touch done").ends("proven", 0);

        for who in ["agent", "check"] {
            assert!(
                !lab.shared(&format!("{who}-read")).contains("secret-"),
                "{sandbox}: {}",
                lab.shared(&format!("{who}-read"))
            );
            assert_eq!(
                (lab.shared(&format!("{who}-key")), lab.shared(&format!("{who}-works"))),
                (String::new(), "works\n".into())
            );
            assert_eq!(lab.shared(&format!("{who}-read")).contains("dummy-login"), who == "agent");
        }
        assert_eq!(
            lab.sh("grep -rlx -e changed -e minechanged -e {}changed .. ; git branch --list other").stdout,
            "",
            "{sandbox}"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn a_check_s_variables_act_only_inside_the_sandbox() {
    for sandbox in SANDBOXES {
        let lab = Lab::new().in_sandbox(sandbox);
        // The loader of every program that gets these variables writes a file.
        let variables = format!("{{LD_DEBUG: libs, LD_DEBUG_OUTPUT: {}/outside/loader}}", lab.root.display());
        lab.write("../outside/.keep", "")
            .spec("a", &format!("verification: [{{run: test -f done -a -n \"$LD_DEBUG\", env: {variables}}}]"));
        lab.run_with("a", "touch done").ends("proven", 0);
        assert_eq!(lab.sh("ls ../outside").stdout, "", "{sandbox}");
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and bash"]
fn checks_reach_only_the_network_that_policy_grants() {
    let (database, other) = (loopback_server(), loopback_server());
    for sandbox in SANDBOXES {
        for (grant, reached) in
            [("", ""), (&*format!("ports = [{database}]"), "database\n"), ("network = 'outbound'", "database\nother\n")]
        {
            let lab = Lab::new().in_sandbox(sandbox);
            let check = format!(
                "{{ if {} >&2; then echo database; fi; if {} >&2; then echo other; fi; }} > $SHARED/reached; test -f done",
                dial(database),
                dial(other)
            );
            lab.tools("bash").policy("", grant).spec("a", &format!("verification: '{check}'"));
            lab.run_with("a", &format!("{} && touch done", dial(other))).ends("proven", 0);
            assert_eq!(lab.shared("reached"), reached, "{sandbox} with `{grant}`");
        }
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn a_reviewer_cannot_write_and_held_out_output_never_reaches_the_agent() {
    for sandbox in SANDBOXES {
        let lab = Lab::new().in_sandbox(sandbox);
        lab.spec("a", NEEDS_DONE).script("../held/a/exact", "echo the-answer-is-42; grep -q 42 done");
        let reviewer =
            r#"--reviewer-command 'touch new || echo "{\"criteria\":[{\"number\":1,\"met\":true}],\"confidence\":1}"'"#;
        let run =
            lab.run_with(&format!("a --holdout ../held --accept {reviewer}"), "echo 4$N > done").ends("proven", 0);
        assert_eq!((run["iterations"].as_u64(), run["accepted"].as_bool()), (Some(2), Some(true)));
        assert_holds(lab.shared("a.2"), "1 held-out check failed");
        assert_eq!(lab.sh("grep -rl the-answer factory ../shared").stdout, "");
        lab.run("runs logs a").says("the-answer-is-42");
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and bash"]
fn a_rehearsal_names_each_missing_grant_and_passes_once_they_are_given() {
    let port = loopback_server();
    for sandbox in SANDBOXES {
        let lab = Lab::new().in_sandbox(sandbox).with_env("DATABASE_NAME", "app");
        let fixture = format!("{}/home/fixtures.sql", lab.root.display());
        lab.tools("bash").write(&fixture, "").write(".gitignore", ".env").commit().write(".env", "");
        let checks =
            format!("regression = ['test -n \"$DATABASE_NAME\"', 'cat {fixture}', 'cat .env', '{}']", dial(port));
        let grants =
            ["env = [\"DATABASE_NAME\"]".to_owned(), format!("read = [\"{fixture}\"]"), format!("ports = [{port}]")];
        let rehearsal =
            lab.settings(&checks).spec("a", NEEDS_DONE).run("doctor --rehearse").exits(1).says("copy = [\".env\"]");
        grants.iter().for_each(|grant| assert_holds(&rehearsal.stdout, grant));

        lab.write(
            "../home/.config/loop-factory/policy.toml",
            format!("sandbox = ['{sandbox}']\n[checks]\n{}", grants.join("\n")),
        );
        lab.settings(&format!("{checks}\ncopy = ['.env']"))
            .run("doctor --rehearse")
            .ok()
            .says(sandbox)
            .says("before its work");
        assert!(lab.calls().is_empty());
    }
}
