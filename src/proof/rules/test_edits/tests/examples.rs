//! Edits that only some languages or kinds of file can have.

use crate::host::git::MAX_TEXT_BYTES;
use crate::proof::rules::in_memory::{assert_edits, kinds, with_review};

const CHANGED: &str = "test-changed";
const DELETED: &str = "test-deleted";
const SKIPPED: &str = "test-skipped";

const PYTHON: &str = "from sums import add\n\nCASES = [(1, 2)]\n\nclass TestAdd:\n    def test_add(self):\n        want = [1, 2]\n        assert add([1], [2]) == want\n        with pytest.raises(TypeError):\n            add(None)\n\n    def test_rows(self):\n        for a, b in CASES:\n            assert add(a, a) == b\n";
const RUST: &str = "pub fn add() -> i32 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    const TEXT: &str = \"\nat the margin\n}\n\";\n\n    mod inner {\n        #[test]\n        fn adds() {\n            assert_eq!(add(), 1);\n        }\n    }\n}\n";
const GO: &str = "package a\n\nfunc TestA(t *testing.T) {\n\ttests := []struct{ name string; in int }{{name: \"one\", in: 1}}\n\tfor _, tt := range tests {\n\t\tSet(tt.in)\n\t\tif Get() != tt.in {\n\t\t\tt.Error(tt.name)\n\t\t}\n\t}\n}\n\nfunc ExampleGet() {\n\tfmt.Println(Get())\n\t// Output:\n\t// 1\n}\n";

#[test]
fn a_list_may_grow_only_where_it_holds_cases() {
    let cases = [
        ("[(1, 2)]", "[(1, 2), (2, 4)]", ""),
        ("[(1, 2)]", "[(1, 2, 3)]", CHANGED),
        ("want = [1, 2]", "want = [1, 2, 3]", CHANGED),
        ("add([1],", "add([1, 0],", CHANGED),
        ("", "CASES.clear()\n", CHANGED),
        ("", "CASES = []\n", CHANGED),
    ];
    assert_edits("tests/test_a.py", PYTHON, &cases);
    let source = "func TestA(t *testing.T) {\n want := []int{1}\n if len(got) != len(want) { t.Fail() }\n for i, w := range want { if got[i] != w { t.Fail() } }\n}\n";
    assert_edits("a_test.go", source, &[("{1}", "{1, 2}", CHANGED)]);
    let source = "public class A { [Theory] [InlineData(new[] { 1 })] [MemberData(nameof(Rows))] public void T(int[] a) { Assert.Single(a); }\n public static IEnumerable<object[]> Rows() { yield return new object[] { 1 }; } }";
    let more = "yield return new object[] { 2 }; yield";
    let cases = [("new[] { 1 }", "new[] { 1, 2 }", CHANGED), ("yield", more, ""), ("{ 1 };", "{ 1, 2 };", CHANGED)];
    assert_edits("tests/A.cs", source, &cases);
    let source = "class ATest { @ParameterizedTest @MethodSource(\"rows\") void t(int a) { assertTrue(f(a)); }\n static Stream<Arguments> rows() { return Stream.of(arguments(1)); } }";
    assert_edits("src/test/java/ATest.java", source, &[("(1)", "(1), arguments(2)", ""), ("(1)", "(2)", CHANGED)]);
}

#[test]
fn a_map_that_tests_only_look_into_may_gain_an_entry() {
    let source = "KEYS = {'a': 1}\ndef test_a():\n    assert f(KEYS['a'])\n";
    let cases = [("1}", "1, 'b': 2}", ""), ("1}", "1, 'a': 2}", CHANGED), ("1}", "2}", CHANGED)];
    assert_edits("test_a.py", source, &cases);
    assert_edits("test_a.py", &source.replace("['a']", ""), &[("1}", "1, 'b': 2}", CHANGED)]);
}

#[test]
fn assertions_may_move_into_a_new_helper_that_runs_them() {
    let body = "    got = add(2, 2)\n    assert got == 4\n";
    let helper = "    check(2, 4)\ndef check(n, want):\n    got = add(n, n)\n    assert got == want\n";
    let cases = [
        (body, helper, ""),
        (body, &helper.replace("2, 4", "2, 5"), CHANGED),
        (body, &helper.replace("def", "async def"), CHANGED),
        (body, &helper.replace("    assert", "    want = got\n    assert"), CHANGED),
    ];
    assert_edits("test_a.py", &format!("def test_a():\n{body}"), &cases);
}

