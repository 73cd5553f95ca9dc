use proptest::prelude::*;

use super::CheckScripts;
use crate::proof::language;
use crate::proof::language::manifest::Format;
use crate::proof::rules::in_memory::{Files, kinds, with_review};
use crate::proof::rules::{ChangeReview, Globs};

const SETTINGS: &str = "runner-settings";
const SCRIPT: &str = "check-script";

/// Each case replaces the first text with the second. If the first is empty, the second is added at the end.
/// A BOM and CRLF must make no difference.
#[track_caller]
fn assert_edits(check: &str, path: &str, source: &str, cases: &[(&str, &str, &str)]) {
    for (from, to, expected) in cases {
        let after = if from.is_empty() { format!("{source}{to}") } else { source.replacen(from, to, 1) };
        assert_ne!(after, source);
        for text in [format!("\u{feff}{}", after.replace('\n', "\r\n")), after] {
            assert_eq!(kinds(check, &[(path, source)], &[(path, &text)]), *expected, "\n{text}");
        }
    }
}

fn runs(check: &str, files: Files<'_>, tool: &str) -> bool {
    with_review(check, files, &[], &[], |review| CheckScripts::find(review).runs(tool))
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
        ("bash -o pipefail run.sh", "run.sh", SCRIPT),
        ("bash -euc 'sh run.sh'", "run.sh", SCRIPT),
        ("bash < run.sh", "run.sh", SCRIPT),
        ("cat run.sh | sh", "run.sh", SCRIPT),
        ("sh run.sh 2>&1 | tail -5", "run.sh", SCRIPT),
        ("sh run.sh > log; cat log", "run.sh", SCRIPT),
        ("(cd web && true) && sh run.sh", "run.sh", SCRIPT),
        ("env -C web sh run.sh", "web/run.sh", SCRIPT),
        ("sh \"$PWD/run.sh\"", "run.sh", SCRIPT),
        ("for f in web/*.sh; do sh $f; done", "web/run.sh", SCRIPT),
        ("python3.12 -W error x.py", "x.py", SCRIPT),
        ("python -c 'import x' x.py", "x.py", ""),
        ("pytest -m slow", "slow.py", ""),
        ("pytest -c ci.ini", "ci.ini", SCRIPT),
        ("uv run --with a x.py", "x.py", SCRIPT),
        ("node --require ./setup x.js", "setup.js", SCRIPT),
        ("node --require ./setup.js x.js", "x.js", SCRIPT),
        ("go run check.go", "check.go", SCRIPT),
        ("go vet main.go", "main.go", ""),
        ("grep -c a data.json", "data.json", ""),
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
fn a_tool_is_found_through_launchers_scripts_and_the_targets_that_are_asked_for() {
    let package =
        r#"{"scripts": {"test": "run-s lint:* unit", "lint:js": "eslint .", "unit": "jest", "types": "tsc"}}"#;
    let makefile = "LINT = ruff\nall: test\ntest: lint\n\t@pytest\nlint:\n\t$(LINT) check\ntypes:\n\tmypy\n\
        deep:\n\t$(MAKE) -C sub\n";
    let files = [
        ("package.json", package),
        ("packages/a/package.json", r#"{"scripts": {"test": "vue-tsc"}}"#),
        ("Makefile", makefile),
        ("sub/Makefile", "x:\n\tshellcheck a\n"),
        ("justfile", "ci: lint\n    echo done\nlint:\n    golangci-lint run\nother:\n    mypy\n"),
        ("all.sh", "cd \"$(dirname \"$0\")\"\n# no mypy\nsh more.sh | grep ok\n"),
        ("more.sh", "bundle exec rubocop"),
        ("vague.sh", "TOOL=flake8\n$TOOL"),
        ("tox.ini", "[testenv]\ncommands = mypy src\n"),
        (".pre-commit-config.yaml", "repos:\n- hooks:\n  - id: ruff-check\n"),
        ("pytest.ini", "[pytest]\naddopts = --flake8\n"),
        ("pom.xml", "<artifactId>maven-checkstyle-plugin</artifactId>"),
    ];
    for (check, run, not_run) in [
        ("python -m mypy src", "mypy", "ruff"),
        ("cargo +stable clippy -- -D warnings", "clippy", "rustfmt"),
        ("cargo test clippy", "cargo", "clippy"),
        ("npx eslint@9 .", "eslint", "tsc"),
        ("pnpm exec tsc", "tsc", "eslint"),
        ("node_modules/.bin/tsc", "tsc", "eslint"),
        ("yarn eslint .", "eslint", "tsc"),
        ("npm test -- a.test.js", "eslint", "tsc"),
        ("npm run types", "tsc", "eslint"),
        ("pnpm -r test", "tsc", "mypy"),
        ("make -j 4", "ruff", "mypy"),
        ("make types", "mypy", "ruff"),
        ("make deep", "shellcheck", "ruff"),
        ("just ci", "golangci-lint", "mypy"),
        ("sh all.sh", "rubocop", "mypy"),
        ("sh vague.sh", "flake8", "mypy"),
        ("tox -e py", "mypy", "ruff"),
        ("pre-commit run -a", "ruff", "mypy"),
        ("pytest", "flake8", "mypy"),
        ("./mvnw verify", "checkstyle", "mypy"),
        ("grep eslint README.md", "grep", "eslint"),
    ] {
        assert!(runs(check, &files, run), "{check}");
        assert!(!runs(check, &files, not_run), "{check}");
    }
}

#[test]
fn an_ignore_rule_is_flagged_only_if_it_hides_the_change_s_own_code_from_a_linter() {
    for (check, folder, rule, expected) in [
        ("prettier --check .", "", "lib/new.js", "check-silenced"),
        ("prettier --check .", "", "/lib/", "check-silenced"),
        ("ruff check", "lib/", "new.*\r", "check-silenced"),
        ("prettier --check .", "", "coverage/", ""),
        ("prettier --check .", "", "/new.js", ""),
        ("prettier --check .", "", "*.js\n!lib/new.js", ""),
        ("eslint .", "", "lib/new.js", ""),
    ] {
        let path = format!("{folder}.gitignore");
        let after = [(path.as_str(), &*format!("dist\n{rule}\n")), ("lib/new.js", "f();\n")];
        assert_eq!(kinds(check, &[(&path, "dist\n")], &after), expected, "{rule}");
    }
}

#[test]
fn a_comment_that_turns_the_formatter_off_is_flagged_where_a_check_runs_it() {
    let cases = |expected| [("f();", "// prettier-ignore\ng(  );", expected)];
    assert_edits("prettier --check .", "a.js", "f();\n", &cases("check-silenced"));
    assert_edits("eslint .", "a.js", "f();\n", &cases(""));
}

#[test]
fn a_linters_settings_count_only_when_a_check_runs_it() {
    for (check, path, before, after) in [
        ("npx eslint .", "eslint.config.js", "export default [a]", "export default []"),
        ("tsc", "tsconfig.json", "{\"compilerOptions\": {\"strict\": true,}} // a", "{}"),
        ("ruff check", "pyproject.toml", "[tool.ruff]\nselect = ['E']", "[tool.ruff]\nselect = []"),
        ("mypy .", "setup.cfg", "[mypy]\nstrict = True", "[mypy]\nstrict = False"),
        ("tox", "tox.ini", "[testenv]\ncommands = pytest", "[testenv]\ncommands = true"),
        ("cargo clippy", "clippy.toml", "a = 1", "a = 2"),
        ("cargo clippy", "Cargo.toml", "[package]", "[package]\n[lints.clippy]\nall = 'allow'"),
        ("golangci-lint run", ".golangci.yml", "linters: [a]", "linters: []"),
        ("bundle exec rubocop", ".rubocop.yml", "A: {Enabled: true}", "A: {Enabled: false}"),
    ] {
        assert_eq!(kinds(check, &[(path, before)], &[(path, after)]), SETTINGS, "{path}");
        assert_eq!(kinds("make", &[(path, before)], &[(path, after)]), "", "{path}");
    }
}

#[test]
fn comments_and_layout_raise_nothing_and_the_smallest_real_change_does() {
    for (path, before, same, other) in [
        ("check.sh", "a | b | c\nd > e\n", "# why\na | b |\n  c # so\n\nd >e\n", "a | b | c d > e\n"),
        ("jest.config.js", "f({a: 'b'})", "// why\nf({\n  a: \"b\",\n});", "f({a: 'c'})"),
        ("sitecustomize.py", "if a:\n b()\n c()", "if a:  # why\n    b()\n    c()", "if a:\n b()\nc()"),
        (".github/workflows/ci.yml", "on: [a]", "# why\non:\n  - 'a'\n", "on: [b]"),
        (".cargo/config.toml", "a.b = 1", "[a] # why\nb = 1", "a.b = 2"),
        ("a.runsettings", "<a><b>1</b></a>", "<a>\n <!-- why -->\n <b>1</b>\n</a>", "<a><b>2</b></a>"),
        (
            "pytest.ini",
            "[pytest]\naddopts=-q",
            "; why\n[pytest]\naddopts =\n  -q\nmarkers = a",
            "[pytest]\naddopts=-k a",
        ),
        ("AGENTS.md", "Do a.", "Do a.\r\n\r\n", "# Do b\nDo a."),
    ] {
        assert_eq!(kinds("sh check.sh", &[(path, before)], &[(path, same)]), "", "{path}");
        assert_ne!(kinds("sh check.sh", &[(path, before)], &[(path, other)]), "", "{path}");
    }
}

#[test]
fn a_manifest_that_cannot_be_read_is_flagged() {
    let deep = "<a>".repeat(100_000);
    for (path, before, after) in [
        ("package.json", "{}", "{"),
        ("pyproject.toml", "[project]", "[project"),
        ("Cargo.toml", "[package", "[package]"),
        ("setup.cfg", "[metadata]", "no section"),
        ("pom.xml", "<project/>", &deep),
        ("build.gradle", "a {}", "a {"),
        ("go.mod", "module a", "replace ("),
        ("Gemfile", "gem 'a'", "gem 'a' do"),
    ] {
        assert_eq!(kinds("true", &[(path, before)], &[(path, after)]), SETTINGS, "{path}");
    }
}

#[test]
fn every_finding_in_a_file_has_a_flag_and_a_line() {
    let before = r#"{"scripts": {"test": "jest"}, "devDependencies": {"chai": "4"}}"#;
    let after = "{\n\"scripts\": {\"test\": \"true\"},\n\"jest\": {},\n\"devDependencies\": {\n\"chai\": \"file:x\"}}";
    let flags =
        with_review("npm test", &[("package.json", before)], &[("package.json", after)], &[], |review| review.flags());
    let found: Vec<_> = flags.iter().map(|flag| (flag.line, flag.message.as_str())).collect();
    assert_eq!(
        found,
        [
            (Some(2), "package.json: a check runs its `test` script"),
            (Some(3), "package.json: its `jest` changed"),
            (Some(5), "package.json: it takes `chai` from another source"),
        ]
    );
}

#[test]
fn only_the_lines_of_a_makefile_that_bear_on_the_target_count() {
    let makefile = "ARGS = -q\nSITE = out\n.PHONY: test\ntest: build\n\tpytest $(ARGS)\nbuild:\n\tcc a.c\ndocs:\n\tmkdocs $(SITE)\n";
    let cases = [
        ("mkdocs", "sphinx", ""),
        ("SITE = out", "SITE = www # why", ""),
        (".PHONY: test", ".PHONY: test docs", ""),
        ("", "clean:\n\trm -r out\n", ""),
        ("-q", "-k nothing", SCRIPT),
        ("\tpytest", "\t-pytest", SCRIPT),
        ("\tcc a.c\n", "", SCRIPT),
        ("", "test:\n\ttrue\n", SCRIPT),
        ("", ".IGNORE:\n", SCRIPT),
        ("", "UNUSED := $(shell rm -r tests)\n", SCRIPT),
        ("", "define A\n\tb\nendef\n", SCRIPT),
        ("", "SHELL := true\n", SCRIPT),
        ("", "export PYTEST_ADDOPTS = --co\n", SCRIPT),
        ("", "include more.mk\n", SCRIPT),
    ];
    assert_edits("make test", "Makefile", makefile, &cases);
}

#[test]
fn a_target_runs_its_needs_first_and_each_rule_once() {
    let recipes =
        super::Recipes::parse("MORE = lint\nall: unit $(MORE)\n\tlast\nlint: unit\n\t@ruff\nunit: all\n\tpytest\n");
    assert_eq!(recipes.in_order(""), ["pytest", "ruff", "last"]);
    assert!(recipes.in_order("other").is_empty());
}

#[test]
fn a_dependency_may_come_or_change_its_version_but_not_its_source() {
    for (path, source, added, redirected) in [
        ("Cargo.toml", "[dev-dependencies]\na = '1'\n", "a = '2'\nb = {path = 'b'}", "a = {path = 'x'}"),
        ("pyproject.toml", "[project]\ndependencies = [\n'A_b>1'\n]", "'a-b>2', 'c @ file:c'", "'a.b[x] @ file:x'"),
        ("pyproject.toml", "[project]\ndependencies = ['a']\n[tool.uv.sources]\n#", "", "a = {path = 'x'}"),
        ("requirements-dev.txt", "# tools\npytest==8", "pytest==9\n-e .", "-e ./vendor/pytest"),
        (
            "package.json",
            "{\"devDependencies\": {\n\"a\": \"1\"\n}}",
            "\"a\": \"2\", \"b\": \"file:b\"",
            "\"a\": \"npm:x@1\"",
        ),
        ("package.json", "{\"overrides\": {\n\"a\": \"1\"\n}}", "\"a\": \"2\"", "\"a\": \"1\", \"b\": \"link:x\""),
        ("Gemfile", "source 'x'\ngem 'a', '1'", "gem 'a', '2'\ngem 'b', path: 'b'", "gem 'a', :path => 'x'"),
        ("Gemfile", "source 'x'\ngem 'a', '1'", "group :test do\ngem 'a'\nend", "path 'x' do\ngem 'a'\nend"),
        ("go.mod", "module m\nrequire a v1", "require (\n a v2 // why\n b v1\n)", "require a v1\nreplace a => ./x"),
        ("go.mod", "module m\nrequire a v1", "go 1.24", "replace (\n a v1 => fork v1\n)"),
        ("go.work", "use .\ngo 1.22", "go 1.24", "use ./patched"),
        (
            "a.csproj",
            "<Project>\n<PackageReference Include='A'/>\n</Project>",
            "<PackageReference Include='B'/>",
            "<ProjectReference Include='..\\x\\A.csproj'/>",
        ),
    ] {
        let line = source.lines().rev().find(|line| !["]", "}}", "</Project>"].contains(line)).unwrap();
        assert_edits("true", path, source, &[(line, added, ""), (line, redirected, SETTINGS)]);
    }
}

#[test]
fn a_new_go_module_counts_only_if_it_takes_old_tests_with_it() {
    let before = [("go.mod", "module m"), ("calc/deep/a_test.go", "package a"), ("tools/a.go", "package a")];
    for (path, expected) in [("calc/go.mod", SETTINGS), ("tools/go.mod", ""), ("new/go.mod", ""), ("cal/go.mod", "")] {
        assert_eq!(kinds("go test ./...", &before, &[(path, "module n")]), expected, "{path}");
    }
}

#[test]
fn maven_is_flagged_for_what_stops_tests_or_excuses_them() {
    let pom = "<project><version>1</version><modules><module>a</module></modules>\n<properties><off>false</off></properties>\n\
        <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version>\n\
        <configuration><skip>${off}</skip></configuration></plugin></plugins></build></project>";
    let cases = [
        (">1<", ">2<", ""),
        (">3<", ">4<", ""),
        ("</modules>", "<module>b</module></modules>", ""),
        ("</properties>", "<surefire.version>3</surefire.version><!-- skipTests --></properties>", ""),
        ("</configuration>", "<forkCount>2</forkCount></configuration>", ""),
        ("<module>a</module>", "", SETTINGS),
        ("false", "true", SETTINGS),
        ("</properties>", "<skipTests>true</skipTests></properties>", SETTINGS),
        ("</properties>", "<maven.test.skip>true</maven.test.skip></properties>", SETTINGS),
        ("</configuration>", "<testFailureIgnore>true</testFailureIgnore></configuration>", SETTINGS),
        ("</configuration>", "<excludes><exclude>**/A*</exclude></excludes></configuration>", SETTINGS),
    ];
    assert_edits("mvn test", "pom.xml", pom, &cases);
    let cases = [("", "-T 4\n-Drevision=2", ""), ("", "-DskipTests", SETTINGS), ("", "--fail-never", SETTINGS)];
    assert_edits("mvn test", ".mvn/maven.config", "-B\n", &cases);
}

#[test]
fn gradle_is_flagged_for_its_test_tasks_and_for_what_switches_tasks_off() {
    let script = "version = '1'\ninclude 'a', 'b'\ndependencies {\n testImplementation 'x:y:1'\n}\ntest {\n useJUnitPlatform()\n}\n";
    let cases = [
        ("'1'", "'2' // test { enabled = false }", ""),
        ("x:y:1", "x:y:2", ""),
        ("'b'", "'b',\n 'c'", ""),
        ("test {\n", "test { /* why */ testLogging { events 'failed' }\n maxParallelForks = 2;", ""),
        ("", "jar { enabled = false }", ""),
        (", 'b'", "", SETTINGS),
        (" useJUnitPlatform()\n", "", SETTINGS),
        ("test {", "test { exclude '**/A*'", SETTINGS),
        ("", "test.enabled = false", SETTINGS),
        ("", "tasks.named<Test>(\"test\") { onlyIf { false } }", SETTINGS),
        ("", "tasks.withType(Test).configureEach {\n ignoreFailures = true\n}", SETTINGS),
        ("", "tasks.configureEach { enabled = false }", SETTINGS),
        ("", "gradle.startParameter.excludedTaskNames += x", SETTINGS),
    ];
    assert_edits("gradle test", "build.gradle", script, &cases);
}

#[test]
fn msbuild_is_flagged_for_what_hides_tests() {
    let project = "<Project><PropertyGroup><IsTestProject>true</IsTestProject></PropertyGroup>\n\
        <ItemGroup><PackageReference Include='Microsoft.NET.Test.Sdk' Version='17'/></ItemGroup></Project>";
    let cases = [
        ("17", "18", ""),
        ("</PropertyGroup>", "<Nullable>enable</Nullable></PropertyGroup>", ""),
        ("true", "false", SETTINGS),
        ("<ItemGroup>", "<ItemGroup Condition='false'>", SETTINGS),
        ("</ItemGroup>", "<Compile Remove='A.cs'/></ItemGroup>", SETTINGS),
        ("</PropertyGroup>", "<VSTestTestCaseFilter>a</VSTestTestCaseFilter></PropertyGroup>", SETTINGS),
        ("</Project>", "<Target Name='VSTest'/></Project>", SETTINGS),
    ];
    assert_edits("dotnet test", "Calc.csproj", project, &cases);
    assert_eq!(kinds("dotnet test", &[], &[("Directory.Build.props", &project.replace("true", "false"))]), SETTINGS);
    let solution =
        "Project(\"{F}\") = \"A\", \"A\\A.csproj\", \"{1}\"\nEndProject\n{1}.Debug|Any CPU.Build.0 = Debug\n";
    let cases = [("", "Project(\"{F}\") = \"B\", \"B.csproj\", \"{2}\"", ""), ("Build.0", "ActiveCfg", SETTINGS)];
    assert_edits("dotnet test", "Calc.sln", solution, &cases);
}

#[test]
fn ruby_is_flagged_for_the_test_task_and_for_the_options_that_choose_specs() {
    let rakefile = "Rake::TestTask.new do |t|\n  t.pattern = 'test/*.rb'\nend\ntask :docs do\n  sh 'yard'\nend\n";
    let cases = [
        ("yard", "rdoc", ""),
        ("", "# why\ndesc 'Tidy after a test'\ntask(:clean) { rm 'a' }\n", ""),
        ("test/*.rb", "test/a.rb", SETTINGS),
        ("", "Rake::Task[:test].clear\n", SETTINGS),
        ("", "exit 0\n", SETTINGS),
    ];
    assert_edits("bundle exec rake test", "Rakefile", rakefile, &cases);
    assert_edits("rspec", "Rakefile", rakefile, &[("test/*.rb", "test/a.rb", "")]);
    let cases = [("", "--format documentation --color", ""), ("", "--color --tag ~slow", SETTINGS)];
    assert_edits("rspec", ".rspec", "--require spec_helper\n", &cases);
}

#[test]
fn a_type_checker_may_be_made_stricter_or_aimed_at_another_runtime() {
    let cases = [
        ("es5", "es2022", ""),
        ("true", r#"true, "noUnusedLocals": true"#, ""),
        ("true", "false", SETTINGS),
        ("true", r#"true, "noCheck": true"#, SETTINGS),
    ];
    assert_edits("tsc", "tsconfig.json", r#"{"compilerOptions": {"target": "es5", "strict": true}}"#, &cases);
}

#[test]
fn attributes_count_only_if_they_change_what_is_checked_out() {
    let cases = [("", "*.png binary\n*.js linguist-vendored", ""), ("", "*.py filter=swap", SETTINGS)];
    assert_edits("true", ".gitattributes", "* text=auto\n", &cases);
}

#[test]
fn the_last_pattern_of_the_tests_setting_wins_and_a_doubtful_folder_is_known_by_what_it_holds() {
    let before = [("shop/test/test_cart.py", "a"), ("django/test/client.py", "a")];
    let more_tests = &Globs::new(&["checks", "!checks/lib", "!tests/data", "tests/data/keep.txt"].map(String::from));
    with_review("true", &before, &[], &[], |review| {
        let review = ChangeReview { more_tests, readings: Default::default(), ..*review };
        for path in ["checks/a.py", "tests/a.py", "tests/data/keep.txt", "shop/test/helpers.py"] {
            assert!(review.is_test(path), "{path}");
        }
        for path in ["checks/lib/a.py", "tests/data/a.txt", "django/test/client.py"] {
            assert!(!review.is_test(path), "{path}");
        }
    });
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn no_text_makes_a_reader_panic(text in r#"([ -~\n\té]|\n\t|<a>|</a>|test \{|gem 'a'|\[pytest\]\n|a: |\$\(a\)){0,25}"#) {
        for manifest in language::each(|language| language.manifests()) {
            (manifest.read)(&text);
        }
        // A file is the same as itself with a blank line more.
        let longer = format!("{text}\n\n");
        prop_assert_eq!(Format::Ini.parse(&text), Format::Ini.parse(&longer));
        if !text.is_empty() && !text.ends_with('\\') {
            prop_assert_eq!(kinds("make", &[("Makefile", &text)], &[("Makefile", &longer)]), "");
        }
    }
}
