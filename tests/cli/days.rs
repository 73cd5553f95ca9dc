//! Three real days, end to end: a quick fix, an overnight chain, and an imperfect repository.

use serde_json::json;

use crate::grill::SIX_ANSWERS;
use crate::lab::{Lab, column};
use crate::real_projects::{cargo_project, initialised};
use crate::run_lab::assert_holds;

#[test]
fn a_quick_fix_on_a_cargo_project_that_never_ran_init_ends_in_a_proven_commit() {
    let lab = cargo_project();
    lab.git("rm -rq factory && git commit -qm 'no factory'");
    let line = "--new 'Two and two make four' --verify 'cargo test four' --accept";
    lab.run(&format!("CLAUDECODE=1 run {line}")).exits(3).says("only a human");
    assert!(!lab.exists("factory"));

    let inline = "#[cfg(test)]\\nmod tests {\\n    #[test]\\n    fn four() {\\n        assert_eq!(super::add(2, 2), 4);\\n    }\\n}\\n";
    let run = lab
        .run_with(line, &format!("sed -i 's/a - b/a + b/' src/lib.rs; printf '{inline}' >> src/lib.rs"))
        .ends("proven", 0);
    assert_eq!((&run["proof"], &run["flags"], &run["commit"]), (&json!("overlay-red"), &json!([]), &json!(lab.head())));
    assert_eq!(
        (lab.git("status --porcelain"), lab.git("log -1 --format=%s")),
        (String::new(), "Two and two make four".into())
    );
    let spec = lab.json("show two");
    assert_eq!(
        (&spec["criteria"], &spec["risk"], &spec["waivers"][0]["guard"]),
        (&json!(["Two and two make four"]), &json!("low"), &json!("grilled"))
    );
    lab.run("check --strict --base HEAD^").ok();
}

