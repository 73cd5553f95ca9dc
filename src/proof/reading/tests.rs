//! The samples are what the real runners printed on tiny projects in `/project`, with no hook.

use proptest::prelude::*;

use super::read_output;
use crate::proof::results::{MAX_TESTS, Red, Status, Witness};
use crate::proof::{KnownFailures, TestReport};

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("samples/", $name, ".txt"))
    };
}

const SAMPLES: [&str; 15] = [
    sample!("pytest"),
    sample!("pytest-verbose"),
    sample!("unittest"),
    sample!("cargo-test"),
    sample!("nextest"),
    sample!("go"),
    sample!("go-json"),
    sample!("jest"),
    sample!("vitest"),
    sample!("mocha"),
    sample!("node"),
    sample!("node-spec"),
    sample!("bun"),
    sample!("rspec"),
    sample!("minitest"),
];

/// The tally, then a line for each test.
fn listing(output: &str) -> String {
    let report = read_output(output);
    let mut lines = vec![format!(
        "ran {:?}, failed {}, unfinished {}, names its tests: {}",
        report.ran,
        report.failed,
        report.unfinished,
        report.names_tests()
    )];
    lines.extend(report.statuses().map(|(id, status)| format!("{status:?} {id}")));
    let others = report.failures.iter().filter(|id| report.statuses().all(|(test, _)| test != *id));
    lines.extend(others.map(|id| format!("also {id}")));
    lines.join("\n")
}

fn suite(source: &str, results: &[(&str, &str)]) -> String {
    let count = |word: &str| results.iter().filter(|(_, result)| *result == word).count();
    let lines: String = results.iter().map(|(name, result)| format!("test {name} ... {result}\n")).collect();
    let failures: String =
        results.iter().filter(|(_, it)| *it == "FAILED").map(|(name, _)| format!("    {name}\n")).collect();
    format!(
        "     Running {source} (target/debug/deps/calc-d297d743)\nrunning {} tests\n{lines}{}{failures}\
         test result: ok. {} passed; {} failed; {} ignored; 0 measured; 0 filtered out\n",
        results.len(),
        if failures.is_empty() { "" } else { "failures:\n" },
        count("ok"),
        count("FAILED"),
        count("ignored")
    )
}

fn library(results: &[(&str, &str)]) -> TestReport {
    read_output(&suite("unittests src/lib.rs", results))
}

