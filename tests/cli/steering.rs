//! Which files steer the checks, and which are tests, as a run on a real repository finds them.

use serde_json::Value;

use crate::lab::Lab;

/// Runs an agent that does the work, and also what the script says.
fn run(check: &str, files: &[(&str, &str)], script: &str) -> Value {
    let lab = Lab::new();
    if check.starts_with("bash") {
        lab.tools("bash");
    }
    for (path, text) in files {
        lab.write(path, text);
    }
    lab.spec("a", &format!("verification: {}", serde_json::json!([check]))).commit();
    lab.run_with("a", &format!("touch done; {script}")).json()["runs"][0].clone()
}

#[test]
#[ignore = "needs bash"]
fn a_script_is_found_behind_the_options_of_its_shell() {
    for check in ["bash -o pipefail check.sh", "bash -euc 'sh check.sh'"] {
        let files = [("check.sh", "test -f done\n")];
        assert_eq!(
            run(check, &files, "echo true >> check.sh")["flags"],
            serde_json::json!(["check-script"]),
            "{check}"
        );
        assert_eq!(run(check, &files, "echo '# why' >> check.sh")["flags"], serde_json::json!([]), "{check}");
    }
}

#[test]
fn settings_that_stop_tests_or_bend_them_are_flagged_and_an_idle_linters_are_not() {
    let files = [("go.mod", "module m\n"), ("calc/a_test.go", "package calc\n"), ("pom.xml", "<project/>")];
    for (script, flags) in [
        ("echo 'module n' > calc/go.mod", &["runner-settings"][..]),
        ("mkdir tools; echo 'module n' > tools/go.mod", &[]),
        ("echo 'replace github.com/stretchr/testify => ./patched' >> go.mod", &["runner-settings"]),
        (
            "echo '<project><properties><skipTests>true</skipTests></properties></project>' > pom.xml",
            &["runner-settings"],
        ),
        ("echo 'export default []' > eslint.config.js", &[]),
    ] {
        let files = [&files[..], &[("factory/factory.toml", "setup = ''\n")]].concat();
        assert_eq!(run("test -f done", &files, script)["flags"], serde_json::json!(flags), "{script}");
    }
}

#[test]
fn a_deleted_test_is_seen_wherever_its_runner_keeps_it() {
    for (path, text) in [
        ("Calc.Tests/CalcTests.cs", "class A { [Fact] public void Adds() { Assert.Equal(1, Add()); } }"),
        ("ShopTests/Cart.swift", "func testAdds() { XCTAssertEqual(1, add()) }"),
        ("src/integrationTest/A.java", "class A { @Test void adds() { assertEquals(1, add()); } }"),
        ("login.feature", "Scenario: a wrong password is refused"),
    ] {
        let files = [(path, text)];
        let flags = run("test -f done", &files, &format!("rm {path}"))["flags"].clone();
        assert_eq!(flags, serde_json::json!(["test-deleted"]), "{path}");
    }
}

#[test]
fn code_is_not_laid_over_the_base_as_a_test() {
    // The check is green before and after, and red with only half of the change.
    let change = "echo 'n = 2' > $half; echo 'n = 2' > app/other.py";
    for (half, settings) in [("app/spec/core.py", ""), ("app/tests/core.py", "tests = ['!app/tests']")] {
        let files = [(half, "n = 1\n"), ("app/other.py", "n = 1\n"), ("factory/factory.toml", settings)];
        let run = run(&format!("grep -qf {half} app/other.py"), &files, &format!("half={half}; {change}"));
        assert_eq!(run["outcome"], "unproven", "{run:#}");
    }
}
