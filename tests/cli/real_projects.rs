//! The whole line, on real Cargo and Python projects.

use crate::grill::SIX_ANSWERS;
use crate::lab::Lab;

pub fn cargo_project() -> Lab {
    let lab = Lab::bare().with_cargo();
    lab.write(
        "Cargo.toml",
        "[package]\nname = \"sums\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
    );
    lab.write(".gitignore", "/target\n").write("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n");
    lab.write("tests/zero.rs", "#[test]\nfn zero() {\n    assert_eq!(sums::add(1, 0), 1);\n}\n");
    lab.sh("cargo generate-lockfile").ok();
    initialised(lab)
}

pub fn python_project() -> Lab {
    let lab = Lab::bare();
    // Debian's Python, which has Debian's pytest and needs no version manager's environment.
    lab.sh("ln -s /usr/bin/python3 ../bin/python3").ok();
    lab.write("pyproject.toml", "[project]\nname = \"sums\"\n").write(".gitignore", "__pycache__\n");
    lab.write("sums.py", "def add(a, b):\n    return a - b\n");
    lab.write("tests/test_zero.py", "from sums import add\n\n\ndef test_zero():\n    assert add(1, 0) == 1\n");
    initialised(lab)
}

pub fn initialised(lab: Lab) -> Lab {
    lab.git("init -q");
    lab.run("init").ok();
    lab.commit();
    lab
}

fn goes_from_new_to_archive(lab: &Lab, source: &str, (test_path, test): (&str, &str)) {
    lab.run("new 'Fix add' --risk high --criterion 'Two and two make four' --verify true").ok();
    lab.run(&format!("grill fix-add {SIX_ANSWERS}")).ok();
    lab.run("dispatch --stage").ok();
    lab.write(test_path, test).run("archive fix-add --accepted").exits(3).says("checks-green").says("test_four");

    lab.edit(source, "a - b", "(a + b)").run("verify fix-add").ok();
    lab.run("review fix-add").ok();
    lab.edit(source, "(a + b)", "(a * b * b)").run("archive fix-add --accepted").exits(3).says("checks-green");

    lab.edit(source, "(a * b * b)", "a + b").edit("factory/specs/review/fix-add.md", "four", "five");
    lab.run("archive fix-add --accepted").exits(3).says("intent-unchanged");
    lab.edit("factory/specs/review/fix-add.md", "five", "four");
    lab.run("CLAUDECODE=1 archive fix-add --accepted").exits(3).says("high-risk");

    lab.run("archive fix-add --accepted").ok();
    lab.run("check --strict --base HEAD").ok();
    assert_eq!(lab.state("fix-add"), "archive");
}

#[test]
fn a_cargo_project_goes_from_new_to_archive() {
    let test = ("tests/four.rs", "#[test]\nfn test_four() {\n    assert_eq!(sums::add(2, 2), 4);\n}\n");
    goes_from_new_to_archive(&cargo_project(), "src/lib.rs", test);
}

#[test]
#[ignore = "needs pytest"]
fn a_python_project_goes_from_new_to_archive() {
    let test = ("tests/test_four.py", "from sums import add\n\n\ndef test_four():\n    assert add(2, 2) == 4\n");
    goes_from_new_to_archive(&python_project(), "sums.py", test);
}