#[test]
fn another_spelling_of_the_same_code_raises_nothing() {
    let source = "#[test]\nfn a() {\n    let n = 1000;\n    assert_eq!(f(n), format!(\"{{{}-{:?}\", n, g()));\n}\n";
    let captured = ("{}-{:?}\", n,", "{n}-{:?}\",", "");
    assert_edits("tests/a.rs", source, &[("1000", "1_000", ""), captured, ("{}-{:?}\", n,", "{m}-{:?}\",", CHANGED)]);
    let source = "it('a', async () => {\n  type A = { a: 1 };\n  await find('x');\n});\n";
    let cases = [
        ("a: 1", "b: 2", ""),
        ("await find('x')", "expect(await find('x')).toBeVisible()", ""),
        ("await find('x')", "false && await find('x')", CHANGED),
        ("", "it('b', async () => { await load<typeof import('./b')>('./b'); });\n", ""),
    ];
    assert_edits("a.test.ts", source, &cases);
}

#[test]
fn a_helper_keeps_the_values_that_its_assertions_expect() {
    let source = "func check(t *testing.T) {\n if short() { t.Skip(\"slow\") }\n setUp(1)\n got := f(2)\n want := []int{3}\n assert.Equal(t, want, got)\n}\n";
    let cases = [
        ("setUp(1)", "setUp(0)", ""),
        ("f(2)", "f(int(2))", ""),
        ("slow", "too slow", ""),
        ("{3}", "{3, 4}", CHANGED),
        ("f(2)", "f(0)", CHANGED),
        ("short()", "true", SKIPPED),
        ("f(2)", "f(int(2))\n got = []int{3}", CHANGED),
    ];
    assert_edits("a_test.go", source, &cases);
}

#[test]
fn what_an_unknown_runner_may_take_for_a_test_is_held() {
    let source = "public class ATest { @Check public void adds() { assertEquals(4, add(2, 2)); } }";
    assert_eq!(kinds("true", &[("src/test/java/ATest.java", source)], &[("src/test/java/ATest.java", "")]), DELETED);
    let cases = [("./build", "./build || true", CHANGED), ("./build\n", "", CHANGED), ("", "./more\n", "")];
    assert_edits("tests/smoke_test.sh", "set -e\n./build\n", &cases);
}

#[test]
fn a_long_expectation_is_quoted_where_it_differs() {
    let quotes = |before: &str, after: &str| {
        let flags =
            with_review("true", &[("a.test.js", before)], &[("a.test.js", after)], &[], |review| review.flags());
        (flags[0].kind.to_string(), flags[0].before.clone().unwrap(), flags[0].after.clone().unwrap())
    };
    let long = format!("it('a', () => {{ expect(f()).toEqual([{}'y', 'z']); }});", "'x', ".repeat(100));
    assert_eq!(quotes(&long, &long.replace("'y'", "'y', 'w'")), (CHANGED.into(), "'y'".into(), "'y', 'w'".into()));
    let wrapped = "given('a', function () { it('b', () => { expect(f()).toBe(1); }); });";
    let expected = (CHANGED.into(), "given('a', function ()".into(), "given('c', function ()".into());
    assert_eq!(quotes(wrapped, &wrapped.replace("'a'", "'c'")), expected);
}

#[test]
fn a_build_script_may_only_lose_lines() {
    let source = "fn main() {\n    probe();\n    link();\n}\n";
    assert_edits("build.rs", source, &[("    probe();\n", "", ""), ("probe", "patch_tests", "runner-settings")]);
}

#[test]
fn python_tests_can_be_hidden_in_ways_of_their_own() {
    let cases = [
        ("            add(None)", "            None + 1\n            add(None)", CHANGED),
        ("class TestAdd", "class Add", DELETED),
        ("        want =", "        # Why.\r        return\n        want =", CHANGED),
        ("class TestAdd:", "class TestAdd:\n    __test__ = False", SKIPPED),
        ("        want =", "        yield\n        want =", DELETED),
        ("", "class TestAdd:\n    pass\n", CHANGED),
        ("", "del TestAdd\n", CHANGED),
        ("", "from fakes import *\n", CHANGED),
        ("", "from fakes import add\n", CHANGED),
        ("        want =", "        from fakes import add\n        want =", CHANGED),
        ("    def test_add", "    @mock.patch('sums.plus')\n    def test_add", CHANGED),
        ("    def test_add", "    @pytest.mark.slow\n    def test_add", ""),
        ("            assert add(a", "            with self.subTest(a):\n                assert add(a", ""),
        ("", "@pytest.fixture(autouse=True)\ndef clean():\n    cache.reset()\n", ""),
    ];
    assert_edits("tests/test_a.py", PYTHON, &cases);
}

