//! Asking a runner for its results changes nothing that the user set or reads, in any sandbox.

use serde_json::json;

use super::ending;
use super::projects::{CARGO, GO, JEST, NODE, PYTEST, Project, RSPEC};
use crate::lab::Lab;
use crate::run_lab::{SANDBOXES, assert_holds};

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn the_user_s_own_variables_and_sitecustomize_are_kept() {
    let lab = PYTEST.lab();
    lab.write("../own/sitecustomize.py", "import builtins\nbuiltins.customized = True\n");
    lab.write(
        "tests/test_c.py",
        "import os\n\ndef test_c():\n    assert customized and os.environ['PYTHONPATH'].endswith('own')\n",
    );
    let own = lab.root.join("own").display().to_string();
    let lab = lab.with_env("PYTHONPATH", &own).with_env("PYTEST_ADDOPTS", "--ignore tests/test_a.py");
    assert_eq!(lab.receipt_of(PYTEST.check)["tally"], json!({"ran": 2, "failed": 0, "failures": [], "unfinished": 0}));

    let lab = JEST.lab().with_env("NODE_OPTIONS", "--title=own");
    lab.write("test/a.test.js", "test('a', () => expect(process.env.NODE_OPTIONS).toBe('--title=own'));");
    assert_eq!(ending(&lab.receipt_of(JEST.check)), ("passed", vec![]));

    let lab = GO.lab();
    lab.sh("go env -w GOFLAGS=-run=Nothing").ok();
    assert_eq!(ending(&lab.receipt_of(GO.check)), ("passed", vec![]));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn output_that_a_check_reads_is_as_it_always_was() {
    let lab = GO.lab();
    for check in ["go test ./b | grep ok", "test $(go test ./b | wc -l) = 1", "go vet ./b && go build . && go test ./b"]
    {
        assert_eq!(lab.receipt_of(check)["outcome"], "passed", "{check}");
    }
}

#[test]
fn a_failed_check_s_output_ends_with_the_failure_and_not_with_the_tests_that_passed() {
    let lab = CARGO.lab();
    let many: String = (0..300).map(|number| format!("#[test]\nfn passes_{number}() {{}}\n")).collect();
    let receipt = lab.write("my-b/tests/it.rs", many).receipt_of(CARGO.check);
    assert_eq!(receipt["tally"]["ran"], 301);
    assert_holds(&receipt["output"], "assertion `left == right` failed");
    assert!(!receipt["output"].to_string().contains("passes_"));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs, bubblewrap and Landlock"]
fn the_hooks_and_the_script_before_cargo_work_in_each_sandbox() {
    // Debian's pytest, since the installed one may run on a Python in the user's home, which the sandbox hides.
    let set_up = |lab: Lab| {
        lab.sh("ln -s /usr/bin/pytest ../bin/pytest").ok();
        lab.write("tests/__init__.py", "");
        lab
    };
    for sandbox in SANDBOXES {
        for project in [Project { set_up, ..PYTEST }, RSPEC, CARGO, NODE] {
            let lab = project.lab().in_sandbox(sandbox);
            assert_eq!(lab.json("baseline")["known_failures"], json!([(project.id)("a", "same")]), "{sandbox}");
        }
    }
}
