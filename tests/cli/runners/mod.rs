//! The real test runners, through the real binary. `.ci/runners` installs them.

mod asking;
mod caches;
mod hollow;
mod layouts;
mod machines;
mod no_settings;
mod projects;
mod python;
mod teammate;
mod verdicts;

use std::path::PathBuf;

use projects::Project;
use serde_json::{Value, json};

use crate::lab::Lab;

fn installed() -> PathBuf {
    std::env::var_os("LOOP_FACTORY_RUNNERS").expect("this test needs the folder that `.ci/runners` fills").into()
}

impl Lab {
    fn with_runners(self) -> Self {
        let [programs, python] = ["bin", "python/bin"].map(|folder| installed().join(folder));
        assert!(programs.is_dir(), "run `.ci/runners` first");
        let search_path = format!("{}:{}:{}", self.env["PATH"], programs.display(), python.display());
        self.with_env("PATH", &search_path)
    }

    /// The receipt of a spec's one check, run in the checkout.
    fn receipt_of(&self, check: &str) -> Value {
        let spec = crate::lab::spec_text("checked", &format!("verification: [{}]", json!(check)));
        self.write("factory/specs/active/checked.md", spec).run("verify checked --json").json()["receipts"][0].clone()
    }
}

/// How a check ended, and the failures that it names.
fn ending(receipt: &Value) -> (&str, Vec<&str>) {
    let failures = receipt["tally"]["failures"].as_array().into_iter().flatten();
    (receipt["outcome"].as_str().unwrap(), failures.map(|id| id.as_str().unwrap()).collect())
}

/// `baseline` records a failure, a new test proves a change beside it, and it excuses no test of its name elsewhere.
fn known_failures_and_witnesses(project: &Project) {
    let lab = project.lab();
    let [known, namesake, new] =
        [("a", "same"), ("b", "same"), ("c", "adds")].map(|(unit, name)| (project.id)(unit, name));
    assert_eq!(lab.json("baseline")["known_failures"], json!([known]));
    lab.commit();

    project.write_code(&lab, &[("one", 1), ("two", 2)]);
    project.write_test(&lab, "c", "adds", "two", 2);
    let judged = lab.json(&format!("prove --strict --verify '{}'", project.check));
    assert_eq!((&judged["witnesses"], &judged["flags"]), (&json!([{"test": new, "red": project.red}]), &json!([])));

    project.write_code(&lab, &[("one", 5), ("two", 2)]);
    assert_eq!(ending(&lab.receipt_of(project.check)), ("failed", vec![known.as_str(), namesake.as_str()]));
    assert_eq!(lab.git("status --porcelain -uall -- . ':!factory'").lines().count(), 2);
}

macro_rules! each_runner {
    ($($name:ident: $project:expr,)*) => {
        mod known_failures_and_witnesses_with {
            use super::projects::*;
            $(
                #[test]
                #[ignore = "needs the runners that .ci/runners installs"]
                fn $name() {
                    super::known_failures_and_witnesses(&$project);
                }
            )*
        }
    };
}

each_runner! {
    pytest: PYTEST,
    pytest_behind_make: Project { check: "make test", ..PYTEST },
    pytest_behind_uv: Project { check: "uv run --no-project --offline python -m pytest", ..PYTEST },
    pytest_on_several_cores: Project { check: "python -m pytest -q -n 2", ..PYTEST },
    pytest_with_no_hook: Project { check: "PYTHONPATH=. pytest -q", ..PYTEST },
    unittest: UNITTEST,
    jest_behind_npm: JEST,
    vitest: VITEST,
    vitest_projects: VITEST_PROJECTS,
    mocha: MOCHA,
    node: NODE,
    bun: BUN,
    nextest: NEXTEST,
    go: GO,
    maven: MAVEN,
    gradle: GRADLE,
    rspec: RSPEC,
    minitest_behind_rake: MINITEST,
    dotnet: DOTNET,
}

#[test]
fn known_failures_and_witnesses_with_a_quiet_cargo_test() {
    known_failures_and_witnesses(&projects::CARGO);
}
