//! Which files are tests, going by what each language's runners collect, and by the folders that hold their support.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::base::text::{file_name, is_among};
use crate::proof::file_names::extension;
use crate::proof::language;

const CODE: &str = "py js jsx mjs cjs ts tsx mts cts vue svelte coffee rs go java kt scala groovy cs fs vb rb php pl \
    pm t sh bash zsh bats ps1 swift m c h cc cpp cxx hpp ex exs erl lua dart zig hs ml clj cljs cr jl r nim sol sql";
/// The names of tests, for a file that is code.
const TEST_NAMES: &str =
    "test_*.* test-*.* test.* tests.* *_test.* *-test.* *_tests.* *.test.* *.tests.* *.spec.* *_spec.*";
/// The languages whose runners collect specs. In others, a spec is something that the product reads.
const WITH_SPECS: &str = "js jsx mjs cjs ts tsx mts cts coffee rb lua cr sh bash";
/// What tests expect or are written in, whatever its kind.
const EXPECTATIONS: &str = "*.{snap,golden,expected,approved,ambr,snapshot,feature,robot} \
    *.{golden,expected,approved,verified}.{txt,json,yaml,yml,xml,html,csv,out,png,svg,md} \
    {test_*,*_test,expected,expected[_-]*,*[_-]expected}.{txt,json,csv,out} *.tftest.hcl";

const TEST_FOLDERS: &str = "tests test e2e test_utils test-utils testutil testutils test_data test-data testsuite";
/// Folders whose data is for tests. Code in them is the product's, as in `src/snapshots/store.rs`.
const DATA_FOLDERS: &str = "expected golden goldens snapshots fixtures cassettes";
/// Folders that hold the product, in which `spec` and `e2e` are ordinary words.
const SOURCE_FOLDERS: &str = "src lib app pkg internal";

pub fn is_test(path: &str) -> bool {
    let folders = folders_of(path);
    let is_root = |place| is_test_root(&folders, place, path);
    if path.ends_with("README.md") {
        false
    } else if is_never_collected(path) {
        // A sample project inside the tests is still theirs.
        (0..folders.len()).any(|place| {
            is_root(place) && !is_never_collected(&folders[..=place].join("/")) && !is_in_source(&folders, place)
        })
    } else {
        has_test_name(path) || (0..folders.len()).any(is_root)
    }
}

pub fn has_test_name(path: &str) -> bool {
    static COMMON: LazyLock<GlobSet> = LazyLock::new(|| anywhere(TEST_NAMES.split_whitespace()));
    static OWN: LazyLock<GlobSet> = LazyLock::new(|| {
        anywhere(EXPECTATIONS.split_whitespace().chain(language::each(|language| language.files().test_names)))
    });
    static CLASSES: LazyLock<GlobSet> =
        LazyLock::new(|| compile(language::each(|language| language.files().test_classes), Case::Counts));
    let name = file_name(path);
    let small = name.to_lowercase();
    let kind = extension(&small);
    let is_other_spec =
        small.ends_with(&format!("spec.{kind}")) && !small.starts_with("test") && !is_among(WITH_SPECS, kind);
    OWN.is_match(name) || CLASSES.is_match(name) || (is_among(CODE, kind) && COMMON.is_match(name) && !is_other_spec)
}

/// The folder, if any, that may be a package of the product or hold its tests, as `django/test` and `shop/test` do.
/// Only the files beside this one can say which.
pub fn doubtful_folder(path: &str) -> Option<&str> {
    let end = path.to_ascii_lowercase().find("/test/")? + "/test".len();
    (extension(path) == "py").then(|| &path[..end])
}

fn folders_of(path: &str) -> Vec<&str> {
    let mut folders: Vec<&str> = path.split('/').filter(|name| *name != "..").collect();
    folders.pop();
    folders
}

fn is_never_collected(path: &str) -> bool {
    static GLOBS: LazyLock<GlobSet> =
        LazyLock::new(|| anywhere(language::each(|language| language.files().never_tests)));
    GLOBS.is_match(path)
}

fn is_in_source(folders: &[&str], place: usize) -> bool {
    folders[..place].iter().any(|name| is_among(SOURCE_FOLDERS, &name.to_lowercase()))
}

