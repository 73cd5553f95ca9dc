use super::*;
use crate::host::fs;

type Files<'a> = &'a [(&'a str, &'a str)];

fn detect(files: Files<'_>) -> Conventions {
    let scratch = tempfile::tempdir().unwrap();
    Repository::init(scratch.path()).unwrap();
    for (name, text) in files {
        fs::write(&scratch.path().join(name), text).unwrap();
    }
    Conventions::detect(scratch.path())
}

#[test]
fn package_scripts_that_check_are_taken_and_those_that_write_are_not() {
    let package = r#"{"scripts": {"lint": "npm run lint:js", "lint:js": "eslint .", "lint:fix": "eslint --fix .",
        "format": "prettier --write .", "format:check": "prettier -c .", "fmt": "node tidy.js",
        "typecheck": "tsc --noEmit", "build": "tsc", "test": "node --test"}}"#;
    let found = detect(&[("package.json", package), ("eslint.config.js", ""), ("pnpm-lock.yaml", "")]);
    assert_eq!(found.lint, ["pnpm run lint", "pnpm run typecheck", "pnpm run format:check"]);
}

#[test]
fn a_tool_whose_only_script_writes_gets_its_checking_form_on_the_same_files() {
    let package = "\u{feff}{\r\n\"scripts\": {\"lint\": \"eslint src --fix\", \"format\": \"prettier -w 'src/**/*.ts'\"},\r\n\
        \"devDependencies\": {\"eslint\": \"9\", \"prettier\": \"3\", \"typescript\": \"5\"}}";
    let found = detect(&[("package.json", package), ("eslint.config.js", ""), ("tsconfig.json", "{}")]);
    let lines = ["eslint src", "prettier --check 'src/**/*.ts'", "tsc --noEmit"];
    assert_eq!(found.lint, lines.map(|line| format!("npx --no-install {line}")));
}

#[test]
fn a_tool_counts_only_where_the_project_sets_it_up() {
    let workflow = ".github/workflows/ci.yml";
    let cases: [(Files<'_>, &[&str]); 9] = [
        (&[("package.json", r#"{"devDependencies": {"eslint": "9", "prettier": "3"}}"#)], &[]),
        (&[("pyproject.toml", "[project]\nname = 'a'")], &[]),
        (&[("Cargo.toml", "[package]")], &[]),
        (
            &[("pyproject.toml", "[tool.ruff.format]\n[tool.mypy]\nfiles = ['a']"), ("uv.lock", "")],
            &["uv run ruff check --no-fix .", "uv run ruff format --check .", "uv run mypy"],
        ),
        (&[("pyproject.toml", "[tool.black]"), ("mypy.ini", "[mypy]")], &["black --check .", "mypy ."]),
        (
            &[("Cargo.toml", ""), ("rustfmt.toml", ""), (workflow, "run: cargo clippy")],
            &["cargo fmt --all --check", "cargo clippy --workspace --all-targets -- -D warnings"],
        ),
        (&[("go.mod", "module a")], &["! gofmt -l . | grep .", "go vet ./..."]),
        (
            &[("go.mod", "module a"), ("Makefile", "fmt:\n\tgo fmt ./...\nlint:\n\tgo vet ./...\nLINT := 1\n")],
            &["make lint", "! gofmt -l . | grep ."],
        ),
        (&[("Makefile", "lint: format\n\truff check .\nformat:\n\tblack .\n")], &[]),
    ];
    for (files, lines) in cases {
        assert_eq!(detect(files).lint, lines, "{files:?}");
    }
}

#[test]
fn each_hook_manager_gives_a_line_that_needs_no_installed_hook() {
    for (name, text, hook, message_check) in [
        (".husky/pre-commit", "npm test", Some("PATH=node_modules/.bin:$PATH sh -e .husky/pre-commit"), None),
        ("lefthook.yml", "commit-msg:\n  jobs: []", None, Some("lefthook run commit-msg \"$1\"")),
        (".pre-commit-config.yaml", "repos: []", Some("pre-commit run"), None),
        (".lintstagedrc.json", "{}", Some("npx --no-install lint-staged"), None),
        (".githooks/commit-msg", "", None, Some("./.githooks/commit-msg \"$1\"")),
        (".git/hooks/pre-commit", "", Some("./.git/hooks/pre-commit"), None),
        (".git/hooks/pre-commit.sample", "", None, None),
        (".commitlintrc.json", "{}", None, Some("npx --no-install commitlint --edit \"$1\"")),
    ] {
        let found = detect(&[(name, text)]).commit;
        assert_eq!((found.hook(), found.message_check()), (hook, message_check), "{name}");
    }
}

#[test]
fn commitlint_s_limits_are_read_from_each_of_its_formats() {
    for (name, text, longest) in [
        ("commitlint.config.js", "export default {extends: ['@commitlint/config-conventional']}", 100),
        (
            "commitlint.config.js",
            "extends: ['config-conventional'], rules: {'header-max-length': [2, 'always', 60]}",
            60,
        ),
        (
            ".commitlintrc.yml",
            "extends: conventional\r\nrules:\r\n  body-max-line-length:\r\n    - 2\r\n    - always\r\n    - 80",
            80,
        ),
        (".commitlintrc", r#"{"extends": "conventional", "rules": {"header-max-length": [2, "always", 120]}}"#, 100),
        (".commitlintrc", r#"{"extends": "conventional", "rules": {"header-max-length": [0, "always", 20]}}"#, 100),
        ("package.json", r#"{"commitlint": {"extends": ["@commitlint/config-angular"]}}"#, 72),
    ] {
        let found = detect(&[(name, text)]).commit;
        assert_eq!((found.convention, found.longest_line()), (Convention::Conventional, Some(longest)), "{text}");
    }
}
