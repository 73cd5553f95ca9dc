//! What a file's path says about it.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::flag::FlagKind;
use crate::base::text::file_name;
use crate::proof::language;

const TEST_NAMES: &str =
    "test_*.* test-*.* test.* tests.* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.* *.snap";
const TEST_FOLDERS: &str = "test tests spec e2e fixtures test_utils test-utils testutil";
const RUNNER_SETTINGS: &str = ".gitattributes .gitmodules .envrc";
const CI_SETTINGS: &str = ".github/{workflows,actions}/** .{gitea,forgejo}/workflows/** .gitlab-ci.yml \
    .{circleci,buildkite,ci,husky,githooks}/** Jenkinsfile azure-pipelines.yml .travis.yml .pre-commit-config.yaml \
    lefthook.yml";
const AGENT_SETTINGS: &str =
    ".{claude,codex,agents,cursor}/** {CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md .mcp.json .cursorrules";
const DOCS: &str = "*.{md,markdown,rst,adoc} {README,CHANGELOG} {README,CHANGELOG}.txt";

/// A kind of settings file.
pub struct SettingsKind {
    globs: GlobSet,
    pub flag: FlagKind,
    pub reason: &'static str,
}

/// The kind of settings that a file holds, if any.
pub fn settings_in(path: &str) -> Option<&'static SettingsKind> {
    static KINDS: LazyLock<[SettingsKind; 3]> = LazyLock::new(|| {
        let runners = language::each(|language| language.files().runner_settings);
        [
            SettingsKind {
                globs: anywhere(RUNNER_SETTINGS.split_whitespace().chain(runners)),
                flag: FlagKind::RunnerSettings,
                reason: "it sets how tests are built or run",
            },
            SettingsKind {
                globs: anywhere(CI_SETTINGS.split_whitespace()),
                flag: FlagKind::CiSettings,
                reason: "it sets what CI or git hooks run",
            },
            SettingsKind {
                globs: anywhere(AGENT_SETTINGS.split_whitespace()),
                flag: FlagKind::AgentSettings,
                reason: "it instructs or configures agents",
            },
        ]
    });
    KINDS.iter().find(|kind| kind.globs.is_match(path))
}

pub fn is_test(path: &str) -> bool {
    (has_test_name(path) || is_in_test_folder(path)) && !path.ends_with("README.md")
}

pub fn has_test_name(path: &str) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| {
        anywhere(TEST_NAMES.split_whitespace().chain(language::each(|language| language.files().test_names)))
    });
    GLOBS.is_match(file_name(path)) && !path.ends_with(".md")
}

fn is_in_test_folder(path: &str) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| {
        let mut names: Vec<&str> = TEST_FOLDERS.split_whitespace().collect();
        names.extend(language::each(|language| language.files().test_folders));
        anywhere([format!("{{{}}}/**", names.join(",")).as_str()])
    });
    GLOBS.is_match(path)
}

/// Whether a file is prose for people, which no test, agent or workflow is steered by.
pub fn is_doc(path: &str) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| anywhere(DOCS.split_whitespace()));
    let is_hidden = path.split('/').any(|part| part.starts_with('.'));
    let steers = file_name(path).eq_ignore_ascii_case("SKILL.md") || settings_in(path).is_some();
    GLOBS.is_match(path) && !is_hidden && !steers && !is_test(path)
}

/// Compiles globs so that each matches at any depth.
fn anywhere<'a>(patterns: impl IntoIterator<Item = &'a str>) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob = GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).case_insensitive(true).build();
        set.add(glob.expect("the built-in globs are valid"));
    }
    set.build().expect("the built-in globs are valid")
}
