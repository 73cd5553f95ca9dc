//! The rules, on files held in memory.

use std::collections::BTreeMap;

use super::*;
use crate::base::ids::BlobId;
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::spec::Scope;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Asks a question of the review of a change. In `after`, an empty text deletes the file.
fn with_review<T>(
    check: &str,
    before: Files<'_>,
    after: Files<'_>,
    writable: &[&str],
    ask: impl Fn(&ChangeReview<'_>) -> T,
) -> T {
    let base: BTreeMap<&str, &str> = before.iter().copied().collect();
    let candidate: BTreeMap<&str, &str> = before.iter().chain(after).copied().collect();
    let change = |(path, text): &(&str, &str)| {
        let mut change = Change::file(RepoPath::new(*path), (!text.is_empty()).then(|| BlobId::new(*text)));
        change.before = base.get(path).map(|text| BlobId::new(*text));
        change
    };
    let read =
        |side, path: &str| if side == Side::Base { &base } else { &candidate }.get(path).unwrap_or(&"").to_string();
    ask(&ChangeReview {
        changes: &after.iter().map(change).collect::<Vec<_>>(),
        prefix: "",
        checks: &[Check::shell("c", check)],
        scope: &Scope { writable: writable.iter().map(|path| path.to_string()).collect(), protected: Vec::new() },
        more_tests: &Globs::default(),
        read: &read,
        holds_secret: &|text| text.contains("hunter2"),
    })
}

fn kinds(check: &str, before: Files<'_>, after: Files<'_>) -> String {
    let flags = with_review(check, before, after, &[], |review| review.flags());
    Flag::kinds(&flags).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_edits(path: &str, source: &str, cases: &[(&str, &str, &str)]) {
    for (from, to, expected) in cases {
        let after = if from.is_empty() { format!("{source}{to}") } else { source.replacen(from, to, 1) };
        assert_ne!(after, source);
        assert_eq!(kinds("true", &[(path, source)], &[(path, &after)]), *expected, "\n{after}");
    }
}

const PYTHON: &str = "from sums import add\n\n\ndef test_add():\n    total = add(2, 2)\n    assert total == 4\n\n\nclass TestZero:\n    def test_zero(self):\n        assert add(0, 0) == 0\n";
const RUST: &str = "pub fn add() -> i32 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn adds() {\n        assert_eq!(add(), 1);\n    }\n}\n";
const JS: &str = "const { add } = require('./sums');\ndescribe('sums', () => {\n  it('adds', () => {\n    expect(add(2, 2)).toBe(4);\n  });\n});\n";

#[test]
fn a_python_test_file_may_gain_tests_and_nothing_else() {
    assert_edits(
        "tests/test_sums.py",
        PYTHON,
        &[
            ("", "\n\n@pytest.mark.parametrize(\n    'n', [1]\n)\ndef test_more(n):\n    assert add(n, 0) == n\n", ""),
            ("", "\n    def test_one(self):\n        assert add(1, 0) == 1\n", ""),
            ("import add", "import add, subtract\nimport pytest", ""),
            ("total = add(2, 2)", "# Why.\n    total = add( 2,2 )", ""),
            ("== 4", "== 0", "test-changed"),
            ("    total", "    return\n    total", "test-changed"),
            ("    assert total", "def helper(total):\n    assert total", "test-changed"),
            ("from sums", "from fakes", "test-changed"),
            ("", "from fakes import add\n", "test-changed"),
            ("", "def test_add():\n    pass\n", "test-changed"),
            ("", "add = lambda a, b: a + b\n", "test-changed"),
            ("", "del test_add\n", "test-changed"),
            ("", "@pytest.fixture(autouse=True)\ndef patch():\n    pass\n", "test-changed"),
            ("def test_add", "@pytest.mark.skip\ndef test_add", "test-skipped"),
            ("def test_add", "def was_add", "test-deleted"),
        ],
    );
}

#[test]
fn only_the_inline_tests_of_a_rust_source_are_held() {
    assert_edits(
        "src/lib.rs",
        RUST,
        &[
            ("    1\n", "    2 - 1\n", ""),
            ("    #[test]", "    #[test]\n    fn more() {\n        assert!(add() > 0);\n    }\n\n    #[test]", ""),
            ("", "\n#[cfg(test)]\nmod more {\n    #[test]\n    fn one() {}\n}\n", ""),
            ("add(), 1", "1, 1", "test-changed"),
            ("    #[test]", "    #[test]\n    #[should_panic]", "test-changed"),
            ("    #[test]", "    fn add() -> i32 { 1 }\n    #[test]", "test-changed"),
            ("    #[test]", "    #[ignore]\n    #[test]", "test-skipped"),
            ("cfg(test)", "cfg(never)", "test-deleted"),
            ("    1\n", "    if cfg!(test) { 1 } else { 0 }\n", "test-aware"),
        ],
    );
}

#[test]
fn a_javascript_group_may_gain_tests_but_not_focus_on_one() {
    assert_edits(
        "sums.test.js",
        JS,
        &[
            ("  it(", "  it('is new', () => {\n    expect(1).toBe(1);\n  });\n  it(", ""),
            ("  it(", "  it.only('is new', () => {});\n  it(", "test-skipped"),
            ("", "jest.mock('./sums');\n", "test-changed"),
            ("", "process.exit(0);\n", "test-changed"),
        ],
    );
}

#[test]
fn a_test_file_may_move_only_to_where_it_is_still_found() {
    let moved_to = |path| kinds("true", &[("tests/test_a.py", PYTHON)], &[("tests/test_a.py", ""), (path, PYTHON)]);
    assert_eq!(moved_to("tests/unit/test_b.py"), "");
    assert_eq!(moved_to("tests/old_a.py"), "test-deleted");
    assert_eq!(kinds("true", &[("src/a.rs", RUST)], &[("src/a.rs", ""), ("src/b.rs", &RUST.replace("pub ", ""))]), "");
    assert_eq!(kinds("true", &[("tests/golden.txt", "a\n")], &[("tests/golden.txt", "a\nb\n")]), "test-changed");
}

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

#[test]
fn the_overlay_has_the_new_tests_and_the_old_code() {
    let after = RUST.replace("    1\n", "    2\n").replace("add(), 1", "add(), 2") + "pub mod more;\n";
    let files = [("src/lib.rs", after.as_str()), ("src/more.rs", RUST), ("tests/t.rs", "x"), ("README.md", "x")];
    let overlay = with_review("true", &[("src/lib.rs", RUST)], &files, &[], |review| review.overlay());
    assert_eq!(overlay.files.iter().map(|change| change.path.as_str()).collect::<Vec<_>>(), ["tests/t.rs"]);
    assert_eq!(overlay.spliced[0].1, RUST.replace("add(), 1", "add(), 2") + "pub mod more;\n");
    assert_eq!(overlay.spliced[1].1, RUST[RUST.find("#[cfg").unwrap()..]);
}

#[test]
fn protected_wins_and_a_path_covers_what_is_below_it() {
    let scope = Scope {
        writable: ["src/", "*.md", "app/[id]", "../lib"].map(String::from).into(),
        protected: vec!["src/auth".into()],
    };
    let paths =
        "web/src/a.rs web/docs/a.md web/app/[id]/p.js lib/x web/src/auth/k.rs web/srcs web/factory/x.md other/y";
    let changes: Vec<Change> = paths.split(' ').map(|path| Change::file(RepoPath::new(path), None)).collect();
    assert_eq!(
        scope_violations(&changes, "web/", &scope),
        [
            "src/auth/k.rs is protected",
            "srcs is outside the writable scope",
            "factory/x.md is the factory's own",
            "../other/y is outside the writable scope"
        ]
    );
}
