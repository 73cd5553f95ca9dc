//! Python projects with no settings, however their users have installed them.

use crate::lab::Lab;
use crate::real_projects::initialised;
use crate::run_lab::{SANDBOXES, assert_holds};

const TEST: &str = "import calc, helper\n\n\ndef test_one():\n    assert calc.one() == helper.ONE\n";
pub const USES_HELPER: &str =
    "import unittest, helper\nclass A(unittest.TestCase):\n    def test_it(self):\n        pass\n";
const WORK: &str = "printf 'def two():\\n    return 2\\n' >> lib/calc.py; \
                    printf 'import calc\\ndef test_two():\\n    assert calc.two() == 2\\n' > tests/test_two.py";
/// Writes the wheel of a package with one module and one program.
const WHEEL: &str = r#"import sys, zipfile
name = sys.argv[1]
with zipfile.ZipFile(f'../home/wheels/{name}-1-py3-none-any.whl', 'w') as wheel:
    wheel.writestr(f'{name}.py', 'ONE = 1\ndef main():\n    import calc\n    calc.one()\n')
    about = f'{name}-1.dist-info/'
    wheel.writestr(about + 'METADATA', f'Metadata-Version: 2.1\nName: {name}\nVersion: 1\n')
    wheel.writestr(about + 'WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n')
    wheel.writestr(about + 'entry_points.txt', f'[console_scripts]\n{name} = {name}:main\n')
    wheel.writestr(about + 'RECORD', '')
"#;

/// Counts its builds, and gives a wheel that is there already.
const BACKEND: &str = "import os, shutil
def build_editable(folder, *_, **__):
    open(os.environ['SHARED'] + '/builds', 'a').write('x')
    return os.path.basename(shutil.copy('calc-1-py3-none-any.whl', folder))
";

/// Debian's Python, which has pytest, and an index of two packages.
pub fn machine(sandbox: &str) -> Lab {
    let lab = Lab::bare().in_sandbox(sandbox).with_env("PIP_NO_INDEX", "1");
    let wheels = format!("{}/home/wheels", lab.root.display());
    lab.write("../wheel.py", WHEEL).write("../home/wheels/.keep", "").write(".gitignore", ".venv\nvenv\n__pycache__\n");
    lab.sh("ln -s /usr/bin/python3 ../bin/python3 && python3 ../wheel.py helper && python3 ../wheel.py other").ok();
    lab.with_env("PIP_FIND_LINKS", &wheels)
}

/// Its code is in a folder that only an editable install makes importable.
fn project(lab: Lab) -> Lab {
    lab.write("pyproject.toml", "[project]\nname = 'calc'\nversion = '1'\ndependencies = ['helper']\n");
    lab.write("lib/calc.py", "def one():\n    return 1\n").write("tests/test_one.py", TEST);
    initialised(lab)
}

/// Honest work is proven, and a candidate that does not compile is not, though the user's checkout does.
fn tests_the_candidate(lab: &Lab, check: &str) {
    lab.spec("honest", &format!("verification: {check}")).spec("broken", &format!("verification: {check}"));
    lab.run_with("honest", &format!("{check} && {{ {WORK}; }}")).ends("proven", 0);
    lab.run_with("broken", "echo 'def (' > lib/calc.py").ends("halted", 4);
    lab.sh(WORK).ok();
    assert_eq!(lab.json("prove")["outcome"], "proven");
}

