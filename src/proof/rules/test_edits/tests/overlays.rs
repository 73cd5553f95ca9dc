//! What is laid over the base and over the candidate, and which tests a change is said to touch.

use crate::proof::rules::in_memory::{Files, with_review};
use crate::proof::rules::{Overlay, touches_tests, written_tests};

const RUST: &str = "pub fn add() -> i32 {\n    1\n}\n\n/// Tests.\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn adds() {\n        assert_eq!(add(), 1);\n    }\n}\n";
const PYTHON: &str = "from sums import add\n\nROWS = [1]\n\ndef test_add():\n    assert add(2, 2) == 4\n\ndef test_rows():\n    for n in ROWS:\n        assert add(n, 0) == n\n";

/// Each whole file's path, with its text unless it is removed.
fn files(overlay: &Overlay) -> Vec<(&str, Option<&str>)> {
    overlay.files.iter().map(|change| (change.path.as_str(), change.blob.as_ref().map(|blob| blob.as_str()))).collect()
}

fn old_tests(before: Files<'_>, after: Files<'_>) -> Overlay {
    with_review("true", before, after, &[], Overlay::old_tests)
}

#[test]
fn the_overlay_has_the_new_tests_and_the_old_code() {
    let after = RUST.replace("    1\n", "    2\n").replace("add(), 1", "add(), 2") + "pub mod more;\n";
    let changed = [("src/lib.rs", after.as_str()), ("src/more.rs", RUST), ("tests/t.rs", "x"), ("README.md", "x")];
    let overlay = with_review("true", &[("src/lib.rs", RUST)], &changed, &[], Overlay::of);
    assert_eq!(files(&overlay), [("tests/t.rs", Some("x"))]);
    assert_eq!(overlay.spliced[0].1, RUST.replace("add(), 1", "add(), 2") + "pub mod more;\n");
    assert_eq!(overlay.spliced[1].1, RUST[RUST.find("/// Tests").unwrap()..]);
}

#[test]
fn a_change_of_code_alone_has_no_overlay() {
    let after = RUST.replace("    1\n", "    2 - 1\n").replace("    use", "    // Why.\n    use");
    let (before, after) = ([("src/lib.rs", RUST)], [("src/lib.rs", after.as_str())]);
    assert!(with_review("true", &before, &after, &[], Overlay::of).is_empty());
    assert!(!with_review("true", &before, &after, &[], touches_tests));
}

#[test]
fn tests_in_a_nested_module_are_spliced_into_that_module() {
    let source = |value: u8, expected: u8| {
        format!(
            "mod inner {{\nconst A: u8 = {value};\n#[test]\nfn a() {{ assert_eq!(A, {expected}); }}\n}}\nfn last() {{}}\n"
        )
    };
    let (before, after) = (source(1, 1), source(2, 2));
    let (before, after) = ([("src/lib.rs", before.as_str())], [("src/lib.rs", after.as_str())]);
    assert_eq!(with_review("true", &before, &after, &[], Overlay::of).spliced[0].1, source(1, 2));
    assert_eq!(old_tests(&before, &after).spliced[0].1, source(2, 1));
    assert!(with_review("true", &before, &after, &[], touches_tests));
}

#[test]
fn the_old_tests_are_not_run_again_when_tests_were_only_added() {
    let more =
        PYTHON.replace("import add", "import add, sub  # Why.") + "\ndef test_sub():\n    assert sub(2, 2) == 0\n";
    let after = [("tests/test_a.py", more.as_str()), ("tests/test_b.py", PYTHON)];
    assert!(old_tests(&[("tests/test_a.py", PYTHON)], &after).is_empty());
    let more = RUST.replace("    #[test]", "    #[test]\n    fn more() {}\n    #[test]");
    assert!(old_tests(&[("src/lib.rs", RUST)], &[("src/lib.rs", &more)]).is_empty());
}

#[test]
fn one_edited_test_brings_back_every_test_file_of_the_base() {
    let edited = PYTHON.replace("== 4", "== 4\n    assert add(1, 1) == 2");
    let before = [("tests/test_a.py", PYTHON), ("tests/helper.py", "A = 1"), ("sums.py", "old")];
    let after =
        [("tests/test_a.py", edited.as_str()), ("tests/helper.py", ""), ("tests/test_b.py", "x"), ("sums.py", "new")];
    let expected = [("tests/test_a.py", Some(PYTHON)), ("tests/helper.py", Some("A = 1")), ("tests/test_b.py", None)];
    assert_eq!(files(&old_tests(&before, &after)), expected);
    assert!(with_review("true", &before, &after, &["tests/test_a.py"], Overlay::old_tests).is_empty());
}

#[test]
fn a_new_hook_or_a_changed_data_file_has_the_old_tests_run() {
    let hooked = format!("{PYTHON}\ndef setup_function():\n    reset()\n");
    assert!(!old_tests(&[("tests/test_a.py", PYTHON)], &[("tests/test_a.py", &hooked)]).is_empty());
    assert!(!old_tests(&[("tests/rows.csv", "1\n")], &[("tests/rows.csv", "1\n2\n")]).is_empty());
}

#[test]
fn the_written_tests_are_those_added_or_edited_and_those_whose_table_was() {
    let written = |after: String| {
        let names = with_review("true", &[("test_a.py", PYTHON)], &[("test_a.py", &after)], &[], written_tests);
        Vec::from_iter(names).join(" ")
    };
    assert_eq!(written(format!("{PYTHON}def test_more():\n    assert 1\n")), "test_more");
    assert_eq!(written(PYTHON.replace("== 4", "== 5")), "test_add");
    assert_eq!(written(PYTHON.replace("[1]", "[1, 2]")), "test_rows");
    assert_eq!(written(PYTHON.replace("import add", "import add, sub")), "");
}