#[test]
#[ignore = "needs pnpm and bubblewrap"]
fn six_dependent_specs_overnight_on_a_pnpm_workspace() {
    let lab = Lab::bare().in_sandbox("bubblewrap");
    lab.tools("node pnpm").write(".gitignore", "node_modules\n").write("package.json", r#"{"private": true}"#);
    lab.write("pnpm-workspace.yaml", "packages: [packages/*]\n");
    for (name, needs) in [("core", json!({})), ("app", json!({"core": "workspace:*"}))] {
        lab.write(
            &format!("packages/{name}/package.json"),
            json!({"name": name, "scripts": {"test": "node --test"}, "dependencies": needs}).to_string(),
        );
        lab.write(&format!("packages/{name}/load.test.js"), "require('node:test')('loads', () => {});\n");
    }
    lab.sh("pnpm install --offline").ok();
    let lab = initialised(lab);
    assert_holds(lab.read("factory/factory.toml"), "setup = \"pnpm install --frozen-lockfile\"");

    // Each spec adds a module to `core` that loads those below it, and a test in `app`, which reaches it by the workspace link.
    let chain = [("s1", ""), ("s2", "s1"), ("s3", "s2"), ("s4", "s2"), ("s5", "s3 s4"), ("s6", "s5")];
    for (id, after) in chain {
        let flags: String = after.split_whitespace().map(|lower| format!(" --after {lower}")).collect();
        let reuse = if id == "s1" { "" } else { "--grill-from s1" };
        lab.run(&format!("new {id} --risk low --criterion Loads --verify 'pnpm --filter app exec node --test {id}.test.js' {reuse}{flags}")).ok();
        lab.write(&format!("../shared/after-{id}"), after);
        if id == "s1" {
            lab.run(&format!("grill s1 {SIX_ANSWERS}")).ok();
        }
    }
    let script = r#"for lower in $(cat $SHARED/after-$S); do echo "require('./$lower');"; done > packages/core/$S.js
        echo "exports.name = () => '$S';" >> packages/core/$S.js
        echo "require('node:test')('$S', () => { require('assert').equal(require('core/$S').name(), '$S'); });" > packages/app/$S.test.js"#;
    let runs = lab.run_with("--all --stack --jobs 2", script).outcomes(&["proven"; 6], 0);
    assert!(runs.as_array().unwrap().iter().all(|run| run["flags"] == json!([])), "{runs:#}");

    lab.run("diff s2").ok().says("+require('./s1');");
    lab.run("try s2 -- sh -c 'echo \"// By hand.\" >> packages/core/s2.js && pnpm -r test'").ok();
    assert_eq!(column(&lab.run("verify s2 --json").outcomes(&["proven"; 5], 0), "id"), ["s2", "s3", "s4", "s5", "s6"]);
    lab.run("archive --accepted --through s6").ok();
    assert_eq!((lab.git("log -6 --reverse --format=%s"), lab.calls().len()), ("s1\ns2\ns3\ns4\ns5\ns6".into(), 6));
    assert_holds(lab.git("show HEAD~4"), "Edited-by: Test");
    assert_eq!(lab.git("status --porcelain"), "");
    lab.sh("pnpm -r test").ok();
}

#[test]
#[ignore = "needs uv, a Python registry and bubblewrap"]
fn an_imperfect_uv_project_with_a_failing_test_and_a_flaky_one() {
    let mut lab = Lab::bare().in_sandbox("bubblewrap");
    lab.env.extend(
        std::env::vars().filter(|(name, _)| name.starts_with("SSL_CERT_") || name.to_uppercase().ends_with("_PROXY")),
    );
    lab.tools("uv").sh("ln -s /usr/bin/python3 ../bin/python3").ok();
    let project =
        "[project]\nname = 'sums'\nversion = '1'\nrequires-python = '>=3.9'\n[dependency-groups]\ndev = ['pytest']\n";
    lab.write(
        "pyproject.toml",
        format!("{project}[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n"),
    );
    lab.write(".gitignore", ".venv\n__pycache__\n").write("src/sums/__init__.py", "def add(a, b):\n    return a - b\n");
    let flaky = "def test_flaky():\n    mark = pathlib.Path(os.environ['SHARED'], 'flake')\n    if mark.exists():\n        mark.unlink()\n        assert False\n";
    lab.write(
        "tests/test_old.py",
        format!("import os\nimport pathlib\n\n\ndef test_broken():\n    assert False\n\n\n{flaky}"),
    );
    // The user's own environment has an editable install of their checkout, and is active.
    lab.sh("uv sync").ok();
    let venv = lab.repo.join(".venv").display().to_string();
    let path = format!("{venv}/bin:{}", lab.env["PATH"]);
    let lab = initialised(lab.with_env("VIRTUAL_ENV", &venv).with_env("PATH", &path));
    lab.spec("add", "verification: uv run pytest tests/test_add.py")
        .spec("double", "verification: uv run pytest tests/test_double.py");

    let script = r#"printf 'import sums\n\n\ndef test_it():\n    assert sums.%s\n' "$(cat $SHARED/wanted-$S)" > tests/test_$S.py
        if [ $S = add ]; then sed -i 's/a - b/a + b/' src/sums/__init__.py
        else printf '\n\ndef double(a):\n    return 2 * a\n' >> src/sums/__init__.py; touch $SHARED/flake; fi"#;
    lab.write("../shared/wanted-add", "add(2, 2) == 4").write("../shared/wanted-double", "double(2) == 4");
    assert_holds(&lab.run_with("add", script).ends("refused", 3)["reason"], "test_broken");
    lab.write("../shared/flake", "");
    assert_eq!(
        (lab.json("baseline")["known_failures"].clone(), lab.calls().len()),
        (json!(["tests/test_old.py::test_broken"]), 0)
    );
    lab.run("doctor --rehearse").ok();

    let runs = lab.run_with("--all --accept", script).outcomes(&["proven"; 2], 0);
    assert_eq!((&runs[0]["accepted"], &runs[0]["proof"]), (&json!(true), &json!("overlay-red")), "{runs:#}");
    assert_eq!(
        (&runs[1]["accepted"], &runs[1]["flags"], &runs[1]["iterations"]),
        (&json!(false), &json!(["flaky"]), &json!(1))
    );
}