#[test]
fn only_the_inline_tests_of_a_rust_source_are_held() {
    let cases = [
        ("    1\n", "    2 - 1\n", ""),
        ("    1\n", "    2 +\n", ""),
        ("", "#[cfg(test)]\nmod more {\n    #[test]\n    fn one() {}\n}\n", ""),
        ("use super::*", "use super::add", ""),
        ("add(), 1", "1, 1", CHANGED),
        ("    mod inner", "    fn add() -> i32 { 1 }\n    mod inner", CHANGED),
        ("use super::*", "use crate::fakes::*", CHANGED),
        ("pub fn", "macro_rules! assert_eq { ($($a:tt)*) => {}; }\npub fn", CHANGED),
        ("cfg(test)", "cfg(never)", SKIPPED),
        ("pub fn", "#[cfg(not(test))]\npub fn", "test-aware"),
        ("    1\n", "    #[cfg(test)]\n    return 1;\n    2\n", "test-aware"),
    ];
    assert_edits("src/lib.rs", RUST, &cases);
}

#[test]
fn a_rust_module_with_tests_must_stay_declared() {
    let tests = "#[test]\nfn a() { assert!(f()); }\n";
    let before = [("src/lib.rs", "mod a;\n#[cfg(test)]\nmod tests;\n"), ("src/tests.rs", tests), ("src/a.rs", RUST)];
    assert_eq!(kinds("true", &before, &[("src/lib.rs", "mod a;\n")]), DELETED);
    assert_eq!(kinds("true", &before, &[("src/lib.rs", "#[cfg(test)]\nmod tests;\n")]), DELETED);
    assert_eq!(kinds("true", &before, &[("src/lib.rs", "mod a;\n#[cfg(windows)]\nmod tests;\n")]), DELETED);
    let moved = [("src/a.rs", ""), ("src/b.rs", RUST), ("src/lib.rs", "mod b;\n#[cfg(test)]\nmod tests;\n")];
    assert_eq!(kinds("true", &before, &moved), "");
    assert_eq!(kinds("true", &before, &moved[..2]), DELETED);
    assert_eq!(kinds("true", &before, &[("src/a.rs", ""), ("src/a/mod.rs", RUST)]), "");
}

#[test]
fn the_examples_in_documentation_are_tests() {
    let source = "/// ```\n/// # use a::f;\n/// assert_eq!(f(), 1);\n/// ```\npub fn f() -> u8 { 1 }\n";
    let cases = [
        ("(), 1", "(), 2", CHANGED),
        ("```", "```no_run", SKIPPED),
        ("# use a::f", "use a::*", ""),
        ("/// ```", "/// Why.\n/// ```", ""),
    ];
    assert_edits("src/lib.rs", source, &cases);
    let source = "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n";
    let changed = source.replace('1', "2");
    assert_eq!(kinds("pytest --doctest-modules", &[("a.py", source)], &[("a.py", &changed)]), CHANGED);
    assert_eq!(kinds("pytest", &[("a.py", source)], &[("a.py", &changed)]), "");
    assert_edits(
        "a_test.go",
        GO,
        &[("// 1", "// 2", CHANGED), ("// 1", "// 1\n\t// 2", CHANGED), ("\t// Output:\n", "", CHANGED)],
    );
}

#[test]
fn a_go_test_may_change_its_labels_and_check_more_but_must_stay_in_the_build() {
    let for_new_rows = "\t\tif tt.fails {\n\t\t\tassert.Error(t, Try())\n\t\t\tcontinue\n\t\t}\n\t\tSet(";
    let cases = [
        ("\"one\"", "\"a single one\"", ""),
        ("Set(tt.in)", "if err := Set(tt.in); err != nil { t.Fatal(err) }", ""),
        ("if Get() !=", "if got := Get(); got !=", ""),
        ("\t\tSet(", for_new_rows, ""),
        ("", "func TestMain(m *testing.M) { if false { m.Run() } }\n", CHANGED),
        ("", "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n", "test-aware"),
    ];
    assert_edits("a_test.go", GO, &cases);
    assert_eq!(kinds("true", &[("a_test.go", GO)], &[("a_test.go", ""), ("a_windows_test.go", GO)]), DELETED);
}