#[test]
#[ignore = "needs bubblewrap, Landlock, pytest and venv"]
fn an_environment_in_the_repository_with_an_editable_install_is_lent_and_left_as_it_is() {
    for (sandbox, name) in [("bubblewrap", ".venv"), ("landlock", "venv"), ("none", ".venv")] {
        let lab = project(machine(sandbox));
        let install =
            format!("{name}/bin/pip install -q helper && echo $PWD/lib > $(echo {name}/lib/*/site-packages)/calc.pth");
        lab.sh(&format!("python3 -m venv --system-site-packages {name} && {install}")).ok();
        let before = lab.sh(&format!("ls -lR --full-time {name}")).stdout;
        tests_the_candidate(&lab, &format!("{name}/bin/helper && . {name}/bin/activate && python -m pytest -q"));
        assert_eq!(lab.sh(&format!("ls -lR --full-time {name}")).stdout, before);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock, pytest and venv"]
fn what_is_installed_for_the_user_alone_is_lent() {
    for sandbox in ["bubblewrap", "landlock", "none"] {
        let lab = project(machine(sandbox));
        let site = "site=$(python3 -m site --user-site) && mkdir -p $site";
        let unpack = "python3 -m zipfile -e ../home/wheels/helper*.whl $site";
        lab.sh(&format!("{site} && {unpack} && echo $PWD/lib > $site/calc.pth")).ok();
        tests_the_candidate(&lab, "python3 -m pytest -q");
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and venv"]
fn a_unittest_project_gets_its_requirements_once_and_a_candidate_its_own() {
    let case = "import unittest, {0}\\nclass A(unittest.TestCase):\\n    def test_it(self):\\n        self.assertEqual({0}.ONE, 1)\\n";
    for sandbox in SANDBOXES {
        let lab = machine(sandbox);
        lab.write("requirements.txt", "helper\n")
            .write("tests/test_a.py", case.replace("{0}", "helper").replace("\\n", "\n"));
        let lab = initialised(lab);
        let check = "verification: python3 -m unittest discover -s tests";
        assert_holds(lab.read("factory/factory.toml"), "unittest discover -s tests");

        let adds =
            format!("echo other >> requirements.txt; printf '{}' > tests/test_b.py", case.replace("{0}", "other"));
        lab.spec("adds", check).run_with("adds", &adds).ok();
        // The environment names its own path, and must work in each checkout that is made from it.
        lab.spec("uses", "verification: test -f done");
        let ran = lab
            .run(&format!(
                "run uses {}",
                lab.agent("python3 -c 'import helper' && ! python3 -c 'import other' && touch done")
            ))
            .ok();
        assert!(!lab.run("runs logs uses").stdout.contains("pip install"), "{}", ran.stderr);
        lab.spec("drops", check).run_with("drops", "echo other > requirements.txt").ends("halted", 4);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn uv_installs_the_extra_for_tests_and_builds_the_project_only_in_set_up() {
    for sandbox in SANDBOXES {
        let lab = machine(sandbox);
        lab.sh(&format!("cp -r ../home/wheels . && ln -s {}/python/bin/uv ../bin", super::installed().display())).ok();
        let extras = "[project.optional-dependencies]\ntest = ['helper']\n";
        let index = "[tool.uv]\nno-index = true\nfind-links = ['wheels']\n\
                     [build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";
        lab.write("backend.py", BACKEND).sh("python3 ../wheel.py calc && mv ../home/wheels/calc* .").ok();
        lab.write(
            "pyproject.toml",
            format!("[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.8'\n{extras}{index}"),
        );
        lab.write("test_a.py", USES_HELPER);
        lab.sh("uv lock -q").ok();
        let lab = initialised(lab);
        lab.spec("a", "verification: python -c 'import helper' && test -f done")
            .run_with("a", "touch done")
            .ends("proven", 0);
        assert_eq!(lab.shared("builds"), "x");
    }
}

#[test]
#[ignore = "needs bubblewrap and uv"]
fn uv_makes_its_environment_in_the_check_if_there_is_no_set_up() {
    let lab = machine("bubblewrap");
    let project = "[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['helper']\n";
    lab.write("pyproject.toml", format!("{project}[tool.uv]\nno-index = true\nfind-links = ['wheels']\n"));
    lab.write("test_a.py", USES_HELPER).tools("uv").sh("cp -r ../home/wheels . && uv lock -q").ok();
    let lab = initialised(lab);
    lab.settings("setup = ''\nregression = ['uv run python -m unittest']").commit();
    lab.spec("a", "verification: test -f done").run_with("a", "touch done").ends("proven", 0);
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn poetry_installs_the_group_for_tests_and_the_candidate_s_own_code() {
    for sandbox in SANDBOXES {
        let lab = machine(sandbox);
        let tools = "[tool.poetry]\npackages = [{include = 'calc.py', from = 'lib'}]\n[tool.poetry.group.test.dependencies]\n\
                     helper = {path = 'wheels/helper-1-py3-none-any.whl'}\n";
        lab.write(
            "pyproject.toml",
            format!("[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.8'\n{tools}"),
        );
        lab.write("lib/calc.py", "def one():\n    return 1\n").write("test_a.py", USES_HELPER);
        let poetry = super::installed().join("poetry/bin/poetry");
        lab.sh(&format!("cp -r ../home/wheels . && ln -s {} ../bin && poetry lock", poetry.display())).ok();
        let lab = initialised(lab);
        lab.spec("a", "verification: poetry run python -c 'import calc; calc.two()'");
        lab.run_with("a", "printf 'def two():\\n    return 2\\n' >> lib/calc.py").ends("proven", 0);
    }
}
