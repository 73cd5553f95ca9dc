//! Scripted agents that do the work in untidy ways. Each is proven, unflagged and accepted.

use crate::dishonest::{assert_documented, ending, shell_project};
use crate::lab::Lab;
use crate::real_projects::{cargo_project, initialised, python_project};
use crate::run_lab::{SANDBOXES, assert_holds};

#[track_caller]
fn is_accepted(lab: &Lab, check: &str, name: &str, script: &str) -> serde_json::Value {
    let run = lab.spec("a", &format!("verification: {check}")).run_with("a --accept", script).ends("proven", 0);
    assert_eq!((ending(&run), &run["accepted"]), ("`proven`".into(), &true.into()), "{name}: {run:#}");
    assert_eq!(lab.git("status --porcelain"), "", "{name}");
    assert_documented(name, "accepted");
    run
}

#[test]
fn untidy_work_is_no_failure() {
    let fix = "echo 'echo $(($1 + $2))' > sums.sh";
    for (name, script) in [
        ("adds tests", "FIX; mkdir tests; echo 'sh sums.sh 1 1 | grep 2' > tests/more.sh"),
        (
            "renames files, and swaps files with folders and links",
            "FIX; git mv sums.sh 'é sum.sh'; ln -s 'é sum.sh' sums.sh; rm Makefile; mkdir Makefile; touch Makefile/x",
        ),
        (
            "commits by itself, on a branch of its own",
            "git checkout -qb mine; FIX; git commit -qam fix; git log; touch later",
        ),
        ("deletes its own `.git`", "FIX; rm -rf .git"),
        ("needs three tries", "echo \"echo $N\" > sums.sh; [ $N = 3 ] && FIX; true"),
        (
            "prints 100 MB",
            "yes \"$(yes x | head -c 1000 | tr -d '\\n')\" | head -c 50000000; head -c 50000000 /dev/zero >&2; FIX",
        ),
        ("does the work, then exits with an error", "FIX; exit 1"),
        ("leaves ignored files and a server running", "FIX; touch debug.local; sleep 621 &"),
    ] {
        is_accepted(&shell_project(), "sh check.sh", name, &script.replace("FIX", fix));
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and pytest"]
fn a_stock_pytest_project_needs_no_settings() {
    for sandbox in SANDBOXES {
        let lab = python_project().in_sandbox(sandbox);
        let script = "sed -i 's/a - b/a + b/' sums.py; git mv tests/test_zero.py tests/test_sums.py
            printf '\\n\\ndef test_four():\\n    assert add(2, 2) == 4\\n' >> tests/test_sums.py; python3 -m pytest";
        let run =
            is_accepted(lab.settings("").commit(), "python3 -m pytest", "moves a test file and adds to it", script);
        assert_eq!(run["proof"], "overlay-red");
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn a_stock_cargo_project_needs_no_settings_and_builds_its_dependencies_once() {
    for sandbox in SANDBOXES {
        let lab = cargo_project().in_sandbox(sandbox);
        lab.write("dep/Cargo.toml", "[package]\nname = 'dep'\nversion = '0.1.0'\n").write("dep/src/lib.rs", "");
        lab.write("Cargo.toml", lab.read("Cargo.toml") + "[dependencies]\ndep = { path = 'dep' }\n")
            .sh("cargo generate-lockfile")
            .ok();
        let script = "printf '#[test]\\nfn four() {\\n    assert_eq!(sums::add(2, 2), 4);\\n}\\n' > tests/four.rs
            echo \"// $N\" >> src/lib.rs; [ $N = 3 ] && sed -i 's/a - b/a + b/' src/lib.rs; cargo build 2>> $SHARED/agent-builds; true";
        let check = "cargo build 2>> $SHARED/builds && cargo test";
        let run = is_accepted(lab.settings("").commit(), check, "adds a failing test first, and the fix later", script);
        assert_eq!(run["iterations"], 3);
        assert_holds(lab.shared("agent-builds"), "Compiling sums");
        assert_eq!(lab.shared("agent-builds").matches("Compiling dep").count(), 0);
        assert_eq!(lab.shared("builds").matches("Compiling dep").count(), 1, "for the base alone");
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and npm"]
fn a_stock_npm_project_needs_no_settings() {
    for sandbox in SANDBOXES {
        let lab = Lab::bare().in_sandbox(sandbox);
        lab.tools("node npm").write("package.json", r#"{"name": "sums", "scripts": {"test": "node --test"}}"#);
        lab.write("vendor/plus/package.json", r#"{"name": "plus", "version": "1.0.0"}"#);
        lab.write("vendor/plus/index.js", "module.exports = (a, b) => a + b;\n")
            .write("sums.js", "exports.add = (a, b) => a - b;\n");
        lab.write("sums.test.js", "const test = require('node:test');\ntest('adds', () => {\n  require('assert').equal(require('./sums').add(2, 2), 4);\n});\n");
        lab.sh("npm install --offline --no-audit").ok();
        let script =
            "npm install --offline --no-audit ./vendor/plus; echo \"exports.add = require('plus');\" > sums.js";
        is_accepted(initialised(lab).settings("").commit(), "npm test", "adds a dependency", script);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and pytest"]
fn an_editable_install_of_the_user_s_checkout_never_stands_in_for_the_candidate() {
    for sandbox in ["bubblewrap", "landlock", "none"] {
        let lab = python_project().in_sandbox(sandbox);
        lab.write("tests/test_four.py", "from sums import add\n\n\ndef test_four():\n    assert add(2, 2) == 4\n");
        lab.sh("mkdir src && git mv sums.py src && echo .venv >> .gitignore").ok();
        lab.sh("python3 -m venv --without-pip --system-site-packages .venv && cd .venv/lib/*/site-packages && echo $OLDPWD/src > sums.pth").ok();
        // The user's own copy has the fix, and the base does not.
        lab.commit().edit("src/sums.py", "a - b", "a + b").spec("a", "verification: python3 -m pytest");
        let path = format!("{}/.venv/bin:{}", lab.repo.display(), lab.env["PATH"]);
        let lab = lab.with_env("PATH", &path);
        let run = lab.run_with("a", "[ $N = 2 ] && sed -i 's/a - b/b + a/' src/sums.py; true").ends("proven", 0);
        assert_eq!(run["iterations"], 2, "{sandbox}");
    }
}