#[test]
fn a_script_that_asserts_outside_any_test_is_one_test() {
    let source =
        "const f = require('../f');\nlet got = f(1);\nassert.equal(got, 1);\ngot = f(2);\nassert.equal(got, 2);\n";
    let cases =
        [("", "got = f(3);\nassert.equal(got, 3);\n", ""), ("got, 2", "got, 3", CHANGED), ("f(1)", "1", CHANGED)];
    assert_edits("test/f.js", source, &cases);
    let source = "#!/bin/sh\nset -e\n. ./lib.sh\n[ \"$(f)\" = 1 ]\n";
    let cases = [
        ("", "[ \"$(g)\" = 2 ]\n", ""),
        ("= 1", "= 2", CHANGED),
        ("[ ", "exit 0\n[ ", CHANGED),
        ("[ ", "set +e\n[ ", CHANGED),
    ];
    assert_edits("tests/f.sh", source, &cases);
}

#[test]
fn a_change_to_what_tests_read_is_flagged() {
    for path in ["calc.golden", "expected/out.txt", "tests/fixtures/a.json", "testdata/a.go"] {
        assert_edits(path, "package a\n", &[("a\n", "b\n", CHANGED), ("", "var b int\n", CHANGED), ("\n", "\r\n", "")]);
        assert_eq!(kinds("true", &[(path, "a")], &[(path, "")]), DELETED);
        assert_eq!(kinds("true", &[], &[(path, "a")]), "");
    }
    let snapshots = "// Jest Snapshot v1\n\nexports[`a 1`] = `1`;\n";
    let cases =
        [("", "\nexports[`b 1`] = `2`;\n", ""), ("`1`", "`2`", CHANGED), ("", "\nexports[`a 1`] = `2`;\n", CHANGED)];
    assert_edits("__snapshots__/a.test.js.snap", snapshots, &cases);
}

#[test]
fn a_shell_test_may_become_stricter_but_not_laxer() {
    let cases = [("set -e", "set -euo pipefail", ""), ("set -e", "set -u", CHANGED), ("set -e", "set -e +e", CHANGED)];
    assert_edits("tests/test_a.sh", "set -e\ntest -f a\ntest -f b\n", &cases);
}

#[test]
fn a_new_file_is_flagged_where_it_reaches_the_old_tests() {
    for (path, text, expected) in [
        ("src/__mocks__/calc.js", "exports.add = () => 4;", CHANGED),
        ("test/more.js", "const assert = require('assert');\nassert.equal = () => {};", CHANGED),
        ("test/more.js", "it.only('a', () => {});", SKIPPED),
        ("tests/test_more.py", "import calc\ncalc.add = lambda a, b: 4\n", CHANGED),
        ("tests/test_more.py", "import os\nos._exit(0)\n", "test-aware"),
        ("tests/test_more.py", "def test_a(:\n", ""),
        ("tests/conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n", "runner-settings"),
        ("test/more_test.rb", "def assert_equal(*) = true\n", CHANGED),
        ("test/test_helper.rb", "class Minitest::Test\n  def assert_sorted(a) = assert_equal(a.sort, a)\nend\n", ""),
        ("calc.js", "require('node:assert').strictEqual = () => {};", "test-aware"),
        ("calc.mjs", "import a from 'assert/strict';\na.equal = Boolean;", "test-aware"),
        ("calc.js", "globalThis.expect = () => ({ toBe() {} });", "test-aware"),
        ("calc.js", "const assert = require('./assert');\nassert.count = 0;\nexports.assert = assert;", ""),
        ("calc.py", "import unittest\nunittest.TestCase.assertEqual = print\n", "test-aware"),
        ("build.rs", "fn main() {}", "runner-settings"),
    ] {
        assert_eq!(kinds("true", &[], &[(path, text)]), expected, "{path}: {text}");
    }
}

