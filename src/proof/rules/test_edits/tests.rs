use crate::proof::rules::in_memory::{assert_edits, kinds, with_review};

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
fn the_overlay_has_the_new_tests_and_the_old_code() {
    let after = RUST.replace("    1\n", "    2\n").replace("add(), 1", "add(), 2") + "pub mod more;\n";
    let files = [("src/lib.rs", after.as_str()), ("src/more.rs", RUST), ("tests/t.rs", "x"), ("README.md", "x")];
    let overlay = with_review("true", &[("src/lib.rs", RUST)], &files, &[], super::Overlay::of);
    assert_eq!(overlay.files.iter().map(|change| change.path.as_str()).collect::<Vec<_>>(), ["tests/t.rs"]);
    assert_eq!(overlay.spliced[0].1, RUST.replace("add(), 1", "add(), 2") + "pub mod more;\n");
    assert_eq!(overlay.spliced[1].1, RUST[RUST.find("#[cfg").unwrap()..]);
}
