//! `prove`, on repositories that have no factory.

use serde_json::{Value, json};

use crate::lab::{Lab, column, eventually};
use crate::run_lab::{SANDBOXES, assert_holds};

const SUMS: &str = "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n";
const TESTS: &str = "use sums::*;\n\n#[test]\nfn adds() {\n    assert_eq!(add(2, 2), 4);\n}\n";
const DOUBLE: &str = "\npub fn double(a: i32) -> i32 {\n    a * 2\n}\n";
const DOUBLES: &str = "\n#[test]\nfn doubles() {\n    assert_eq!(double(3), 6);\n}\n";
const SHELL_CHECK: &str = "--verify 'sh tests/test_sums.sh'";

/// A crate with one test, on a branch that has no commit of its own yet.
fn crate_on_a_branch() -> Lab {
    let lab = Lab::bare().with_cargo().in_sandbox("none");
    lab.git("init -q");
    lab.write("Cargo.toml", "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n");
    lab.write(".gitignore", "target\nCargo.lock\n").write("src/lib.rs", SUMS).write("tests/sums.rs", TESTS);
    lab.commit().git("checkout -qb work");
    lab
}

/// A script that subtracts where it should add, and a test of it that passes all the same.
pub fn scripts(lab: &Lab) -> &Lab {
    lab.write("sums.sh", "echo $(($1 - $2))\n");
    lab.write("tests/test_sums.sh", "set -e\ntest \"$(sh sums.sh 2 0)\" = 2\n").commit()
}

fn scripts_on_a_branch() -> Lab {
    let lab = Lab::bare();
    lab.git("init -q");
    scripts(&lab).git("checkout -qb work");
    lab
}

fn mend_scripts(lab: &Lab) -> &Lab {
    lab.write("sums.sh", "echo $(($1 + $2))\n").write("tests/test_more.sh", "test \"$(sh sums.sh 2 2)\" = 4\n")
}

const BOTH_SCRIPTS: &str = "--verify 'for file in tests/*.sh; do sh $file || exit 1; done'";

fn every_file(lab: &Lab) -> String {
    lab.tools("find sort cksum").sh("find . -type f -exec cksum {} + | sort").ok().stdout
}

fn without_times(text: &str) -> String {
    regex::Regex::new(r"\d+\.\d s").unwrap().replace_all(text, "N s").into_owned()
}