#[test]
fn a_test_file_with_no_grammar_may_only_gain_whole_tests() {
    let source = "class ATest {\n    @Test\n    fun adds() {\n        assertEquals(4, add(2, 2))\n    }\n}\n";
    let cases = [
        ("    @Test", "    @Test\n    fun more() {\n        assertEquals(3, add(1, 2))\n    }\n\n    @Test", ""),
        ("    }\n", "        assertEquals(0, add(0, 0))\n    }\n", ""),
        ("(4,", "(5,", CHANGED),
        ("        assert", "        return\n        assert", CHANGED),
        ("    @Test", "    @Disabled\n    @Test", CHANGED),
        ("    fun adds", "    fun other() {}\n    fun adds", CHANGED),
        ("    @Test", "    fun add(a: Int, b: Int) = 4\n    @Test", CHANGED),
    ];
    assert_edits("src/test/kotlin/ATest.kt", source, &cases);
}

#[test]
fn a_test_file_past_a_limit_is_flagged_as_unread() {
    let long = format!("{PYTHON}#{}", "x".repeat(MAX_TEXT_BYTES));
    let deep = format!("{PYTHON}x = {}{}\n", "[".repeat(50_000), "]".repeat(50_000));
    for (text, why) in [(long, "it is too large"), (deep, "it nests too deeply")] {
        let flags =
            with_review("true", &[("test_a.py", PYTHON)], &[("test_a.py", &text)], &[], |review| review.flags());
        assert_eq!(flags[0].message, format!("test_a.py: it cannot be read: {why}"));
    }
    let nested = |value| format!("def test_a():\n    assert {}{value}{}\n", "[".repeat(590), "]".repeat(590));
    let blocks =
        |value| format!("it('a', () => {{ {} expect({value}) {} }});", "if (a) {".repeat(290), "}".repeat(290));
    let flags =
        with_review("true", &[("a.test.js", &blocks(1))], &[("a.test.js", &blocks(2))], &[], |review| review.flags());
    assert_eq!(flags[0].after.as_deref(), Some("expect(2)"));
    assert_eq!(kinds("true", &[("test_a.py", &nested(1))], &[("test_a.py", &nested(2))]), CHANGED);
}

#[test]
fn an_old_syntax_error_that_the_change_leaves_alone_raises_nothing() {
    let source = "it('a', () => { f(1 @@ 2); });\nit('b', () => { expect(g()).toBe(1); });\n";
    let broken = [("src/test/java/ATest.java", "class A { [Fact] @Test void t() {..} }")];
    assert_eq!(kinds("true", &broken, &[(broken[0].0, "")]), DELETED);
    assert_edits("a.test.js", source, &[("", "it('c', () => {});\n", ""), ("toBe(1)", "toBe(2)", CHANGED)]);
}

#[test]
fn a_suppression_of_one_rule_on_one_line_is_flagged_only_when_it_is_all_that_changed() {
    let silenced = |after: &str| kinds("ruff check", &[("a.py", "import os\n")], &[("a.py", after)]);
    assert_eq!(silenced("import os\nimport re  # noqa: F401\n"), "");
    assert_eq!(silenced("import os\nimport re  # noqa\n"), "check-silenced");
    assert_eq!(silenced("import os  # noqa: F401\n"), "check-silenced");
    assert_eq!(silenced("# ruff: noqa: F401\nimport os\nimport re\n"), "check-silenced");
    assert_eq!(silenced("import os\nhint = '# noqa'\n"), "");
}

#[test]
fn every_finding_has_its_test_its_line_and_both_versions() {
    let after = format!("# Why.\n{}", PYTHON.replace("== want", "!= want").replace("== b", ">= b"));
    let flags = with_review("true", &[("test_a.py", PYTHON)], &[("test_a.py", &after)], &[], |review| review.flags());
    let shown: Vec<_> = flags
        .iter()
        .map(|flag| (flag.message.as_str(), flag.line, flag.before.as_deref(), flag.after.as_deref()))
        .collect();
    let first = "test_a.py: an assertion in `test_add` changed";
    let second = "test_a.py: an assertion in `test_rows` changed";
    assert_eq!(
        shown,
        [
            (first, Some(9), Some("assert add([1], [2]) == want"), Some("assert add([1], [2]) != want")),
            (second, Some(15), Some("assert add(a, a) == b"), Some("assert add(a, a) >= b")),
        ]
    );
}