/// Whether the folder at this place makes a test of this file below it.
fn is_test_root(folders: &[&str], place: usize, path: &str) -> bool {
    let folder = folders[place];
    let small = folder.to_lowercase();
    let kind = extension(path).to_lowercase();
    let is_code = is_among(CODE, &kind);
    let is_in_source = is_in_source(folders, place);
    let is_source_set = place > 0 && folders[place - 1] == "src";
    match small.as_str() {
        "test" if kind == "py" => place == 0 || is_source_set,
        "e2e" | "fixtures" if is_code => !is_in_source || is_among(WITH_SPECS, &kind),
        "spec" | "specs" if is_code => !is_in_source && is_among(WITH_SPECS, &kind),
        "spec" | "specs" => folders.get(place + 1).is_some_and(|below| is_among("support data files dummy", below)),
        "features" => folders.get(place + 1).is_some_and(|below| is_among("steps support", below)) && !is_in_source,
        "it" => {
            is_source_set && folders.get(place + 1).is_some_and(|below| is_among("java kotlin scala resources", below))
        }
        "testfixtures" => true,
        name if is_among(DATA_FOLDERS, name) => !is_code,
        name if is_among(TEST_FOLDERS, name) => true,
        name if language::each(|language| language.files().test_folders).any(|own| own == name) => true,
        // As `Calc.Tests`, `ShopTests`, `integration-tests` and `src/integrationTest`, and not as `contests`.
        name => {
            [".tests", ".test", ".specs", "_tests", "-tests"].iter().any(|ending| name.ends_with(ending))
                || folder.contains(".Tests.")
                || folder.ends_with("Tests")
                || folder.ends_with("Test")
                    && (folder.contains('.')
                        || is_source_set && folder.starts_with(char::is_lowercase) && !is_among(WITH_SPECS, &kind))
        }
    }
}

#[derive(PartialEq, Eq, Clone, Copy)]
enum Case {
    Counts,
    Ignored,
}

/// Compiles globs so that each matches at any depth, in any case.
pub fn anywhere<'a>(patterns: impl IntoIterator<Item = &'a str>) -> GlobSet {
    compile(patterns, Case::Ignored)
}

fn compile<'a>(patterns: impl IntoIterator<Item = &'a str>, case: Case) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let text = format!("**/{pattern}");
        let glob = GlobBuilder::new(&text).literal_separator(true).case_insensitive(case == Case::Ignored).build();
        set.add(glob.expect("the built-in globs are valid"));
    }
    set.build().expect("the built-in globs are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_runner_collects_is_a_test_and_so_is_its_support() {
        let tests = "Calc.Tests/CalcTests.cs Calc.Tests/Helper.cs src/Calc.UnitTests/A.cs Calc.Tests.Unit/A.cs CalcTests.cs \
            ShopTests/Cart.swift src/integrationTest/java/A.java core/src/testFixtures/java/A.java src/it/java/A.java \
            src/test/java/x/Util.java src/test/resources/a.xml FooTest.java FooIT.java TestFoo.java login.feature \
            features/step_definitions/a.rb features/steps/a.py calc.golden expected/out.txt a.b.approved.txt \
            A.B.verified.json src/snapshots/a.snap src/__snapshots__/a.txt test_a.py pkg/a_test.py shop/tests.py \
            shop/tests/util.py test/util.py conftest.py Tests/A.PY src/a.test.ts src/a.spec.js src/main/a.test.ts \
            packages/a/test/util.js cypress/support/a.js spec/a_spec.rb spec/support/a.rb spec/fixtures/a.json \
            spec/lib/a_spec.rb app/spec/a_spec.rb test/lib/a.rb a/b_test.go a/testdata/x src/tests.rs src/a/tests/b.rs test.sh a.bats \
            tests/samples/src/main/java/A.java src/fixtures/a.json ../tests/a.py";
        for path in tests.split_whitespace() {
            assert!(is_test(path), "{path}");
        }
    }

    #[test]
    fn code_and_settings_with_a_word_of_testing_in_their_path_are_not_tests() {
        let others = "app/spec/core.py spec/core.py src/spec/parse.rs src/spec/parse.ts spec/openapi.yaml \
            django/test/client.py src/main/java/x/test/A.java src/main/java/x/LoadTest.java openapi.spec.yaml \
            src/fixtures.py src/fixtures/load.py latest/a.py contests/a.py Contest.java AUDIT.java Testimony.java \
            src/snapshots/store.rs src/e2e/keys.rs pod_spec.go api_spec.py lib/rake/test_task.rb lib/minitest/test.rb \
            tsconfig.test.json .github/workflows/test.yml .env.test tests/README.md src/features/support/a.ts \
            src/it/words.json src/speedTest/run.ts docs/test-plan.md";
        for path in others.split_whitespace() {
            assert!(!is_test(path), "{path}");
        }
    }
}
