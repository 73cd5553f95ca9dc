//! A Node project with the real husky, lint-staged, ESLint, Prettier and commitlint.

use serde_json::json;

use crate::lab::Lab;
use crate::run_lab::assert_holds;

const PACKAGE: &str = r#"{
  "type": "module",
  "scripts": {
    "test": "node --test",
    "lint": "eslint .",
    "format": "prettier --write ."
  },
  "lint-staged": {
    "*.js": "prettier --write"
  }
}
"#;
/// Its first try at `one` has an unused variable, and is not formatted.
const AGENT: &str = r#"
case $S.$N in
  one.1) echo "var unused=1;export function $S(){return '$S'}" ;;
  *) printf 'export function %s() {\n  return "%s";\n}\n' $S $S ;;
esac > $S.js
printf 'import assert from "node:assert";\nimport test from "node:test";\nimport { %s } from "./%s.js";\n\n' $S $S > $S.test.js
printf 'test("%s", () => assert.equal(%s(), "%s"));\n' $S $S $S >> $S.test.js
"#;

fn node_project() -> Lab {
    let packages = super::installed().join("commit-tools/node_modules");
    let lab = Lab::bare().in_sandbox("bubblewrap");
    lab.tools("node npm npx").policy("", &format!("read = ['{}']", packages.display()));
    lab.write("package.json", PACKAGE).write(".gitignore", "node_modules\n").write(".prettierrc", "{}\n");
    lab.write("eslint.config.js", "export default [{ rules: { \"no-unused-vars\": \"error\" } }];\n");
    lab.write("commitlint.config.js", "export default { extends: [\"@commitlint/config-conventional\"] };\n");
    lab.write(".husky/pre-commit", "lint-staged\n").write(".husky/commit-msg", "commitlint --edit \"$1\"\n");
    let install = format!("ln -s {} node_modules", packages.display());
    lab.sh(&format!("git init -q && {install} && node_modules/.bin/husky")).ok();
    lab.run("init").ok();
    lab.edit("factory/factory.toml", "# setup = \"\"", &format!("setup = '{install}'\nproof.probes = 1"));
    lab
}

#[test]
#[ignore = "needs bubblewrap and the runners that .ci/runners installs"]
fn three_accepted_specs_leave_eslint_prettier_and_commitlint_passing() {
    let lab = node_project();
    let long = "and so on ".repeat(12);
    let titles =
        [("one", "Add One".to_owned()), ("two", "API for two.".into()), ("three", format!("Fix three {long}"))];
    for (id, title) in &titles {
        let path = format!("factory/specs/inbox/{id}.md");
        lab.spec(id, &format!("verification: node --test {id}.test.js")).edit(&path, &format!("Title of {id}"), title);
        lab.edit(&path, "It works", &format!("It works {long}"));
    }
    lab.git("add -A && git commit -qnm 'chore: start'");
    let start = lab.head();

    for (id, _) in &titles {
        let run = lab.run_with(id, AGENT).ends("proven", 0);
        assert_eq!(run["flags"], json!([]));
        lab.run(&format!("accept {id}")).ok();
    }
    assert_eq!(lab.calls(), ["one", "one", "two", "three"]);
    for fault in ["no-unused-vars", "[warn] one.js", "the hook rewrites these files"] {
        assert_holds(lab.shared("one.2"), fault);
    }

    lab.sh(&format!("PATH=node_modules/.bin:$PATH; eslint . && prettier --check . && commitlint --from {start}")).ok();
    assert_eq!(lab.git(&format!("log --format=%s {start}..HEAD~")), "feat: `API` for two\nfeat: add One");
    let listed =
        format!("diff --name-only {start} HEAD | git check-attr --stdin linguist-generated | grep -v ': set$'");
    let unmarked = lab.git(&format!("{listed} | cut -d: -f1 | grep -v '^factory/specs/'"));
    assert_eq!(unmarked, "one.js\none.test.js\nthree.js\nthree.test.js\ntwo.js\ntwo.test.js");
    assert_eq!(lab.git("status --porcelain"), "");
}
