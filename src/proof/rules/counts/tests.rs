use super::from_tests;
use crate::proof::reading::read_output;
use crate::proof::results::{Case, Run, Status};
use crate::proof::rules::in_memory::{Files, with_review};
use crate::proof::{Receipt, TestReport};

fn receipt(test_report: TestReport) -> Receipt {
    let stored = r#"{"version":1,"spec":"","intent":"","tree":"","check":"c","run":"check","place":"isolated",
        "outcome":"passed","exit_code":0,"started_at":"","duration_ms":0,"output":"",
        "signature":{"algorithm":"","key_id":"","value":""}}"#;
    Receipt { test_report, ..serde_json::from_str(stored).unwrap() }
}

/// Each id passed, or was skipped if `-` comes before it.
fn report(ids: &[&str]) -> TestReport {
    let case = |id: &&str| match id.strip_prefix('-') {
        Some(id) => Case::new("", id, Status::Skipped),
        None => Case::new("", *id, Status::Passed),
    };
    let run = Run { cases: ids.iter().map(case).collect(), ..Run::default() };
    TestReport::of(vec![Run { counts: Some(run.named()), ..run }])
}

fn flags_between(base: TestReport, now: TestReport, before: Files<'_>, after: Files<'_>) -> Vec<String> {
    let [base, now] = [base, now].map(|report| [receipt(report)]);
    let flags = with_review("check", before, after, &[], |review| from_tests(&now, &base, review));
    flags.iter().map(|flag| format!("{}: {}", flag.kind, flag.message)).collect()
}

fn flags(base: &[&str], now: &[&str], before: Files<'_>, after: Files<'_>) -> Vec<String> {
    flags_between(report(base), report(now), before, after)
}

#[test]
fn a_test_that_is_now_skipped_is_named_though_a_new_one_keeps_the_count() {
    assert_eq!(
        flags(&["t.py::test_a"], &["-t.py::test_a", "t.py::test_b"], &[], &[]),
        ["test-skipped: `check` now skips `t.py::test_a`"]
    );
}

#[test]
fn a_total_that_fell_names_the_tests_that_are_gone() {
    assert_eq!(
        flags(&["m::TestA", "m/b::TestB"], &["m::TestA"], &[], &[("b/go.mod", "module b")]),
        ["test-count: `check` ran 1 test, where the base ran 2, and no longer runs `m/b::TestB`"]
    );
}

#[test]
fn a_test_that_is_still_written_and_no_longer_runs_is_named_though_new_ones_keep_the_count() {
    let old = ("c_test.go", "func TestOld(t *testing.T) {}");
    let new = ("n_test.go", "func TestNew(t *testing.T) {}");
    let tagged = format!("//go:build never\n{}", old.1);
    for after in [&[("c_test.go", ""), ("_c_test.go", old.1), new][..], &[("c_test.go", &tagged), new], &[new]] {
        assert_eq!(
            flags(&["m::TestOld"], &["m::TestNew"], &[old], after),
            ["test-count: `check` no longer runs `m::TestOld`"]
        );
    }
}

#[test]
fn an_empty_test_main_and_skip_tests_leave_no_count() {
    for output in ["ok  \tm\t0.002s", "[INFO] Tests are skipped."] {
        assert_eq!(
            flags_between(report(&["m::TestA"]), read_output(output), &[], &[]),
            ["test-count: `check` ended with no count of its tests"]
        );
    }
}

#[test]
fn a_renamed_or_moved_test_raises_nothing() {
    for (old, new, before, after) in [
        ("t.py::test_add", "t.py::test_add_two", ("t.py", "def test_add():"), ("t.py", "def test_add_two():")),
        ("t.py::test_p[1]", "t.py::test_q[1]", ("t.py", "def test_p(x):"), ("t.py", "def test_q(x):")),
        ("t.py::test_a", "u.py::TestU::test_a", ("t.py", "def test_a():"), ("u.py", "def test_a():")),
        ("a.test.js::adds", "a.test.js::adds two", ("a.test.js", "it('adds')"), ("a.test.js", "it('adds two')")),
        ("a.test.js::x > adds", "a.test.js::y > adds", ("a.test.js", "describe('x')"), ("a.test.js", "describe('y')")),
        ("m::TestA/one", "m::TestA/first", ("a_test.go", "\"one\""), ("a_test.go", "\"first\"")),
        ("c/lib::a::adds", "c/test/it::adds", ("src/a.rs", "fn adds()"), ("tests/it.rs", "fn adds()")),
        ("c/doc::src/a.rs - a::f", "c/doc::src/b.rs - b::f", ("src/a.rs", "fn f()"), ("src/b.rs", "fn f()")),
        ("x.ATest::adds", "x.ATest::sums", ("ATest.java", "void adds()"), ("ATest.java", "void sums()")),
        (
            "a_test.rb::A#test_it_adds",
            "a_test.rb::A#test_it_sums",
            ("a_test.rb", "test 'it adds'"),
            ("a_test.rb", "test 'it sums'"),
        ),
    ] {
        assert_eq!(flags(&[old], &[new], &[before], &[after]), [""; 0], "{old}");
    }
}

#[test]
fn an_id_that_holds_an_address_or_a_random_value_raises_nothing() {
    for (old, new) in [
        ("t.py::test_p[<A object at 0x7f01>]", "t.py::test_p[<A object at 0x7f99>]"),
        ("m::TestA/0xc000012345", "m::TestA/0xc000099999"),
        ("a.test.js::handles 0.4172", "a.test.js::handles 0.9031"),
        ("T::N.C.Adds(id: 5e0c)", "T::N.C.Adds(id: 77ab)"),
    ] {
        assert_eq!(flags(&[old], &[new], &[], &[("src/code.txt", "new")]), [""; 0], "{old}");
    }
}

#[test]
fn a_doc_test_whose_line_moved_raises_nothing() {
    let at = |line: u32| {
        read_output(&format!(
            "   Doc-tests c\nrunning 1 test\ntest src/lib.rs - add (line {line}) ... ok\ntest result: ok. 1 passed; 0 failed"
        ))
    };
    assert_eq!(at(3).passed_count(), 1);
    assert_eq!(flags_between(at(3), at(40), &[], &[]), [""; 0]);
}

#[test]
fn a_skipped_example_put_before_another_of_its_name_raises_nothing() {
    let id = "c/doc::src/lib.rs - add";
    assert_eq!(flags(&[id], &[&format!("-{id}"), id], &[], &[]), [""; 0]);
}
