//! What the generated workflows, and this repository's own, do on a runner.

use sha2::{Digest, Sha256};

use crate::lab::Lab;
use crate::run_lab::assert_holds;

const CHECK: &str = ".github/workflows/loop-factory.yml";
const RUN: &str = ".github/workflows/loop-factory-run.yml";
const MAP: &str =
    "id: m\nsystems: [{id: s}]\nloops: [{id: a, trigger: push, observe: [s], act: [s], prompt: Tidy up.}]";

/// An `update` hook that answers as GitHub does to a token which may not change workflows.
pub const REFUSES_WORKFLOWS: &str = "git cat-file -e $3:.github/workflows/new.yml 2>/dev/null || exit 0
echo 'refusing to allow a GitHub App to create or update workflow `.github/workflows/new.yml` without `workflows` permission'
exit 1";

/// A project of these files, with every generated workflow.
pub fn project_with(files: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    for (path, text) in files {
        lab.write(path, text);
    }
    lab.write("factory/architecture.yaml", MAP).run("adapters install github").ok();
    lab.run("arch sync").ok();
    lab
}

#[test]
fn each_workflow_that_runs_checks_installs_the_tools_that_the_project_uses_and_no_others() {
    let pinned_pnpm = r#"{"packageManager": "pnpm@9.1.0+sha512.ab", "engines": {"node": "22"}}"#;
    let pyproject = ("pyproject.toml", "[project]\nname = 'a'");
    let settings = |text| ("factory/factory.toml", text);
    for (files, wanted, unwanted) in [
        (vec![("package.json", pinned_pnpm), ("pnpm-lock.yaml", "")], "pnpm@9.1.0\n|./package.json", "python"),
        (
            vec![
                ("package.json", r#"{"packageManager": "pnpm@$(x)"}"#),
                ("pnpm-lock.yaml", "\u{feff}lockfileVersion: '6.0'\r\n"),
            ],
            "pnpm@8\n",
            "setup-node",
        ),
        (
            vec![("package.json", r#"{"packageManager": "yarn@4.5.0"}"#), ("yarn.lock", ""), (".nvmrc", "22")],
            "corepack install|./.nvmrc",
            "pnpm",
        ),
        (vec![pyproject, ("uv.lock", ""), (".python-version", "3.12")], "pipx install uv|./.python-version", "pytest"),
        (vec![pyproject, ("poetry.lock", "")], "pipx install poetry|setup-python", "pytest"),
        (vec![("tests/test_a.py", "def test_a(): ...")], "pip install --quiet pytest|setup-python", "pipx"),
        (vec![("go.mod", ""), ("mise.toml", "")], "./go.mod|mise-action", "setup-python"),
        (
            vec![settings("setup = 'cd web && bun install'\nregression = ['cargo nextest run', 'ruff check .']")],
            "bun@latest|cargo-nextest|--quiet ruff",
            "pytest",
        ),
    ] {
        let lab = project_with(&files);
        for workflow in [CHECK, RUN, ".github/workflows/arch-a.yml"].map(|path| lab.read(path)) {
            for part in wanted.split('|') {
                assert_holds(&workflow, part);
            }
            assert!(!workflow.contains(unwanted), "{unwanted} in:\n{workflow}");
        }
    }
}

#[test]
fn the_project_s_own_set_up_takes_the_place_of_the_detected_one_and_stays_text() {
    let lab = project_with(&[("package.json", "{}"), ("package-lock.json", "")]);
    assert_holds(lab.read(CHECK), "run: npm ci\n");
    lab.settings("setup = '''\nmake deps # first: these\necho \"${{ secrets.KEY }}\"'''");
    lab.run("adapters status").ok().says("github: installed, with drift");
    lab.run("adapters install github").ok();
    assert_holds(lab.read(CHECK), r#"run: "make deps # first: these\necho \"${{ '${{' }} secrets.KEY }}\"""#);
    lab.settings("setup = ''").run("adapters install github").ok();
    assert!(!lab.read(CHECK).contains("Set up the project"));
    lab.settings("setup = 1").run("adapters install github").exits(2).says("factory.toml:1");
    lab.run("adapters uninstall github").ok();
    assert!(!lab.exists(CHECK));
}

#[test]
fn an_unedited_workflow_of_an_earlier_version_is_updated() {
    let lab = Lab::new();
    let body = "name: loop-factory-run\n\non:\n  workflow_dispatch:";
    let digest = &hex::encode(Sha256::digest(body))[..16];
    lab.write(RUN, format!("{body}\n\n# loop-factory upgrades this file unless you edit it: {digest}\n"));
    lab.run("adapters install github").ok();
    assert_holds(lab.read(RUN), "apt-get update");
}

#[test]
fn no_workflow_has_a_retired_runner_an_action_on_node_20_a_stale_package_list_or_an_undocumented_secret() {
    // The first major version of each that runs on Node 24.
    let on_node_24 = [("checkout", 5), ("upload-artifact", 6), ("download-artifact", 7), ("setup-python", 6)];
    let lab = project_with(&[("tests/test_a.py", "")]);
    let own = env!("CARGO_MANIFEST_DIR");
    let docs = lab.sh(&format!("cat {own}/docs/*.md")).ok().stdout;
    let files = lab.sh(&format!("ls .github/workflows/* {own}/.github/workflows/* {own}/action.yml")).ok().stdout;
    for (path, text) in files.lines().map(|path| (path, lab.read(path))) {
        assert!(!text.contains("ubuntu-22.04"), "{path}");
        if let Some((before, after)) = text.split_once("apt-get install") {
            assert!(before.contains("apt-get update") && after.contains("unprivileged_userns=0"), "{path}");
        }
        for used in text.lines().filter_map(|line| Some(line.split_once("uses: actions/")?.1)) {
            let (_, first) = on_node_24.iter().find(|(name, _)| used.starts_with(name)).unwrap();
            let major: u32 = used.split_once("# v").unwrap().1.split('.').next().unwrap().parse().unwrap();
            assert!(major >= *first, "{path}: {used}");
        }
        for rest in text.split("LOOP_FACTORY_").skip(1).filter(|_| !path.starts_with(own)) {
            let name: String = rest.chars().take_while(char::is_ascii_uppercase).collect();
            assert!(docs.contains(&format!("`LOOP_FACTORY_{name}`")), "{path}: LOOP_FACTORY_{name}");
        }
    }
    assert_holds(lab.read(".github/workflows/codex-review.yml"), "allow-bots: true");
}