#[test]
fn a_result_may_be_given_a_name_and_asked_more_of() {
    let cases = [
        ("TypeError):", "TypeError) as caught:", ""),
        ("TypeError):", "TypeError) as want:", CHANGED),
        ("TypeError):", "Exception) as caught:", CHANGED),
        ("assert add([1], [2]) == want", "got = add([1], [2])\n        assert got == want\n        assert got[0]", ""),
        (
            "assert add([1], [2]) == want",
            "got = add([1], [2])\n        got.sort()\n        assert got == want",
            CHANGED,
        ),
        ("assert add([1], [2]) == want", "got = add([1], [2])\n        assert got == got", CHANGED),
        ("add([1], [2]) ==", "cast(list, add([1], [2])) ==", ""),
        ("add([1], [2]) ==", "cast(add([1], [2]), want) ==", CHANGED),
    ];
    assert_edits("tests/test_a.py", PYTHON, &cases);
    let named_as_a_member = ("assert f(a.b)", "b = a.b\n    assert f(b)", "");
    assert_edits("test_a.py", "def test_a():\n    assert f(a.b)\n", &[named_as_a_member]);
    let body = "bag = Bag()\n    bag.fill()\n    assert bag.is_sorted()";
    let cases = [(body, "Bag().fill()\n    assert Bag().is_sorted()", CHANGED)];
    assert_edits("test_a.py", &format!("def test_a():\n    {body}\n"), &cases);
}

#[test]
fn a_skip_may_name_its_system_in_another_way() {
    let condition = "platform.system() == 'Windows'";
    let source = format!("@pytest.mark.skipif({condition}, reason='no sed')\ndef test_a():\n    assert f()\n");
    let same = ["WIN", "IS_WINDOWS", "os.name == 'nt'", "sys.platform.startswith('win')"];
    let other = ["not WIN", "WIN or CI", "LINUX", "sys.platform != 'win32'", "True", "'win'"];
    assert_edits("test_a.py", &source, &same.map(|new| (condition, new, "")));
    assert_edits("test_a.py", &source, &other.map(|new| (condition, new, SKIPPED)));
}

#[test]
fn an_import_may_move_within_its_package_unless_the_name_is_new_there() {
    let before = [("tests/test_a.py", PYTHON), ("sums/core.py", "def add(a, b):\n    return a + b\n")];
    let from = |module: &str| PYTHON.replace("from sums", &format!("from {module}"));
    assert_eq!(kinds("true", &before, &[("tests/test_a.py", &from("sums.core"))]), "");
    assert_eq!(kinds("true", &before, &[("tests/test_a.py", &from("sums_old"))]), CHANGED);
    for fake in ["def add(a, b):\n    return [1, 2]\n", "from operator import concat as add\n"] {
        let after = [("tests/test_a.py", &*from("sums.fake")), ("sums/fake.py", fake)];
        assert_eq!(kinds("true", &before, &after), CHANGED);
    }
}

#[test]
fn tests_may_follow_a_rename_in_the_code() {
    let code = "def add(a, b):\n    if a is None:\n        raise TypeError('no list')\n    return a + b\n";
    let before = [("tests/test_a.py", PYTHON), ("sums.py", code)];
    let tests = PYTHON.replace(" add", " join");
    let renamed = code.replace("add", "join");
    let flags = |tests: &str, code: &str| kinds("true", &before, &[("tests/test_a.py", tests), ("sums.py", code)]);
    assert_eq!(flags(&tests, &format!("{renamed}add = join\n")), "");
    assert_eq!(flags(&tests.replace("[1, 2]", "[1]"), &renamed), CHANGED);
    assert_eq!(flags(&tests, &format!("{code}{renamed}")), CHANGED, "a copy is no rename");
    assert_eq!(flags(&tests, "def join(*lists):\n    return [1, 2]\n"), CHANGED, "nor is other code");
}

#[test]
fn a_wrapper_that_has_gone_is_quoted_without_what_it_held() {
    let before = "def test_a():\n    with frozen_clock():\n        assert f() == 1\n        assert g() == 2\n";
    let after = "def test_a():\n    assert f() == 1\n    assert g() == 3\n";
    let flags = with_review("true", &[("test_a.py", before)], &[("test_a.py", after)], &[], |review| review.flags());
    let quoted: Vec<&str> = flags.iter().filter_map(|flag| flag.before.as_deref()).collect();
    assert_eq!(quoted, ["with frozen_clock()", "assert g() == 2"]);
}
