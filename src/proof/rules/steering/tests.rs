use crate::proof::rules::in_memory::{kinds, with_review};

#[test]
fn a_script_is_flagged_when_it_judges_and_not_when_it_is_judged() {
    let package = r#"{"scripts": {"test": "sh run.sh"}}"#;
    let before = [
        ("run.sh", "old"),
        ("Makefile", "test:\n\t@./scripts/go\n"),
        ("scripts/go", "old"),
        ("package.json", package),
        ("web/run.sh", "old"),
    ];
    for (check, path, expected) in [
        ("sh run.sh", "run.sh", "check-script"),
        ("A=1 timeout 5 ./run.sh 2>&1 && true", "run.sh", "check-script"),
        ("bash -c 'cd web && sh -e run.sh'", "web/run.sh", "check-script"),
        ("sh run.sh | tee log", "run.sh", "check-script"),
        ("npm test", "run.sh", "check-script"),
        ("make test", "Makefile", "check-script"),
        ("make test", "GNUmakefile", "check-script"),
        ("make test", "scripts/go", "check-script"),
        ("sh new.sh", "new.sh", "check-script"),
        ("sh tests/new.sh", "tests/new.sh", ""),
        ("sh run.sh | grep -q hi", "run.sh", ""),
        ("test \"$(sh run.sh \"a b\")\" = hi", "run.sh", ""),
        ("sh run.sh > out && grep hi out", "run.sh", ""),
        ("grep -q new run.sh", "run.sh", ""),
        ("cargo build", "Makefile", ""),
    ] {
        assert_eq!(kinds(check, &before, &[(path, "new")]), expected, "{check}");
    }
    assert!(with_review("sh run.sh", &before, &[("run.sh", "new")], &["./run.sh"], |review| review.flags()).is_empty());
    assert!(!with_review("sh run.sh", &before, &[("run.sh", "new")], &["*.sh"], |review| review.flags()).is_empty());
}

#[test]
fn dependencies_raise_nothing_and_settings_do() {
    let before = [
        ("Cargo.toml", "[package]\nname = 'a'\n"),
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("pyproject.toml", "[project]\n"),
    ];
    for (path, text, expected) in [
        ("Cargo.toml", "[package]\nname = 'a'\n[dev-dependencies]\nb = '1'\n[[test]]\nname = 'new'\n", ""),
        ("Cargo.toml", "[package]\nname = 'a'\n[lib]\ntest = false\n", "runner-settings"),
        ("Cargo.toml", "[package]\nname = 'a'\n[[test]]\nname = 'old'\nharness = false\n", "runner-settings"),
        ("package.json", r#"{"scripts": {"test": "jest", "docs": "x"}, "dependencies": {"b": "1"}}"#, ""),
        ("package.json", r#"{"scripts": {"test": "true"}}"#, "check-script"),
        ("package.json", r#"{"scripts": {"test": "jest", "pretest": "x"}}"#, "check-script"),
        ("package.json", r#"{"scripts": {"test": "jest"}, "jest": {}}"#, "runner-settings"),
        ("pyproject.toml", "[project]\ndependencies = ['b']\n", ""),
        ("pyproject.toml", "[project]\n[tool.pytest.ini_options]\naddopts = '-k x'\n", "runner-settings"),
        ("tests/conftest.py", "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n", ""),
        ("conftest.py", "collect_ignore = ['tests']\n", "runner-settings"),
        ("pytest.py", "pass", "runner-settings"),
        (".cargo/config.toml", "x", "runner-settings"),
        (".github/workflows/ci.yml", "x", "ci-settings"),
        ("web/CLAUDE.md", "x", "agent-settings"),
        ("src/config.js", "key = 'hunter2'", "secret"),
    ] {
        assert_eq!(kinds("npm test", &before, &[(path, text)]), expected, "{path}: {text}");
    }
}