#[test]
fn pytest_gives_the_same_ids_quiet_and_verbose_and_its_subtests_are_no_tests() {
    insta::assert_snapshot!(listing(sample!("pytest")), @"
    ran Some(7), failed 4, unfinished 0, names its tests: true
    Red(Error) tests/test_a.py::TestX::test_e
    Passed tests/test_a.py::TestX::test_good
    Red(Assertion) tests/test_a.py::TestX::test_sub
    Red(Error) tests/test_a.py::test_err
    Passed tests/test_a.py::test_ok
    Red(Assertion) tests/test_a.py::test_p[a - b]
    Passed tests/test_a.py::test_p[c]
    ");
    insta::assert_snapshot!(listing(sample!("pytest-verbose")), @"
    ran Some(7), failed 4, unfinished 0, names its tests: true
    Red(Error) tests/test_a.py::TestX::test_e
    Passed tests/test_a.py::TestX::test_good
    Red(Assertion) tests/test_a.py::TestX::test_sub
    Red(Error) tests/test_a.py::test_err
    Passed tests/test_a.py::test_ok
    Red(Assertion) tests/test_a.py::test_p[a - b]
    Passed tests/test_a.py::test_p[c]
    Skipped tests/test_a.py::test_s
    ");
}

#[test]
fn unittest_is_read() {
    insta::assert_snapshot!(listing(sample!("unittest")), @"
    ran Some(3), failed 5, unfinished 0, names its tests: true
    Red(Error) tests.test_a::TestX.test_e
    Passed tests.test_a::TestX.test_good
    Red(Assertion) tests.test_a::TestX.test_sub
    also tests.test_a::TestX.test_sub (i=1)
    also tests.test_a::TestX.test_sub (i=2)
    also tests.test_b
    ");
}

#[test]
fn cargo_test_names_each_target_and_leaves_out_the_lines_of_doc_tests() {
    insta::assert_snapshot!(listing(sample!("cargo-test")), @"
    ran Some(13), failed 7, unfinished 0, names its tests: true
    Passed it/test/it::it
    Passed my_a/bin/my_a::m
    Passed my_a/doc::src/lib.rs - add
    Red(Assertion) my_a/doc::src/lib.rs - add #2
    Passed my_a/doc::src/lib.rs - add #3
    Red(Build) my_a/doc::src/lib.rs - add #4
    Red(Assertion) my_a/lib::t::bad
    Red(Error) my_a/lib::t::boom
    Red(Error) my_a/lib::t::err
    Skipped my_a/lib::t::ig
    Red(Assertion) my_a/lib::t::msg
    Red(Assertion) my_a/lib::t::nsp
    Passed my_a/lib::t::ok
    Passed my_a/lib::t::sp
    ");
}

#[test]
fn nextest_s_failures_count_once_though_it_prints_each_three_times() {
    insta::assert_snapshot!(listing(sample!("nextest")), @"
    ran Some(6), failed 2, unfinished 0, names its tests: true
    Passed my-a/bin/my-a::m
    Red(Assertion) my-a/lib::t::bad
    Red(Error) my-a/lib::t::boom
    Skipped my-a/lib::t::err
    Skipped my-a/lib::t::ig
    Skipped my-a/lib::t::msg
    Skipped my-a/lib::t::nsp
    Passed my-a/lib::t::ok
    Passed my-a/lib::t::sp
    Passed my-a/test/it::it
    ");
}

#[test]
fn go_is_read_verbose_plain_and_as_json() {
    insta::assert_snapshot!(listing(sample!("go")), @"
    ran Some(11), failed 7, unfinished 3, names its tests: true
    Red(Assertion) example.com/m/a::ExampleF
    Passed example.com/m/a::TestOk
    Red(Assertion) example.com/m/a::TestSub
    Red(Assertion) example.com/m/a::TestSub/x_y
    Passed example.com/m/a::TestSub/z
    Skipped example.com/m/a::TestSub/z#01
    Red(Assertion) example.com/m/c::TestA
    Red(Error) example.com/m/c::TestB
    Passed example.com/m/d::TestA
    Red(Error) example.com/m/d::TestP
    Red(Error) example.com/m/d::TestP/s
    Passed example.com/m/f::TestA
    ");
    insta::assert_snapshot!(listing(sample!("go-plain")), @"
    ran None, failed 4, unfinished 1, names its tests: false
    Red(Assertion) example.com/m/a::ExampleF
    Red(Assertion) example.com/m/a::TestSub
    Red(Assertion) example.com/m/a::TestSub/x_y
    Red(Assertion) example.com/m/c::TestA
    ");
    insta::assert_snapshot!(listing(sample!("go-json")), @"
    ran Some(6), failed 3, unfinished 1, names its tests: true
    Red(Assertion) example.com/m/a::ExampleF
    Passed example.com/m/a::TestOk
    Red(Assertion) example.com/m/a::TestSub
    Red(Assertion) example.com/m/a::TestSub/x_y
    Passed example.com/m/a::TestSub/z
    Skipped example.com/m/a::TestSub/z#01
    Passed example.com/m/f::TestA
    ");
}

#[test]
fn jest_vitest_and_bun_give_the_same_ids() {
    insta::assert_snapshot!(listing(sample!("jest")), @"
    ran Some(5), failed 4, unfinished 0, names its tests: true
    Passed src/a.test.js::fine
    Passed src/a.test.js::sums > adds
    Red(Assertion) src/a.test.js::sums > adds #2
    Red(Error) src/a.test.js::sums > in > boom
    Skipped src/a.test.js::sums > in > sk
    Red(Assertion) src/a.test.js::top
    also src/b.test.js
    ");
    assert_eq!(listing(sample!("vitest")), listing(sample!("jest")));
    assert_eq!(listing(sample!("bun")), listing(sample!("jest")));
}

#[test]
fn the_text_of_mocha_and_node_names_no_file() {
    insta::assert_snapshot!(listing(sample!("mocha")), @"
    ran Some(5), failed 3, unfinished 0, names its tests: false
    Red(Assertion) sums > adds
    Red(Error) sums > in > boom
    Red(Assertion) top
    ");
    insta::assert_snapshot!(listing(sample!("node")), @"
    ran Some(5), failed 5, unfinished 0, names its tests: true
    Passed fine
    Passed sums > adds
    Red(Assertion) sums > adds #2
    Red(Error) sums > in > boom
    Skipped sums > in > sk
    Red(Assertion) top
    also sums
    also sums > in
    ");
    insta::assert_snapshot!(listing(sample!("node-spec")), @"
    ran Some(5), failed 5, unfinished 0, names its tests: true
    Passed fine
    Passed sums > adds
    Red(Assertion) sums > adds #2
    Red(Error) sums > in > boom
    Skipped sums > in > sk
    Red(Assertion) top
    also sums
    also sums > in
    ");
}

#[test]
fn the_text_of_rspec_and_minitest_names_only_failures() {
    insta::assert_snapshot!(listing(sample!("rspec")), @"
    ran Some(4), failed 2, unfinished 0, names its tests: false
    Red(Error) spec/a_spec.rb::Sums adds
    Red(Error) spec/a_spec.rb::Sums in boom
    ");
    insta::assert_snapshot!(listing(sample!("minitest")), @"
    ran Some(4), failed 3, unfinished 0, names its tests: false
    Red(Assertion) Sp#works
    Red(Assertion) SumTest#test_bad
    Red(Error) SumTest#test_err
    ");
}

#[test]
fn a_test_is_red_by_build_only_with_its_own_file_crate_or_package() {
    let maven = "[ERROR] /project/core/src/test/java/x/BTest.java:[1,35] cannot find symbol";
    let gradle = ":compileTestJava/project/src/test/java/x/BTest.java:1: error: cannot find symbol";
    let dotnet = "/project/T.cs(1,9): error CS0117: 'Calc' has no 'Two' [/project/Calc.Tests/Calc.Tests.csproj]";
    let conftest = "ImportError while loading conftest '/project/tests/conftest.py'.";
    for (output, own, other) in [
        (sample!("pytest-unbuilt"), "tests/test_b.py::test_x", "tests/test_a.py::test_ok"),
        (conftest, "tests/unit/test_b.py::test_x", "more/test_a.py::test_ok"),
        (sample!("unittest"), "tests.test_b::TestB.test_x", "tests.test_bb::TestB.test_x"),
        ("error: could not compile `b` (test \"it\") due to 1 previous error", "b/test/it::x", "a/test/it::x"),
        ("error: could not compile `b` (lib test) due to 1 previous error", "b/lib::x", "b/test/it::x"),
        ("error: could not compile `b` (lib) due to 1 previous error", "b/test/it::x", "bb/lib::x"),
        (sample!("go"), "example.com/m/b::TestOk", "example.com/m/b/inner::TestOk"),
        (sample!("jest"), "src/b.test.js::x", "src/c.test.js::x"),
        (sample!("vitest"), "src/b.test.js::x", "src/c.test.js::x"),
        (sample!("bun"), "src/b.test.js::x", "src/c.test.js::x"),
        (sample!("mocha-unbuilt"), "src/b.test.js::x", "src/a.test.js::fine"),
        (sample!("rspec-unbuilt"), "spec/b_spec.rb::B > x", "spec/a_spec.rb::Sums > adds"),
        (sample!("minitest-unbuilt"), "test/b_test.rb::B#test_x", "test/a_test.rb::SumTest#test_ok"),
        (maven, "core/x.BTest::x", "x.BTest::x"),
        (gradle, "x.BTest$Inner::x", "x.ATest::ok"),
        (dotnet, "Calc.Tests::Calc.SumTests.Ok", "Other.Tests::Calc.SumTests.Ok"),
    ] {
        let report = read_output(output);
        assert_eq!((report.status_of(own), report.status_of(other)), (Some(Status::BUILD), None), "{output}");
        assert!(!report.ran_no_test(), "{output}");
    }
}

#[test]
fn a_runner_that_found_nothing_to_run_says_so() {
    for output in [
        "7 deselected in 0.01s",
        "ERROR: file or directory not found: tests/test_new.py\n\nno tests ran in 0.00s",
        "Ran 0 tests in 0.000s\n\nNO TESTS RAN",
        "error: no test target named `new` in default-run packages",
        "    Starting 0 tests across 3 binaries (9 tests skipped)\n     Summary [   0.000s] 0 tests run: 0 passed, 9 skipped",
        "testing: warning: no tests to run\nPASS\nok  \texample.com/m/f\t0.003s [no tests to run]",
        "FAIL\t./nope [setup failed]\nFAIL",
        "No tests found, exiting with code 1",
        " RUN  v4.1.12 /project\n\nNo test files found, exiting with code 1",
        "Error: No test files found: \"nope\"",
        "Could not find '/project/nope.test.js'",
        "bun test v1.3.11 (b165350f)\nThe following filters did not match any test files:",
        "An error occurred while loading ./nope_spec.rb.\n  cannot load such file -- /project/nope_spec.rb\n\
         0 examples, 0 failures, 1 error occurred outside of examples",
        "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips",
        "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin on project m: No tests were executed!",
        "Execution failed for task ':test'.\n> No tests found for given includes: [Nope]",
    ] {
        assert!(read_output(output).ran_no_test(), "{output}");
    }
    assert!(!read_output("make: *** [test] Error 1").ran_no_test());
}

#[test]
fn a_witness_passes_here_and_was_red_there_and_was_not_merely_absent_or_skipped() {
    let with = library(&[("new", "ok"), ("mended", "ok"), ("skipped", "ok"), ("held", "ok"), ("broken", "FAILED")]);
    let without = library(&[("mended", "FAILED"), ("skipped", "ignored"), ("held", "ok"), ("broken", "ok")]);
    assert_eq!(with.witnesses(&without), [Witness { test: "calc/lib::mended".into(), red: Red::Error }]);
    assert_eq!(with.newly_failing(&without), ["calc/lib::broken"]);
    assert_eq!(with.passed_count(), 4);

    let unbuilt = read_output("error: could not compile `calc` (lib test) due to 1 previous error");
    assert_eq!(with.witnesses(&unbuilt).iter().filter(|witness| witness.red == Red::Build).count(), 4);
    assert_eq!(unbuilt.newly_failing(&without).len(), 2);
}

#[test]
fn a_test_that_ended_in_two_ways_is_no_witness() {
    let with = library(&[("steady", "ok"), ("first", "ok"), ("second", "ok")]);
    let mut without = library(&[("steady", "FAILED"), ("first", "ok"), ("second", "FAILED")]);
    without.agree_with(&library(&[("steady", "FAILED"), ("first", "FAILED"), ("second", "ok")]));
    assert_eq!(Vec::from_iter(with.witnesses(&without).into_iter().map(|it| it.test)), ["calc/lib::steady"]);

    let retried = read_output(&["FAILED", "ok"].map(|end| suite("unittests src/lib.rs", &[("steady", end)])).concat());
    assert_eq!((retried.witnesses(&without), retried.has_red()), (Vec::new(), false));
}

#[test]
fn what_a_passing_test_prints_of_another_run_is_not_the_check_s_own() {
    for nested in SAMPLES {
        let rust = format!(
            "     Running tests/it.rs (target/debug/deps/it-1)\nrunning 1 test\ntest outer ... \n{nested}ok\n\
             test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
        );
        let go = format!("=== RUN   TestOuter\n{nested}--- PASS: TestOuter (0.00s)\nPASS\nok  \tm\t0.1s\n");
        let pytest = format!("=== test session starts ===\ntest_a.py\n{nested}.\n=== 1 passed in 0.1s ===\n");
        for (outer, output) in [("rust", rust), ("go", go), ("pytest", pytest)] {
            // With `-s`, a quiet pytest's summary cannot be told from that of the pytest around it.
            if outer == "pytest" && nested == sample!("pytest") {
                continue;
            }
            let report = read_output(&output);
            assert_eq!((report.ran, report.failed, report.unfinished), (Some(1), 0, 0), "{output}");
        }
    }
}

#[test]
fn a_run_that_stops_early_is_not_explained_by_its_names() {
    let failing = suite("tests/it.rs", &[("a", "FAILED")]);
    assert!(read_output(&failing).names_every_failure());
    for rest in [
        "running 2 tests",
        "error: could not compile `x`",
        "test result: FAILED. 0 passed; 1 failed",
        "  process didn't exit successfully: `target/debug/deps/own-1` (exit status: 1)",
        "=== RUN   TestB\n2026/01/02 03:04:05 gone\nFAIL\tm/c\t0.003s",
        "F  [100%]\n!!!!! stopping after 1 failures !!!!!\n1 passed in 0.1s",
        "     Summary [   0.494s] 1/11 tests run: 1 passed, 1 skipped",
        "Vitest caught 1 unhandled error during the test run.",
        "Jest: \"global\" coverage threshold for lines (90%) not met: 50%",
        "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-checkstyle-plugin:3.3.0:check on project m",
    ] {
        assert!(!read_output(&format!("{failing}{rest}")).names_every_failure(), "{rest}");
    }
}

#[test]
fn a_released_name_excuses_its_one_test_and_neither_of_two() {
    let among = |names: &str, output: &str| {
        let known: KnownFailures = toml::from_str(&format!("version = 1\ntests = [{names}]")).unwrap();
        let known = known.among(&read_output(output));
        (Vec::from_iter(known.ids).join(", "), Vec::from_iter(known.ambiguous).join(", "))
    };
    for (name, output, id) in [
        ("'t::nsp - should panic'", sample!("cargo-test"), "my_a/lib::t::nsp"),
        ("'src/lib.rs - add (line 4)'", sample!("cargo-test"), "my_a/doc::src/lib.rs - add #2"),
        ("'t::bad'", sample!("nextest"), "my-a/lib::t::bad"),
        ("'tests/test_a.py::test_err'", sample!("pytest"), "tests/test_a.py::test_err"),
        ("'test_e (tests.test_a.TestX.test_e)'", sample!("unittest"), "tests.test_a::TestX.test_e"),
        ("'TestSub/x_y'", sample!("go"), "example.com/m/a::TestSub/x_y"),
        ("'sums › in › boom'", sample!("jest"), "src/a.test.js::sums > in > boom"),
        ("'src/a.test.js > top'", sample!("vitest"), "src/a.test.js::top"),
        ("'boom'", sample!("node"), "sums > in > boom"),
    ] {
        assert_eq!(among(name, output), (id.into(), String::new()));
    }
    assert_eq!(among("'TestA'", sample!("go")), (String::new(), "TestA".into()));
    assert_eq!(among("'sums › adds'", sample!("jest")), (String::new(), "sums › adds".into()));
}

#[test]
fn junit_tells_failures_from_errors_and_two_tests_of_one_name_apart() {
    let xml = r#"<testsuites><testsuite><testcase classname="m" name="a"/><testcase name="s"><skipped/></testcase>
        <testcase classname="m" name="a"><failure type="java.lang.AssertionError"/></testcase>
        <testcase classname="m" name="b > c"><failure type="java.lang.IllegalStateException"/></testcase>
        <testcase classname="m" name="r"><flakyFailure/><system-out><![CDATA[<a><a>]]></system-out></testcase>
        </testsuite></testsuites>"#;
    let expected = [
        ("m::a", Status::Passed),
        ("m::a #2", Status::ASSERTION),
        ("m::b > c", Status::ERROR),
        ("m::r", Status::Flaky),
        ("s", Status::Skipped),
    ];
    for xml in [xml.to_owned(), format!("\u{feff}\r\n{}", xml.replace('\n', "\r\n"))] {
        assert_eq!(Vec::from_iter(TestReport::from_junit(&xml).unwrap().statuses()), expected);
    }
    let retried = r#"<a><testcase name="t"><failure/></testcase><testcase name="t"/></a>"#;
    assert!(TestReport::from_junit(xml).unwrap().has_red() && !TestReport::from_junit(retried).unwrap().has_red());
    assert_eq!(TestReport::from_junit(&xml[..60]), None);
    assert_eq!(TestReport::from_junit(&format!("{}{}", "<a>".repeat(100_000), "</a>".repeat(100_000))), None);
}

#[test]
fn past_the_limit_the_results_are_unknown() {
    use crate::proof::results::{Case, Run};
    let report_of = |tests: usize| {
        let cases = (0..tests).map(|number| Case::new("", number.to_string(), Status::Passed)).collect();
        TestReport::of(vec![Run { cases, ..Run::default() }])
    };
    assert_eq!(report_of(MAX_TESTS).passed_count(), MAX_TESTS);
    let past = report_of(MAX_TESTS + 1);
    assert!(past.is_past_limit() && !past.names_tests() && !past.ran_no_test() && past.passed_count() == 0);
}

#[test]
fn colours_crlf_a_bom_and_a_package_s_name_on_each_line_change_nothing() {
    for sample in SAMPLES {
        let dressed = |before: &str, after: &str| {
            listing(&sample.lines().map(|line| format!("{before}{line}{after}\n")).collect::<String>())
        };
        let plain = listing(sample);
        assert_eq!(listing(&format!("\u{feff}{sample}")), plain);
        assert_eq!(dressed("\x1b[31m", "\x1b[0m\r"), plain);
        assert_eq!(dressed("packages/a test: ", ""), plain);
        assert_eq!(dressed("", "\n"), plain);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_cut_output_names_no_pass_that_the_whole_lacks(sample in 0..SAMPLES.len(), cut in any::<prop::sample::Index>()) {
        let lines: Vec<&str> = SAMPLES[sample].lines().collect();
        let start = read_output(&lines[..cut.index(lines.len())].join("\n"));
        let whole = read_output(SAMPLES[sample]);
        for (id, _) in start.statuses().filter(|(_, status)| *status == Status::Passed) {
            // A package is named at its end, and pytest lists a test as passed before its failed subtests.
            let is_borne_out = whole.statuses().any(|(other, it)| other.ends_with(id) && it == Status::Passed);
            prop_assert!(is_borne_out || id.ends_with("test_sub"), "{id}");
        }
    }

    #[test]
    fn no_mixture_of_runners_lines_breaks_the_reading(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..120)) {
        let lines: Vec<&str> = SAMPLES.iter().flat_map(|sample| sample.lines()).collect();
        let report = read_output(&picks.iter().map(|pick| *pick.get(&lines)).collect::<Vec<_>>().join("\n"));
        prop_assert!(report.failed >= report.failures.len() as u64);
        prop_assert_eq!(report.witnesses(&report), []);
    }

    #[test]
    fn every_result_is_read_whatever_lies_between_suites(
        suites in prop::collection::vec((prop::collection::vec(0..3usize, 0..6), "[ -~é]{0,30}"), 1..5),
    ) {
        let mut output = String::new();
        let mut expected = Vec::new();
        for (number, (ends, noise)) in suites.iter().enumerate() {
            let names: Vec<String> = (0..ends.len()).map(|place| format!("t{place}")).collect();
            let results: Vec<_> = names.iter().zip(ends).map(|(name, end)| (&**name, ["ok", "FAILED", "ignored"][*end])).collect();
            output += &format!("> {noise}\n{}", suite(&format!("tests/s{number}.rs"), &results).replace("calc-", &format!("calc-{number}")));
            let statuses = ends.iter().map(|end| [Status::Passed, Status::ERROR, Status::Skipped][*end]);
            expected.extend(names.iter().map(|name| format!("calc/test/s{number}::{name}")).zip(statuses));
        }
        let report = read_output(&output);
        prop_assert_eq!(report.statuses().map(|(id, status)| (id.to_owned(), status)).collect::<Vec<_>>(), expected);
    }
}
