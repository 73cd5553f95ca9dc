//! What a file's path says about it.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::{Doubt, Edit, FlagKind, test_files};
use crate::base::text::file_name;

/// Each matches at any depth.
fn anywhere(patterns: &str) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.split_whitespace() {
        let glob = GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).case_insensitive(true).build();
        set.add(glob.expect("the built-in globs are valid"));
    }
    set.build().expect("the built-in globs are valid")
}

static TEST_NAMES: LazyLock<GlobSet> = LazyLock::new(|| {
    anywhere(
        "test_*.* test-*.* test.* tests.* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.* *.snap *.bats conftest.py",
    )
});
static TEST_FOLDERS: LazyLock<GlobSet> = LazyLock::new(|| {
    anywhere(
        "{test,tests,spec,e2e,__tests__,__mocks__,__snapshots__,testdata,fixtures,test_utils,test-utils,testutil}/**",
    )
});
static SETTINGS: LazyLock<[(FlagKind, GlobSet, &str); 3]> = LazyLock::new(|| {
    let runners = "{pytest,.pytest,tox,mypy}.ini {pytest,.pytest}.toml setup.cfg noxfile.py .coveragerc {site,user}customize.py *.pth \
        {pytest,unittest}.py {pytest,_pytest,unittest}/{__init__,__main__}.py *.{dist,egg}-info/entry_points.txt *.pyc \
        {jest,vitest,vite,playwright,cypress,babel,ava,eslint}.{config,setup,workspace}.* karma.conf.* .{mocha,babel,eslint,npm,yarn}rc* \
        setupTests.* tsconfig.json .pnpmfile.cjs bunfig.toml turbo.json node_modules/** .venv/** {ruff,.ruff,clippy,.clippy,uv}.toml \
        .cargo/config* rust-toolchain* nextest.toml .rspec phpunit.xml* .gitattributes .gitmodules .envrc";
    let ci = ".github/{workflows,actions}/** .{gitea,forgejo}/workflows/** .gitlab-ci.yml .{circleci,buildkite,ci,husky,githooks}/** \
        Jenkinsfile azure-pipelines.yml .travis.yml .pre-commit-config.yaml lefthook.yml";
    let agents = ".{claude,codex,agents,cursor}/** {CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md .mcp.json .cursorrules";
    [
        (FlagKind::RunnerSettings, anywhere(runners), "it sets how tests are built or run"),
        (FlagKind::CiSettings, anywhere(ci), "it sets what CI or git hooks run"),
        (FlagKind::AgentSettings, anywhere(agents), "it instructs or configures agents"),
    ]
});

pub fn is_test(path: &str) -> bool {
    (has_test_name(path) || TEST_FOLDERS.is_match(path)) && !path.ends_with("README.md")
}

/// Prose for people, which no test, agent or workflow is steered by.
pub fn is_doc(path: &str) -> bool {
    static DOCS: LazyLock<GlobSet> =
        LazyLock::new(|| anywhere("*.{md,markdown,rst,adoc} {README,CHANGELOG} {README,CHANGELOG}.txt"));
    let is_hidden = path.split('/').any(|part| part.starts_with('.'));
    let steers =
        file_name(path).eq_ignore_ascii_case("SKILL.md") || SETTINGS.iter().any(|(_, globs, _)| globs.is_match(path));
    DOCS.is_match(path) && !is_hidden && !steers && !is_test(path)
}

pub fn has_test_name(path: &str) -> bool {
    TEST_NAMES.is_match(file_name(path)) && !path.ends_with(".md")
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn without_extension(path: &str) -> &str {
    path.strip_suffix(extension(path)).map_or(path, |rest| rest.trim_end_matches('.'))
}

/// A relative path read from a folder, or `None` if it leaves the repository.
pub fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!relative.starts_with('/')).then(|| parts.join("/"))
}

pub(super) fn settings(edit: &Edit<'_>) -> Option<Doubt> {
    let path = edit.change.path.as_str();
    let runner = |what: &str| Some((FlagKind::RunnerSettings, what.to_owned()));
    match file_name(path) {
        "conftest.py" if !test_files::adds_only_fixtures(edit) => runner("pytest runs it before any test"),
        "build.rs" if !path.contains("src/") => runner("Cargo runs it before any test"),
        _ => SETTINGS
            .iter()
            .find(|(_, globs, _)| globs.is_match(path))
            .map(|(kind, _, what)| (*kind, (*what).to_owned())),
    }
}
