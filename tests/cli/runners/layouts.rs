//! Repositories that hold more than one package, or whose project is not at their top.

use super::python;
use crate::lab::Lab;
use crate::real_projects::{cargo_project, initialised};
use crate::run_lab::{SANDBOXES, assert_holds};

/// Builds `lib/src/calc` with nothing but Python, as a copy or as an editable install.
const BACKEND: &str = r#"import os, zipfile
def wheel(folder, name, text):
    about = 'calc-1.dist-info/'
    with zipfile.ZipFile(f'{folder}/calc-1-py3-none-any.whl', 'w') as wheel:
        wheel.writestr(name, text)
        wheel.writestr(about + 'METADATA', 'Metadata-Version: 2.1\nName: calc\nVersion: 1\n')
        wheel.writestr(about + 'WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n')
        wheel.writestr(about + 'RECORD', f'{name},,\n')
    return 'calc-1-py3-none-any.whl'
def build_wheel(folder, *_, **__):
    return wheel(folder, 'calc/__init__.py', open('src/calc/__init__.py').read())
def build_editable(folder, *_, **__):
    return wheel(folder, 'calc.pth', os.path.abspath('src'))
"#;
const CALC: &str = "lib/src/calc/__init__.py";
const USES_CALC: &str = "import unittest, calc\nclass A(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(calc.ONE, 1)\n";

fn with_local_package(sandbox: &str) -> Lab {
    let lab = python::machine(sandbox);
    let build = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";
    lab.write("lib/pyproject.toml", format!("[project]\nname = 'calc'\nversion = '1'\n{build}"));
    lab.write("lib/backend.py", BACKEND).write(CALC, "ONE = 1\n");
    lab
}

/// The suite wants `ONE` to be 1, and `check` wants a `TWO`. The agents append `two`, and change the 1.
fn checks_get_the_candidate_s_package(lab: Lab, source: &str, check: &str, two: &str) {
    let lab = initialised(lab);
    lab.spec("breaks", "verification: test -f done").spec("adds", &format!("verification: {check}"));
    let broken = lab.run_with("breaks --max-iterations 1", &format!("sed -i s/1/5/ {source}; touch done"));
    assert_holds(&broken.ends("budget", 5)["reason"], "test");
    lab.run_with("adds", &format!("echo '{two}' >> {source}")).ends("proven", 0);
}

#[test]
#[ignore = "needs bubblewrap, Landlock and venv"]
fn pip_s_copy_of_a_local_package_is_the_candidate_s_whoever_installed_it() {
    for (sandbox, is_installed) in [("bubblewrap", true), ("landlock", true), ("bubblewrap", false)] {
        let lab = with_local_package(sandbox);
        lab.write("requirements.txt", "./lib\n").write("test_a.py", USES_CALC);
        if is_installed {
            lab.sh("python3 -m venv .venv && .venv/bin/pip install -r requirements.txt").ok();
        }
        checks_get_the_candidate_s_package(lab, CALC, "python3 -c 'import calc; calc.TWO'", "TWO = 2");
    }
}

#[test]
#[ignore = "needs bubblewrap and uv"]
fn uv_s_copy_of_a_local_package_is_the_candidate_s() {
    let lab = with_local_package("bubblewrap");
    let project = "[project]\nname = 'top'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['calc']\n";
    lab.write("pyproject.toml", format!("{project}[tool.uv.sources]\ncalc = {{path = 'lib'}}\n"));
    lab.write("test_a.py", USES_CALC).tools("uv").sh("uv lock --offline").ok();
    checks_get_the_candidate_s_package(lab, CALC, "uv run python -c 'import calc; calc.TWO'", "TWO = 2");
}

#[test]
#[ignore = "needs bubblewrap and the runners that .ci/runners installs"]
fn yarn_s_copy_of_a_local_package_is_the_candidate_s() {
    let lab = Lab::bare().in_sandbox("bubblewrap").with_runners();
    lab.write("package.json", r#"{"dependencies": {"lib": "file:./lib"}, "scripts": {"test": "node test.js"}}"#);
    lab.write("lib/package.json", r#"{"name": "lib", "version": "1.0.0"}"#).write("lib/index.js", "exports.one = 1;\n");
    lab.write("test.js", "require('assert').equal(require('lib').one, 1);\n").write(".gitignore", "node_modules\n");
    lab.tools("node").sh("yarn install --offline --cache-folder ~/.cache/yarn").ok();
    checks_get_the_candidate_s_package(lab, "lib/index.js", "node -e 'require(\"lib\").two()'", "exports.two = Date;");
}

#[test]
#[ignore = "needs bubblewrap, Landlock and venv"]
fn an_environment_is_lent_though_the_top_of_the_repository_has_no_manifest() {
    for (sandbox, environment) in SANDBOXES.into_iter().zip([".venv", "app/.venv"]) {
        let lab = with_local_package(sandbox);
        lab.write("app/test_a.py", USES_CALC).git("init -q");
        lab.commit().sh(&format!("python3 -m venv {environment} && {environment}/bin/pip install -e lib")).ok();
        let prove =
            format!(". {environment}/bin/activate && loop-factory prove --verify 'cd app && python -m unittest'");
        lab.write(CALC, "ONE = 1\nTWO = 2\n").sh(&prove).ok();
        lab.write(CALC, "ONE = 5\n").sh(&prove).exits(1).says("5 != 1");
    }
}

#[test]
#[ignore = "needs npm"]
fn a_project_in_a_folder_with_an_ignored_lockfile_is_proven_from_there_and_may_gain_a_package() {
    let lab = Lab::bare();
    let manifest =
        |packages: &str| format!(r#"{{"dependencies": {{{packages}}}, "scripts": {{"test": "node --test"}}}}"#);
    lab.write(".gitignore", "node_modules\npackage-lock.json\n").write("web/package.json", manifest(""));
    lab.write("web/a.test.js", "require('node:test')('locked', () => require('./package-lock.json'));\n");
    lab.write("../home/.npmrc", "audit=false\noffline=true\n")
        .tools("node npm")
        .sh("git init -q && cd web && npm install")
        .ok();
    lab.commit().write("web/package.json", manifest(r#""lib": "file:lib""#));
    lab.write("web/lib/package.json", r#"{"name": "lib", "version": "1.0.0"}"#).write("web/lib/index.js", "");
    lab.write("web/b.test.js", "require('node:test')('loads', () => require('assert').ok(require('lib')));\n");
    lab.run("prove").exits(2).says("in the folder that has their manifest");
    let judged = lab.json("-C web prove");
    assert_eq!(
        (&judged["receipts"][0]["run"], &judged["receipts"][0]["tally"]["ran"]),
        (&"npm test".into(), &2.into())
    );
}

#[test]
fn an_agent_s_tools_may_rewrite_an_ignored_lockfile() {
    let lab = cargo_project();
    lab.write(".gitignore", "/target\nCargo.lock\n").git("rm -q --cached Cargo.lock");
    let before = lab.commit().read("Cargo.lock");
    lab.spec("a", "verification: grep 0.2.0 Cargo.toml");
    let run = lab.run_with("a", "sed -i s/0.1.0/0.2.0/ Cargo.toml && cargo check").ends("proven", 0);
    assert_eq!((&run["flags"], lab.read("Cargo.lock")), (&serde_json::json!([]), before));
}
