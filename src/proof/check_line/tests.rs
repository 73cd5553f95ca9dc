use super::{CheckLine, all_runners};
use crate::host::fs;
use crate::proof::Suite;
use crate::proof::check_steps::steps_of;

fn line_among<'a>(text: &'a str, files: &[(&str, &str)]) -> CheckLine<'a> {
    let project = tempfile::tempdir().unwrap();
    for (path, content) in files {
        fs::write_nofollow(project.path(), path, content).unwrap();
    }
    CheckLine::new(text).with_steps(steps_of(text, project.path()))
}

/// What a failure of this runner keeps from running, and the line that goes on.
fn unrun(runner: &str, text: &str, files: &[(&str, &str)]) -> Option<(String, Option<String>)> {
    let failed: Vec<_> = all_runners().filter(|one| one.name() == runner).collect();
    line_among(text, files).left_unrun(&failed).map(|unrun| (unrun.what, unrun.going_on))
}

#[test]
fn a_line_may_expect_its_tests_to_fail() {
    for text in [
        "! pytest",
        "cd a && ! npm test",
        "pytest; test $? = 1",
        "pytest; [ $? -ne 0 ]",
        "pytest || code=$?; [ \"$code\" -eq 1 ]",
        "pytest && exit 1; true",
        "if pytest; then echo passed; exit 1; fi",
        "pytest | grep '1 failed'",
        "sh negates.sh",
    ] {
        assert!(line_among(text, &[("negates.sh", "! pytest fixtures\npytest")]).expects_failure(), "{text}");
    }
    for text in [
        "pytest",
        "pytest || true",
        "pytest; echo $?",
        "pytest | grep passed",
        "! grep -q TODO a.py && pytest",
        "if ! pytest; then echo red; fi",
        "pytest -k 'a != b'",
    ] {
        assert!(!line_among(text, &[]).expects_failure(), "{text}");
    }
}

#[test]
fn output_is_left_as_it_is_where_something_reads_it() {
    let files = [("package.json", r#"{"scripts": {"test": "jest", "count": "go test | wc -l"}}"#)];
    for text in [
        "go test | grep ok",
        "test -z \"$(go test)\"",
        "npm test > log",
        "npm run count",
        "tox | tail",
        "go test | tee log | wc",
    ] {
        assert!(line_among(text, &files).reads_output(), "{text}");
    }
    for text in [
        "go test 2>&1",
        "go test | tee log",
        "npm test",
        "test -z \"$(gofmt -l .)\" && go test",
        "go test $(go list ./...)",
    ] {
        assert!(!line_among(text, &files).reads_output(), "{text}");
    }
}

#[test]
fn what_failed_tests_keep_from_running_is_found_also_in_scripts() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "jest", "all": "jest && eslint .", "lint": "eslint ."}}"#),
        ("Makefile", "lint:\n\truff check\ncheck: test lint\nfirst: lint test\ntest:\n\tpytest\n"),
        ("ci.sh", "set -e\npytest\nmypy .\necho done"),
    ];
    let going_on = |what: &str, line: &str| Some((what.to_owned(), Some(line.to_owned())));
    assert_eq!(
        unrun("pytest", "uv run pytest -q && ruff check", &files),
        going_on("`ruff check`", "uv run pytest -q || true && ruff check")
    );
    assert_eq!(
        unrun("jest", "npm test && npm run lint", &files),
        going_on("`eslint .`", "npm test || true && npm run lint")
    );
    assert_eq!(unrun("pytest", "tox && mypy", &files), going_on("`mypy`", "tox || true && mypy"));
    assert_eq!(unrun("jest", "npm run all", &files), Some(("`eslint .`".into(), None)));
    assert_eq!(unrun("pytest", "sh ci.sh", &files), Some(("`mypy .`".into(), None)));
    assert_eq!(unrun("pytest", "make check", &files), Some(("`ruff check`".into(), None)));
    assert_eq!(unrun("pytest", "make first", &files), None);
    assert_eq!(unrun("maven", "mvn verify", &files), Some(("the rest of `mvn verify`".into(), None)));
    for (runner, text) in
        [("pytest", "ruff check && pytest | tee log && echo done"), ("jest", "cargo test && npm test")]
    {
        assert_eq!(unrun(runner, text, &files), None, "{text}");
    }
}

#[test]
fn an_option_that_picks_tests_makes_another_check() {
    for own in ["go test -run=TestX ./...", "go test -run TestX ./...", "go test --grep=x ./...", "go test -kx ./..."] {
        assert!(!Suite::same_tests("go test ./...", own), "{own}");
    }
    assert!(Suite::same_tests("go test ./...", "go test -race -count=1 ./..."));
}