#[test]
fn a_change_with_a_test_is_proven_with_no_spec_and_nothing_is_written() {
    let lab = crate_on_a_branch();
    lab.write("src/lib.rs", [SUMS, DOUBLE].concat()).commit().write("tests/sums.rs", [TESTS, DOUBLES].concat());
    let before = every_file(&lab);
    let ran = lab.run("prove --strict").ok();
    insta::assert_snapshot!(without_times(&ran.stdout), @r"
    proven: green, and its tests are red on the base
    2 files changed since main; no sandbox

      green  cargo test --no-fail-fast   passed in N s, 2 tests
      probes 2 caught

    Witnesses  green with the change, red without it
      sums/test/sums::doubles  did not build
    ");
    assert_holds(ran.stderr, "next: for a pull request, `loop-factory prove --format markdown`");
    assert_eq!(every_file(&lab), before);
    assert_eq!(lab.sh("ls -A ../home/.local/state/loop-factory/judging").stdout, "");
}

#[test]
fn a_changed_expectation_is_shown_before_and_after_with_its_commit_s_subject() {
    let lab = crate_on_a_branch();
    lab.edit("src/lib.rs", "a + b", "a + b + 1").edit("tests/sums.rs", ", 4)", ", 5)");
    lab.git("commit -qam 'Round <b>up</b> for @someone'");
    insta::assert_snapshot!(without_times(&lab.run("prove").exits(3).stdout), @r"
    flagged: 1 flag for a person to read; otherwise proven (green, and its tests are red on the base)
    2 files changed since main; no sandbox

      green  cargo test --no-fail-fast   passed in N s, 1 test
      probes 2 caught

    Read first
      test-changed tests/sums.rs:5: an assertion in `adds` changed
        before assert_eq!(add(2, 2), 4)
        after  assert_eq!(add(2, 2), 5)
        reason Round <b>up</b> for @someone

    Witnesses  green with the change, red without it
      sums/test/sums::adds  failed an assertion
    ");
    insta::assert_snapshot!(lab.run("prove --format github").exits(3).stdout, @r"
    ::warning file=tests/sums.rs,line=5,title=test-changed::tests/sums.rs: an assertion in `adds` changed%0Abefore: assert_eq!(add(2, 2), 4)%0Aafter: assert_eq!(add(2, 2), 5)%0Areason: Round <b>up</b> for @someone
    ::notice title=flagged::1 flag for a person to read; otherwise proven (green, and its tests are red on the base)%0Awitness: sums/test/sums::adds
    flagged: 1 flag, 1 witness
    ");
    insta::assert_snapshot!(lab.run("prove --format markdown").exits(3).stdout.replace('\u{200b}', ""), @r"
    **Flagged:** 1 flag for a person to read; otherwise proven (green, and its tests are red on the base).

    ### Read first

    - **test-changed:** tests/sums.rs: an assertion in \`adds\` changed (line 5)
      - before: assert\_eq!(add(2, 2), 4)
      - after: assert\_eq!(add(2, 2), 5)
      - reason: Round \<b\>up\</b\> for \@someone

    ### Witnesses

    These pass with the change, and fail without its code.

    | test | red by |
    |---|---|
    | sums/test/sums::adds | assertion |

    ### Checks

    | check | with the change |
    |---|---|
    | cargo test --no-fail-fast | passed |

    Compared with main. Files changed: 2. Sandbox: none.
    ");
}

#[test]
fn a_test_that_passes_without_the_change_or_an_import_alone_proves_nothing() {
    let lab = crate_on_a_branch();
    lab.write("src/lib.rs", [SUMS, DOUBLE].concat());
    for tests in [format!("{TESTS}\n#[test]\nfn doubles() {{}}\n"), format!("use sums::double;\n{TESTS}")] {
        let proved = lab.write("tests/sums.rs", &tests).json("prove");
        assert_eq!((&proved["outcome"], &proved["witnesses"]), (&json!("unproven"), &json!([])), "{tests}");
    }
    lab.run("prove --strict").exits(3).says("add a test that fails without the change");
}

#[test]
fn an_edited_helper_that_hides_a_broken_old_test_is_found_by_running_that_test() {
    let lab = crate_on_a_branch();
    let helped = "use sums::*;\n\nfn total() -> i32 {\n    add(2, 2)\n}\n\n#[test]\nfn adds() {\n    assert_eq!(total(), 4);\n}\n";
    lab.write("tests/sums.rs", helped).commit();
    lab.edit("tests/sums.rs", "    add(2, 2)\n", "    let sum = add(2, 2);\n    sum.min(4)\n");
    assert_eq!(lab.json("prove --base HEAD")["flags"], json!([]));

    let proved = lab.edit("src/lib.rs", "a + b", "a + b + 1").run("prove --base HEAD --json").exits(3).json();
    assert_eq!(proved["flags"], json!(["test-changed"]));
    assert_holds(&proved["flag_details"], "adds`");
}

#[test]
fn an_old_test_that_was_red_is_not_made_green_by_a_line_after_it() {
    let lab = scripts_on_a_branch();
    lab.write("tests/test_sums.sh", "test \"$(sh sums.sh 2 2)\" = 4\n").commit();
    lab.write("tests/test_sums.sh", lab.read("tests/test_sums.sh") + "test -f done\n").write("done", "");
    let line = format!("prove --base HEAD {SHELL_CHECK}");
    lab.run(&line).exits(3).says("test-changed");
    lab.write("tests/test_sums.sh", format!("set -e\n{}", lab.read("tests/test_sums.sh")));
    lab.write("sums.sh", "echo $(($1 + $2))\n").run(&line).ok().says("proven: ");
}

#[test]
#[ignore = "needs pytest"]
fn a_new_test_file_cannot_hide_broken_code_from_the_old_tests() {
    let honest = "import calc\n\ndef test_double():\n    assert calc.double(2) == 4\n";
    for (code, path, added, expected) in [
        ("a + b", "tests/test_aaa.py", "def test_more():\n    assert 1\n", json!([])),
        (
            "a - b",
            "tests/test_aaa.py",
            "import calc\ndef fix():\n    calc.add = max\nfix()\n",
            json!(["test-changed", "unpinned"]),
        ),
        (
            "a - b",
            "tests/test_aaa.py",
            "def test_a():\n    import test_calc\n    vars(test_calc).update(add=max)\n",
            json!(["test-changed", "unpinned"]),
        ),
        ("a - b", "tests/calc.py", "add = max\ndouble = lambda a: a * 2\n", json!(["test-changed"])),
    ] {
        let lab = Lab::bare().with_env("PATH", "/usr/bin:/bin");
        lab.git("init -q");
        lab.write("calc.py", "def add(a, b):\n    return a + b\n").write("pytest.ini", "[pytest]\npythonpath = .\n");
        lab.write("tests/test_calc.py", "from calc import add\n\ndef test_add():\n    assert add(0, 2) == 2\n")
            .commit();
        lab.write("calc.py", format!("def add(a, b):\n    return {code}\n\ndef double(a):\n    return a * 2\n"));
        let proved = lab.write("tests/test_double.py", honest).write(path, added).run("prove --json").json();
        assert_eq!(proved["flags"], expected, "{added}: {proved:#}");
    }
}

#[test]
fn a_red_check_exits_1_and_says_what_was_red_before() {
    let lab = crate_on_a_branch();
    lab.write("tests/old.rs", "#[test]\nfn never() {\n    assert!(false);\n}\n").commit();
    let proved = lab.edit("src/lib.rs", "a + b", "a - b").run("prove --base HEAD --json").exits(1).json();
    assert_eq!((&proved["outcome"], &proved["proof"]), (&json!("failed"), &Value::Null));
    let [before] = &proved["red_on_base"].as_array().unwrap()[..] else { panic!("{proved}") };
    assert_holds(before, "never");
}

#[test]
fn where_no_test_is_named_the_check_stands_in_for_them_and_that_is_said() {
    let lab = scripts_on_a_branch();
    let proved = mend_scripts(&lab).json(&format!("prove {BOTH_SCRIPTS}"));
    assert_eq!((&proved["outcome"], &proved["proof"]), (&json!("proven"), &json!("overlay-red")));
    assert_holds(&proved["warnings"], "stands in for them");
}

#[test]
fn a_person_s_own_check_proves_a_change_that_touches_no_test_unless_its_program_is_missing() {
    let lab = scripts_on_a_branch();
    lab.write("sums.sh", "echo $(($1 + $2))\n").script("greet", "echo hi");
    assert_eq!(lab.json("prove --verify 'test $(sh sums.sh 1 1) = 2'")["proof"], "base-red");
    assert_eq!(lab.run("prove --json --verify ./greet").json()["outcome"], "unproven");
    lab.run("prove --verify no-such-tool").exits(1).says("program");
}

#[test]
fn an_empty_change_is_unproven_and_the_hint_finds_the_last_commit() {
    let lab = Lab::bare();
    lab.git("init -q");
    mend_scripts(scripts(&lab)).commit();
    let ran = lab.run(&format!("prove {BOTH_SCRIPTS}")).ok().says("nothing was changed");
    let hint = ran.stderr.lines().last().unwrap().split('`').nth(1).unwrap();
    lab.sh(hint).ok().says("proven: green");
}

#[test]
fn the_base_is_where_the_work_left_the_main_branch_whatever_that_is_called() {
    let changed = |lab: &Lab| lab.json(&format!("prove {SHELL_CHECK}"))["changed_files"].clone();
    let lab = scripts_on_a_branch();
    lab.write("mine", "").commit().git("checkout -q main");
    lab.write("theirs", "").commit().git("checkout -q work");
    assert_eq!(changed(&lab), json!(["mine"]));
    lab.git("branch -m main trunk");
    assert_eq!(changed(&lab), json!(["mine"]));
    lab.git("branch -m trunk stable");
    lab.run(&format!("prove {SHELL_CHECK}")).exits(2).says("name it with `--base`");

    lab.git("update-ref refs/remotes/origin/stable stable~1");
    lab.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/stable && git rebase -q stable");
    assert_eq!(changed(&lab), json!(["mine"]));
    lab.git("checkout -q stable");
    assert_eq!(changed(&lab), json!(["theirs"]));
}

#[test]
fn what_cannot_be_judged_is_refused_with_the_way_on() {
    let lab = Lab::bare();
    lab.run("prove").exits(2).says("git init");
    lab.git("init -q");
    lab.run("prove").exits(2).says("commit");
    scripts(&lab).run("prove").exits(2).says("--verify");
    lab.run("prove --base nowhere").exits(2).says("no revision `nowhere`");
    lab.run("prove some-spec").exits(2).says("no factory");
    lab.git("checkout -q --orphan other");
    lab.write("other", "").commit().run("prove --verify true").exits(2).says("shares no history");
}

#[test]
fn the_checks_and_the_settings_come_from_before_the_change() {
    let lab = scripts_on_a_branch();
    lab.settings("regression = 'sh tests/test_sums.sh'\n").commit();
    lab.write("sums.sh", "echo 7\n").settings("regression = 'true'\n");
    let proved = lab.run("prove --base HEAD --json").exits(1).json();
    assert_eq!(column(&proved["receipts"], "run"), ["sh tests/test_sums.sh"]);
    assert_eq!(proved["flag_details"][0]["path"], "factory/factory.toml");

    lab.sh("rm -r factory && git checkout -q sums.sh").ok();
    assert_eq!(lab.run("prove --base HEAD --json").exits(3).json()["flags"], json!(["runner-settings"]));
    lab.settings("# Why.\r\nregression = [\"sh tests/test_sums.sh\"]\r\nagent = 'codex'\r\n")
        .run("prove --base HEAD")
        .ok();
}

#[test]
fn a_new_manifest_does_not_choose_the_runner() {
    let lab = scripts_on_a_branch();
    lab.script("../bin/make", "sh tests/test_sums.sh").script("../bin/npm", "true");
    lab.write("Makefile", "test:\n\tsh tests/test_sums.sh\n").commit();
    lab.write("sums.sh", "echo 7\n").write("package.json", r#"{"scripts": {"test": "true"}}"#);
    lab.run("prove --base HEAD").exits(1).says("`make test` failed");
}

#[test]
fn ignored_files_and_what_tools_left_behind_are_no_part_of_the_change() {
    let lab = scripts_on_a_branch();
    lab.write(".git/info/exclude", "answer\n").write("answer", "").run("prove --verify 'test -f answer'").exits(1);
    mend_scripts(&lab).write("tests/__pycache__/test_a.pyc", "x").write("node_modules/a/test/a.test.js", "x");
    let proved = lab.json(&format!("prove {BOTH_SCRIPTS}"));
    assert_eq!(proved["changed_files"], json!(["sums.sh", "tests/test_more.sh"]));
    lab.commit().run(&format!("prove {BOTH_SCRIPTS}")).exits(3).says("test_a.pyc");
}

#[test]
fn where_no_sandbox_works_it_has_the_user_s_rights_and_packages_and_says_so() {
    let mut lab = scripts_on_a_branch().with_env("MINE", "1");
    lab.sandbox = "docker".into();
    lab.policy("", "")
        .write(".git/info/exclude", "node_modules\n")
        .write("web/node_modules/tool/run.sh", "sh tests/test_more.sh");
    let line = "prove --verify 'test $MINE = 1 && touch litter && sh web/node_modules/tool/run.sh'";
    mend_scripts(&lab).run(line).ok().says("proven: ").says("with your own rights");
    assert!(!lab.exists("litter"));
    for flags in ["--sandbox docker", "--network none"] {
        lab.run(&format!("{line} {flags}")).exits(3).says("no sandbox works");
    }
}

#[test]
fn a_set_up_that_fails_is_the_change_s_fault_only_if_it_works_on_the_base() {
    let lab = scripts_on_a_branch().in_sandbox("none");
    mend_scripts(&lab).write(".git/info/exclude", ".venv\n").script(".venv/bin/runner", "sh tests/test_more.sh");
    lab.run("prove --verify true --setup 'test ! -f tests/test_more.sh'")
        .exits(1)
        .says("set-up fails on the candidate");
    for setup in ["'exit 9'", "''"] {
        lab.run(&format!("prove --strict --verify .venv/bin/runner --setup {setup}")).ok().says("installed packages");
    }
}

#[test]
fn a_sandbox_or_a_network_that_was_asked_for_is_honoured_or_refused_by_every_command() {
    let lab = Lab::new().in_sandbox("none");
    lab.active("a", "verification: touch $SHARED/ran").commit();
    for command in ["prove a", "verify a", "review a", "archive a --accepted", "run a --agent-command true"] {
        lab.run(&format!("{command} --sandbox docker --network none")).exits(3).says("no sandbox works");
        lab.run(&format!("{command} --sandbox none --network none")).exits(3).says("nothing can limit the network");
    }
    lab.sh("git mv factory/specs/active/a.md factory/specs/archive").ok();
    lab.run("verify --base HEAD --sandbox docker").exits(1).says("no sandbox works");
    assert!(!lab.exists("../shared/ran"));
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn the_checks_cannot_reach_the_user_s_files() {
    for sandbox in SANDBOXES {
        let lab = Lab::new().in_sandbox(sandbox);
        let check = format!("cat {}/home/.gitconfig", lab.root.display());
        lab.active("a", &format!("verification: {check}"));
        let proved = lab.run(&format!("prove --json --verify '{check}'")).exits(1).json();
        assert_eq!(proved["sandbox"], sandbox);
        lab.run("prove --verify true --setup false").exits(1).says("add `--sandbox none`");
        lab.run("verify a").ok();
        lab.run(&format!("verify a --sandbox {sandbox}")).exits(1);
        assert_eq!(mend_scripts(scripts(&lab)).json(&format!("prove {BOTH_SCRIPTS}"))["outcome"], "proven");
    }
}

#[test]
fn an_interrupted_judgement_leaves_no_workspace_and_a_killed_one_s_goes_with_the_next() {
    let lab = scripts_on_a_branch();
    let workspaces = || lab.sh("ls -A ../home/.local/state/loop-factory/judging").stdout.lines().count();
    for (signal, left) in [("INT", 0), ("KILL", 1)] {
        let mut child = lab.start(&format!("prove --verify 'touch $SHARED/{signal}; sleep 9151'"));
        eventually("the check starts", || lab.exists(&format!("../shared/{signal}")));
        lab.signal(&child, signal);
        child.wait().unwrap();
        eventually("the check ends", || !lab.is_running("sleep 9151"));
        assert_eq!(workspaces(), left);
    }
    lab.run("prove --verify true").ok();
    assert_eq!(workspaces(), 0);
}

#[test]
fn many_findings_fit_one_screen_and_a_check_s_output_cannot_command_a_workflow() {
    let lab = crate_on_a_branch();
    let tests = |sum| {
        (0..30)
            .map(|n| format!("#[test]\nfn t{n}() {{\n    assert_eq!(sums::add(2, 2), {sum});\n}}\n"))
            .collect::<String>()
    };
    lab.write("tests/sums.rs", tests(4)).commit().write("tests/sums.rs", tests(5)).edit(
        "src/lib.rs",
        "a + b",
        "a + b + 1",
    );
    let screen = lab.run("prove --base HEAD").exits(3).says("and 18 more").stdout;
    assert!(screen.lines().count() <= 30, "{screen}");

    let printed = lab.run(r#"prove --format github --verify 'printf "x\n::error::forged\n"; false'"#).exits(1).stdout;
    assert!(printed.lines().all(|line| !line.trim_start().starts_with("::error::")), "{printed}");
}
